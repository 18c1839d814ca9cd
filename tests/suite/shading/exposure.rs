//! The choice of lights, exposure in stops, and the light meter.

use fastrand::Rng;
use glam::{DAffine3, DVec3, DVec4, Vec3};
use rastrum_core::shading::auto_stops;
use rastrum_core::{
    Backend, Camera, DrawList, Exposure, Instance, Light, LightKind, Lights, Output, Projection,
    Scene, Settings, Size, Texture, TextureUse,
};
use rastrum_tests::{Outcome, Suite, ensure, meshes};

use super::{colors, must_be_near, random_scene, read_colors, test_everywhere};

/// The candela of Blender's default lamp, and its place.
const LAMP: (f32, DVec3) = (54_351.0, DVec3::new(4.0, 6.0, 4.0));

pub fn register(suite: &mut Suite) {
    test_everywhere(suite, "a_stop_doubles_lit_colour_alone", a_stop_doubles_lit_colour_alone);
    test_everywhere(suite, "lights_are_chosen", lights_are_chosen);
    test_everywhere(suite, "a_bright_lamp_shows_colour_in_every_view", a_bright_lamp_shows_colour);
    suite.test("the_meter_dims_what_is_blown_out", the_meter_dims_what_is_blown_out);
    suite.test("the_meter_leaves_other_scenes", the_meter_leaves_other_scenes);
}

fn lamp((candela, position): (f32, DVec3)) -> Light {
    Light::new(LightKind::Point { position }, [candela; 3])
}

fn sun(lux: f32) -> Light {
    Light::new(LightKind::Directional { direction: DVec3::new(-1.0, -2.0, -1.0) }, [lux; 3])
}

/// A green cube from -1 to 1.
fn cube(light: Light) -> Scene {
    let mut scene = Scene::from_primitive(meshes::cube(1));
    scene.materials[0].base_color = [0.05, 0.8, 0.05, 1.0];
    scene.lights.push(light);
    scene
}

/// Adds a box of the cube's material, with these half sides.
fn with_box(mut scene: Scene, centre: DVec3, half: DVec3) -> Scene {
    let pose = DAffine3::from_translation(centre) * DAffine3::from_scale(half);
    scene.instances.push(Instance::new(0..1, pose));
    scene
}

fn on_floor(scene: Scene, half: f64) -> Scene {
    with_box(scene, DVec3::NEG_Y, DVec3::new(half, 0.0, half))
}

fn camera(eye: DVec3) -> Outcome<Camera> {
    let lens = Projection::Orthographic { height: 1.0 };
    Ok(Camera::look_at(eye, DVec3::ZERO, DVec3::Y, lens, 0.1, 20.0)?)
}

fn a_stop_doubles_lit_colour_alone(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    settings.background = [0.1, 0.2, 0.3, 1.0];
    settings.outputs.extend([Output::Material, Output::Albedo]);
    for lights in [Lights::File, Lights::Studio] {
        let rng = &mut Rng::with_seed(4);
        let (mut scene, [camera, _]) = (random_scene::scene(rng), random_scene::cameras(rng));
        scene.lights = vec![sun(2.0); 20];
        let is_lit = |number: u32| !number.is_multiple_of(3);
        (1..).zip(&mut scene.materials).for_each(|(number, it)| it.unlit = !is_lit(number));
        (settings.lights, settings.exposure) = (lights, Exposure::Stops(0.0));
        let plain = colors(backend, scene, camera, &settings)?;
        let (materials, albedo) =
            (backend.read(Output::Material, 0)?, backend.read(Output::Albedo, 0)?);
        let materials = materials.as_u32().unwrap_or_default();
        ensure!(materials.iter().any(|&it| it > 0 && !is_lit(it)), "nothing unlit is in view");
        for stops in [-3.0, 1.5] {
            settings.exposure = Exposure::Stops(stops);
            backend.draw(&[camera], &settings)?;
            let gain = DVec3::splat(f64::from(stops).exp2()).extend(1.0);
            let expose =
                |(&color, &it): (&DVec4, &u32)| if is_lit(it) { color * gain } else { color };
            let expected: Vec<_> = plain.iter().zip(materials).map(expose).collect();
            must_be_near(&read_colors(backend, Output::Color)?, &expected, 1e-5)?;
            ensure!(backend.read(Output::Albedo, 0)? == albedo, "exposure changes the albedo");
        }
    }
    Ok(())
}

fn lights_are_chosen(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let camera = camera(DVec3::new(3.0, 2.0, 4.0))?;
    let (own, mut bare) = (cube(sun(3.0)), cube(sun(3.0)));
    bare.lights.clear();
    let mut by_default = |scene: &Scene| colors(backend, scene.clone(), camera, &settings);
    let (file, studio) = (by_default(&own)?, by_default(&bare)?);
    let sky = by_default(&cube(sun(0.0)))?;
    ensure!(file != studio && studio != sky && sky != file, "the lights make no difference");
    // The meter's reading of the lamp must not dim the studio.
    let cases = [(own, Some(&file)), (bare, Some(&sky)), (cube(lamp(LAMP)), None)];
    for (scene, with_file) in cases {
        backend.set_scene(scene.into())?;
        let choices = [
            (Lights::None, Some(&sky)),
            (Lights::Studio, Some(&studio)),
            (Lights::File, with_file),
        ];
        for (lights, expected) in choices.into_iter().filter_map(|(it, image)| Some((it, image?))) {
            settings.lights = lights;
            backend.draw(&[camera], &settings)?;
            ensure!(read_colors(backend, Output::Color)? == *expected, "{lights} is wrong");
        }
    }
    Ok(())
}

