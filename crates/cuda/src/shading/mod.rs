//! What shaders and alpha masks read on the device. A frame that has neither uploads none of it.

mod materials;
mod mipmaps;
mod textures;

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DVec3;
use rastrum_core::shading::lights;
use rastrum_core::srgb::LINEAR_OF_BYTE;
use rastrum_core::{Camera, Edit, Exposure, Lights, Result, Settings, Shading, rules};
use rastrum_gpu::{Buffer, Heap, Launch, Role, Uploads};
use rastrum_kernels::COMPOSE;
use rastrum_kernels::layouts::*;
use rastrum_lighting::PreparedLight;

use crate::geometry::DeviceScene;
use crate::geometry::{Geometry, Reach};
pub(crate) use materials::filters_textures;
use materials::{MaterialNeeds, material_tables};
pub use mipmaps::MipChain;
use textures::Textures;

/// One scene's surfaces, materials and lights.
pub(crate) struct ShadingTables {
    /// What the frame has beyond the plain sky.
    pub shared: Option<PreparedLight>,
    heap: Arc<Heap>,
    geometry: Option<Geometry>,
    textures: Textures,
    materials: Buffer<SurfaceMaterial>,
    extensions: Buffer<SurfaceExtensions>,
    /// What `materials` and `srgb_to_linear` were made for, and the heap's count of
    /// moves then, since `materials` holds addresses.
    materials_for: Option<(MaterialNeeds, u64)>,
    srgb_to_linear: Buffer<f32>,
    constant_lights: Vec<ShadeLight>,
    more_lights: Buffer<ShadeLight>,
    /// The settings and the count of the lights' moves that they were made for.
    lights_for: Option<(Lights, Exposure, DVec3, u64, bool)>,
    views: Buffer<ShadeView>,
    clip_from_model: Buffer<SurfaceMatrix>,
}

