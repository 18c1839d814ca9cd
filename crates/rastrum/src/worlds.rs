//! One scene in many arrangements. CUDA draws them all in one frame where it can. Otherwise the
//! scene is changed into each in turn.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, Vec3};
use rastrum_core::{Edit, Lighting, Lights};
use rastrum_cuda::Item;

use crate::renderer::GPU_ARRAYS;
use crate::{
    Batch, Camera, Error, FrameStats, Instance, Light, LightKind, Renderer, Result, Settings,
    Source, Worlds,
};

/// An instance's object, and its pose within that.
type Part = (u32, DAffine3);

/// All that differs between worlds.
#[derive(Clone)]
struct Arrangement {
    instances: Vec<Instance>,
    lights: Vec<Light>,
}

/// The arrays of [`Worlds`] on the host.
struct OnHost<'a> {
    slots: usize,
    objects: Option<Cow<'a, [i32]>>,
    poses: Option<Cow<'a, [DAffine3]>>,
    visible: Option<Cow<'a, [bool]>>,
    tints: Option<Cow<'a, [Vec3]>>,
    light_positions: Option<Cow<'a, [DVec3]>>,
    light_directions: Option<Cow<'a, [DVec3]>>,
    light_tints: Option<Cow<'a, [Vec3]>>,
}

/// For timing worlds: has `draw` draw the cameras of each part of `batch`, and reads nothing back.
pub fn draw_each_part(
    renderer: &mut Renderer,
    batch: &Batch,
    draw: fn(&mut Renderer, &[Camera], &Settings) -> Result<FrameStats>,
) -> Result<FrameStats> {
    renderer.draw_worlds(batch, |renderer, part, _| draw(renderer, part.cameras, part.settings))
}

impl Renderer {
    /// Has `draw` draw all of `batch`. It is given a part of the batch without worlds, and the
    /// place of that part's first view.
    pub(crate) fn draw_worlds(
        &mut self,
        batch: &Batch,
        mut draw: impl FnMut(&mut Self, &Batch, usize) -> Result<FrameStats>,
    ) -> Result<FrameStats> {
        let Some(worlds) = batch.worlds else { return draw(self, batch, 0) };
        let parts = self.parts(worlds)?;
        let objects = self.object_count(&parts);
        let slots = worlds.check(objects, self.light_count())?;
        self.check_views(batch, worlds)?;
        let views = batch.cameras.len() / worlds.count;
        if self.fits_one_frame(batch, worlds) {
            self.cuda().expect("it fits").begin_worlds(worlds, [slots, views], &parts)?;
            let drawn = draw(self, &Batch { worlds: None, ..*batch }, 0);
            let waited = batch.wait && drawn.is_ok();
            let ended = self.cuda().expect("it fits").end_worlds(waited);
            return drawn.and_then(|stats| ended.map(|()| stats));
        }
        let on_host = self.on_host(worlds, slots)?;
        on_host.borrowed(worlds.count).check(objects, self.light_count())?;
        let (instances, lights) = self.backend.copy_placements()?;
        let (own, mut stats) = (Arrangement { instances, lights }, FrameStats::default());
        let drawn = (0..worlds.count).try_for_each(|world| {
            self.arrange(&on_host.arranged(world, &own, &parts), worlds)?;
            let part = batch.part(world * views..(world + 1) * views);
            draw(self, &part, world * views).map(|more| stats.add(more))
        });
        let restored = self.arrange(&own, worlds);
        drawn.and(restored).map(|()| stats)
    }

    /// Each instance's pose in each of `worlds`, if their slots had `poses`.
    pub(crate) fn instance_poses(
        &mut self,
        worlds: &Worlds,
        poses: Source<DAffine3>,
    ) -> Result<Vec<DAffine3>> {
        let mut posed = Worlds::new(worlds.count);
        (posed.objects, posed.poses) = (worlds.objects, Some(poses));
        let parts = self.parts(&posed)?;
        let objects = self.object_count(&parts);
        let on_host = self.on_host(&posed, posed.check(objects, 0)?)?;
        on_host.borrowed(worlds.count).check(objects, 0)?;
        let own = Arrangement { instances: self.scene.instances.clone(), lights: Vec::new() };
        let all = (0..worlds.count).flat_map(|it| on_host.arranged(it, &own, &parts).instances);
        Ok(all.map(|instance| instance.world_from_model).collect())
    }

    fn object_count(&self, parts: &[Part]) -> usize {
        parts.iter().map(|part| part.0 as usize + 1).fold(self.scene.objects.len(), usize::max)
    }

    fn check_views(&self, batch: &Batch, worlds: &Worlds) -> Result<()> {
        let (views, count) = (batch.cameras.len(), worlds.count);
        Err(Error::Invalid(if views % count != 0 {
            format!("{views} cameras cannot be shared evenly among {count} worlds")
        } else if worlds.changes_lights() && self.light_count() == 0 {
            "the worlds change lights, but the scene has none".into()
        } else if worlds.changes_lights()
            && matches!(batch.settings.lights, Lights::Studio | Lights::None)
        {
            "the worlds change the scene's lights, but the settings turn those off".into()
        } else {
            return Ok(());
        }))
    }

