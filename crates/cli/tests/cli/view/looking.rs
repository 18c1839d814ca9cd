//! What helps to look at a scene: framing, picking, hiding, the grid, legends and adapting frames.

use std::collections::BTreeSet;

use rastrum::Size;
use rastrum_tests::{Outcome, Suite, ensure};

use super::desktop::{Desktop, Rgb, until};
use super::{BACKGROUND, SCENE, SIZE, opened, png, reproduced, run_copied};
use crate::sandbox::{HEAD_ON, Sandbox};

const RED: Rgb = [255, 0, 0];
const GREEN: Rgb = [0, 255, 0];
const WIDE: Size = Size::new(720, 300);

pub fn register(suite: &mut Suite) {
    suite.test("the_first_framing_leaves_room_to_turn", framing);
    suite.test("a_click_outlines_the_triangle_and_lists_hidden_fragments", picking);
    suite.test("the_tree_hides_an_object", hiding);
    suite.test("surfaces_hide_the_axes", axes);
    suite.test("a_screenshot_keeps_its_legend", legend);
    suite.test("the_command_of_a_pipeline_view_draws_that_view", pipeline_command);
    suite.test("frozen_culling_shows_what_was_dropped", frozen_culling);
    suite.test("slow_frames_are_smaller_until_the_camera_rests", drafts);
    suite.test("shadows_get_more_samples_at_rest", refining);
}

/// A red square at z = 1 that hides a green one at z = 0, each an object, at 75 pixels a unit.
fn two_squares(sandbox: &Sandbox) -> Outcome<Desktop<'_>> {
    for (name, z, color) in [("red", 1, "1 0 0"), ("green", 0, "0 1 0")] {
        let corners = ["-1 -1", "1 -1", "1 1", "-1 1"].map(|xy| format!("v {xy} {z} {color}\n"));
        sandbox.write(format!("{name}.obj"), corners.concat() + "f 1 2 3\nf 1 3 4\n");
    }
    let models = "[[model]]\nfile = \"red.obj\"\n[[model]]\nfile = \"green.obj\"\n";
    sandbox.write("two.toml", format!("version = 1\n{models}"));
    let options = format!("two.toml --backend cpu --shading unlit {HEAD_ON} --size {WIDE}");
    let desktop = opened(sandbox, &options, 1)?;
    desktop.expect("only red", WIDE, |shot| shot.contains(&RED) && !shot.contains(&GREEN))?;
    Ok(desktop)
}

fn at(shot: &[Rgb], [x, y]: [usize; 2]) -> Rgb {
    shot[y * WIDE.width as usize + x]
}

/// The rod is first seen end on, where a tight framing comes very near.
fn framing() -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rod.obj",
        "v 4 3.5 10\nv -4 -3.5 -10\nv -3.8 -3.5 -10\nv -4 -3.3 -10\nf 1 2 3\nf 1 3 4\nf 1 4 2\n",
    );
    let desktop = opened(&sandbox, "rod.obj --backend cpu --size 320x240", 1)?;
    let command = desktop.copy_command()?;
    let camera = command.split_whitespace().skip_while(|&word| word != "--eye").take(4);
    let camera = camera.collect::<Vec<_>>().join(" ");
    let orbit = "--size 80x60 --views sphere:12 --cull none -o {view}.png";
    sandbox.run(&format!("render rod.obj --backend cpu {camera} {orbit}")).exits(0);
    let views: Vec<_> = sandbox.listing().into_iter().filter(|it| it.ends_with(".png")).collect();
    ensure!(views.len() == 12, "the views are {views:?}");
    for name in views {
        let image = sandbox.image(&name);
        let pixels = image.as_f32().ok_or("no colour")?.as_chunks::<4>().0.iter().enumerate();
        let mut rim =
            pixels.filter(|(at, _)| [0, 79].contains(&(at % 80)) || [0, 59].contains(&(at / 80)));
        ensure!(rim.all(|(_, pixel)| pixel[3] == 0.0), "{name} cuts the rod off");
    }
    Ok(())
}

fn picking() -> Outcome {
    const OUTLINE: Rgb = [255, 96, 255];
    let sandbox = Sandbox::new();
    let desktop = two_squares(&sandbox)?;
    desktop.click([300, 100])?;
    // That is the upper left triangle. The green one's colour shows only in its history.
    desktop.expect("the outline and the history", WIDE, |shot| {
        at(shot, [285, 150]) == OUTLINE && at(shot, [360, 225]) != OUTLINE && shot.contains(&GREEN)
    })?;
    desktop.send("key Escape")?;
    reproduced(&desktop, &sandbox, WIDE).map(drop)
}

fn hiding() -> Outcome {
    let sandbox = Sandbox::new();
    let desktop = two_squares(&sandbox)?;
    let (header, first_box) = ([WIDE.width + 40, 42], [WIDE.width + 33, 63]);
    desktop.unfold(header)?;
    for color in [GREEN, RED] {
        desktop.click(first_box)?;
        desktop.expect("the other square", WIDE, |shot| at(shot, [360, 150]) == color)?;
    }
    Ok(())
}

