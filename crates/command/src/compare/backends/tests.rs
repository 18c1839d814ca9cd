//! The default verdict against planted faults. The CPU stands in for hardware that has them.

use rastrum::glam::{DVec3, Vec2, Vec3};
use rastrum::{
    BackendKind, Camera, Primitive, Projection, Scene, Settings, Size, Texture, TextureUse, Tonemap,
};

use rastrum_causes::levels;

use super::*;
use crate::compare::Limits;

const PERSPECTIVE: Projection = Projection::Perspective { yfov_degrees: 50.0 };
const PARALLEL: Projection = Projection::Orthographic { height: 2.0 };

fn cpu() -> Renderer {
    Renderer::on(BackendKind::Cpu).unwrap()
}

/// An unlit square from -1 to 1 with a texture of 128 x 128.
fn square(texel: impl FnMut(u32) -> [u8; 4]) -> Scene {
    let uvs = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let corners = uvs.map(|uv| (uv * 2.0 - 1.0).extend(0.0));
    let mut mesh = Primitive::triangles(corners.into(), vec![0, 1, 2, 0, 2, 3]);
    mesh.uvs[0] = uvs.into();
    let mut scene = Scene::from_primitive(mesh);
    scene.textures.push(Texture::new(Size::new(128, 128), (0..128 * 128).map(texel).collect()));
    scene.materials[0].base_color = [1.0; 4];
    scene.materials[0].base_color_texture = Some(TextureUse::new(0));
    scene.materials[0].unlit = true;
    scene
}

fn shot(scene: Scene, eye: DVec3, lens: Projection, size: Size) -> Shot {
    let mut settings = Settings::default();
    (settings.size, settings.tonemap) = (size, Tonemap::None);
    let camera = Camera::look_at(eye, DVec3::ZERO, DVec3::Y, lens, 0.5, 9.0).unwrap();
    Shot::new(scene.into(), vec![camera], settings)
}

/// Orange noise, seen from the side and changed by `plant`.
fn noisy_shot(lens: Projection, plant: fn(&mut Scene)) -> Shot {
    let mut random = fastrand::Rng::with_seed(1);
    let mut scene = square(|_| [random.u8(128..), random.u8(..200), random.u8(..90), 255]);
    plant(&mut scene);
    shot(scene, DVec3::new(1.0, 0.7, 3.0), lens, Size::new(75, 51))
}

fn faults(other: Rendering) -> String {
    faults_against(&noisy_shot(PERSPECTIVE, |_| ()), other)
}

/// The faults that the default verdict finds in `other`.
fn faults_against(right: &Shot, mut other: Rendering) -> String {
    other.backend = BackendKind::Wgpu.name();
    let pair = [&render(cpu(), right, true).unwrap(), &other];
    let difference =
        Difference::new(pair, &Inspector::new(right.subject()).unwrap(), &Limits::default(), 0);
    difference.unwrap().finding.faults.join("; ")
}

fn planted(plant: fn(&mut Scene)) -> Rendering {
    render(cpu(), &noisy_shot(PERSPECTIVE, plant), false).unwrap()
}

fn at_level(shot: &Shot, bias: i32) -> levels::Sampled {
    let mut renderer = cpu();
    renderer.set_scene(shot.scene.clone()).unwrap();
    levels::sample(&mut renderer, shot.subject(), bias).unwrap()
}

fn texture_use(scene: &mut Scene) -> &mut TextureUse {
    scene.materials[0].base_color_texture.as_mut().unwrap()
}

#[test]
fn a_slightly_different_filter_passes() {
    let other = planted(|scene| texture_use(scene).transform.translation.x = 0.4 / 128.0);
    let right = planted(|_| ());
    let steps = |at| levels::excess(right.color(at).unwrap(), other.color(at).unwrap());
    assert!((0..right.ids().len()).filter(|&at| steps(at) > 0).count() > 100);
    assert_eq!(faults(other), "");
}

