//! The light meter behind `Exposure::Auto`. It reads the scene and no camera, so all views and all
//! back ends get one exposure.

use std::f64::consts::PI;

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::lights::ShadingLight;
use crate::srgb::LINEAR_OF_BYTE;
use crate::{Bounds, Draw, DrawList, Light, Material, Primitive, Scene};

/// The points that are metered in a scene, and the most draws that share them.
const POINTS: usize = 2048;
const MAX_DRAWS: usize = 64;

/// A surface that sends back this many times white has lost its colour to the tone map.
const BLOWN_OUT: f64 = 4.0;
/// The lux that a bright surface is brought to. The studio's key light gives about as much.
const TARGET_LUX: f64 = 2.0;
/// Even a black surface reflects this much.
const MIN_REFLECTANCE: f32 = 0.04;

/// Steps whose multiples fill the unit cube evenly: the powers of the inverse root of x⁴ = x + 1.
const EVEN_STEPS: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);

/// What the scene's lights do at one point of a surface.
#[derive(Clone, Copy)]
struct Reading {
    lux: f64,
    /// What a matt surface of its colour sends back, where 1 is white.
    brightness: f64,
    /// The area that it stands for.
    area: f64,
}

/// The readings of one draw. Points that no light reaches have none.
struct Object {
    readings: Vec<Reading>,
    /// Whether a light is inside its box. A lampshade is meant to be bright.
    holds_a_light: bool,
}

/// The stops by which `Exposure::Auto` changes the lights of `scene`: 0, unless they blow out a
/// tenth of its lit area or half of its objects.
///
/// Area alone would overlook a model on a vast floor, and objects alone a room around its furniture.
pub fn auto_stops(scene: &Scene, list: &DrawList) -> f64 {
    auto_stops_under(&scene.lights, scene, list)
}

/// The same under other `lights` than the scene's.
pub fn auto_stops_under(lights: &[Light], scene: &Scene, list: &DrawList) -> f64 {
    if lights.is_empty() {
        return 0.0;
    }
    let objects = meter_objects(lights, scene, list);
    let all: Vec<_> = objects.iter().flat_map(|object| object.readings.iter().copied()).collect();
    let by_area_or_object = |value: fn(&Reading) -> f64, of_scene: f64, of_object: f64| {
        let each = objects.iter().filter(|object| !object.holds_a_light);
        let each = each.map(|object| (by_area(&object.readings, value, of_object), 1.0));
        by_area(&all, value, of_scene).max(quantile(each.collect(), 0.5))
    };
    if by_area_or_object(|reading| reading.brightness, 0.9, 0.5) <= BLOWN_OUT {
        return 0.0;
    }
    // Too dark is the safer side, since the sky still shows a surface's colour.
    (TARGET_LUX / by_area_or_object(|reading| reading.lux, 0.99, 0.99)).log2().min(0.0)
}

fn by_area(readings: &[Reading], value: fn(&Reading) -> f64, share: f64) -> f64 {
    quantile(readings.iter().map(|reading| (value(reading), reading.area)).collect(), share)
}

/// The least of the weighted values that has more than `share` of the weight at or under it.
fn quantile(mut weighted: Vec<(f64, f64)>, share: f64) -> f64 {
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
    let found = weighted.into_iter().find(|(_, weight)| {
        left -= weight;
        left < 0.0
    });
    found.map_or(0.0, |(value, _)| value)
}

fn meter_objects(lights: &[Light], scene: &Scene, list: &DrawList) -> Vec<Object> {
    let lights: Vec<_> = lights.iter().map(ShadingLight::new).collect();
    let is_lit = |draw: &&Draw| !scene.materials[draw.material as usize].unlit;
    let mut draws: Vec<_> = list.draws.iter().filter(is_lit).collect();
    if draws.is_empty() {
        // They are lit after all in a frame without materials.
        draws.extend(&list.draws);
    }
    let count = draws.len().min(MAX_DRAWS);
    let meter =
        |index| meter_draw(scene, draws[index * draws.len() / count], &lights, POINTS / count);
    (0..count).map(meter).filter(|object| !object.readings.is_empty()).collect()
}

