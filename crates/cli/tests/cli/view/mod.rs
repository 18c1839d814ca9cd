//! The viewer's real window, under Xvfb.

mod desktop;
mod dropping;
mod looking;
mod opening;

use std::process::Command;
use std::time::Duration;

use rastrum::Size;
use rastrum::unstable::image;
use rastrum_tests::{Outcome, Suite, ensure, test_data};

use self::desktop::{Desktop, Rgb, until};
use crate::sandbox::{HEAD_ON, Ran, Sandbox, tests};

/// A viewport, and the one that a window of 680x306 has.
const SIZE: Size = Size::new(320, 240);
const RESIZED: Size = Size::new(360, 280);
const BACKGROUND: Rgb = [0x24, 0x27, 0x2e];
const SCENE: &str = "scenes/rules/interlocked.obj --backend cpu --size 320x240";

pub fn register(suite: &mut Suite) {
    suite.test("input_moves_the_view_and_the_command_reproduces_it", steering);
    suite.test("a_paused_animation_is_what_render_gives_at_that_time", playing);
    suite.test("every_switch_shows", switches);
    suite.test("a_dense_display_gets_all_its_pixels", dense_display);
    suite.test("it_runs_on_wayland_without_an_x_server", wayland);
    suite.test("cuda_draws_what_the_window_shows", cuda);
    suite.test("a_lost_surface_is_replaced", lost_surface);
    suite.test("a_saved_shader_is_reloaded_and_a_broken_one_is_not", reloading);
    suite.test("without_a_file_it_shows_the_demo_scene", demo);
    tests!(suite, a_bad_start_is_a_clear_error);
    looking::register(suite);
    opening::register(suite);
}

fn png(sandbox: &Sandbox, name: &str) -> Outcome<(Size, Vec<Rgb>)> {
    let picture = image::read(sandbox.path(name))?;
    let rgba = picture.preview_srgb8();
    Ok((picture.size(), rgba.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect()))
}

fn run_copied(sandbox: &Sandbox, command: &str) {
    let script = format!("rastrum() {{ \"$0\" \"$@\"; }}; {command}");
    let words = ["-c", &script, env!("CARGO_BIN_EXE_rastrum")];
    Ran::from(Command::new("sh").current_dir(sandbox.path("")).args(words)).exits(0);
}

/// Waits until the viewport is, to the bit, what the copied command renders at `size`.
fn reproduced(desktop: &Desktop, sandbox: &Sandbox, size: Size) -> Outcome<Vec<Rgb>> {
    until("the viewport to equal the command's image", || {
        run_copied(sandbox, &desktop.copy_command()?);
        let (rendered_size, rendered) = png(sandbox, "view.png")?;
        let has_scene = rendered.iter().any(|pixel| *pixel != rendered[0]);
        Ok((rendered_size == size && has_scene && desktop.shot(size)? == rendered)
            .then_some(rendered))
    })
}

/// The first frame shows the default background in its corner.
fn opened<'a>(sandbox: &'a Sandbox, options: &str, scale: u32) -> Outcome<Desktop<'a>> {
    let desktop = Desktop::start(sandbox, options, scale)?;
    desktop.expect("the first frame", Size::new(1, 1), |corner| corner == [BACKGROUND])?;
    Ok(desktop)
}

fn covered(pixels: &[Rgb]) -> usize {
    pixels.iter().filter(|pixel| **pixel != pixels[0]).count()
}

fn playing() -> Outcome {
    let sandbox = Sandbox::new();
    let fox = test_data("corpus/gltf/samples/Fox/glTF-Binary/Fox.glb")?;
    sandbox.write("fox.glb", std::fs::read(fox)?);
    let desktop = opened(&sandbox, "fox.glb --animation Run --backend cpu --size 320x240", 1)?;
    let first = reproduced(&desktop, &sandbox, SIZE)?;
    desktop.send("mousemove 5 5 key space")?;
    desktop.expect("the fox to run", SIZE, |shot| shot != first)?;
    desktop.send("key space")?;
    reproduced(&desktop, &sandbox, SIZE)?;
    ensure!(desktop.copy_command()?.contains("--time"), "the command lacks the time");
    Ok(())
}

