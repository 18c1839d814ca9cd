//! Each step holds what the next would otherwise repeat: a [`Shader`] for a frame, a
//! [`ViewShader`] for a camera and a [`DrawShader`] for a draw.

use glam::{Affine3A, DMat4};
use rastrum_core::shading::{self, DrawFrame, MipChains, ViewFrame};
use rastrum_core::{Camera, Draw, Material, MovableScene, Output, Primitive, Settings};
use rastrum_kernels::layouts::ShadeView;
use rastrum_lighting::{FrameLight, HostBehind, HostLight};

use super::material::BoundMaterial;
use crate::raster::{ClipFromModel, Viewport};

/// What every view of a frame shades with.
pub struct Shader<'a> {
    scene: &'a MovableScene,
    settings: &'a Settings,
    /// The scene's, or the one plain material where materials are off.
    materials: Vec<BoundMaterial<'a>>,
    light: FrameLight<'a>,
    object_spaces: &'a [Affine3A],
}

impl<'a> Shader<'a> {
    /// `mips` and `light` must have been prepared for `scene` and `settings`.
    pub fn new(
        scene: &'a MovableScene,
        mips: &'a MipChains,
        light: &'a HostLight,
        settings: &'a Settings,
    ) -> Self {
        let bind = |material: &Material| {
            let material = material.as_drawn(settings.caster_cutoff);
            BoundMaterial::new(&material, &scene.original, mips, settings)
        };
        let materials = if settings.materials {
            scene.original.materials.iter().map(bind).collect()
        } else {
            vec![bind(&Material::default())]
        };
        Self {
            scene,
            settings,
            materials,
            object_spaces: if settings.outputs.contains(&Output::ObjectPosition) {
                scene.object_spaces()
            } else {
                &[]
            },
            light: FrameLight::new(
                light,
                &shading::lights(&scene.lights, settings, scene.auto_stops),
                settings,
            ),
        }
    }

    pub fn view(&self, camera: &Camera) -> ViewShader<'_> {
        ViewShader {
            scene: self.scene,
            settings: self.settings,
            materials: &self.materials,
            clip_from_world: camera.clip_from_world(self.settings.size),
            viewport: Viewport::new(self.settings.size),
            frame: ViewFrame::new(camera, self.settings),
            camera: ShadeView::new(camera, self.settings),
            light: &self.light,
            behind: None,
            object_spaces: self.object_spaces,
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
    /// The same, as the lighting code reads it.
    pub(super) camera: ShadeView,
    pub(super) light: &'a FrameLight<'a>,
    /// What glass shows, once that has been drawn.
    pub behind: Option<HostBehind>,
    /// One for each instance, if the frame has their output.
    pub(super) object_spaces: &'a [Affine3A],
}

/// What one draw shades with in one view.
pub struct DrawShader<'a> {
    pub(super) view: &'a ViewShader<'a>,
    pub(super) draw: &'a Draw,
    pub(super) primitive: &'a Primitive,
    pub(super) material: &'a BoundMaterial<'a>,
    /// The material's, under the draw's tint.
    pub(super) base_color: [f32; 4],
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
            base_color: draw.base_color(&view.materials[material].factors),
            clip_from_model: ClipFromModel::new(&view.clip_from_world, &draw.world_from_model),
            frame: DrawFrame::new(&draw.world_from_model),
        }
    }
}
