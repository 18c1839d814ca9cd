//! A scene moved and scaled into the unit cube around the origin.

use glam::{DAffine3, DVec3};

use crate::{Bounds, Camera, Light, LightKind, Projection, Scene};

/// Takes a point `p` of the file to `scale * p + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Normalization {
    /// The same along every axis.
    pub scale: f64,
    /// Added after scaling.
    pub offset: DVec3,
}

impl Normalization {
    /// Leaves a scene as it is.
    pub const NONE: Self = Self { scale: 1.0, offset: DVec3::ZERO };

    /// Centres the box of `scene` and makes its longest side 1. A single point is only moved.
    pub fn of(scene: &Scene) -> Self {
        Self::of_bounds(scene.bounds())
    }

    /// The same for a scene that stays within `bounds`.
    pub fn of_bounds(bounds: Option<Bounds>) -> Self {
        let Some(bounds) = bounds else { return Self::NONE };
        let scale = (bounds.max - bounds.min).max_element().recip();
        let scale = if scale.is_normal() { scale } else { 1.0 };
        Self { scale, offset: DVec3::ZERO - scale * bounds.center() }
    }

    /// The lights, cameras and animations go along, so the scene looks as it did.
    pub fn apply(self, scene: &mut Scene) {
        let map = self.map();
        for instance in &mut scene.instances {
            instance.world_from_model = map * instance.world_from_model;
        }
        scene.objects.iter_mut().for_each(|it| it.world_from_object = map * it.world_from_object);
        scene.lights.iter_mut().for_each(|light| self.move_light(light));
        scene.cameras.iter_mut().for_each(|named| self.move_camera(&mut named.camera));
        scene.rigs.iter_mut().for_each(|rig| rig.normalizations.push(self));
    }

    pub(super) fn map(self) -> DAffine3 {
        DAffine3::from_translation(self.offset) * DAffine3::from_scale([self.scale; 3].into())
    }

    pub(super) fn move_light(self, light: &mut Light) {
        if let LightKind::Point { position } | LightKind::Spot { position, .. } = &mut light.kind {
            *position = self.scale * *position + self.offset;
            light.intensity = light.intensity.map(|it| (f64::from(it) * self.scale.powi(2)) as f32);
            light.range *= self.scale as f32;
        }
    }

    pub(super) fn move_camera(self, camera: &mut Camera) {
        let pose = &mut camera.view_from_world;
        pose.translation = self.scale * pose.translation - pose.matrix3 * self.offset;
        (camera.near, camera.far) = (self.scale * camera.near, self.scale * camera.far);
        if let Projection::Orthographic { height } = &mut camera.projection {
            *height *= self.scale;
        }
    }
}