fn steering() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = opened(&sandbox, SCENE, 1)?;
    let first = reproduced(&desktop, &sandbox, SIZE)?;

    desktop.send("mousemove 160 120 click --repeat 4 5")?;
    desktop
        .expect("the wheel to zoom out", SIZE, |shot| covered(shot) < covered(&first) * 2 / 3)?;
    for button in [1, 2, 3] {
        reproduced(&desktop, &sandbox, SIZE)?;
        desktop.drag(SIZE, button, [160, 120], [30, 12])?;
    }
    let moved = reproduced(&desktop, &sandbox, SIZE)?;
    desktop.send("keydown s")?;
    desktop.expect("a key to fly", SIZE, |shot| shot != moved)?;
    desktop.send("keyup s key f key x windowsize WINDOW 680 306")?;
    let resized = reproduced(&desktop, &sandbox, RESIZED)?;
    ensure!(desktop.copy_command()?.contains("--msaa 4"), "the command lacks the multisampling");

    desktop.send("windowunmap --sync WINDOW")?;
    desktop.expect("the window to go", RESIZED, |shot| shot != resized)?;
    desktop.send("windowmap --sync WINDOW windowfocus --sync WINDOW")?;
    desktop.expect("the window to come back", RESIZED, |shot| shot == resized)?;
    desktop.send("key p")?;
    let saved = until("the screenshot", || Ok(png(&sandbox, "screenshot-001.png").ok()))?;
    ensure!(saved == (RESIZED, resized), "the screenshot is not what the viewport shows");

    until("the viewer to rest", || {
        let before = desktop.ticks()?;
        std::thread::sleep(Duration::from_millis(700));
        Ok((desktop.ticks()? == before).then_some(()))
    })?;
    ensure!(desktop.quit()? == Some(0), "the viewer failed as it closed");
    Ok(())
}

fn switches() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = opened(&sandbox, SCENE, 1)?;
    desktop.send("mousemove 100 150")?;
    let plain = reproduced(&desktop, &sandbox, SIZE)?;

    let differs = |shot: &[Rgb]| shot != plain;
    type Sign<'a> = &'a dyn Fn(&[Rgb]) -> bool;
    let trips: [(&str, &str, Sign, &str); 6] = [
        ("help", "h", &differs, "Escape"),
        ("the tiles", "g", &differs, "g"),
        ("the magnifier", "m", &|shot| shot.contains(&[255; 3]), "m"),
        (
            "the split",
            "v",
            &|shot| shot[SIZE.width as usize * 200 + 160] != plain[SIZE.width as usize * 200 + 160],
            "v v",
        ),
        ("the difference", "v v", &|shot| matches!(shot[0], [r, g, b] if r == g && g == b), "v"),
        (
            "the paths",
            "i",
            &|shot| shot.iter().filter(|[r, g, b]| r > g && *b == 0).count() > covered(&plain) / 2,
            "o",
        ),
    ];
    for (what, there, sign, back) in trips {
        desktop.send(&format!("key {there}"))?;
        desktop.expect(what, SIZE, sign)?;
        desktop.send(&format!("key {back}"))?;
        desktop.expect(&format!("{what} to go"), SIZE, |shot| shot == plain)?;
    }

    desktop.send("key k")?;
    until("the camera", || Ok(sandbox.path("camera-001.json").exists().then_some(())))?;
    sandbox
        .run(&format!("render {SCENE} --cameras camera-001.json --background #24272e -o saved.png"))
        .exits(0);
    let (_, saved) = png(&sandbox, "saved.png")?;
    let differing = saved.iter().zip(&plain).filter(|(a, b)| a != b).count();
    ensure!(differing <= 8, "through the saved camera, {differing} pixels differ");
    Ok(())
}

fn dense_display() -> Outcome {
    let sandbox = Sandbox::new();
    let desktop =
        opened(&sandbox, &format!("square.obj --backend cpu {HEAD_ON} --size 200x200"), 2)?;
    reproduced(&desktop, &sandbox, Size::new(400, 400)).map(drop)
}

fn demo() -> Outcome {
    let sandbox = Sandbox::new();
    reproduced(&opened(&sandbox, "--backend cpu --size 320x240", 1)?, &sandbox, SIZE).map(drop)
}

fn wayland() -> Outcome {
    let sandbox = Sandbox::with_project_folder("scenes");
    let desktop = Desktop::start_on_wayland(&sandbox, SCENE, Size::new(680, 306))?;
    let shows_the_scene = |shot: &[Rgb]| shot[0] == BACKGROUND && covered(shot) > 0;
    desktop.expect("the first frame", RESIZED, shows_the_scene)?;
    desktop.drag(RESIZED, 1, [160, 120], [30, 12])?;
    // The compositor draws the pointer into the picture.
    desktop.send("mousemove 600 290")?;
    reproduced(&desktop, &sandbox, RESIZED)?;
    ensure!(desktop.quit()? == Some(0), "the viewer failed as it closed");
    Ok(())
}

