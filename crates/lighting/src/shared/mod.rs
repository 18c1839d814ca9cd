//! The light that does not depend on the camera: the prefiltered environment, shadow maps and
//! bounced light. A back end draws the views that these are made of, and keeps them from frame to
//! frame. `docs/internals/shading.md` describes the method.

mod backdrop;
mod device;
mod environments;
mod extent;
mod panorama;
mod patches;
mod quality;
mod shadows;
mod suns;
mod surfels;

use bytemuck::Zeroable;
use glam::{DQuat, DVec3, Mat3};
use rastrum_core::shading::{CasterCutoff, ShadingLight, lights};
use rastrum_core::{
    Cull, Edit, Effects, Error, Exposure, Light, Lighting, Result, Settings, Shading,
};
use rastrum_kernels::Float4;
use rastrum_kernels::layouts::*;

pub use backdrop::Backdrop;
use device::{Array, Kept};
pub use device::{LightDevice, Memory, blocks};
use environments::Environments;
pub use extent::{Extent, MeshBoxes};
use panorama::SKY;
use patches::Patch;
use quality::Quality;
use shadows::{Caster, Shadows, Source, shadow_axes};
use suns::Sun;
use surfels::Surfels;

/// Each takes frames of its own to draw.
const MAX_SHADOWED_LIGHTS: u64 = 1024;

/// What a frame needs beyond the plain sky. It points into the [`SharedLight`] that made it, and
/// holds until that is next changed.
#[derive(Clone, Copy)]
pub struct PreparedLight {
    /// For the shader.
    pub illumination: Illumination,
    /// What goes behind the colour outputs, if that is more than a colour.
    pub backdrop: Option<Backdrop>,
}

/// How much of a scene has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The tints of its instances.
    Tints,
    /// Poses, visibility or materials.
    Instances,
    /// Its vertices, or all of it.
    Meshes,
}

impl Change {
    /// What `edit` changes. The light needs no telling of new lights.
    pub fn of(edit: Edit) -> Option<Self> {
        let is_tint = matches!(edit, Edit::Tints { .. });
        edit.changes_surfaces().then_some(if is_tint { Self::Tints } else { Self::Instances })
    }
}

/// One back end's light.
#[derive(Default)]
pub struct SharedLight {
    environments: Environments,
    patches: Kept<PatchKey, Patches>,
    picture: Kept<u128, Array<f32>>,
    more_lights: Kept<Vec<ShadingLight>, Array<ShadeLight>>,
    boxes: MeshBoxes,
    extent: Kept<Option<DVec3>, Extent>,
    /// By the settings of the frames that drew it.
    drawn: Kept<(Settings, Quality), Drawn>,
}

/// An environment's hash, its turn into the world and the number of patches.
type PatchKey = (u128, Mat3, usize);

/// The patches' directions in the world, and the patches as the kernels read them.
type Patches = (Vec<DVec3>, Array<ShadowAxes>, Array<PatchWeights>);

/// What has been drawn of the scene.
#[derive(Default)]
struct Drawn {
    environment: Kept<PatchKey, Shadows>,
    lights: Vec<Kept<(Source, usize), Shadows>>,
    sets: Kept<Vec<Source>, Array<ShadowSet>>,
    surfels: Kept<Cull, Surfels>,
    bounced: Kept<(Cull, PatchKey, f32, Vec<ShadingLight>), Array<SurfelLight>>,
}

impl SharedLight {
    /// Must be called whenever the scene's shapes, poses or materials change.
    pub fn forget_scene(&mut self, change: Change) {
        if change == Change::Meshes {
            self.boxes.clear();
        }
        match self.drawn.held() {
            // A shader may discard by colour.
            Some(((casting, _), drawn)) if change == Change::Tints && casting.shader.is_none() => {
                (drawn.surfels, drawn.bounced) = Default::default();
            }
            _ => (self.extent, self.drawn) = Default::default(),
        }
    }

    /// Whether a frame with `settings` needs any of this.
    pub fn is_needed(settings: &Settings) -> bool {
        let is_shaded = settings.shading == Shading::Pbr || settings.shader.is_some();
        let has_backdrop = settings.environment_background || settings.ground;
        settings.outputs.iter().any(|output| output.is_lit())
            && (has_backdrop || (is_shaded && !settings.has_plain_sky()))
    }

