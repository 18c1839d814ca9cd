//! Shades single pixels by the formulas of `docs/shading.md`.
//!
//! Each step holds what the next would otherwise repeat: a [`Shader`] for a frame, a
//! [`ViewShader`] for a camera, a [`DrawShader`] for a draw and a [`Surface`] for a triangle.

mod lighting;
mod material;
mod normal;
mod sampler;
mod surface;
mod weights;

use glam::{Vec3A, Vec4};
use rastrum_core::shading::{self, DrawFrame, MipChains, ShadingLight, ViewFrame};
use rastrum_core::{Camera, Draw, Material, Primitive, Scene, Settings};

use material::BoundMaterial;
pub use surface::Surface;

/// What every view of a frame shades with.
pub struct Shader<'a> {
    scene: &'a Scene,
    settings: &'a Settings,
    /// The scene's, or the one plain material where materials are off.
    materials: Vec<BoundMaterial<'a>>,
    lights: Vec<ShadingLight>,
}

impl<'a> Shader<'a> {
    /// `mips` must have been prepared for `scene` and `settings`.
    pub fn new(scene: &'a Scene, mips: &'a MipChains, settings: &'a Settings) -> Self {
        let bind = |material: &Material| BoundMaterial::new(material, scene, mips, settings);
        let materials = if settings.materials {
            scene.materials.iter().map(bind).collect()
        } else {
            vec![bind(&Material::default())]
        };
        Self { scene, settings, materials, lights: shading::lights(scene) }
    }

    pub fn view(&self, camera: &Camera) -> ViewShader<'_> {
        let frame = ViewFrame::new(camera, self.settings);
        let in_eye_space = |light: &ShadingLight| {
            (*light, light.position.map(|position| (position - frame.eye).as_vec3a()))
        };
        ViewShader { shader: self, frame, lights: self.lights.iter().map(in_eye_space).collect() }
    }
}

/// What one view shades with.
pub struct ViewShader<'a> {
    shader: &'a Shader<'a>,
    frame: ViewFrame,
    /// Each light, and its position in eye space if it has one.
    lights: Vec<(ShadingLight, Option<Vec3A>)>,
}

impl ViewShader<'_> {
    pub fn draw(&self, draw: &Draw) -> DrawShader<'_> {
        let Shader { scene, settings, materials, .. } = self.shader;
        DrawShader {
            view: self,
            primitive: &scene.primitives[draw.primitive as usize],
            material: &materials[if settings.materials { draw.material as usize } else { 0 }],
            frame: DrawFrame::new(&draw.world_from_model),
            mirrored: draw.mirrored,
        }
    }
}

/// What one draw shades with in one view.
#[derive(Clone, Copy)]
pub struct DrawShader<'a> {
    view: &'a ViewShader<'a>,
    primitive: &'a Primitive,
    material: &'a BoundMaterial<'a>,
    frame: DrawFrame,
    mirrored: bool,
}

impl<'a> DrawShader<'a> {
    /// One triangle, line or point, given the clip coordinates of its corners in index order. A
    /// line or a point repeats its last corner.
    pub fn surface(&self, element: u32, clip: [Vec4; 3]) -> Surface<'a> {
        Surface::new(*self, element, clip)
    }

    fn settings(&self) -> &'a Settings {
        self.view.shader.settings
    }
}

/// `value` within 0 to 1. NaN gives 0, as on a GPU.
fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}
