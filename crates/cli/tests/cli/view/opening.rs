//! Files that are dropped on the window, or chosen with its Open button.

use std::os::unix::fs::PermissionsExt;

use rastrum::Size;
use rastrum_tests::{Outcome, Suite, ensure, test_data};

use super::desktop::{Desktop, until};
use super::{SCENE, SIZE, covered, opened, reproduced, shows_an_error};
use crate::sandbox::Sandbox;

pub fn register(suite: &mut Suite) {
    suite.test("dropped_files_open_and_a_bad_one_keeps_the_scene", dropped_files);
    suite.test("a_second_dropped_model_is_named", two_models);
    suite.test("a_timeline_takes_no_room_from_the_viewport", timeline);
    suite.test("a_dropped_camera_file_moves_the_view", cameras);
    suite.test("a_dropped_environment_lights_the_scene", environment);
    suite.test("the_open_button_asks_the_desktop", open_button);
}

fn command_gains(desktop: &Desktop, text: &str) -> Outcome {
    until(text, || Ok(desktop.copy_command()?.contains(text).then_some(())))
}

fn dropped_files() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    sandbox.write("bad.obj", "v 0 0 0\nf 1 2 9\n");
    sandbox.write("square.mtl", "");
    let desktop = opened(&sandbox, SCENE, 1)?;
    let mut shown = reproduced(&desktop, &sandbox, SIZE)?;
    for names in [&["square.mtl", "square.obj", "square.mtl"][..], &["scenes/rules/ties.obj"]] {
        desktop.drop_files(&["bad.obj"])?;
        desktop.expect("the bad file's error", SIZE, shows_an_error)?;
        desktop.send("key Escape")?;
        desktop.expect("the scene to be as it was", SIZE, |shot| shot == shown)?;

        desktop.drop_files(names)?;
        let scene = names[names.len() / 2];
        command_gains(&desktop, scene)?;
        shown = reproduced(&desktop, &sandbox, SIZE)?;
    }
    Ok(())
}

fn two_models() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = opened(&sandbox, SCENE, 1)?;
    desktop.drop_files(&["square.obj", "scenes/rules/ties.obj"])?;
    desktop.expect("word of the second model", SIZE, shows_an_error)?;
    command_gains(&desktop, "square.obj")
}

/// A file that loads slowly takes the same way, as its window opens before it is known to move.
fn timeline() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let fox = test_data("corpus/gltf/samples/Fox/glTF-Binary/Fox.glb")?;
    sandbox.write("fox.glb", std::fs::read(fox)?);
    let desktop = opened(&sandbox, SCENE, 1)?;
    for name in ["fox.glb", "square.obj"] {
        desktop.drop_files(&[name])?;
        command_gains(&desktop, name)?;
        reproduced(&desktop, &sandbox, SIZE)?;
    }
    Ok(())
}

fn cameras() -> Outcome {
    let sandbox = Sandbox::new();
    let frame = |z: u32| {
        format!(r#"{{"transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,{z}], [0,0,0,1]]}}"#)
    };
    let lens = r#""w": 320, "h": 240, "fl_x": 200, "fl_y": 200, "cx": 160, "cy": 120"#;
    sandbox.write("views.json", format!(r#"{{{lens}, "frames": [{}, {}]}}"#, frame(4), frame(10)));
    sandbox.write("bad.json", "{");
    let desktop = opened(&sandbox, "square.obj --backend cpu --size 320x240", 1)?;
    desktop.drop_files(&["views.json"])?;
    // The square is 2 wide, so 400 / z pixels.
    desktop.expect("the first view", SIZE, |shot| covered(shot) == 100 * 100)?;
    desktop.send("key n")?;
    desktop.expect("the second view", SIZE, |shot| covered(shot) == 40 * 40)?;
    desktop.drop_files(&["bad.json"])?;
    desktop.expect("the bad file's error", SIZE, shows_an_error).map(drop)
}

fn environment() -> Outcome {
    let sandbox = Sandbox::new();
    let green = [0, 128, 0, 129].repeat(4 * 2);
    sandbox.write(
        "green.hdr",
        [b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n", &green[..]].concat(),
    );
    let desktop = opened(&sandbox, "square.obj --backend cpu --size 320x240", 1)?;
    desktop.drop_files(&["green.hdr"])?;
    command_gains(&desktop, "green.hdr")?;
    let [red, green, _] = reproduced(&desktop, &sandbox, SIZE)?[120 * 320 + 160];
    ensure!(green > red.saturating_add(20), "the square has {red} of red and {green} of green");
    Ok(())
}

/// With no portal to ask, the dialog is zenity's. A script stands in for that and for the user.
fn open_button() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let chosen = sandbox.path("square.obj");
    sandbox.write("bin/zenity", format!("#!/bin/sh\necho '{}'\n", chosen.display()));
    std::fs::set_permissions(sandbox.path("bin/zenity"), PermissionsExt::from_mode(0o755))?;
    let desktop = opened(&sandbox, SCENE, 1)?;
    let Size { width, .. } = SIZE;
    desktop.click([width + 25, 18])?;
    command_gains(&desktop, "square.obj")
}