fn meter_draw(scene: &Scene, draw: &Draw, lights: &[ShadingLight], points: usize) -> Object {
    let primitive = &scene.primitives[draw.primitive as usize];
    let material = &scene.materials[draw.material as usize];
    // The scene's pose, as not every back end keeps the draw's up to date.
    let world_from_model = scene.instances[draw.instance as usize].world_from_model;
    let (mut readings, mut bounds) = (Vec::new(), None::<Bounds>);
    for index in 0..points {
        let Some(point) = SurfacePoint::new(primitive, index) else { continue };
        let Some(corners) = point.corners(&primitive.positions) else { continue };
        let [a, b, c] = corners.map(|at| world_from_model.transform_point3(at.as_dvec3()));
        let across = (b - a).cross(c - a);
        let position =
            a + (b - a) * f64::from(point.weights.y) + (c - a) * f64::from(point.weights.z);
        let lux =
            lights.iter().map(|light| light.lux(position, across.try_normalize())).sum::<f64>();
        // Lines and points have no area, and count only where nothing else does.
        let area = (across.length() * f64::from(draw.element_count) / 2.0).max(1e-200);
        if lux > 0.0 && (lux + area).is_finite() {
            let reflectance = point.base_color(scene, primitive, material).max_element();
            let brightness = lux * f64::from(reflectance.max(MIN_REFLECTANCE)) / PI;
            readings.push(Reading { lux, brightness, area });
            let own = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
            bounds = Some(bounds.map_or(own, |bounds| bounds.union(own)));
        }
    }
    let is_inside =
        |at: DVec3| bounds.is_some_and(|it| it.min.cmple(at).all() && at.cmple(it.max).all());
    Object {
        readings,
        holds_a_light: lights.iter().filter_map(|light| light.position).any(is_inside),
    }
}

/// A point on an element. A line or a point repeats its last vertex.
struct SurfacePoint {
    vertices: [usize; 3],
    weights: Vec3,
}

impl SurfacePoint {
    /// Number `index` of a series that spreads evenly over the elements and within each.
    fn new(primitive: &Primitive, index: usize) -> Option<Self> {
        let DVec3 { x: share, y, z } = (0.5 + EVEN_STEPS * index as f64).fract();
        let element = (share * primitive.element_count() as f64) as usize;
        let indices = primitive.indices.chunks(primitive.topology.corners()).nth(element)?;
        let (y, z) = if y + z > 1.0 { (1.0 - y, 1.0 - z) } else { (y, z) };
        Some(Self {
            vertices: [0, 1, 2].map(|corner| indices[corner.min(indices.len() - 1)] as usize),
            weights: DVec3::new(1.0 - y - z, y, z).as_vec3(),
        })
    }

    /// An attribute's values at the corners, if the primitive has it.
    fn corners<T: Copy>(&self, values: &[T]) -> Option<[T; 3]> {
        let [a, b, c] = self.vertices.map(|vertex| values.get(vertex).copied());
        Some([a?, b?, c?])
    }

    /// With the nearest texel of a repeating texture, which is close enough for a meter.
    fn base_color(&self, scene: &Scene, primitive: &Primitive, material: &Material) -> Vec3 {
        let Vec3 { x, y, z } = self.weights;
        let tint = self.corners(&primitive.colors).map_or(Vec4::ONE, |[a, b, c]| {
            Vec4::from(a) * x + Vec4::from(b) * y + Vec4::from(c) * z
        });
        let texel = material.base_color_texture.and_then(|used| {
            let uvs = self.corners(&primitive.uvs[used.uv_set as usize]).unwrap_or_default();
            let uv = used.transform.transform_point2(uvs[0] * x + uvs[1] * y + uvs[2] * z);
            let texture = &scene.textures[used.texture as usize];
            let sides = Vec2::new(texture.size.width as f32, texture.size.height as f32);
            let at = (uv.fract_gl() * sides).min(sides - 1.0).as_uvec2();
            let bytes = texture.texels.get((at.y * texture.size.width + at.x) as usize)?;
            Some(Vec4::from(bytes.map(|byte| LINEAR_OF_BYTE[usize::from(byte)])))
        });
        (Vec4::from(material.base_color) * tint * texel.unwrap_or(Vec4::ONE)).truncate()
    }
}
