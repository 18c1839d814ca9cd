//! Aims the cameras of shadow maps, and has the back end draw them.

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DMat4, DVec3};
use rastrum_core::shading::{CasterCutoff, ShadingLight};
use rastrum_core::{Bounds, Camera, Cull, Output, Projection, Result, Settings, Size};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::{ShadowAxes, ShadowMap, ShadowSet, ShadowZone};

use super::device::{LightDevice, Memory};
use super::extent::Extent;
use super::quality::Quality;

/// Maps are drawn together up to this many texels, which bounds the frame's memory.
const TEXELS_AT_ONCE: usize = 1 << 24;
/// Texels around what a map must show, for the lift and the filter.
const MARGIN: f64 = 6.0;
/// A zone's maps show casters up to this many of its radii away, so that f32 depth stays finer
/// than a texel.
const MOST_DEPTH: f64 = 256.0;
/// A light of a smaller radius, in radians, casts a sharp shadow.
const SHARP_RADIUS: f64 = 0.02;
/// From further away than this many of the scene's radii, a light's rays count as parallel, since
/// f32 could not tell the distances from it apart.
const FAR_AWAY: f64 = 1000.0;
/// Any more lights share the texels that this many would have.
const FULL_LIGHTS: usize = 4;
/// Translucent surfaces are solid in some of a set's maps and absent in the rest, in this many steps.
const SHADES: usize = 4;
/// A narrow map reaches at most this angle from its axis.
const NARROW: f64 = 0.85;

/// What a light's shadows depend on.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Parallel rays from a disc of `radius`, in radians.
    Far { toward: DVec3, radius: f64 },
    /// Rays from a point, within `reach` radians of `axis`.
    Near { position: DVec3, axis: DVec3, reach: f64 },
}

impl Source {
    pub fn of(light: &ShadingLight) -> Self {
        let (toward, [scale, offset]) =
            (light.toward.as_dvec3().normalize_or(DVec3::Y), light.cone.map(f64::from));
        match light.position {
            None => Self::Far { toward, radius: light.radius().into() },
            Some(position) => {
                Self::Near { position, axis: -toward, reach: (-offset / scale).max(-1.0).acos() }
            }
        }
    }
}

pub struct Shadows {
    pub set: ShadowSet,
    _memory: [Box<dyn Memory>; 2],
}

/// Draws the shadow maps of one scene, which has a zone.
pub struct Caster<'a> {
    pub extent: &'a Extent,
    /// Those of the frame that decide what casts a shadow.
    pub settings: &'a Settings,
    pub quality: Quality,
}

