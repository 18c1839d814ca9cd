//! Glass shows the scene behind it.

use std::sync::Arc;

use glam::{DAffine3, DVec3, DVec4, Vec3};
use rastrum_core::{
    AlphaMode, Camera, Edit, Instance, Lights, Material, Output, Primitive, Projection, Scene,
    Settings, Size, Tonemap,
};
use rastrum_tests::oracle::tonemapped;
use rastrum_tests::{Outcome, Suite, Target, ensure};

use super::{Drawn, color_settings, colors, must_be_near, read_colors};

const SIZE: Size = Size::new(37, 21);
const MIDDLE: usize = (SIZE.width * SIZE.height / 2) as usize;
const LENS: Projection = Projection::Perspective { yfov_degrees: 30.0 };

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::all(), "a_pane_tints_what_is_behind_it", a_pane_tints);
    suite.test_on(Target::all(), "a_slab_shifts_and_absorbs", a_slab_shifts_and_absorbs);
    suite.test_on(Target::all(), "rough_glass_blurs_what_is_far", rough_glass_blurs_what_is_far);
    suite.test_on(Target::all(), "an_edit_makes_glass_and_unmakes_it", an_edit_makes_glass);
}

/// A rectangle in the plane `z`, from `left` to `right`, with one grey at each of those sides.
fn sheet(z: f32, [left, right]: [f32; 2], greys: [f32; 2], material: u32) -> Primitive {
    let corners = [[left, -4.0], [right, -4.0], [left, 4.0], [right, 4.0]];
    let positions = corners.map(|[x, y]| Vec3::new(x, y, z));
    let mut primitive = Primitive::triangles(positions.into(), vec![0, 1, 2, 2, 1, 3]);
    primitive.colors = [0, 1, 0, 1].map(|side| [greys[side], greys[side], greys[side], 1.0]).into();
    primitive.material = material;
    primitive
}

/// White glass at z = 0 that reflects nothing, in front of unlit `walls`.
fn behind_glass(walls: impl IntoIterator<Item = Primitive>) -> Scene {
    let (mut glass, mut paint) = (Material::default(), Material::default());
    (glass.base_color, glass.roughness, glass.specular, glass.transmission) =
        ([1.0; 4], 0.0, 0.0, 1.0);
    (paint.base_color, paint.unlit) = ([1.0; 4], true);
    let mut scene = Scene::default();
    scene.materials = vec![glass, paint];
    scene.primitives = [sheet(0.0, [-4.0, 4.0], [1.0; 2], 0)].into_iter().chain(walls).collect();
    scene.instances.push(Instance::new(0..scene.primitives.len() as u32, DAffine3::IDENTITY));
    scene
}

/// Its grey is 0.5 + x / 8.
fn ramp() -> Primitive {
    sheet(-1.0, [-4.0, 4.0], [0.0, 1.0], 1)
}

fn camera(eye: DVec3, lens: Projection) -> Outcome<Camera> {
    Ok(Camera::look_at(eye, DVec3::ZERO, DVec3::Y, lens, 0.1, 50.0)?)
}

fn settings(target: Target) -> Settings {
    let mut settings = color_settings(target);
    (settings.size, settings.lights) = (SIZE, Lights::None);
    settings
}

/// Through every kernel that shades, for two cameras at once. The tone map applies only once.
fn a_pane_tints(target: Target) -> Outcome {
    let tint = DVec3::new(0.9, 0.5, 0.2);
    let cameras =
        [camera(DVec3::new(0.0, 0.0, 3.0), LENS)?, camera(DVec3::new(0.5, 0.3, 2.0), LENS)?];
    for (msaa, alpha_mode) in [
        (1, AlphaMode::Opaque),
        (4, AlphaMode::Opaque),
        (1, AlphaMode::Blend),
        (4, AlphaMode::Blend),
    ] {
        let mut scene = behind_glass([sheet(-1.0, [-0.4, 4.0], [0.2, 1.0], 1)]);
        scene.materials[0].base_color = tint.as_vec3().extend(1.0).into();
        scene.materials.iter_mut().for_each(|material| material.alpha_mode = alpha_mode);
        (scene.materials[1].unlit, scene.materials[1].emissive) = (false, [0.5; 3]);
        let mut settings = settings(target);
        (settings.msaa, settings.background) = (msaa, [0.1, 0.3, 0.2, 1.0]);
        let mut bare = scene.clone();
        bare.instances[0].primitives.start = 1;
        let mut without = Drawn::new(target, &bare, &cameras, &settings)?;
        (settings.tonemap, settings.outputs) =
            (Tonemap::Neutral, vec![Output::Color, Output::Triangle]);
        let mut with = Drawn::new(target, &scene, &cameras, &settings)?;
        for view in 0..cameras.len() {
            let pixels = |drawn: &mut Drawn| -> Outcome<Vec<DVec4>> {
                let values = drawn.floats(Output::Color, view)?;
                Ok(values.chunks(4).map(|it| glam::Vec4::from_slice(it).as_dvec4()).collect())
            };
            let tinted =
                |seen: DVec4| tonemapped(Tonemap::Neutral, seen.truncate() * tint).extend(1.0);
            let expected = Vec::from_iter(pixels(&mut without)?.into_iter().map(tinted));
            must_be_near(&pixels(&mut with)?, &expected, 1e-3)?;
            let ids = with.0.read(Output::Triangle, view)?;
            let are_glass =
                ids.as_u32().is_some_and(|ids| ids.iter().all(|id| (1..=2).contains(id)));
            ensure!(are_glass, "view {view} has ids that are not the glass's");
        }
    }
    Ok(())
}

