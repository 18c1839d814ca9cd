//! Elements of one draw, each at the centre of a pixel, and their values there.

use bytemuck::Pod;
use pulp::Simd;
use rastrum_core::Topology;

use super::footprint::Footprint;
use super::material::{BoundTexture, Slot};
use super::shader::DrawShader;
use super::weights::{Corners, Purpose, Weights};
use crate::simd::{Floats, Integers, each, out_of_line};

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
    pub(super) pixel: Floats<S, 2>,
    /// How many lanes, from the first, are wanted.
    pub(super) count: usize,
}

impl<'a, S: Simd> Surface<'a, S> {
    #[inline(always)]
    pub fn new(
        shader: &'a DrawShader<'a>,
        ids: &[u32],
        pixel: Floats<S, 2>,
        purpose: Purpose,
    ) -> Self {
        let DrawShader { primitive, draw, view, .. } = shader;
        let (count, ids) = (ids.len(), Integers::load(pixel.simd(), ids));
        let vertices = vertices(ids + draw.first_id.wrapping_neg(), shader);
        let positions = each!(corner in 3 => vertices[corner].floats_from(&primitive.positions));
        let (clip, viewport) = (clip_corners(positions, shader), &view.viewport);
        let weights = match draw.topology {
            Topology::Triangles => Weights::of_triangle(&clip, pixel, viewport, purpose),
            _ => Weights::of_segment(&clip, pixel, viewport, purpose),
        };
        let zw =
            each!(corner in 3 => Floats::from_components([clip.z.at(corner), clip.w.at(corner)]));
        let clip_zw = weights.interpolate_place(zw).components();
        Self { simd: pixel.simd(), shader, weights, positions, vertices, clip_zw, pixel, count }
    }

    /// In eye space.
    #[inline(always)]
    pub(super) fn position(&self) -> Floats<S, 3> {
        let (size, matrix) = (self.shader.view.settings.size, self.shader.view.frame.eye_from_clip);
        let share = (self.pixel + 0.5) * [2.0 / size.width as f32, 2.0 / size.height as f32];
        let [z, w] = self.clip_zw;
        let clip =
            Floats::from_components([(share.at(0) - 1.0) * w, (1.0 - share.at(1)) * w, z, w]);
        Floats::from_components(each!(row in 3 => clip.dot(matrix.row(row).to_array())))
    }

    #[inline(always)]
    pub(super) fn vertex_color(&self) -> Floats<S, 4> {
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
    pub(super) fn footprint(&self, texture: &BoundTexture) -> Footprint<S> {
        out_of_line(
            self.simd,
            #[inline(always)]
            || {
                let [uv, dx, dy] = self.weights.with_derivatives(self.transformed_uvs(texture));
                Footprint { uv, derivatives: [dx, dy] }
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
    pub(super) fn uvs(&self, set: usize) -> [Floats<S, 2>; 3] {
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
        Some(out_of_line(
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
