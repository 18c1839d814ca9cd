//! No option is ignored without a word.

use rastrum_tests::Suite;

use crate::sandbox::{Ran, Sandbox, tests};

const SUITE: &str = "backends = ['cpu']\n[[test]]\nname = 'a'\nscene = 'square.obj'\nsize = '8x8'\n\
                     reference.color = 'a.png'\n";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        the_cpu_refuses_what_only_cuda_heeds,
        auto_says_what_the_cpu_does_not_heed,
        an_option_needs_the_one_that_it_changes,
        an_option_for_an_output_that_is_not_saved_is_named,
    );
}

fn the_cpu_refuses_what_only_cuda_heeds() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SUITE);
    let of_device =
        ["--emulate", "--device 0", "--memory-limit 1GB", "--host-memory-limit 0", "--timeout 1"];
    let of_frame = [
        "--tile-size 16",
        "--bin-size 64",
        "--small-triangle 4",
        "--check",
        "--pipeline tiled",
        "--write-order ranked",
        "--sampler hardware",
    ];
    let refused = |command: &str, option: &str| {
        let cause = format!("{} is only for the cuda", option.split(' ').next().unwrap());
        sandbox.run(&format!("{command} {option}")).fails_with(&cause);
    };
    for command in [
        "render square.obj -o a.png --backend cpu",
        "batch square.obj --out out --backend cpu",
        "compare square.obj --backends cpu,cpu",
        "bench --triangle-size 9 --size 8x8 --backend cpu",
    ] {
        of_device.iter().chain(&of_frame).for_each(|option| refused(command, option));
    }
    of_device.iter().for_each(|option| refused("test s.toml", option));
    assert_eq!(sandbox.listing(), ["s.toml", "square.obj"]);
    sandbox.run("render square.obj -o a.png --size 8x8 --backend cpu --sampler exact").exits(0);
}

fn auto_says_what_the_cpu_does_not_heed() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("render square.obj -o a.png --size 8x8 --memory-limit 1GB");
    let ran = Ran::from(command.env("CUDA_VISIBLE_DEVICES", "-1")).exits(0);
    assert!(ran.stderr.contains("--memory-limit has no effect"), "{}", ran.stderr);
}

fn an_option_needs_the_one_that_it_changes() {
    let sandbox = Sandbox::new();
    let render = "render square.obj --backend cpu --size 8x8";
    sandbox.run(&format!("{render} -o a.png --save-cameras c.json")).exits(0);
    let bench = "bench --backend cpu --triangle-size 9 --size 8x8 --frames 1";
    for (line, cause) in [
        (format!("{render} -o b.png --cameras c.json --seed 1"), "--seed has no effect"),
        (format!("{render} -o b.png --camera 0 --seed 1"), "--seed has no effect"),
        (format!("{render} -o b.png --filter gaussian"), "without --ssaa"),
        ("batch square.obj --out out --cameras c.json --seed 1".into(), "--seed has no effect"),
        (format!("{bench} --sweep msaa=1,2 --all-views"), "--save-ids"),
        (format!("{bench} --save-ids . --save-chart a.svg"), "--sweep"),
        (format!("{bench} --scenes ."), "with --triangle-size"),
    ] {
        sandbox.run(&line).fails_with(cause);
    }
    sandbox.run(&format!("{bench} --filter gaussian --sweep ssaa=1,2")).exits(0);
    // A stored suite must still run.
    sandbox.write("s.toml", SUITE.replace("a.png", "b.png") + "cameras = 'c.json'\nseed = 1");
    let ran = sandbox.run("test s.toml --update").exits(0);
    assert!(ran.stderr.contains("--seed has no effect"), "{}", ran.stderr);
}

fn an_option_for_an_output_that_is_not_saved_is_named() {
    let sandbox = Sandbox::new();
    let warnings = |line: &str| sandbox.run(&format!("{line} --size 8x8")).exits(0).stderr;
    let render = "render square.obj --backend cpu";
    for (option, idle, heeded) in [
        ("--depth-scale 9", "depth=a.exr", "depth=a.png"),
        ("--tonemap none", "color=a.exr", "color=a.png"),
        ("--normal-space camera", "color=a.png", "normal=a.png"),
        ("--msaa 4", "depth=a.exr", "coverage=a.npy"),
        ("--shading unlit", "albedo=a.png", "color=a.png"),
        ("--exposure 1", "albedo=a.png", "linear-color=a.exr"),
        ("--environment-turn 9", "albedo=a.png", "color=a.png"),
    ] {
        assert!(warnings(&format!("{render} {option} --save {idle}")).contains("has no effect"));
        assert_eq!(warnings(&format!("{render} {option} --save {heeded}")), "");
    }
    for option in ["--lights none", "--exposure 1", "--tonemap none", "--light-quality 2"] {
        let unlit = warnings(&format!("{render} -o a.png --shading unlit {option}"));
        assert!(unlit.contains("has no effect with --shading unlit"), "{option}: {unlit}");
    }
    assert_eq!(warnings(&format!("{render} -o a.png --shading unlit --ground --lights none")), "");
    assert!(warnings("info square.obj").contains("--size has no effect without --memory"));
}
