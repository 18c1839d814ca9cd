//! One triangle, line or point, and its values at a pixel.

use std::array::from_fn;

use glam::{Affine2, Vec2, Vec3A, Vec4, Vec4Swizzles};
use rastrum_core::{AlphaMode, Output, Tonemap, Topology};

use super::lighting::{LitPoint, neutral_tonemap};
use super::material::{BoundTexture, Slot};
use super::sampler::Footprint;
use super::weights::{Projected, Weights};
use super::{DrawShader, saturate};

/// One element in one view. Its values are those at a pixel's centre, inside it or not.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub(super) draw: DrawShader<'a>,
    pub(super) projected: Projected,
    vertices: [usize; 3],
    clip_zw: [Vec2; 3],
}

impl<'a> Surface<'a> {
    pub(super) fn new(draw: DrawShader<'a>, element: u32, clip: [Vec4; 3]) -> Self {
        let topology = draw.primitive.topology;
        let indices = &draw.primitive.indices[element as usize * topology.corners()..];
        let vertices = from_fn(|corner| indices[corner.min(topology.corners() - 1)] as usize);
        let projected = Projected::new(topology, clip, draw.settings().size);
        Self { draw, projected, vertices, clip_zw: clip.map(Vec4::zw) }
    }

    /// Whether the alpha mask, if there is one, keeps this pixel.
    pub fn passes_mask(&self, x: u32, y: u32) -> bool {
        let material = self.draw.material;
        let Some(cutoff) = material.cutoff else { return true };
        let weights = self.projected.weights(x, y);
        let texture = material
            .texture(Slot::BaseColor)
            .map_or(1.0, |texture| texture.sampler.mask_alpha(self.footprint(texture, &weights)));
        texture * material.base_color.w * self.vertex_color(&weights).w >= cutoff
    }

    /// The `color` output: premultiplied by alpha.
    pub fn color(&self, x: u32, y: u32) -> Vec4 {
        premultiply(self.straight_color(x, y))
    }

    /// The colour before alpha multiplies it.
    pub fn straight_color(&self, x: u32, y: u32) -> Vec4 {
        let weights = self.projected.weights(x, y);
        if let Some(wire) = self.draw.settings().wireframe.filter(|_| self.is_wire(&weights)) {
            return Vec3A::from(wire).extend(1.0);
        }
        let base = self.base_color(&weights);
        let has_normal = self.is_triangle() || !self.draw.primitive.normals.is_empty();
        if !(self.draw.material.lit && has_normal) {
            return base;
        }
        let mut color = self
            .lit_point(&weights, self.position(x, y, &weights), base)
            .radiance(&self.draw.view.lights);
        if self.draw.settings().tonemap == Tonemap::Neutral {
            color = neutral_tonemap(color);
        }
        not_negative(color.extend(base.w))
    }

    /// The base colour before alpha multiplies it.
    pub fn straight_albedo(&self, x: u32, y: u32) -> Vec4 {
        self.base_color(&self.projected.weights(x, y))
    }

    /// Whether the pixel is within half a line's width of an edge, along either axis.
    fn is_wire(&self, weights: &Weights) -> bool {
        let per_pixel = weights.along_x.abs().max(weights.along_y.abs());
        let half_width = 0.5 * self.draw.settings().line_width;
        self.is_triangle() && weights.at.cmple(half_width * per_pixel).any()
    }

    /// Writes the channels of an output for which `Output::is_shaded` holds.
    pub fn write(&self, output: Output, x: u32, y: u32, pixel: &mut [f32]) {
        let weights = || self.projected.weights(x, y);
        match output {
            Output::Color => self.color(x, y).write_to_slice(pixel),
            Output::Albedo => premultiply(self.base_color(&weights())).write_to_slice(pixel),
            Output::Normal => {
                let normal = self.draw.view.frame.output_from_world * self.normal(&weights());
                normal.normalize_or_zero().write_to_slice(pixel);
            }
            Output::Uv => weights().interpolate(self.uvs(0)).write_to_slice(pixel),
            Output::Barycentric => weights().at.write_to_slice(pixel),
            _ => unreachable!("the {output} output is not shaded"),
        }
    }