    /// Shadow maps, an environment's lights, lenses, users' code and draw states know of only one
    /// arrangement.
    fn fits_one_frame(
        &mut self,
        Batch { settings, distortions, .. }: &Batch,
        worlds: &Worlds,
    ) -> bool {
        let has_environment = settings.environment.is_some() || settings.environment_background;
        self.cuda().is_some()
            && settings.lighting == Lighting::Direct
            && !(worlds.changes_lights() && has_environment)
            && settings.shader.is_none()
            && settings.experiment.stages.is_empty()
            && !settings.experiment.check
            && distortions.iter().all(Option::is_none)
            && self.scene.instances.iter().all(|instance| instance.state.is_none())
    }

    fn parts(&self, worlds: &Worlds) -> Result<Vec<Part>> {
        let part = |(index, instance): (usize, &Instance)| {
            let within = match worlds.poses {
                Some(_) => self.pose_within_object(index)?,
                None => DAffine3::IDENTITY,
            };
            Ok((instance.object, within))
        };
        self.scene.instances.iter().enumerate().map(part).collect()
    }

    fn on_host<'a>(&mut self, worlds: &Worlds<'a>, slots: usize) -> Result<OnHost<'a>> {
        Ok(OnHost {
            slots,
            objects: self.downloaded(worlds.objects)?,
            poses: self.downloaded(worlds.poses)?,
            visible: self.downloaded(worlds.visible)?,
            tints: self.downloaded(worlds.tints)?,
            light_positions: self.downloaded(worlds.light_positions)?,
            light_directions: self.downloaded(worlds.light_directions)?,
            light_tints: self.downloaded(worlds.light_tints)?,
        })
    }

    fn downloaded<'a, T: Item>(
        &mut self,
        array: Option<Source<'a, T>>,
    ) -> Result<Option<Cow<'a, [T]>>> {
        Ok(match array {
            None => None,
            Some(Source::Host(items)) => Some(items.into()),
            Some(Source::Device(array)) => Some(self.cuda_for(GPU_ARRAYS)?.download(array)?.into()),
        })
    }

    /// Changes as much of the back end's scene as `worlds` can.
    fn arrange(
        &mut self,
        Arrangement { instances, lights }: &Arrangement,
        worlds: &Worlds,
    ) -> Result<()> {
        let backend = self.moving();
        if worlds.poses.is_some() {
            backend
                .set_poses(0, &Vec::from_iter(instances.iter().map(|it| it.world_from_model)))?;
        }
        if worlds.visible.is_some() || worlds.objects.is_some() {
            let visible = &Vec::from_iter(instances.iter().map(|it| it.visible));
            backend.edit(Edit::Visibility { first: 0, visible })?;
        }
        if worlds.tints.is_some() {
            let tints = &Vec::from_iter(instances.iter().map(|it| it.tint));
            backend.edit(Edit::Tints { first: 0, tints })?;
        }
        if worlds.changes_lights() {
            backend.edit(Edit::UnmeteredLights(lights))?;
        }
        Ok(())
    }
}

impl OnHost<'_> {
    fn borrowed(&self, count: usize) -> Worlds<'_> {
        let mut worlds = Worlds::new(count);
        worlds.objects = self.objects.as_deref().map(Source::Host);
        worlds.poses = self.poses.as_deref().map(Source::Host);
        worlds.tints = self.tints.as_deref().map(Source::Host);
        worlds.light_positions = self.light_positions.as_deref().map(Source::Host);
        worlds.light_directions = self.light_directions.as_deref().map(Source::Host);
        worlds.light_tints = self.light_tints.as_deref().map(Source::Host);
        worlds
    }

    fn arranged(&self, world: usize, own: &Arrangement, parts: &[Part]) -> Arrangement {
        let mut arranged = own.clone();
        let slots = world * self.slots..(world + 1) * self.slots;
        for (instance, &(object, within)) in arranged.instances.iter_mut().zip(parts) {
            let slot = match &self.objects {
                Some(chosen) => slots.clone().find(|&slot| chosen[slot] == object as i32),
                None => Some(slots.start + object as usize),
            };
            let Some(slot) = slot else {
                instance.visible = false;
                continue;
            };
            self.poses.iter().for_each(|poses| instance.world_from_model = poses[slot] * within);
            self.visible.iter().for_each(|visible| instance.visible &= visible[slot]);
            self.tints.iter().for_each(|tints| instance.tint = tints[slot].into());
        }
        for (light, item) in arranged.lights.iter_mut().zip(world * own.lights.len()..) {
            if let LightKind::Point { position } | LightKind::Spot { position, .. } =
                &mut light.kind
            {
                self.light_positions.iter().for_each(|all| *position = all[item]);
            }
            if let LightKind::Directional { direction } | LightKind::Spot { direction, .. } =
                &mut light.kind
            {
                self.light_directions.iter().for_each(|all| *direction = all[item]);
            }
            let tint = self.light_tints.as_ref().map_or(Vec3::ONE, |tints| tints[item]);
            light.intensity = (Vec3::from(light.intensity) * tint).into();
        }
        arranged
    }
}