impl ShadingTables {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            shared: None,
            heap: heap.clone(),
            geometry: None,
            textures: Textures::new(heap),
            materials: Buffer::with_role(heap, Role::Geometry),
            extensions: Buffer::with_role(heap, Role::Geometry),
            materials_for: None,
            srgb_to_linear: Buffer::empty(heap),
            constant_lights: Vec::new(),
            lights_for: None,
            more_lights: Buffer::with_role(heap, Role::Geometry),
            views: Buffer::empty(heap),
            clip_from_model: Buffer::empty(heap),
        }
    }

    /// Lets go of what grows with the number of cameras.
    pub fn release(&mut self) {
        (self.views, self.clip_from_model) = (Buffer::empty(&self.heap), Buffer::empty(&self.heap));
    }

    /// Lets go of all that it has uploaded.
    pub fn drop_scene(&mut self) {
        *self = Self { shared: self.shared, ..Self::new(&self.heap) };
    }

    /// Lets go of the textures that only the texture units read.
    pub fn drop_arrays(&mut self) {
        self.textures.drop_arrays();
        self.materials_for = None;
    }

    /// Drops what `edit` makes out of date. `changes_kind` is what `DeviceScene::edit` returned.
    pub fn forget(&mut self, edit: Edit, changes_kind: bool) {
        match edit {
            Edit::Material(..) => {
                self.materials_for = None;
                self.geometry.take_if(|held| changes_kind && held.reach == Reach::Masked);
            }
            Edit::Texture(index, _) => {
                self.materials_for = None;
                self.textures.forget(index as u32);
            }
            _ => {}
        }
    }

    /// The vertices and instances, if a frame has needed them.
    pub fn geometry(&self) -> Option<&Geometry> {
        self.geometry.as_ref()
    }

    /// Uploads what a frame reads and the device lacks. The result is all zero if it reads nothing.
    /// If each camera is to have its `own_lights`, none is put in constant memory.
    pub fn prepare(
        &mut self,
        scene: &DeviceScene,
        (cameras, own_lights): (&[Camera], bool),
        settings: &Settings,
        uploads: &mut Uploads,
    ) -> Result<ShadeUniforms> {
        let shades = shades(settings);
        let matrices = cameras.len() * matrices_per_camera(scene, settings);
        self.clip_from_model.resize(matrices)?;
        if shades {
            let step = if own_lights { scene.lights.len() as u32 } else { 0 };
            let view = |(camera, index)| ShadeView {
                first_light: index * step,
                ..ShadeView::new(camera, settings)
            };
            uploads
                .assign(&mut self.views, &Vec::from_iter(cameras.iter().zip(0u32..).map(view)))?;
        }
        if matrices == 0 {
            // An empty scene still has a backdrop.
            return Ok(ShadeUniforms { views: self.views.span(), ..Zeroable::zeroed() });
        }
        self.prepare_materials(scene, settings)?;
        self.prepare_lights(scene, settings, own_lights)?;
        let surfaces =
            self.surfaces(scene, settings, if shades { Reach::All } else { Reach::Masked })?;
        if !shades {
            return Ok(ShadeUniforms { surfaces, ..Zeroable::zeroed() });
        }
        Ok(self.uniforms(surfaces, settings))
    }

    /// The launch that must come before any that reads what `prepare` returned. Each camera has
    /// its first view `view_step` after that of the camera before it.
    pub fn compose(&self, frame: &Frame, view_step: u32) -> Option<Launch> {
        let threads = self.clip_from_model.len() * 16;
        let (views, draws, matrices) =
            (frame.views, frame.camera_draws, self.clip_from_model.span());
        let draw_count = frame.draws.count() as u32;
        let params = ComposeParams { views, draws, matrices, view_step, draw_count };
        let blocks = threads.div_ceil(SHADE_THREADS as usize) as u32;
        (threads > 0).then(|| Launch::new(COMPOSE, blocks, &params))
    }

    fn prepare_materials(&mut self, scene: &DeviceScene, settings: &Settings) -> Result<()> {
        let needs = Some((MaterialNeeds::of(settings), self.heap.move_count()));
        if self.materials_for != needs {
            self.materials_for = None;
            let (materials, extensions) =
                material_tables(&scene.scene, settings, &mut self.textures)?;
            self.materials.assign(&materials)?;
            self.extensions.assign(&extensions)?;
            self.srgb_to_linear.assign(&*LINEAR_OF_BYTE)?;
            self.materials_for = needs;
        }
        Ok(())
    }

    fn prepare_lights(
        &mut self,
        scene: &DeviceScene,
        settings: &Settings,
        own_lights: bool,
    ) -> Result<()> {
        let needs =
            Some((settings.lights, settings.exposure, settings.up, scene.light_moves, own_lights));
        if self.lights_for != needs {
            self.lights_for = None;
            let mut lights: Vec<_> = lights(&scene.lights, settings, scene.auto_stops)
                .iter()
                .map(ShadeLight::from)
                .collect();
            let constant = if own_lights { 0 } else { lights.len().min(CONSTANT_LIGHTS as usize) };
            self.more_lights.assign(&lights.split_off(constant))?;
            (self.constant_lights, self.lights_for) = (lights, needs);
        }
        Ok(())
    }

    fn surfaces(
        &mut self,
        scene: &DeviceScene,
        settings: &Settings,
        reach: Reach,
    ) -> Result<Surfaces> {
        let geometry = match self.geometry.take().filter(|geometry| geometry.reach >= reach) {
            Some(geometry) => geometry,
            None => Geometry::new(&scene.meshes, &scene.list, reach)?,
        };
        Ok(Surfaces {
            tints: scene.draw_tints.as_ref().map_or(Zeroable::zeroed(), Buffer::span),
            materials: self.materials.span(),
            srgb_to_linear: self.srgb_to_linear.span(),
            clip_from_model: self.clip_from_model.span(),
            guard_band: rules::guard_band(settings.size),
            half_viewport: rules::half_viewport(settings.size),
            material_mask: if settings.materials { u32::MAX } else { 0 },
            ..self.geometry.insert(geometry).surfaces()
        })
    }

    fn uniforms(&self, surfaces: Surfaces, settings: &Settings) -> ShadeUniforms {
        let plain = || Illumination::new(&self.constant_lights, self.more_lights.span(), settings);
        ShadeUniforms {
            illumination: self.shared.map_or_else(plain, |shared| shared.illumination),
            extensions: self.extensions.span(),
            behind: Zeroable::zeroed(),
            views: self.views.span(),
            surfaces,
            lit: (settings.shading == Shading::Pbr).into(),
            tonemap: settings.tonemap as u16,
            opacity: settings.opacity.unwrap_or(-1.0),
            wireframe_reach: settings.wireframe.map_or(0.0, |_| 0.5 * settings.line_width),
            wireframe_color: settings.wireframe.unwrap_or_default(),
            inverse_size: [settings.size.width, settings.size.height].map(|side| 1.0 / side as f32),
            is_albedo: 0,
            padding: 0,
        }
    }
}

/// One for each draw, if a frame reads surfaces at all.
pub(crate) fn matrices_per_camera(scene: &DeviceScene, settings: &Settings) -> usize {
    if shades(settings) || scene.has_masks { scene.list.draws.len() } else { 0 }
}

/// Whether a frame runs a shader. The user's may decide what shows, whatever the outputs.
fn shades(settings: &Settings) -> bool {
    settings.shader.is_some() || settings.outputs.iter().any(|output| output.is_shaded())
}