impl Caster<'_> {
    /// The shadows of one of `light_count` lights.
    pub fn of_light(
        &self,
        device: &mut dyn LightDevice,
        source: Source,
        light_count: usize,
    ) -> Result<Shadows> {
        let crowding = light_count.div_ceil(FULL_LIGHTS) as u32;
        let side = (self.quality.sharp_side() / crowding.isqrt()).max(128);
        let count = self.quality.soft_directions() / crowding;
        let whole = self.extent.zones[self.extent.zones.len() - 1];
        match source {
            Source::Far { toward, radius } if radius > SHARP_RADIUS && count > 1 => {
                self.parallel(device, &over_disc(toward, radius, count), self.quality.soft_side())
            }
            Source::Far { toward, .. } => self.parallel(device, &[toward], side),
            Source::Near { position, .. }
                if position.distance(whole.center()) > FAR_AWAY * whole.radius() =>
            {
                self.parallel(device, &[(position - whole.center()).normalize()], side)
            }
            Source::Near { position, axis, reach } => {
                self.diverging(device, position, (axis, reach), side / 2)
            }
        }
    }

    /// The shadows of rays that come from each of `directions`.
    pub fn parallel(
        &self,
        device: &mut dyn LightDevice,
        directions: &[DVec3],
        side: u32,
    ) -> Result<Shadows> {
        let (zones, mut cameras) = (&self.extent.zones, Vec::new());
        let axes = device.array_of(&Vec::from_iter(directions.iter().map(shadow_axes)))?;
        let zone_count = zones.len() as u32;
        let mut set = ShadowSet { axes: axes.span, zone_count, side, ..Zeroable::zeroed() };
        for (zone, shared) in zones.iter().zip(&mut set.zones) {
            let poses = directions.iter().map(|&toward| looking(zone.center(), -toward));
            let width = |pose: DAffine3| (pose.matrix3.abs() * (zone.max - zone.min)).truncate();
            let widest = poses.clone().map(|pose| width(pose).max_element());
            let height = widest.fold(zone.radius() / 2.0, f64::max) * with_margin(side);
            let depth = furthest(zones, zone.center()).min(MOST_DEPTH * zone.radius()) * 1.01;
            for pose in poses {
                cameras.push(Camera::new(
                    pose,
                    Projection::Orthographic { height },
                    -depth,
                    depth,
                )?);
            }
            *shared = ShadowZone {
                center: (zone.center() - self.extent.origin()).as_vec3().into(),
                texels_per_unit: (f64::from(side) / height) as f32,
                depth_per_texel: (height / f64::from(side) / (2.0 * depth)) as f32,
                padding: [0; _],
            };
        }
        self.draw(device, set, &cameras, axes.memory)
    }

    /// Narrow maps of a spot's cone, or of the zones that the light is well outside. A cube shows
    /// whatever those leave out.
    fn diverging(
        &self,
        device: &mut dyn LightDevice,
        position: DVec3,
        spot: (DVec3, f64),
        side: u32,
    ) -> Result<Shadows> {
        let zones = &self.extent.zones;
        let cone_of = |zone: &Bounds| {
            let (axis, distance) = (zone.center() - position).normalize_and_length();
            let own = (axis, (zone.radius() / distance).min(1.0).asin());
            if spot.1 < own.1 { spot } else { own }
        };
        let mut cones: Vec<_> = zones.iter().map(cone_of).collect();
        let needs_cube = cones.iter().any(|cone| cone.1 > NARROW);
        cones.retain(|cone| cone.1 <= NARROW);
        cones.dedup();
        let near = 1e-4 * zones[0].radius();
        let mut set = ShadowSet {
            zone_count: cones.len() as u32,
            side,
            center: (position - self.extent.origin()).as_vec3().into(),
            near: near as f32,
            ..Zeroable::zeroed()
        };
        let faces = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter(|_| needs_cube);
        cones.extend(faces.map(|axis| (axis, std::f64::consts::FRAC_PI_4)));
        let width = |&(_, reach): &(DVec3, f64)| 2.0 * reach.max(1e-6).tan() * with_margin(side);
        for (texel, cone) in set.texel.iter_mut().zip(&cones) {
            *texel = (width(cone) / f64::from(side)) as f32;
        }
        let camera = |cone: &(DVec3, f64)| {
            let yfov_degrees = 2.0 * (width(cone) / 2.0).atan().to_degrees();
            let lens = Projection::Perspective { yfov_degrees };
            Camera::new(looking(position, cone.0), lens, near, f64::INFINITY)
        };
        let cameras: Vec<_> = cones.iter().map(camera).collect::<Result<_>>()?;
        let map = |camera: &Camera| {
            let clip =
                camera.clip_from_world(Size::new(side, side)) * DMat4::from_translation(position);
            let ([x, y, w], half) = ([0, 1, 3].map(|row| clip.row(row)), f64::from(side) / 2.0);
            ShadowMap {
                rows: [(w + x) * half, (w - y) * half, w].map(|row| Float4(row.as_vec4().into())),
            }
        };
        let maps = device.array_of(&Vec::from_iter(cameras.iter().map(map)))?;
        self.draw(device, ShadowSet { maps: maps.span, ..set }, &cameras, maps.memory)
    }

    /// Fills in the depths of `set`, whose maps are described in `table`.
    fn draw(
        &self,
        device: &mut dyn LightDevice,
        set: ShadowSet,
        cameras: &[Camera],
        table: Box<dyn Memory>,
    ) -> Result<Shadows> {
        let mut settings = self.settings.clone();
        (settings.size, settings.cull) = (Size::new(set.side, set.side), Cull::None);
        settings.outputs = vec![Output::RawDepth];
        let texels = settings.size.pixel_count();
        let mut depths = device.array::<f32>(cameras.len() * texels)?;
        let count = set.axes.count();
        let opacity = settings.caster_cutoff.and_then(|cutoff| cutoff.opacity);
        let has_shades = (self.extent.is_translucent || opacity.is_some()) && count >= SHADES;
        let shade = |map: usize| has_shades.then(|| map % count * SHADES / count);
        let all = Vec::from_iter(0..cameras.len());
        let alike = all.chunk_by(|&a, &b| shade(a) == shade(b));
        for group in alike.flat_map(|maps| maps.chunks((TEXELS_AT_ONCE / texels).max(1))) {
            if let Some(shade) = shade(group[0]) {
                let share = (shade as f32 + 0.5) / SHADES as f32;
                settings.caster_cutoff = Some(CasterCutoff { share, opacity });
            }
            if settings.caster_cutoff.is_some_and(CasterCutoff::leaves_nothing) {
                depths.clear(group[0] * texels, group.len() * texels)?;
                continue;
            }
            let target = depths.span.slice(group[0] * texels, group.len() * texels);
            device.draw(&cameras[group[0]..][..group.len()], &settings, &[target.cast()])?;
        }
        Ok(Shadows {
            set: ShadowSet { depths: depths.span, ..set },
            _memory: [table, depths.memory],
        })
    }
}