fn a_slab_shifts_and_absorbs(target: Target) -> Outcome {
    let (thickness, incidence) = (0.8, 0.6_f64);
    let mut scene = behind_glass([ramp()]);
    let glass = &mut scene.materials[0];
    (glass.thickness, glass.attenuation_distance) = (thickness as f32, 0.4);
    glass.attenuation_color = [1.0, 0.5, 0.9];
    let refraction = (incidence.sin() / 1.5).asin();
    let x = -thickness * refraction.sin() - (1.0 - thickness * refraction.cos()) * incidence.tan();
    let expected = (DVec3::new(1.0, 0.25, 0.81) * (0.5 + x / 8.0)).extend(1.0);
    for lens in [LENS, Projection::Orthographic { height: 2.0 }] {
        let camera = camera(5.0 * DVec3::new(incidence.sin(), 0.0, incidence.cos()), lens)?;
        let found = colors(&mut *target.open(0)?, scene.clone(), camera, &settings(target))?;
        must_be_near(&found[MIDDLE..=MIDDLE], &[expected], 1e-3)?;
    }
    Ok(())
}

fn rough_glass_blurs_what_is_far(target: Target) -> Outcome {
    let camera = camera(DVec3::new(0.0, 0.0, 3.0), LENS)?;
    let draw = |target: Target, roughness: f32, z: f32| {
        let halves = [sheet(z, [-4.0, 0.001], [0.0; 2], 1), sheet(z, [0.001, 4.0], [1.0; 2], 1)];
        let mut scene = behind_glass(halves);
        scene.materials[0].roughness = roughness;
        colors(&mut *target.open(0)?, scene, camera, &settings(target))
    };
    // The light that has spread to the dark side of the middle row, in pixels.
    let mut spread = Vec::new();
    for (roughness, z) in [(0.0, -2.0), (0.25, -0.5), (0.25, -2.0), (0.35, -2.0)] {
        let found = draw(target, roughness, z)?;
        must_be_near(&found, &draw(Target::CPU, roughness, z)?, 1e-3)?;
        spread.push(found[MIDDLE - 18..=MIDDLE].iter().map(|pixel| pixel.x).sum::<f64>());
        // A Gaussian moves sigma / sqrt(2 pi) of light over an edge.
        let focal = f64::from(SIZE.height) / 2.0 / 15.0_f64.to_radians().tan();
        let sigma = 1.7 * f64::from(roughness * roughness * -z / (3.0 - z)) * focal;
        let (found, expected) = (spread[spread.len() - 1], 0.4 * sigma);
        ensure!(
            (found - expected).abs() <= 0.3 * expected + 1e-3,
            "{found} spreads, not {expected}"
        );
    }
    ensure!(spread.is_sorted(), "the blur does not grow with distance and roughness: {spread:?}");
    Ok(())
}

fn an_edit_makes_glass(target: Target) -> Outcome {
    let (mut scene, settings) = (behind_glass([ramp()]), settings(target));
    let (glass, mut black) = (scene.materials[0].clone(), Material::default());
    (black.base_color, black.metallic, black.roughness) = ([0.0, 0.0, 0.0, 1.0], 1.0, 0.0);
    scene.materials[0] = black.clone();
    let (mut backend, camera) = (target.open(0)?, camera(DVec3::new(0.0, 0.0, 3.0), LENS)?);
    backend.set_scene(Arc::new(scene))?;
    for (material, grey) in [(&black, 0.0), (&glass, 0.5), (&black, 0.0)] {
        backend.edit(Edit::Material(0, material))?;
        backend.draw(&[camera], &settings)?;
        let found = read_colors(&mut *backend, Output::Color)?;
        must_be_near(&found[MIDDLE..=MIDDLE], &[DVec3::splat(grey).extend(1.0)], 1e-3)?;
    }
    Ok(())
}
