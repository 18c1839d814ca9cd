//! Smooth normals from a mesh's own shape.

use glam::{DVec3, I64Vec3, Vec3};

use super::{Primitive, Topology};

/// Around each vertex, areas are summed in units of this part of the largest.
const UNITS: f64 = (1 << 30) as f64;

impl Primitive {
    /// For each position, the mean normal of its triangles, weighted by their areas. It is zero
    /// where there is none, and such a corner is shaded flat. Every back end recomputes normals to
    /// these bits.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn smooth_normals(&self) -> Vec<Vec3> {
        self.smooth_normals_at(&self.positions)
    }

    /// The same, if its vertices were at `positions`.
    #[doc(hidden)]
    pub fn smooth_normals_at(&self, positions: &[Vec3]) -> Vec<Vec3> {
        let triangles: &[[u32; 3]] =
            if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] };
        let crosses = triangles.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
            let cross = (b - a).cross(c - a);
            triangle.map(|vertex| (vertex as usize, cross))
        });
        let crosses = crosses.filter(|(_, cross)| cross.is_finite() && *cross != DVec3::ZERO);
        let mut largest = vec![0.0; positions.len()];
        for (vertex, cross) in crosses.clone() {
            largest[vertex] = cross.abs().max_element().max(largest[vertex]);
        }
        // Integers give one sum in any order, as a GPU needs.
        let mut sums = vec![I64Vec3::ZERO; positions.len()];
        for (vertex, cross) in crosses {
            sums[vertex] +=
                (cross * (UNITS / largest[vertex])).map(f64::round_ties_even).as_i64vec3();
        }
        let direction = |sum: DVec3| (sum / sum.length().max(1.0)).as_vec3();
        sums.into_iter().map(|sum| direction(sum.as_dvec3())).collect()
    }
}

#[test]
fn triangles_count_by_their_areas_at_any_scale() {
    for scale in [1e-30, 1.0, 1e30] {
        // A floor of area 3 and a wall of area 4 share vertices 0 and 1.
        let corners = [Vec3::ZERO, 2.0 * Vec3::X, -3.0 * Vec3::Z, 4.0 * Vec3::Y, Vec3::NAN];
        let positions = corners.map(|corner| scale * corner).to_vec();
        let mesh = Primitive::triangles(positions, vec![0, 1, 2, 0, 1, 3, 0, 1, 4, 2, 2, 3]);
        let shared = Vec3::new(0.0, 0.6, 0.8);
        let expected = [shared, shared, Vec3::Y, Vec3::Z, Vec3::ZERO];
        for (found, expected) in mesh.smooth_normals().into_iter().zip(expected) {
            assert!(found.abs_diff_eq(expected, 1e-6), "{found} for {expected} at {scale}");
        }
    }
}