fn a_bright_lamp_shows_colour(backend: &mut dyn Backend, mut settings: Settings) -> Outcome {
    let mut scene = cube(lamp(LAMP));
    scene.materials[0].emissive = [0.1, 0.0, 0.0];
    backend.set_scene(scene.into())?;
    let cameras = [DVec3::X, DVec3::Y, DVec3::NEG_Z].map(|axis| camera(5.0 * axis));
    let cameras = cameras.into_iter().collect::<Outcome<Vec<_>>>()?;
    let mut centres = |lights, exposure| -> Outcome<Vec<DVec4>> {
        (settings.lights, settings.exposure) = (lights, exposure);
        let centre = |camera: &Camera| {
            backend.draw(&[*camera], &settings)?;
            Ok(read_colors(backend, Output::Color)?[8 * 16 + 8])
        };
        cameras.iter().map(centre).collect()
    };
    let auto = centres(Lights::Auto, Exposure::Auto)?;
    let physical = centres(Lights::Auto, Exposure::Stops(0.0))?;
    let unlit = centres(Lights::None, Exposure::Stops(0.0))?;
    ensure!(physical[1].y > 100.0, "at 0 stops the top is {}", physical[1]);
    for color in &auto {
        ensure!((0.2..1.0).contains(&color.y) && color.x < 0.2, "a side is {color}, not green");
    }
    ensure!(auto[2] == unlit[2], "the sky or the emission is dimmed");
    let [side, top] = [0, 1].map(|it| (auto[it] - unlit[it]).y / (physical[it] - unlit[it]).y);
    ensure!((side / top - 1.0).abs() < 1e-4, "two views are dimmed by {side} and {top}");
    ensure!(auto[1].y > 1.5 * unlit[1].y, "the lamp no longer shows");
    Ok(())
}

fn stops(scene: &Scene) -> Outcome<f64> {
    Ok(auto_stops(scene, &DrawList::new(scene)?))
}

fn the_meter_dims_what_is_blown_out() -> Outcome {
    let (position, direction) = (6.0 * DVec3::Y, DVec3::NEG_Y);
    let spot = LightKind::Spot { position, direction, inner_radians: 0.1, outer_radians: 0.2 };
    let room = |scene| with_box(scene, 3.0 * DVec3::Y, DVec3::new(8.0, 4.0, 8.0));
    let mut broken = cube(lamp(LAMP));
    broken.primitives[0].positions[0] = Vec3::NAN;
    // With the lux in the middle of the cube's top, by the inverse square law.
    for (name, scene, lux) in [
        ("a lamp", cube(lamp(LAMP)), 631.0),
        ("a floor", on_floor(cube(lamp(LAMP)), 10.0), 631.0),
        ("a vast floor", on_floor(cube(lamp(LAMP)), 1e4), 631.0),
        ("a room", room(cube(lamp((LAMP.0, 4.0 * DVec3::Y)))), 6039.0),
        ("a corner that is NaN", broken, 631.0),
        ("a spot", on_floor(cube(Light::new(spot, [LAMP.0; 3])), 10.0), 2174.0),
        ("daylight", cube(sun(1e5)), 81_650.0),
        ("the most that f32 holds", cube(sun(3e38)), 2.45e38),
    ] {
        let dimmed = lux * stops(&scene)?.exp2();
        ensure!((0.8..2.5).contains(&dimmed), "with {name}, the cube's top gets {dimmed} lux");
    }
    Ok(())
}

fn the_meter_leaves_other_scenes() -> Outcome {
    let bulb = (3.0, DVec3::new(0.0, 1.0, 3.0));
    let shade = |scene| with_box(scene, bulb.1, DVec3::splat(0.1));
    let mut dark = cube(sun(40.0));
    dark.textures.push(Texture::new(Size::new(1, 1), vec![[60; 4]]));
    dark.materials[0].base_color_texture = Some(TextureUse::new(0));
    let mut empty = Scene::default();
    empty.lights.push(sun(1e5));
    for (name, scene) in [
        ("a strong sun", cube(sun(10.0))),
        ("a dark texture", dark),
        ("a lampshade", shade(cube(lamp(bulb)))),
        ("a bulb beside a wall", cube(lamp((1.0, DVec3::new(0.0, 0.0, 1.02))))),
        ("a distant lamp", cube(lamp((LAMP.0, 30.0 * LAMP.1)))),
        ("nothing to shine on", empty),
    ] {
        let found = stops(&scene)?;
        ensure!(found == 0.0, "with {name}, the lights are changed by {found} stops");
    }
    Ok(())
}
