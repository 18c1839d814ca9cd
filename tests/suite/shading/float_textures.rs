//! A texture of floats keeps its range, at every mip level and with either sampler.

use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};
use rastrum_core::{
    AlphaMode, Backend, Camera, Output, Primitive, Projection, Sampler, Scene, Settings, Size,
    Texture, TextureFilter, TextureUse,
};
use rastrum_tests::{Outcome, Suite};

use super::{colors, must_be_near, test_everywhere};

const SIDE: usize = 8;

pub fn register(suite: &mut Suite) {
    test_everywhere(suite, "float_textures_keep_their_range", keep_their_range);
}

/// Every value and every mean is exact in half precision. The right half is masked away.
fn texel(x: usize, y: usize) -> Vec4 {
    let alpha = if x < SIDE / 2 { 1.0 } else { 0.0 };
    Vec4::new(100.0 * x as f32, y as f32 / 64.0, ((x + y) % 2) as f32 * 3.0, alpha)
}

/// An image of a level's size shows the mean of the texels under each pixel.
fn keep_their_range(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let uvs = [Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE];
    let corners = uvs.map(|uv| Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0));
    let mut scene =
        Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2, 2, 1, 3]));
    scene.primitives[0].uvs[0] = uvs.into();
    let texels = Vec::from_iter((0..SIDE * SIDE).map(|at| texel(at % SIDE, at / SIDE).to_array()));
    scene.textures.push(Texture::from_floats(Size::new(SIDE as u32, SIDE as u32), &texels));
    let mut used = TextureUse::new(0);
    (used.sampler.minify, used.sampler.magnify) = (TextureFilter::Nearest, TextureFilter::Nearest);
    used.sampler.mipmap = Some(TextureFilter::Nearest);
    let material = &mut scene.materials[0];
    (material.base_color, material.base_color_texture) = ([1.0; 4], Some(used));
    material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    let lens = Projection::Orthographic { height: 2.0 };
    let camera = Camera::look_at(DVec3::Z, DVec3::ZERO, DVec3::Y, lens, 0.1, 10.0)?;
    settings.outputs = vec![Output::Albedo];
    for side in [8, 4, 2] {
        let step = SIDE / side;
        let mean = |at: usize| {
            let (left, top) = (at % side * step, at / side * step);
            let under = (0..step * step).map(|at| texel(left + at % step, top + at / step));
            let mean = under.sum::<Vec4>().as_dvec4() / (step * step) as f64;
            mean * mean.w
        };
        let expected: Vec<DVec4> = (0..side * side).map(mean).collect();
        for sampler in [Sampler::Hardware, Sampler::Exact] {
            (settings.size, settings.sampler) = (Size::new(side as u32, side as u32), sampler);
            must_be_near(&colors(backend, scene.clone(), camera, &settings)?, &expected, 1e-4)?;
        }
    }
    Ok(())
}
