//! The memory limits and the time-out, as the command line shows them.

use rastrum::BackendKind;
use rastrum_tests::{Outcome, Suite};

use crate::sandbox::{Sandbox, require, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, info_says_what_sits_where, a_limit_too_small_says_what_would_do);
    tests!(suite, limits_and_time_outs_are_checked);
    suite.test("a_forced_sampler_is_reported::gpu", a_forced_sampler_is_reported);
    suite.test("a_frame_past_its_time_out_ends_the_command::gpu", time_out);
}

/// A square with a texture that takes 22 MB with its mip levels.
fn textured() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("render square.obj --backend cpu --size 2048x2048 -o map.png").exits(0);
    sandbox.write("a.mtl", "newmtl a\nmap_Kd map.png\n");
    let corners = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\n";
    sandbox.write("a.obj", format!("mtllib a.mtl\nusemtl a\n{corners}f 1/1 2/2 3/3\n"));
    sandbox
}

fn info_says_what_sits_where() {
    let sandbox = textured();
    let info = |options: &str| {
        let line = format!("info a.obj --size 256x256 --json {options}");
        sandbox.run(&line).exits(0).json()["memory"].clone()
    };
    assert_eq!(info("")["texture_bytes"], 4 * 2048 * 2048);
    let cuda = |options: &str, key: &str| info(options)["cuda"][key].as_u64().unwrap();
    assert!(cuda("--memory", "texture_unit_bytes") > 22_000_000);
    assert_eq!(cuda("--memory", "pinned_bytes"), 0);
    assert!(cuda("--memory-limit 20MB", "memory_bytes") <= 20_000_000);
    let [kept, spilled] = ["scene_bytes", "pinned_bytes"].map(|it| cuda("--memory-limit 20MB", it));
    assert!(kept > 4_000_000 && kept + spilled > 22_000_000, "{kept} and {spilled}");
    assert!(cuda("--memory-limit 60MB --views orbit:100", "view_batches") > 2);
    sandbox.run("info a.obj --memory").exits(0).prints("texture arrays");
}

fn a_limit_too_small_says_what_would_do() {
    let sandbox = textured();
    for limits in ["--memory-limit 1MB", "--host-memory-limit 0 --memory-limit 30MB"] {
        let refusal = sandbox.run(&format!("info a.obj {limits}"));
        let needed = refusal.stderr.split_once("needs ").unwrap().1.split_once(' ').unwrap().0;
        sandbox.run(&format!("info a.obj {limits} --memory-limit {needed}MB")).exits(0);
        refusal.fails_with("one 1280x720 image");
    }
}

fn limits_and_time_outs_are_checked() {
    let run = |option: &str| Sandbox::new().run(&format!("render square.obj -o a.png {option}"));
    run("--host-memory-limit lots").fails_with("512MB");
    run("--timeout 0").fails_with("seconds over 0");
    run("--timeout 1e300 --host-memory-limit 0MB --size 8x8").exits(0);
}

fn a_forced_sampler_is_reported() -> Outcome {
    require(BackendKind::Cuda)?;
    let sandbox = textured();
    let render = |options: &str| {
        sandbox.run(&format!("render a.obj --backend cuda --size 256x256 {options}")).exits(0)
    };
    assert!(render("--memory-limit 20MB -o forced.png").stderr.contains("exact sampler"));
    assert_eq!(render("--memory-limit 20MB --sampler exact -o limited.png").stderr, "");
    render("--sampler exact -o free.png");
    assert_eq!(sandbox.image("forced.png"), sandbox.image("free.png"));
    assert_eq!(sandbox.image("limited.png"), sandbox.image("free.png"));
    // A later run may have the memory to do better.
    let job = "batch a.obj --out out --resume --json --backend cuda --size 256x256";
    let done =
        |options: &str| sandbox.run(&format!("{job} {options}")).exits(0).json()["done"] == 1;
    assert!(done("--memory-limit 20MB") && done("") && !done(""));
    Ok(())
}

fn time_out() -> Outcome {
    require(BackendKind::Cuda)?;
    let line = "render square.obj --backend cuda --size 8192x8192 --timeout 1e-6 -o a.png";
    Sandbox::new().run(line).fails_with("until the process restarts");
    Ok(())
}
