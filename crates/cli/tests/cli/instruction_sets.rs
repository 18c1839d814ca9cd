//! The CPU back end's code for each instruction set, which a process chooses once.

use rastrum::Output;
use rastrum_tests::Suite;

use crate::sandbox::{Ran, Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, all_give_the_same_bits, an_unknown_one_is_refused);
}

fn render(sandbox: &Sandbox, limit: &str, options: &str) -> Ran {
    let line = format!("render {options} --backend cpu --json");
    Ran::from(sandbox.command(&line).env("RASTRUM_SIMD", limit))
}

fn all_give_the_same_bits() {
    let sandbox = Sandbox::with_project_folder("scenes");
    let saves: String =
        Output::ALL.iter().map(|name| format!(" --save {name}={name}.npy")).collect();
    let mut limits = vec![("baseline", "baseline")];
    #[cfg(target_arch = "x86_64")]
    limits.extend(is_x86_feature_detected!("avx2").then_some(("avx2", "AVX2")));
    // From inside the garden, whose ground the near plane cuts.
    let view = "scenes/garden.glb --size 93x61 --eye 0.9,0.5,1.4 --target 0,0.4,0 --near 0.9";
    for look in ["", "--msaa 4 --opacity 0.7 --wireframe"] {
        let run = |limit| {
            let summary =
                render(&sandbox, limit, &format!("{view} {look} {saves}")).exits(0).json();
            let read = |name| std::fs::read(sandbox.path(format!("{name}.npy"))).unwrap();
            (summary["device"].to_string(), Output::ALL.iter().map(read).collect::<Vec<_>>())
        };
        let (_, best) = run("");
        for &(limit, name) in &limits {
            let (device, files) = run(limit);
            assert!(device.contains(name), "{limit} ran on {device}");
            for ((output, found), expected) in Output::ALL.iter().zip(&files).zip(&best) {
                assert!(found == expected, "{output} differs with {limit} and {look:?}");
            }
        }
    }
}

fn an_unknown_one_is_refused() {
    render(&Sandbox::new(), "mmx", "square.obj -o a.png").fails_with("RASTRUM_SIMD");
}