    /// Makes whatever a frame needs and this lacks. `own` are the scene's lights, and the stops
    /// that `Exposure::Auto` gives them.
    pub fn prepare(
        &mut self,
        device: &mut dyn LightDevice,
        (own, auto_stops): (&[Light], f64),
        settings: &Settings,
    ) -> Result<PreparedLight> {
        let (environment, quality) =
            (settings.environment.as_ref().unwrap_or(&SKY), Quality(settings.light_quality));
        let (up, turn) = (settings.up.normalize(), f64::from(settings.environment_turn));
        let to_world =
            DQuat::from_rotation_arc(DVec3::Y, up) * DQuat::from_rotation_y(turn.to_radians());
        let to_world = Mat3::from_quat(to_world.as_quat());
        let mut picture = None;
        if settings.environment_background {
            let upload = || device.array_of(environment.texels().as_flattened());
            picture = Some(self.picture.get(environment.hash(), upload)?.span);
        }
        let prefiltered = self.environments.get(device, environment, picture)?;
        let patch_key = (environment.hash(), to_world, quality.patches());
        let (directions, axes, weights) = self.patches.get(patch_key, || {
            let patches = prefiltered.patches(quality.patches(), to_world)?;
            let directions = Vec::from_iter(patches.iter().map(|patch| patch.toward.as_dvec3()));
            let axes = device.array_of(&Vec::from_iter(directions.iter().map(shadow_axes)))?;
            Ok((
                directions,
                axes,
                device.array_of(&Vec::from_iter(patches.iter().map(Patch::weights)))?,
            ))
        })?;
        let mut cache = LightCache::zeroed();
        cache.environment = EnvironmentMaps {
            from_world: Float4::rows(to_world.transpose()),
            texels: prefiltered.texels.span,
            patch_axes: axes.span,
            patch_weights: weights.span,
            levels: prefiltered.levels,
            strength: settings.environment_strength,
            padding: [0; _],
        };
        let all_lights = |settings: &Settings| {
            let strength = settings.environment_strength * settings.exposure.factor();
            let suns = prefiltered.suns.iter().map(|sun| sun.as_light(to_world, strength));
            Vec::from_iter(lights(own, settings, auto_stops).into_iter().chain(suns))
        };
        let lights = all_lights(settings);

        let mut floor = None;
        let wanted_up = settings.ground.then_some(up);
        if settings.lighting != Lighting::Direct
            && let extent =
                &*self.extent.get(wanted_up, || device.extent(wanted_up, &mut self.boxes))?
            && !extent.zones.is_empty()
        {
            let casting = &casting(settings);
            let drawn = self.drawn.get((casting.clone(), quality), || Ok(Drawn::default()))?;
            let caster = Caster { extent, settings: casting, quality };
            let draw = || caster.parallel(device, directions, quality.soft_side());
            cache.origin = extent.origin().into();
            cache.environment_shadows = drawn.environment.get(patch_key, draw)?.set;
            cache.light_shadows = drawn.light_shadows(device, &caster, &lights)?;
            if settings.lighting == Lighting::Bounced {
                // The exposure scales all light alike, so a new one needs no new bounces.
                let mut unexposed = settings.clone();
                if let Exposure::Stops(stops) = &mut unexposed.exposure {
                    *stops = 0.0;
                }
                let light = (cache, patch_key, all_lights(&unexposed));
                cache.bounce = drawn.bounce(device, &caster, light, &unexposed)?;
            }
            floor = extent.floor.map(|height| (up, height - extent.origin().dot(up)));
        }

        let (first, more) = lights.split_at(lights.len().min(CONSTANT_LIGHTS as usize));
        let more = self.more_lights.get(more.to_vec(), || device.array_of(&shade_lights(more)))?;
        let plain = Illumination::new(&shade_lights(first), more.span, settings);
        let illumination = Illumination { cache, ..plain };
        let backdrop = Backdrop::new(illumination, picture.map(|it| (environment, it)), floor);
        let illumination = if settings.has_plain_sky() { plain } else { illumination };
        Ok(PreparedLight { illumination, backdrop })
    }
}

impl Drawn {
    fn light_shadows(
        &mut self,
        device: &mut dyn LightDevice,
        caster: &Caster,
        lights: &[ShadingLight],
    ) -> Result<rastrum_kernels::Span<ShadowSet>> {
        let count = lights.len();
        Error::check_limit("the number of lights with shadows", count as u64, MAX_SHADOWED_LIGHTS)?;
        let sources: Vec<_> = lights.iter().map(Source::of).collect();
        let sets = self.sets.get(sources.clone(), || {
            self.lights.resize_with(count, Kept::default);
            let mut sets = Vec::new();
            for (kept, &source) in self.lights.iter_mut().zip(&sources) {
                sets.push(
                    kept.get((source, count), || caster.of_light(device, source, count))?.set,
                );
            }
            device.array_of(&sets)
        })?;
        Ok(sets.span)
    }

    fn bounce(
        &mut self,
        device: &mut dyn LightDevice,
        caster: &Caster,
        (cache, patch_key, lights): (LightCache, PatchKey, Vec<ShadingLight>),
        settings: &Settings,
    ) -> Result<Bounce> {
        let mut seen = caster.settings.clone();
        seen.cull = if settings.cull == Cull::None { Cull::None } else { Cull::Auto };
        let make = || Surfels::new(device, caster.extent, &seen, caster.quality);
        let surfels = self.surfels.get(seen.cull, make)?;
        let key = (seen.cull, patch_key, settings.environment_strength, lights.clone());
        let light = self.bounced.get(key, || {
            let lights = device.array_of(&shade_lights(&lights))?;
            let plain = Illumination::new(&[], lights.span, settings);
            surfels.bounce(device, Illumination { cache, ..plain })
        })?;
        Ok(surfels.with(light.span))
    }
}

impl Sun {
    fn as_light(&self, to_world: Mat3, strength: f32) -> ShadingLight {
        ShadingLight::disc(to_world * self.toward, self.irradiance * strength, self.radius)
    }
}

fn shade_lights(lights: &[ShadingLight]) -> Vec<ShadeLight> {
    lights.iter().map(ShadeLight::from).collect()
}

/// The settings from which those of the cache's own frames start: all that shapes a shadow.
fn casting(settings: &Settings) -> Settings {
    let (mut casting, effects) = (Settings::default(), Effects::of(settings));
    casting.materials = settings.materials;
    casting.sampler = settings.sampler;
    casting.caster_cutoff = Some(CasterCutoff { share: 0.5, opacity: settings.opacity });
    casting.shader = settings.shader.clone().filter(|_| effects.moves_vertices || effects.discards);
    casting
}