#[test]
fn a_wrong_mip_level_fails() {
    for (bias, side) in [(-1, "sharper"), (1, "blurrier")] {
        let mut other = planted(|_| ());
        other.color.as_mut().unwrap().1 = at_level(&noisy_shot(PERSPECTIVE, |_| ()), bias).colors;
        let faults = faults(other);
        assert!(faults.contains(&format!("1.00 mip levels {side}")), "{faults}");
    }
    let without_levels = planted(|scene| texture_use(scene).sampler.mipmap = None);
    assert!(faults(without_levels).contains("texture filtering"));
}

#[test]
fn a_shifted_edge_fails() {
    let other = planted(|scene| scene.primitives[0].positions[2] += Vec3::X * 0.02);
    assert!(faults(other).contains("unexplained"));
}

#[test]
fn a_line_may_move_by_one_pixel_and_no_more() {
    let draw = |pixels: f32| {
        let ends = [-0.9, 0.9].map(|x| Vec3::new(x, (0.5 + pixels) / 32.0, 0.0));
        let mut line = Primitive::triangles(ends.into(), vec![0, 1]);
        line.topology = rastrum::Topology::Lines;
        shot(Scene::from_primitive(line), DVec3::Z * 3.0, PARALLEL, Size::new(64, 64))
    };
    let faults = |pixels| faults_against(&draw(0.0), render(cpu(), &draw(pixels), false).unwrap());
    assert_eq!(faults(1.0), "");
    assert!(faults(2.0).contains("differing ids"));
}

#[test]
fn a_wires_border_may_move_a_little_and_no_more() {
    let wired = |line_width, red| {
        let mut shot = noisy_shot(PERSPECTIVE, |_| ());
        shot.settings.size = Size::new(150, 102);
        (shot.settings.wireframe, shot.settings.line_width) = (Some([red, 0.0, 0.0]), line_width);
        shot
    };
    let draw = |line_width, red| render(cpu(), &wired(line_width, red), false).unwrap();
    let (right, near) = (draw(3.0, 0.0), draw(3.15, 0.0));
    assert!((0..right.ids().len()).filter(|&at| right.color(at) != near.color(at)).count() > 10);
    assert_eq!(faults_against(&wired(3.0, 0.0), near), "");
    for wrong in [draw(3.5, 0.0), draw(3.0, 0.1)] {
        assert!(faults_against(&wired(3.0, 0.0), wrong).contains("by shading"));
    }
}

#[test]
fn a_swapped_channel_and_a_slight_tint_fail_as_shading() {
    let swapped = planted(|scene| scene.textures[0].texels.iter_mut().for_each(|it| it.swap(0, 2)));
    let tinted = planted(|scene| scene.materials[0].base_color[0] = 0.96);
    for other in [swapped, tinted] {
        assert!(faults(other).contains("by shading"));
    }
}

#[test]
fn other_levels_show_the_same_points() {
    for lens in [PERSPECTIVE, PARALLEL] {
        let shot = noisy_shot(lens, |_| ());
        let plain = render(cpu(), &shot, false).unwrap();
        for bias in [-1, 0, 1] {
            let ids = at_level(&shot, bias).ids;
            let moved = ids.iter().zip(plain.ids()).filter(|(a, b)| a != b).count();
            assert!(moved <= 2, "{moved} ids moved under {lens:?} with {bias}");
        }
    }
}

/// Level 1 of the checks is black and white, level 2 is grey, and the view reads level 1.
#[test]
fn the_bias_is_one_level() {
    let checks = square(|at| if (at / 2 + at / 256) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let shot = shot(checks, DVec3::Z * 3.0, PARALLEL, Size::new(64, 64));
    let reds = |bias| {
        let colors = at_level(&shot, bias).colors;
        colors.iter().map(|color| color[0]).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!([reds(0), reds(1)], [[0, 255].into(), [188].into()]);
}