    fn base_color(&self, weights: &Weights) -> Vec4 {
        let material = self.draw.material;
        let color =
            self.texel(Slot::BaseColor, weights) * material.base_color * self.vertex_color(weights);
        let blended = material.factors.alpha_mode == AlphaMode::Blend;
        let alpha = if blended { saturate(color.w) } else { 1.0 };
        not_negative(color).with_w(self.draw.settings().opacity.unwrap_or(alpha))
    }

    /// In eye space.
    fn position(&self, x: u32, y: u32, weights: &Weights) -> Vec3A {
        let size = self.draw.settings().size;
        let across = (2 * x + 1) as f32 / size.width as f32 - 1.0;
        let up = 1.0 - (2 * y + 1) as f32 / size.height as f32;
        let Vec2 { x: z, y: w } = weights.interpolate(self.clip_zw);
        Vec3A::from_vec4(self.draw.view.frame.eye_from_clip * Vec4::new(across * w, up * w, z, w))
    }

    fn lit_point(&self, weights: &Weights, position: Vec3A, base: Vec4) -> LitPoint {
        let (factors, view) = (&self.draw.material.factors, &self.draw.view.frame);
        let parallel = Vec3A::from(view.toward_camera);
        let toward_camera = if parallel == Vec3A::ZERO { -position.normalize() } else { parallel };
        let metallic_roughness = self.texel(Slot::MetallicRoughness, weights);
        let occlusion = self.texel(Slot::Occlusion, weights).x;
        let emissive = Vec3A::from_vec4(self.texel(Slot::Emissive, weights));
        LitPoint {
            position,
            normal: self.normal(weights),
            toward_camera,
            base_color: Vec3A::from_vec4(base),
            metallic: factors.metallic * metallic_roughness.z,
            roughness: factors.roughness * metallic_roughness.y,
            occlusion: 1.0 + factors.occlusion_strength * (occlusion - 1.0),
            emissive: emissive * Vec3A::from(factors.emissive),
        }
    }

    fn vertex_color(&self, weights: &Weights) -> Vec4 {
        (self.corners(&self.draw.primitive.colors))
            .filter(|_| self.draw.settings().materials)
            .map_or(Vec4::ONE, |colors| weights.interpolate(colors.map(Vec4::from_array)))
    }

    /// The filtered texel, or 1 where the material has no such texture.
    fn texel(&self, slot: Slot, weights: &Weights) -> Vec4 {
        (self.draw.material.texture(slot))
            .map_or(Vec4::ONE, |texture| texture.sampler.sample(self.footprint(texture, weights)))
    }

    pub(super) fn footprint(&self, texture: &BoundTexture, weights: &Weights) -> Footprint {
        let uvs = self.transformed_uvs(texture);
        Footprint { uv: weights.interpolate(uvs), derivatives: weights.derivatives(uvs) }
    }

    pub(super) fn transformed_uvs(&self, texture: &BoundTexture) -> [Vec2; 3] {
        let uvs = self.uvs(texture.uv_set);
        texture.transform.map_or(uvs, |Affine2 { matrix2, translation }| {
            uvs.map(|uv| matrix2.x_axis * uv.x + matrix2.y_axis * uv.y + translation)
        })
    }

    fn uvs(&self, set: usize) -> [Vec2; 3] {
        self.corners(&self.draw.primitive.uvs[set]).unwrap_or_default()
    }

    /// An attribute's values at the corners, if the primitive has it.
    pub(super) fn corners<T: Copy>(&self, attribute: &[T]) -> Option<[T; 3]> {
        (!attribute.is_empty()).then(|| self.vertices.map(|vertex| attribute[vertex]))
    }

    pub(super) fn is_triangle(&self) -> bool {
        self.draw.primitive.topology == Topology::Triangles
    }
}

fn premultiply(color: Vec4) -> Vec4 {
    (color * color.w).with_w(color.w)
}

/// Takes NaN to 0 too, so that one bad vertex cannot spread through blending and filtering.
fn not_negative(color: Vec4) -> Vec4 {
    Vec4::select(color.cmpgt(Vec4::ZERO), color, Vec4::ZERO)
}