/// The x axis starts behind the red square and ends beside it.
fn axes() -> Outcome {
    let sandbox = Sandbox::new();
    let desktop = two_squares(&sandbox)?;
    desktop.send("key b")?;
    let shot = desktop.expect("the x axis", WIDE, |shot| at(shot, [470, 150]) == [240, 90, 90])?;
    ensure!(at(&shot, [400, 150]) == RED, "the axis shows through the square");
    let grid = [224, 225].map(|y| at(&shot, [250, y]));
    ensure!(grid != [BACKGROUND; 2], "there is no grid under the squares");
    Ok(())
}

fn legend() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = opened(&sandbox, SCENE, 1)?;
    desktop.send("key i i i")?;
    let has_text = |shot: &[Rgb]| {
        shot[172 * 320..][..20 * 320].iter().any(|it| it.iter().all(|&code| code > 230))
    };
    let shown = desktop
        .expect("the heat map's legend", SIZE, |shot| has_text(shot) && shot[0] != BACKGROUND)?;
    desktop.send("key p")?;
    let (_, saved) = until("the screenshot", || Ok(png(&sandbox, "screenshot-001.png").ok()))?;
    ensure!(has_text(&saved), "the screenshot has no legend");
    ensure!(saved[..160 * 320] == shown[..160 * 320], "the screenshot's heat map is another");
    Ok(())
}

fn pipeline_command() -> Outcome {
    const ABOVE_LEGEND: usize = 120 * 320;
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = opened(&sandbox, SCENE, 1)?;
    for name in ["path-taken", "clusters", "triangles-per-tile"] {
        desktop.send("key i")?;
        let command = desktop.copy_command()?;
        ensure!(command.contains(name), "{command} does not draw {name}");
        run_copied(&sandbox, &command);
        let figure = sandbox.image("view.png");
        let (_, colors) = png(&sandbox, "view.png")?;
        let alphas = figure.as_f32().ok_or("no colour")?.iter().skip(3).step_by(4);
        let drawn: Vec<_> =
            alphas.take(ABOVE_LEGEND).enumerate().filter(|it| *it.1 > 0.0).collect();
        ensure!(drawn.len() > 100, "the figure of {name} is empty");
        desktop.expect(name, SIZE, |shot| drawn.iter().all(|&(at, _)| shot[at] == colors[at]))?;
    }
    Ok(())
}

/// Of three models, the camera sees a wall. A dense sheet lies behind that, and a square beside it.
fn frozen_culling() -> Outcome {
    let sandbox = Sandbox::new();
    let models = [
        "file = 'square.obj'\nscale = 3\ntranslate = [0, 0, 2]",
        "height_field = { quads = 640, height = 0.01 }\nscale = 3\nrotate = [90, 0, 0]\ntranslate = [0, 0, -4]",
        "file = 'square.obj'\ntranslate = [5, 0, 0]",
    ];
    sandbox.write("a.toml", format!("version = 1\n[[model]]\n{}", models.join("\n[[model]]\n")));
    let options = format!("a.toml --backend cpu --cull none {HEAD_ON} --size {SIZE}");
    let desktop = Desktop::start(&sandbox, &options, 1)?;
    desktop.expect("the wall", SIZE, |shot| shot.iter().all(|pixel| pixel[1] > 100))?;
    // The legend has both colours too, in the lower left.
    let count = |shot: &[Rgb], channel: usize| {
        let upper = shot[..130 * 320].iter();
        upper.filter(|it| u32::from(it[channel]) > 100 && it[channel] / 3 > it[2 - channel]).count()
    };
    desktop.send("key z mousemove 160 120 click --repeat 6 5")?;
    desktop.expect("the square, tinted as outside", SIZE, |shot| count(shot, 2) > 50)?;
    desktop.send("key t")?;
    desktop.expect("the sheet, tinted as hidden", SIZE, |shot| count(shot, 0) > 50)?;
    desktop.send("key t z")?;
    reproduced(&desktop, &sandbox, SIZE).map(drop)
}

/// The emulator is always slow, and only stretching gives an unlit square colours in between.
fn drafts() -> Outcome {
    let sandbox = Sandbox::new();
    let desktop = opened(&sandbox, "square.obj --emulate --shading unlit --size 320x240", 1)?;
    let color_count = |shot: &[Rgb]| BTreeSet::from_iter(shot).len();
    desktop.expect("a sharp square", SIZE, |shot| color_count(shot) == 2)?;
    desktop.send("key t")?;
    desktop.expect("a stretched square", SIZE, |shot| color_count(shot) > 2)?;
    desktop.send("key p")?;
    let (size, _) = until("the screenshot", || Ok(png(&sandbox, "screenshot-001.png").ok()))?;
    ensure!(size == SIZE, "the screenshot is {size}");
    desktop.send("key t")?;
    desktop.expect("a sharp picture again", SIZE, |shot| color_count(shot) <= 2).map(drop)
}

fn refining() -> Outcome {
    const SMALL: Size = Size::new(96, 96);
    let sandbox = Sandbox::new();
    let options = format!("square.obj --backend cpu --size {SMALL} --ground --light-quality 1");
    let desktop = opened(&sandbox, &options, 1)?;
    until("more samples", || Ok(desktop.copy_command()?.contains("--msaa 4").then_some(())))?;
    reproduced(&desktop, &sandbox, SMALL).map(drop)
}
