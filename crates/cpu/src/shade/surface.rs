//! Elements of one draw, each at the centre of a pixel, and their values there.

use bytemuck::Pod;
use pulp::Simd;
use rastrum_core::{AlphaMode, Output, Tonemap, Topology};

use super::lighting::{LitPoint, neutral_tonemap};
use super::material::{BoundTexture, Slot};
use super::sampler::Footprint;
use super::weights::{Corners, Weights};
use super::{DrawShader, Quantity};
use crate::simd::{Floats, Integers, Mask, apart, each};

/// One fragment in each lane. A pixel's centre need not be inside its element.
pub struct Surface<'a, S: Simd> {
    pub(super) simd: S,
    pub(super) shader: &'a DrawShader<'a>,
    pub(super) weights: Weights<S>,
    /// The corners in model space. A line or a point repeats its last.
    pub(super) positions: [Floats<S, 3>; 3],
    vertices: [Integers<S>; 3],
    /// Clip z and w at the pixel.
    clip_zw: [Floats<S>; 2],
    pixel: Floats<S, 2>,
}

impl<'a, S: Simd> Surface<'a, S> {
    #[inline(always)]
    pub fn new(shader: &'a DrawShader<'a>, ids: Integers<S>, pixel: Floats<S, 2>) -> Self {
        let DrawShader { primitive, draw, view, .. } = shader;
        let vertices = vertices(ids + draw.first_id.wrapping_neg(), shader);
        let positions = each!(corner in 3 => vertices[corner].floats_from(&primitive.positions));
        let (clip, viewport) = (clip_corners(positions, shader), &view.viewport);
        let weights = match draw.topology {
            Topology::Triangles => Weights::of_triangle(&clip, pixel, viewport),
            _ => Weights::of_segment(&clip, pixel, viewport),
        };
        let clip_zw =
            [weights.interpolate(clip.z.components()), weights.interpolate(clip.w.components())];
        Self { simd: pixel.simd(), shader, weights, positions, vertices, clip_zw, pixel }
    }

    /// Channels that the quantity lacks are 0.
    #[inline(always)]
    pub fn value(&self, quantity: Quantity) -> Floats<S, 4> {
        let zero = Floats::splat(self.simd, 0.0);
        let Quantity::Output(output) = quantity else {
            return self.passes_mask().select(1.0, zero);
        };
        match output {
            Output::Color | Output::LinearColor | Output::Albedo => {
                let base = self.base_color();
                if output.is_lit() { self.color(base, output == Output::Color) } else { base }
            }
            Output::Normal => self.output_normal().resized(0.0),
            Output::Uv => self.weights.interpolate(self.uvs(0)).resized(0.0),
            Output::Barycentric => self.weights.at.resized(0.0),
            _ => unreachable!("the {output} output is not shaded"),
        }
    }

    #[inline(always)]
    fn passes_mask(&self) -> Mask<S> {
        let factors = &self.shader.material.factors;
        let AlphaMode::Mask { cutoff } = factors.alpha_mode else {
            return Mask::splat(self.simd, true);
        };
        let texture = match self.shader.material.texture(Slot::BaseColor) {
            Some(texture) => texture.sampler.mask_alpha(&self.footprint(texture)),
            None => Floats::splat(self.simd, 1.0),
        };
        let alpha = texture * factors.base_color[3] * self.vertex_color().at(3);
        Floats::<S>::splat(self.simd, cutoff).less_or_equal(alpha)
    }

    /// With straight alpha.
    #[inline(always)]
    fn color(&self, base: Floats<S, 4>, may_tonemap: bool) -> Floats<S, 4> {
        let (DrawShader { material, primitive, view, .. }, mut color) = (self.shader, base);
        if material.lit && (self.is_triangle() || !primitive.normals.is_empty()) {
            let point = self.lit_point(base.resized(0.0));
            let mut lit = apart(
                self.simd,
                #[inline(always)]
                || point.radiance(&view.lights, view.frame.up),
            );
            if may_tonemap && view.settings.tonemap == Tonemap::Neutral {
                lit = neutral_tonemap(lit);
            }
            color = lit.at_least(0.0).resized(color.at(3));
        }
        match view.settings.wireframe.filter(|_| self.is_triangle()) {
            Some([red, green, blue]) => self.is_wire().select([red, green, blue, 1.0], color),
            None => color,
        }
    }

    /// Whether the pixel is within half a line's width of an edge, along either axis.
    #[inline(always)]
    fn is_wire(&self) -> Mask<S> {
        let Weights { at, along: [along_x, along_y], .. } = self.weights;
        let half_width = 0.5 * self.shader.view.settings.line_width;
        let reach = along_x.abs().at_least(along_y.abs()) * half_width;
        let ([a, b, c], [reach_a, reach_b, reach_c]) = (at.components(), reach.components());
        a.less_or_equal(reach_a) | b.less_or_equal(reach_b) | c.less_or_equal(reach_c)
    }

    /// NaN becomes 0, so that one bad vertex cannot spread through blending and filtering.
    #[inline(always)]
    fn base_color(&self) -> Floats<S, 4> {
        let factors = &self.shader.material.factors;
        let color = self.texel(Slot::BaseColor) * factors.base_color * self.vertex_color();
        let alpha = match self.shader.view.settings.opacity {
            None if factors.alpha_mode == AlphaMode::Blend => color.at(3).saturate(),
            opacity => Floats::splat(self.simd, opacity.unwrap_or(1.0)),
        };
        color.resized::<3>(0.0).at_least(0.0).resized(alpha)
    }