fn with_margin(side: u32) -> f64 {
    f64::from(side) / (f64::from(side) - 2.0 * MARGIN)
}

/// How far any of the scene is from `point`.
fn furthest(zones: &[Bounds], point: DVec3) -> f64 {
    zones.iter().map(|zone| zone.center().distance(point) + zone.radius()).fold(0.0, f64::max)
}

/// The level unit vector under `toward`.
fn heading(toward: DVec3) -> DVec3 {
    toward.with_y(0.0).normalize_or(DVec3::X)
}

/// Those of the map that is drawn from the unit direction `toward`.
pub fn shadow_axes(&toward: &DVec3) -> ShadowAxes {
    let level = heading(toward);
    let [x, z, cosine, sine] = [level.x, level.z, level.dot(toward), toward.y].map(|it| it as f32);
    ShadowAxes { heading: [x, z], elevation: [cosine, sine] }
}

/// The pose of a camera at `eye` that looks along the unit direction `forward`, with level rows.
fn looking(eye: DVec3, forward: DVec3) -> DAffine3 {
    let back = -forward.normalize();
    let right = DVec3::Y.cross(heading(back));
    let matrix3 = DMat3::from_cols(right, back.cross(right), back).transpose();
    DAffine3 { matrix3, translation: -(matrix3 * eye) }
}

/// `count` directions spread evenly within `radius` of `middle`.
fn over_disc(middle: DVec3, radius: f64, count: u32) -> Vec<DVec3> {
    const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
    let (right, up) = middle.normalize().any_orthonormal_pair();
    let direction = |index: u32| {
        let distance = radius * ((f64::from(index) + 0.5) / f64::from(count)).sqrt();
        let (sine, cosine) = (GOLDEN_ANGLE * f64::from(index)).sin_cos();
        (middle + (right * cosine + up * sine) * distance).normalize()
    };
    dealt(&Vec::from_iter((0..count).map(direction)))
}

/// `directions` dealt into a run for each shade, so that neighbours are of different shades.
pub fn dealt<T: Copy>(directions: &[T]) -> Vec<T> {
    (0..SHADES).flat_map(|shade| directions.iter().skip(shade).step_by(SHADES)).copied().collect()
}