fn cuda() -> Outcome {
    crate::sandbox::require(rastrum::BackendKind::Cuda)?;
    let sandbox = Sandbox::new();
    let desktop = opened(&sandbox, "--backend cuda --size 320x240", 1)?;
    reproduced(&desktop, &sandbox, SIZE)?;
    desktop.drag(SIZE, 1, [160, 120], [30, 12])?;
    desktop.send("windowsize WINDOW 680 306")?;
    reproduced(&desktop, &sandbox, RESIZED)?;
    ensure!(desktop.copy_command()?.contains("--backend cuda"), "another back end took over");
    ensure!(desktop.quit()? == Some(0), "the viewer failed as it closed");
    Ok(())
}

fn shows_an_error(shot: &[Rgb]) -> bool {
    shot.contains(&[255, 128, 120])
}

fn lost_surface() -> Outcome {
    crate::sandbox::require(rastrum::BackendKind::Wgpu)?;
    let sandbox = Sandbox::with_project_folder("scenes");
    sandbox.write("lib/vulkan.cpp", include_str!("failing_vulkan.cpp"));
    let script = r#"c++ -std=c++17 -shared -fPIC vulkan.cpp -ldl -o libvulkan.so.1 \
        -DREAL_LOADER="\"$(c++ -print-file-name=libvulkan.so.1)\"""#;
    Ran::from(Command::new("sh").current_dir(sandbox.path("lib")).args(["-c", script])).exits(0);
    let desktop = opened(&sandbox, SCENE, 1)?;
    for fault in ["lost", "outdated", "lost"] {
        let before = reproduced(&desktop, &sandbox, SIZE)?;
        sandbox.write(fault, "");
        desktop.send("key x")?;
        until("the surface to be mended", || Ok((!sandbox.path(fault).exists()).then_some(())))?;
        desktop.expect("a new frame", SIZE, |shot| shot != before)?;
    }
    ensure!(desktop.quit()? == Some(0), "the viewer failed as it closed");
    Ok(())
}

/// On the emulator, whose compiler's errors take the same way as NVRTC's.
fn reloading() -> Outcome {
    const SMALL: Size = Size::new(200, 200);
    let sandbox = Sandbox::new();
    let save = |color: &str| {
        let shade = format!("DEVICE float4 shade(Fragment& f) {{ return {{{color}, 1}}; }}");
        sandbox.write("swap", format!("struct Uniforms {{ float level = 0; }};\n{shade}"));
        std::fs::rename(sandbox.path("swap"), sandbox.path("a.cu"))
    };
    save("f.uniforms.level, 0, 0")?;
    let code = "--emulate --shader a.cu --uniform level=1";
    let desktop = opened(&sandbox, &format!("square.obj {HEAD_ON} --size {SMALL} {code}"), 1)?;
    desktop.expect("the shader", SMALL, |shot| shot.contains(&[255, 0, 0]))?;

    save("undeclared, 0, 0")?;
    desktop.expect("the compiler's error", SMALL, shows_an_error)?;
    // The error covers the middle, so only a new frame can bring the square to the corner.
    desktop.send("mousemove 100 20 click --repeat 10 4")?;
    desktop.expect("the old code to draw", SMALL, |shot| shot[0] == [255, 0, 0])?;

    save("0, f.uniforms.level, 0")?;
    desktop.expect("the new shader", SMALL, |shot| {
        shot.contains(&[0, 255, 0]) && !shows_an_error(shot)
    })?;
    desktop.send("key f")?;
    reproduced(&desktop, &sandbox, SMALL).map(drop)
}

fn a_bad_start_is_a_clear_error() {
    let sandbox = Sandbox::new();
    let without_display = |line: &str| {
        Ran::from(sandbox.command(line).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"))
    };
    without_display("view square.obj").fails_with("there is no display");
    without_display("view missing.glb").fails_with("missing.glb");
    sandbox.write("a.cu", "DEVICE float4 shade(Fragment& fragment) { return {}; }");
    without_display("view square.obj --backend cpu --shader a.cu").fails_with("only the cuda");
}
