//! The values that a fragment can be asked for.

use pulp::Simd;
use rastrum_core::{AlphaMode, ColorOutput, Output, OutputSource, SurfaceOutput, Tonemap};

use super::material::Slot;
use super::shader::DrawShader;
use super::surface::Surface;
use super::weights::Weights;
use crate::simd::{Floats, Mask, each};

/// What is wanted of a fragment. Colours have straight alpha.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Color(ColorOutput),
    Surface(SurfaceOutput),
    /// 1 where the alpha mask keeps the fragment, and 0 elsewhere.
    Mask,
}

impl Quantity {
    /// What `output` holds, unless it is made without shading.
    pub fn of(output: Output) -> Option<Self> {
        match output.source() {
            OutputSource::Color(output) => Some(Self::Color(output)),
            OutputSource::Surface(output) => Some(Self::Surface(output)),
            OutputSource::Key(_) | OutputSource::Count(_) => None,
        }
    }
}

impl<S: Simd> Surface<'_, S> {
    /// Channels that the quantity lacks are 0.
    #[inline(always)]
    pub fn value(&self, quantity: Quantity) -> Floats<S, 4> {
        match quantity {
            Quantity::Color(output) => {
                let base = self.base_color();
                match output {
                    ColorOutput::Color | ColorOutput::LinearColor => {
                        self.color(base, output == ColorOutput::Color)
                    }
                    ColorOutput::Albedo => base,
                }
            }
            Quantity::Surface(output) => match output {
                SurfaceOutput::Normal => self.output_normal().resized(0.0),
                SurfaceOutput::Uv => self.weights.interpolate_place(self.uvs(0)).resized(0.0),
                SurfaceOutput::Barycentric => self.weights.at.resized(0.0),
                SurfaceOutput::Position => self.world_position().resized(0.0),
                SurfaceOutput::ObjectPosition => self.object_position().resized(0.0),
                SurfaceOutput::Metallic => self.finish()[0].saturate().resized(0.0),
                SurfaceOutput::Roughness => self.finish()[1].saturate().resized(0.0),
                SurfaceOutput::Emission => self.emission().resized(0.0),
            },
            Quantity::Mask => self.passes_mask().select(1.0, Floats::splat(self.simd, 0.0)),
        }
    }

    #[inline(always)]
    fn world_position(&self) -> Floats<S, 3> {
        let eye = &self.shader.view.camera.eye;
        self.position() + eye.fine + eye.coarse
    }

    #[inline(always)]
    fn object_position(&self) -> Floats<S, 3> {
        let space = self.shader.view.object_spaces[self.shader.draw.instance as usize];
        let pair = |axis: usize| {
            let corners = self.positions;
            each!(at in 3 => Floats::from_components([corners[at].at(axis), corners[at].at(2)]))
        };
        let [x, z] = self.weights.interpolate_place(pair(0)).components();
        let y = self.weights.interpolate_place(pair(1)).at(0);
        let (point, rows) = (Floats::from_components([x, y, z]), space.matrix3.transpose());
        let turned = each!(row in 3 => point.dot(rows.col(row).to_array()));
        Floats::from_components(turned) + space.translation.to_array()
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
            let tonemap = if may_tonemap { view.settings.tonemap } else { Tonemap::None };
            color = self.lit_color(base.resized(0.0), tonemap).resized(color.at(3));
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
        let color = self.texel(Slot::BaseColor) * self.shader.base_color * self.vertex_color();
        let alpha = match self.shader.view.settings.opacity {
            None if factors.alpha_mode == AlphaMode::Blend => color.at(3).saturate(),
            opacity => Floats::splat(self.simd, opacity.unwrap_or(1.0)),
        };
        color.resized::<3>(0.0).at_least(0.0).resized(alpha)
    }
}