    /// In eye space.
    #[inline(always)]
    fn position(&self) -> Floats<S, 3> {
        let (size, matrix) = (self.shader.view.settings.size, self.shader.view.frame.eye_from_clip);
        let share = (self.pixel + 0.5) * [2.0 / size.width as f32, 2.0 / size.height as f32];
        let [z, w] = self.clip_zw;
        let clip =
            Floats::from_components([(share.at(0) - 1.0) * w, (1.0 - share.at(1)) * w, z, w]);
        Floats::from_components(each!(row in 3 => clip.dot(matrix.row(row).to_array())))
    }

    #[inline(always)]
    fn lit_point(&self, base_color: Floats<S, 3>) -> LitPoint<S> {
        let (factors, position) = (&self.shader.material.factors, self.position());
        let toward_camera = match self.shader.view.frame.toward_camera.to_array() {
            [0.0, 0.0, 0.0] => position * (-1.0 / position.dot(position).sqrt()),
            parallel => Floats::splat(self.simd, parallel),
        };
        let metallic_roughness = self.texel(Slot::MetallicRoughness);
        LitPoint {
            position,
            normal: self.normal(),
            toward_camera,
            base_color,
            metallic: metallic_roughness.at(2) * factors.metallic,
            roughness: metallic_roughness.at(1) * factors.roughness,
            occlusion: 1.0 + factors.occlusion_strength * (self.texel(Slot::Occlusion).at(0) - 1.0),
            emissive: self.texel(Slot::Emissive).resized::<3>(0.0) * factors.emissive,
        }
    }

    #[inline(always)]
    fn vertex_color(&self) -> Floats<S, 4> {
        let colors = &self.shader.primitive.colors;
        match self.attribute(if self.shader.view.settings.materials { colors } else { &[] }) {
            Some(colors) => self.weights.interpolate(colors),
            None => Floats::splat(self.simd, 1.0),
        }
    }

    /// The filtered texel, or 1 where the material has no such texture.
    #[inline(always)]
    pub(super) fn texel(&self, slot: Slot) -> Floats<S, 4> {
        match self.shader.material.texture(slot) {
            Some(texture) => texture.sampler.sample(&self.footprint(texture)),
            None => Floats::splat(self.simd, 1.0),
        }
    }

    #[inline(always)]
    fn footprint(&self, texture: &BoundTexture) -> Footprint<S> {
        apart(
            self.simd,
            #[inline(always)]
            || {
                let (uvs, weights) = (self.transformed_uvs(texture), &self.weights);
                Footprint { uv: weights.interpolate(uvs), derivatives: weights.derivatives(uvs) }
            },
        )
    }

    #[inline(always)]
    pub(super) fn transformed_uvs(&self, texture: &BoundTexture) -> [Floats<S, 2>; 3] {
        let mut uvs = self.uvs(texture.uv_set);
        if let Some(transform) = texture.transform {
            let rows = transform.matrix2.transpose().to_cols_array_2d();
            let offset = transform.translation.to_array();
            for uv in &mut uvs {
                *uv = Floats::from_components([uv.dot(rows[0]), uv.dot(rows[1])]) + offset;
            }
        }
        uvs
    }

    #[inline(always)]
    fn uvs(&self, set: usize) -> [Floats<S, 2>; 3] {
        let missing = [Floats::splat(self.simd, 0.0); 3];
        self.attribute(&self.shader.primitive.uvs[set]).unwrap_or(missing)
    }

    /// An attribute's values at the corners, if the primitive has it.
    #[inline(always)]
    pub(super) fn attribute<T: Pod, const N: usize>(
        &self,
        values: &[T],
    ) -> Option<[Floats<S, N>; 3]> {
        if values.is_empty() {
            return None;
        }
        Some(apart(
            self.simd,
            #[inline(always)]
            || each!(corner in 3 => self.vertices[corner].floats_from(values)),
        ))
    }

    #[inline(always)]
    pub(super) fn is_triangle(&self) -> bool {
        self.shader.draw.topology == Topology::Triangles
    }
}

#[inline(always)]
fn vertices<S: Simd>(elements: Integers<S>, shader: &DrawShader) -> [Integers<S>; 3] {
    let indices = &shader.primitive.indices;
    match shader.draw.topology {
        Topology::Triangles => elements.words_from(indices.as_chunks::<3>().0),
        Topology::Lines => {
            let [a, b] = elements.words_from(indices.as_chunks::<2>().0);
            [a, b, b]
        }
        _ => [elements.words_from::<_, 1>(indices)[0]; 3],
    }
}

/// Rule 1.
#[inline(always)]
fn clip_corners<S: Simd>([a, b, c]: [Floats<S, 3>; 3], shader: &DrawShader) -> Corners<S> {
    let [x, y, z] =
        each!(axis in 3 => Floats::from_components([a.at(axis), b.at(axis), c.at(axis)]));
    let [x, y, z, w] = each!(row in 4 => {
        let m = shader.clip_from_model.0[row];
        x.mul_add(m[0], y.mul_add(m[1], z.mul_add(m[2], m[3])))
    });
    Corners { x, y, z, w }
}
