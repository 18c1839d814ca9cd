//! The mip levels that kernels make are the host's, and reach both samplers.

use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3};
use rastrum_core::shading::{Encoding, mip_sizes, smaller_levels};
use rastrum_core::{
    Camera, Output, Primitive, Projection, Sampler, Scene, Size, Texture, TextureFilter,
    TextureUse, srgb,
};
use rastrum_cuda::MipChain;
use rastrum_gpu::{Heap, Role};
use rastrum_tests::{Outcome, Suite, Target, ensure};

use super::Drawn;

pub fn register(suite: &mut Suite) {
    let targets = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(targets, "sanitizer::mip_levels_have_the_hosts_bytes", have_the_hosts_bytes);
    suite.test_on(targets, "mip_levels_reach_both_samplers", reach_both_samplers);
}

/// Half of the texels are dark, where the sRGB curve's steps are closest.
fn noise(size: Size, rng: &mut Rng) -> Texture {
    let texel = |index| {
        let mask = if index < size.pixel_count() / 2 { 0x0707_0707 } else { u32::MAX };
        (rng.u32(..) & mask).to_le_bytes()
    };
    Texture::new(size, (0..size.pixel_count()).map(texel).collect())
}

fn have_the_hosts_bytes(target: Target) -> Outcome {
    let (heap, rng) = (Heap::new(target.device(1)?), &mut Rng::with_seed(1));
    let mut sizes =
        vec![(1, 1), (2, 1), (1, 3), (7, 13), (64, 64), (16384, 1), (3, 4099), (255, 190)];
    sizes.extend((!target.is_emulated()).then_some((2048, 2047)));
    for (width, height) in sizes {
        let texture = noise(Size::new(width, height), rng);
        for encoding in [Encoding::Srgb, Encoding::Linear] {
            let mut expected = texture.texels.clone();
            expected
                .extend(smaller_levels(&texture, encoding).into_iter().flat_map(|it| it.texels));
            let chain = MipChain::new(&heap, Role::Texels, &texture, encoding)?;
            let mut found = vec![[0; 4]; chain.levels().count()];
            heap.device.download(chain.levels().address(), found.as_flattened_mut())?;
            let first = found.iter().zip(&expected).position(|(found, expected)| found != expected);
            ensure!(found == expected, "{} as {encoding:?} differs at {first:?}", texture.size);
        }
    }
    Ok(())
}

/// An image of a level's size shows that level texel for texel. No row is a multiple of 256 bytes.
fn reach_both_samplers(target: Target) -> Outcome {
    let texture = noise(Size::new(100, 76), &mut Rng::with_seed(2));
    let levels = [vec![texture.clone()], smaller_levels(&texture, Encoding::Srgb)].concat();
    let mut used = TextureUse::new(0);
    (used.sampler.minify, used.sampler.magnify) = (TextureFilter::Nearest, TextureFilter::Nearest);
    used.sampler.mipmap = Some(TextureFilter::Nearest);
    let lens = Projection::Orthographic { height: 2.0 };
    let camera = Camera::look_at(DVec3::Z, DVec3::ZERO, DVec3::Y, lens, 0.1, 10.0)?;
    for (size, level) in mip_sizes(texture.size).zip(&levels) {
        let (uvs, aspect) =
            ([Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE], size.width as f32 / size.height as f32);
        let corners = uvs.map(|uv| Vec3::new((2.0 * uv.x - 1.0) * aspect, 1.0 - 2.0 * uv.y, 0.0));
        let mut scene =
            Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2, 2, 1, 3]));
        (scene.primitives[0].uvs[0], scene.textures) = (uvs.into(), vec![texture.clone()]);
        (scene.materials[0].base_color, scene.materials[0].base_color_texture) =
            ([1.0; 4], Some(used));
        for sampler in [Sampler::Hardware, Sampler::Exact] {
            let mut settings = target.settings(size);
            (settings.outputs, settings.sampler) = (vec![Output::Albedo], sampler);
            let found =
                Drawn::new(target, &scene, &[camera], &settings)?.floats(Output::Albedo, 0)?;
            for (at, (pixel, texel)) in found.chunks(4).zip(&level.texels).enumerate() {
                let bytes = [0, 1, 2].map(|channel| srgb::to_byte(pixel[channel]));
                ensure!(
                    bytes == texel[..3],
                    "texel {at} of {size} is {bytes:?} with the {sampler} sampler, not {texel:?}"
                );
            }
        }
    }
    Ok(())
}
