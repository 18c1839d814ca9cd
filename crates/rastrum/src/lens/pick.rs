//! Finds the surface that one pixel's ray sees, among those that the samples around it show.
//! Its twin is `kernels/output/pick.cuh`.

use glam::{DVec3, IVec2, Vec2, Vec3};
use rastrum_core::lens::{CLEARLY_NEARER, Face, SAME_SURFACE, SEARCH_ORDER};
use rastrum_core::{AlphaMode, Camera, DrawList, Effects, Image, Scene, Settings, Topology};

pub struct Pick {
    /// Where the ray meets the face, in samples.
    pub place: Vec2,
    /// The sample that shows what the ray sees.
    pub sample: u32,
    /// Along the lens's axis. It is negative behind a fisheye.
    pub depth: f32,
    /// Known if the ray meets the sample's triangle.
    pub barycentric: Option<Vec3>,
}

pub struct Picker<'a> {
    pub scene: &'a Scene,
    pub draws: &'a DrawList,
    pub camera: &'a Camera,
    pub settings: &'a Settings,
    pub face: &'a Face,
    /// The face's outputs.
    pub ids: &'a Image,
    pub depth: &'a [f32],
}

/// A point of the triangle that `sample` shows, `distance` times the ray from the eye.
struct Hit {
    sample: usize,
    distance: f64,
    barycentric: DVec3,
}

impl Picker<'_> {
    pub fn pick(&self, ray: Vec3) -> Option<Pick> {
        let place = self.face.place_of(ray)?.as_vec2();
        let sample_at = |offset: IVec2| {
            let at = place.as_ivec2() + offset;
            (at.y * self.face.size.width as i32 + at.x) as usize
        };
        let near: [usize; 9] = std::array::from_fn(|index| sample_at(SEARCH_ORDER[index]));
        let (id, along_axis) = (self.ids.id_at(near[0]), -(self.face.face_from_view * ray).z);
        let distance = f64::from(self.depth[near[0]] / along_axis);
        let pick = |sample: usize, distance: f64, barycentric| {
            let depth = if distance == 0.0 { 0.0 } else { distance as f32 * -ray.z };
            Some(Pick { place, sample: sample as u32, depth, barycentric })
        };
        // A ray cannot be met with what a shader has moved, nor with a line or a point.
        let Effects { moves_vertices, writes_depth, .. } = Effects::of(self.settings);
        let topology = || self.draws.element_of(id).0.topology;
        if moves_vertices || writes_depth || (id != 0 && topology() != Topology::Triangles) {
            return pick(near[0], distance, None);
        }
        let tip = || {
            let hit =
                (id != 0).then(|| self.nearest_hit(SEARCH_ORDER.map(sample_at), ray.into()))??;
            ((hit.distance - distance).abs() < SAME_SURFACE * distance).then_some(hit)
        };
        match (
            self.nearest_hit(near, ray.into()).or_else(tip),
            near.iter().find(|&&at| self.ids.id_at(at) == 0),
        ) {
            (Some(hit), _) => pick(hit.sample, hit.distance, Some(hit.barycentric.as_vec3())),
            // The ray passes beside a silhouette.
            (None, Some(&background)) => pick(background, 0.0, None),
            // It meets a triangle that fell between the samples.
            (None, None) => pick(near[0], distance, None),
        }
    }

    /// The first of `samples` is the one under the ray.
    fn nearest_hit<const N: usize>(&self, samples: [usize; N], ray: DVec3) -> Option<Hit> {
        let ids = samples.map(|sample| self.ids.id_at(sample));
        let distinct =
            (0..N).filter(|&index| ids[index] != 0 && !ids[..index].contains(&ids[index]));
        let hits = distinct.filter_map(|index| {
            let (distance, barycentric) = intersect(ray, self.corners(ids[index], index == 0)?)?;
            Some(Hit { sample: samples[index], distance, barycentric })
        });
        hits.reduce(
            |best, next| if next.distance < CLEARLY_NEARER * best.distance { next } else { best },
        )
    }

    /// The corners in view space. A ray cannot tell where a mask has holes, so a masked triangle
    /// counts only if it shows `under_ray`.
    fn corners(&self, id: u64, under_ray: bool) -> Option<[DVec3; 3]> {
        let (draw, element) = self.draws.element_of(id);
        let masked = self.settings.materials
            && matches!(
                self.scene.materials[draw.material as usize].alpha_mode,
                AlphaMode::Mask { .. }
            );
        if draw.topology != Topology::Triangles
            || ((masked || Effects::of(self.settings).discards) && !under_ray)
        {
            return None;
        }
        let primitive = &self.scene.primitives[draw.primitive as usize];
        let indices: [u32; 3] = primitive.indices.as_chunks().0[element as usize];
        let view_from_model = self.camera.view_from_world * draw.world_from_model;
        Some(indices.map(|index| {
            view_from_model.transform_point3(primitive.positions[index as usize].into())
        }))
    }
}

/// The distance and the barycentric weights.
///
/// Each weight is the volume that the ray spans with the opposite edge. Two triangles get opposite
/// signs from the edge that they share, so no ray slips between them.
fn intersect(ray: DVec3, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
    let volumes = DVec3::new(b.cross(c).dot(ray), c.cross(a).dot(ray), a.cross(b).dot(ray));
    let barycentric = volumes / volumes.element_sum();
    let distance =
        (a * barycentric.x + b * barycentric.y + c * barycentric.z).dot(ray) / ray.length_squared();
    (barycentric.min_element() >= 0.0 && distance > 0.0).then_some((distance, barycentric))
}
