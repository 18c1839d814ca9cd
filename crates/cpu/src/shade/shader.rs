//! Each step holds what the next would otherwise repeat: a [`Shader`] for a frame, a
//! [`ViewShader`] for a camera and a [`DrawShader`] for a draw.

use glam::{DMat4, Vec3};
use rastrum_core::shading::{self, DrawFrame, MipChains, ShadingLight, ViewFrame};
use rastrum_core::{Camera, Draw, Material, MovableScene, Primitive, Settings};

use super::material::BoundMaterial;
use crate::raster::{ClipFromModel, Viewport};

/// What every view of a frame shades with.
pub struct Shader<'a> {
    scene: &'a MovableScene,
    settings: &'a Settings,
    /// The scene's, or the one plain material where materials are off.
    materials: Vec<BoundMaterial<'a>>,
    lights: Vec<ShadingLight>,
}

impl<'a> Shader<'a> {
    /// `mips` must have been prepared for `scene` and `settings`.
    pub fn new(scene: &'a MovableScene, mips: &'a MipChains, settings: &'a Settings) -> Self {
        let bind =
            |material: &Material| BoundMaterial::new(material, &scene.original, mips, settings);
        let materials = if settings.materials {
            scene.original.materials.iter().map(bind).collect()
        } else {
            vec![bind(&Material::default())]
        };
        Self {
            scene,
            settings,
            materials,
            lights: shading::lights(&scene.lights, settings, scene.auto_stops),
        }
    }

    pub fn view(&self, camera: &Camera) -> ViewShader<'_> {
        let frame = ViewFrame::new(camera, self.settings);
        let in_eye_space = |light: &ShadingLight| {
            (*light, light.position.map(|position| (position - frame.eye).as_vec3()))
        };
        ViewShader {
            scene: self.scene,
            settings: self.settings,
            materials: &self.materials,
            clip_from_world: camera.clip_from_world(self.settings.size),
            viewport: Viewport::new(self.settings.size),
            frame,
            exposure: self.settings.exposure.factor(),
            lights: self.lights.iter().map(in_eye_space).collect(),
        }
    }
}

/// What one view shades with.
pub struct ViewShader<'a> {
    scene: &'a MovableScene,
    pub(super) settings: &'a Settings,
    materials: &'a [BoundMaterial<'a>],
    clip_from_world: DMat4,
    pub(super) viewport: Viewport,
    pub(super) frame: ViewFrame,
    /// What the sky and emission are multiplied by. The lights hold it already.
    pub(super) exposure: f32,
    /// Each light, and its position in eye space if it has one.
    pub(super) lights: Vec<(ShadingLight, Option<Vec3>)>,
}

/// What one draw shades with in one view.
pub struct DrawShader<'a> {
    pub(super) view: &'a ViewShader<'a>,
    pub(super) draw: &'a Draw,
    pub(super) primitive: &'a Primitive,
    pub(super) material: &'a BoundMaterial<'a>,
    pub(super) clip_from_model: ClipFromModel,
    pub(super) frame: DrawFrame,
}

impl<'a> DrawShader<'a> {
    #[inline(always)]
    pub fn new(view: &'a ViewShader<'a>, draw: &'a Draw) -> Self {
        let material = if view.settings.materials { draw.material as usize } else { 0 };
        Self {
            view,
            draw,
            primitive: view.scene.primitive(draw.primitive as usize),
            material: &view.materials[material],
            clip_from_model: ClipFromModel::new(&view.clip_from_world, &draw.world_from_model),
            frame: DrawFrame::new(&draw.world_from_model),
        }
    }
}
