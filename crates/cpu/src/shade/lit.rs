//! Gathers what the lighting code of the kernels needs of a surface, and calls it.

use std::array::from_fn;

use pulp::Simd;
use rastrum_core::Tonemap;
use rastrum_kernels::layouts::ExtensionFactors;
use rastrum_kernels::layouts::points::{ExtensionFrame, ShadingPoint};
use rastrum_lighting::{Extensions, tonemapped};

use super::material::Slot;
use super::shader::DrawShader;
use super::surface::Surface;
use crate::simd::{Floats, each, out_of_line};

impl<S: Simd> Surface<'_, S> {
    #[inline(always)]
    pub(super) fn lit_color(&self, base_color: Floats<S, 3>, tonemap: Tonemap) -> Floats<S, 3> {
        let (DrawShader { material, view, .. }, simd) = (self.shader, self.simd);
        let mut points = self.shading_points(base_color);
        let radiance = match &material.rich {
            None => view.light.plain(simd, &view.camera, &points),
            Some(factors) => out_of_line(
                simd,
                #[inline(always)]
                || self.rich_radiance(&mut points, factors),
            ),
        };
        Floats::from_vectors(simd, tonemapped(simd, radiance, tonemap))
    }

    /// The metalness and the roughness.
    #[inline(always)]
    pub(super) fn finish(&self) -> [Floats<S>; 2] {
        let (factors, texel) = (&self.shader.material.factors, self.texel(Slot::MetallicRoughness));
        [texel.at(2) * factors.metallic, texel.at(1) * factors.roughness]
    }

    #[inline(always)]
    pub(super) fn emission(&self) -> Floats<S, 3> {
        self.texel(Slot::Emissive).resized::<3>(0.0) * self.shader.material.factors.emissive
    }

    /// Along the pixel's ray. Under multisampling, its position may lie beyond the horizon.
    #[inline(always)]
    fn toward_camera(&self) -> Floats<S, 3> {
        let (rows, pixel) = (self.shader.view.camera.toward_camera, self.pixel.resized::<4>(1.0));
        let toward = Floats::from_components(each!(row in 3 => pixel.dot(rows[row].0)));
        toward * (1.0 / toward.dot(toward).sqrt())
    }

    #[inline(always)]
    fn shading_points(&self, base_color: Floats<S, 3>) -> ShadingPoint<S::f32s> {
        let (factors, position) = (&self.shader.material.factors, self.position());
        let toward_camera = self.toward_camera();
        let [metallic, roughness] = self.finish();
        let occlusion =
            1.0 + factors.occlusion_strength * (self.texel(Slot::Occlusion).at(0) - 1.0);
        let [facing, grazing] = self.shader.material.reflectance;
        ShadingPoint {
            column: self.pixel.at(0).vectors(),
            row: self.pixel.at(1).vectors(),
            position: position.vectors(),
            normal: self.normal().vectors(),
            geometric_normal: toward_camera.vectors(),
            toward_camera: toward_camera.vectors(),
            base_color: base_color.vectors(),
            metallic: metallic.vectors(),
            roughness: roughness.vectors(),
            facing_reflectance: [self.simd.splat_f32s(facing)],
            grazing_reflectance: [self.simd.splat_f32s(grazing)],
            occlusion: occlusion.vectors(),
            emission: self.emission().vectors(),
        }
    }

    #[inline(always)]
    fn rich_radiance(
        &self,
        points: &mut ShadingPoint<S::f32s>,
        factors: &ExtensionFactors,
    ) -> [S::f32s; 3] {
        let (DrawShader { material, view, frame, .. }, simd) = (self.shader, self.simd);
        let toward_camera = Floats::from_vectors(simd, points.toward_camera);
        points.geometric_normal = self.geometric_normal(toward_camera).vectors();
        let mut texels = from_fn(|_| None);
        for (texel, &slot) in texels.iter_mut().zip(&Slot::ALL[Slot::CORE_COUNT..]) {
            if slot != Slot::ClearcoatNormal && material.texture(slot).is_some() {
                *texel = Some(self.texel(slot).vectors());
            }
        }
        let (mut coat_normal, mut axes) = (toward_camera, [toward_camera; 2]);
        if factors.clearcoat > 0.0 {
            coat_normal = self.mapped_normal(Slot::ClearcoatNormal, factors.clearcoat_normal_scale);
        }
        if factors.anisotropy > 0.0 {
            axes = self
                .tangents(material.texture(Slot::Normal).or(material.texture(Slot::Anisotropy)));
        }
        let frame = ExtensionFrame {
            coat_normal: coat_normal.vectors(),
            tangent: axes[0].vectors(),
            bitangent: axes[1].vectors(),
            scale: [simd.splat_f32s(frame.scale)],
        };
        let more = Extensions { factors, behind: view.behind.as_ref(), frame, texels: &texels };
        view.light.rich::<S>(&view.camera, points, &more, self.count)
    }
}
