//! The normal that lighting uses.

use glam::{Vec2, Vec3A, Vec4};

use super::Surface;
use super::material::{BoundTexture, Slot};
use super::weights::Weights;

/// A direction whose squared length is under this counts as none.
const MIN_SQUARED_LENGTH: f32 = 1e-30;

impl Surface<'_> {
    /// The unit normal in the world's axes, after the normal map and reversed on a back face. It
    /// is 0 for a line or point without normals.
    pub(super) fn normal(&self, weights: &Weights) -> Vec3A {
        let Some(normal) = self.smooth_normal(weights).or_else(|| self.flat_normal()) else {
            return Vec3A::ZERO;
        };
        let map = self.draw.material.texture(Slot::Normal);
        let normal = map.and_then(|map| self.mapped(normal, map, weights)).unwrap_or(normal);
        let back =
            self.is_triangle() && self.projected.is_counter_clockwise() == self.draw.mirrored;
        if back { -normal } else { normal }
    }

    fn smooth_normal(&self, weights: &Weights) -> Option<Vec3A> {
        let normals = self.corners(&self.draw.primitive.normals)?.map(Vec3A::from);
        direction(self.draw.frame.normal_matrix * weights.interpolate(normals))
    }

    fn flat_normal(&self) -> Option<Vec3A> {
        let [first, second] = self.edges()?;
        direction(self.draw.frame.normal_matrix * first.cross(second))
    }

    /// The edges from corner 0 in model space, scaled so that their largest component is 1.
    fn edges(&self) -> Option<[Vec3A; 2]> {
        let [a, b, c] = self.corners(&self.draw.primitive.positions)?.map(Vec3A::from);
        let scale = 1.0 / (b - a).abs().max((c - a).abs()).max_element();
        self.is_triangle().then(|| [(b - a) * scale, (c - a) * scale])
    }

    fn mapped(&self, normal: Vec3A, map: &BoundTexture, weights: &Weights) -> Option<Vec3A> {
        let (tangent, sign) = match self.corners(&self.draw.primitive.tangents) {
            Some(tangents) => self.vertex_tangent(tangents, weights),
            None => self.uv_tangent(normal, self.transformed_uvs(map))?,
        };
        let tangent = direction(tangent - normal * normal.dot(tangent))?;
        let bitangent = normal.cross(tangent) * sign;
        let texel = map.sampler.sample(self.footprint(map, weights)) * 2.0 - 1.0;
        let scale = self.draw.material.factors.normal_scale;
        direction((tangent * texel.x + bitangent * texel.y) * scale + normal * texel.z)
    }

    /// The tangent in the world's axes, and the sign of the bitangent.
    fn vertex_tangent(&self, tangents: [[f32; 4]; 3], weights: &Weights) -> (Vec3A, f32) {
        let tangent = weights.interpolate(tangents.map(Vec4::from_array));
        let sign = if (tangent.w < 0.0) == self.draw.mirrored { 1.0 } else { -1.0 };
        (self.draw.frame.tangent_matrix * Vec3A::from_vec4(tangent), sign)
    }

    /// Like `vertex_tangent`, from the way that `uvs` run over the triangle.
    fn uv_tangent(&self, normal: Vec3A, [a, b, c]: [Vec2; 3]) -> Option<(Vec3A, f32)> {
        let [first, second] = self.edges()?.map(|edge| self.draw.frame.tangent_matrix * edge);
        let (b, c) = (b - a, c - a);
        let orientation = if b.perp_dot(c) < 0.0 { -1.0 } else { 1.0 };
        let along_u = (first * c.y - second * b.y) * orientation;
        Some((
            along_u,
            if normal.dot(first.cross(second)) > 0.0 { -orientation } else { orientation },
        ))
    }
}

fn direction(vector: Vec3A) -> Option<Vec3A> {
    let squared_length = vector.length_squared();
    (MIN_SQUARED_LENGTH..f32::INFINITY)
        .contains(&squared_length)
        .then(|| vector * (1.0 / squared_length.sqrt()))
}
