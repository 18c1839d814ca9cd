//! Makes a recipe's views of one scene: each camera at each time, in the light that it draws.

use std::path::Path;
use std::sync::Arc;

use rastrum::unstable::{Normalization, Placement, swept_bounds};
use rastrum::{Bounds, Camera, Renderer, Result, Scene, Settings};

use super::Recipe;
use crate::options::{Shot, TimeRange, Variation, is_staged};

/// A shot, and what its camera file says of how it came about.
pub struct Aimed {
    pub shot: Shot,
    pub normalization: Normalization,
    /// The one that was used, if anything but a turn was drawn.
    pub seed: Option<u64>,
    /// One for each view, or none.
    pub placements: Vec<Placement>,
}

impl Recipe {
    /// Aims the cameras at `scene`, which came from `path`. The seed is mixed with `salt`.
    pub fn aim(&self, mut scene: Scene, path: &Path, salt: u64) -> Result<Aimed> {
        let times = self.shot.scene.time_range().map(|range| moments(range, &scene)).transpose()?;
        let moving = swept_bounds(&mut scene, times.as_deref().unwrap_or_default())?;
        let moving = self.bop.as_ref().map_or(moving, |bop| bop.bounds(&scene));
        if self.light.lights.is_some() {
            scene.lights.clear();
        }
        let mut normalization = Normalization::NONE;
        if self.normalize {
            normalization = Normalization::of_bounds(moving.or_else(|| scene.bounds()));
            normalization.apply(&mut scene);
        }
        let moved = |point| normalization.scale * point + normalization.offset;
        let moving = moving.map(|Bounds { min, max }| Bounds { min: moved(min), max: moved(max) });

        let (mut args, mut settings) = (self.shot.clone(), self.settings.clone());
        let seed = args.camera.seed.unwrap_or(0) ^ salt;
        let is_random = args.camera.viewpoint().is_random();
        args.camera.seed = (is_random || args.camera.seed.is_some()).then_some(seed);
        args.light(&scene, self.backend, &mut settings);
        let (viewpoint, size) = (args.camera.viewpoint(), settings.size);
        let placements = match viewpoint.is_placed() {
            true => viewpoint.placements(moving.or_else(|| scene.bounds()), size)?,
            false => Vec::new(),
        };
        let mut shot =
            args.aim_within(moving, Arc::new(scene), path, self.file_views.clone(), settings)?;

        let frames = times.as_ref().map_or(1, Vec::len);
        (shot.cameras, shot.optics) = (repeat(&shot.cameras, frames), repeat(&shot.optics, frames));
        let variation = |view: usize| Variation {
            time: times.as_ref().map(|times| times[view % frames]),
            // A camera keeps its light through an animation.
            light: self.light.draw(seed, view / frames, viewpoint.up),
            placed: self.bop.as_ref().map(|bop| bop.placed(view)),
        };
        if times.is_some() || self.light.is_random() || self.bop.is_some() {
            shot.variations = (0..shot.cameras.len()).map(variation).collect();
        }
        self.follow_own_camera(&mut shot, moving, path)?;
        shot.flow_targets = self.flow_targets(&shot, moving, path)?;
        let seed = (is_random || self.light.is_random()).then_some(seed);
        Ok(Aimed { shot, normalization, seed, placements: repeat(&placements, frames) })
    }

    /// Decodes the environments that `shot` has drawn, so that none fails while files are written.
    pub fn decode_environments(&self, shot: &Shot) -> Result<()> {
        let Some(all) = &self.light.environments else { return Ok(()) };
        let mut drawn =
            Vec::from_iter(shot.variations.iter().filter_map(|it| it.light.environment));
        drawn.sort();
        drawn.dedup();
        drawn.into_iter().try_for_each(|index| all.get(index).map(drop))
    }

    /// Gives `renderer` and `settings` the pose and the light of `view`.
    pub fn vary(
        &self,
        shot: &Shot,
        view: usize,
        renderer: &mut Renderer,
        settings: &mut Settings,
    ) -> Result<()> {
        let Some(Variation { light, .. }) = shot.variations.get(view) else { return Ok(()) };
        shot.pose(renderer, view)?;
        light.lights.iter().try_for_each(|lights| renderer.set_lights(lights))?;
        if let Some((all, index)) = self.light.environments.as_ref().zip(light.environment) {
            settings.environment = Some(all.get(index)?);
        }
        settings.environment_turn = light.environment_turn.unwrap_or(settings.environment_turn);
        Ok(())
    }

    /// A camera of the scene's own may be animated too.
    fn follow_own_camera(
        &self,
        shot: &mut Shot,
        moving: Option<Bounds>,
        path: &Path,
    ) -> Result<()> {
        for (camera, variation) in shot.cameras.iter_mut().zip(&shot.variations) {
            if let Some(time) = variation.time {
                *camera = self.own_camera_at(&shot.scene, moving, path, time)?.unwrap_or(*camera);
            }
        }
        Ok(())
    }

    /// That of `scene` at `time`, if the views are through it and anything is animated.
    pub(super) fn own_camera_at(
        &self,
        scene: &Scene,
        moving: Option<Bounds>,
        path: &Path,
        time: f64,
    ) -> Result<Option<Camera>> {
        let (mut own, args) = (scene.cameras.clone(), &self.shot.camera);
        let bounds = || moving.or_else(|| scene.bounds());
        let is_own =
            self.file_views.is_none() && args.own_camera(&own, bounds, is_staged(path))?.is_some();
        if !(is_own && is_animated(scene)) {
            return Ok(None);
        }
        scene.moment(None, time)?.move_cameras(&mut own);
        args.own_camera(&own, bounds, is_staged(path))
    }
}

fn is_animated(scene: &Scene) -> bool {
    !scene.rigs.is_empty()
}

fn moments(range: TimeRange, scene: &Scene) -> Result<Vec<f64>> {
    // Several models play as one animation.
    let chosen = if let [rig] = &scene.rigs[..] { rig.default_animation } else { 0 };
    range.moments(scene.animations().get(chosen).map(|animation| animation.seconds))
}

fn repeat<T: Clone>(items: &[T], times: usize) -> Vec<T> {
    items.iter().flat_map(|item| std::iter::repeat_n(item.clone(), times)).collect()
}
