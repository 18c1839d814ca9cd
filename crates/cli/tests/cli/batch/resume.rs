//! `--resume` ends with the files of an unbroken run.

use std::ffi::CString;
use std::fs;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use rastrum::BackendKind;
use rastrum_tests::Suite;

use super::{Job, SMALL, counts, files, folders, log, logged, model, wait_until, with_models};
use crate::sandbox::{SQUARE, Sandbox, require, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        changed_inputs_and_damaged_outputs_are_redone,
        changed_settings_are_redone_and_leave_nothing_stale,
        another_exposure_or_other_lights_are_redone,
        what_is_typed_differently_but_means_the_same_is_skipped,
        a_file_edited_while_its_asset_loads_is_not_taken_for_drawn,
        a_later_releases_folder_is_left_alone,
        an_idle_stage_is_only_a_warning,
        a_state_of_the_first_release_resumes,
    );
    suite.test("killed_at_random_moments::cpu", || {
        killed_at_random_moments("cpu");
        Ok(())
    });
    suite.test("killed_at_random_moments::gpu", || {
        require(BackendKind::Cuda).map(|()| killed_at_random_moments("cuda"))
    });
}

fn killed_at_random_moments(backend: &str) {
    let (sandbox, mut rng) = (with_models(60), fastrand::Rng::with_seed(8));
    // The second job replaces the first one's folders.
    for (unbroken, views) in [("first", 9), ("second", 7)] {
        let line = |out: &str| {
            format!(
                "batch models --out {out} --resume --backend {backend} --jobs 3 --size 64x64 \
                 --views sphere:{views} --seed 1 -o {{view}}.png --save depth=d/{{view}}.npy"
            )
        };
        sandbox.run(&line(unbroken)).exits(0);
        let (expected, mut kills) = (files(&sandbox, unbroken), 0);
        loop {
            let done = logged(&sandbox, "done").len();
            let mut job = Job::start(sandbox.command(&line("out")));
            wait_until(|| logged(&sandbox, "done").len() > done || job.has_ended());
            sleep(Duration::from_micros(rng.u64(..5000)));
            if job.has_ended() {
                job.wait().exits(0);
                break;
            }
            drop(job);
            kills += 1;
            if unbroken == "first" {
                let is_whole = |name: &String| {
                    files(&sandbox, &format!("out/{name}"))
                        == files(&sandbox, &format!("first/{name}"))
                };
                assert!(
                    folders(&sandbox, "out").iter().filter(|name| *name != ".drafts").all(is_whole)
                );
            }
        }
        assert!(kills > 0 && files(&sandbox, "out") == expected, "after {kills} kills");
    }
}

fn changed_inputs_and_damaged_outputs_are_redone() {
    let sandbox = with_models(3);
    sandbox.write("models/painted.obj", format!("mtllib paint.mtl\nusemtl paint\n{SQUARE}"));
    let line =
        |out: &str| format!("batch models --out {out} --resume --json --allow-incomplete {SMALL}");
    let redone = || counts(sandbox.run(&line("out")).exits(0))[0];
    assert_eq!([redone(), redone()], [4, 0]);
    for color in ["1 0 0", "0 0.5 0"] {
        sandbox.write("models/paint.mtl", format!("newmtl paint\nKd {color}\n"));
        assert_eq!([redone(), redone()], [1, 0]);
    }
    sandbox.write("models/m00.obj", model(30));
    sandbox.write("models/new.obj", model(31));
    assert_eq!(redone(), 2);
    // A copy has other times and the same content.
    let copied = fs::File::open(sandbox.path("models/m01.obj")).unwrap();
    copied.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1)).unwrap();
    assert_eq!(redone(), 0);
    fs::remove_file(sandbox.path("out/m00/color_001.png")).unwrap();
    sandbox.write("out/m01/transforms.json", "");
    sandbox.write("out/m02/.rastrum-state", "");
    sandbox.write("out/log.jsonl", sandbox.text("out/log.jsonl") + "{\"vers");
    assert_eq!(redone(), 3);
    assert_eq!(log(&sandbox, "out/log.jsonl").len(), 6 * 4 + 3 * 5);
    sandbox.run(&line("fresh")).exits(0);
    assert!(files(&sandbox, "out") == files(&sandbox, "fresh"));
}

fn changed_settings_are_redone_and_leave_nothing_stale() {
    let sandbox = with_models(1);
    let line = "batch models --out out --backend cpu --json --resume --size 8x8";
    let redone = |options: &str| counts(sandbox.run(&format!("{line} {options}")).exits(0))[0];
    let mut options = String::new();
    let changes =
        ["--views orbit:3", "--seed 1", "--fov 50", "--normalize", "--msaa 2", "-o {view}/c.png"];
    for change in changes {
        options += &format!(" {change}");
        assert_eq!([redone(&options), redone(&format!("{options} --jobs 1"))], [1, 0], "{change}");
    }
    sandbox.write("out/m00/caption.txt", "the user's");
    for fov in [30, 60] {
        let save =
            format!("render square.obj -o a.png --size 8x8 --fov {fov} --save-cameras c.json");
        sandbox.run(&save).exits(0);
        assert_eq!([redone("--cameras c.json"), redone("--cameras ./c.json")], [1, 0]);
    }
    let names: Vec<_> = files(&sandbox, "out/m00").into_keys().collect();
    assert_eq!(names, ["caption.txt", "color_000.png", "transforms.json"].map(Path::new));
    assert!(folders(&sandbox, "out/m00").is_empty());
}

fn another_exposure_or_other_lights_are_redone() {
    let sandbox = with_models(1);
    let redone = |out: &str, options: &str| {
        let line = format!("batch models --out {out} --json --resume {SMALL} {options}");
        counts(sandbox.run(&line).exits(0))[0]
    };
    assert_eq!([redone("out", ""), redone("out", "--exposure auto --lights auto")], [1, 0]);
    let changes = ["--exposure -1", "--exposure -2", "--exposure -2 --lights none", ""];
    for (number, options) in changes.into_iter().enumerate() {
        let (before, fresh) = (files(&sandbox, "out"), format!("fresh{number}"));
        assert_eq!([redone("out", options), redone("out", options)], [1, 0], "{options}");
        redone(&fresh, options);
        let after = files(&sandbox, "out");
        assert!(after != before && after == files(&sandbox, &fresh), "{options}");
    }
}

fn what_is_typed_differently_but_means_the_same_is_skipped() {
    let sandbox = with_models(1);
    let line = format!("batch models --out out --json --resume {SMALL}");
    let redone = |options: &str| counts(sandbox.run(&format!("{line} {options}")).exits(0))[0];
    assert_eq!(redone("--background #ffffff"), 1);
    for same in
        ["--fov 40.0", "--msaa 1 --shading pbr --up 0,1,0", "--save color=color_{view:3}.png"]
    {
        assert_eq!(redone(&format!("--background fff {same}")), 0, "{same}");
    }
}

/// Calls `start`, and returns once the file at `path` has been read and closed.
fn until_read<T>(path: &Path, start: impl FnOnce() -> T) -> T {
    let name = CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the name ends in a NUL, and nothing else owns the new descriptor.
    let mut events = unsafe {
        let descriptor = libc::inotify_init1(libc::IN_CLOEXEC | libc::IN_NONBLOCK);
        assert!(libc::inotify_add_watch(descriptor, name.as_ptr(), libc::IN_CLOSE_NOWRITE) >= 0);
        fs::File::from_raw_fd(descriptor)
    };
    let started = start();
    wait_until(|| events.read(&mut [0; 256]).is_ok());
    started
}

fn a_file_edited_while_its_asset_loads_is_not_taken_for_drawn() {
    let sandbox = Sandbox::new();
    sandbox.write("painted.obj", format!("mtllib paint.mtl\nusemtl paint\n{SQUARE}"));
    sandbox.write("paint.mtl", "newmtl paint\nKd 1 0 0\n");
    // The second model keeps the load going.
    sandbox.write("slow.obj", "# nothing\n".repeat(2_000_000) + &model(0));
    let scene = "version = 1\n[[model]]\nfile = 'painted.obj'\n[[model]]\nfile = 'slow.obj'\n";
    sandbox.write("s.toml", scene);
    let line = |out: &str| format!("batch s.toml --out {out} --resume {SMALL}");
    let job = until_read(&sandbox.path("paint.mtl"), || Job::start(sandbox.command(&line("out"))));
    sandbox.write("paint.mtl", "newmtl paint\nKd 0 1 0\n");
    job.wait();
    ["out", "fresh"].iter().for_each(|out| _ = sandbox.run(&line(out)).exits(0));
    assert!(files(&sandbox, "out") == files(&sandbox, "fresh"));
}

fn a_later_releases_folder_is_left_alone() {
    let sandbox = with_models(1);
    sandbox.run(&format!("batch models --out out {SMALL}")).exits(0);
    sandbox.write("out/m00/.rastrum-state", r#"{"version": 2}"#);
    let before = files(&sandbox, "out");
    let ran = sandbox.run(&format!("batch models --out out {SMALL} --fov 20")).exits(1);
    assert!(ran.stderr.contains("version is 2"), "{}", ran.stderr);
    assert!(files(&sandbox, "out") == before);
}

fn an_idle_stage_is_only_a_warning() {
    let sandbox = with_models(2);
    for folder in ["here", "there"] {
        sandbox.write(format!("{folder}/masks.cu"), r#"#include "stages/hybrid_masks.cu""#);
    }
    let line = "batch models --out out --json --resume --jobs 2 --size 8x8 --views orbit:1 \
                --save triangle={view}.npy --emulate --stage masks=";
    let run = |folder| counts(sandbox.run(&format!("{line}{folder}/masks.cu")).exits(0));
    assert_eq!(run("here"), [2, 0, 0]);
    assert!(sandbox.text("out/log.jsonl").contains("did not run"));
    assert_eq!(run("there"), [0, 2, 0]);
}

/// The stored state must never be rewritten to make this pass.
fn a_state_of_the_first_release_resumes() {
    let sandbox = with_models(1);
    let camera = r#"{"K": [[8,0,4],[0,8,4],[0,0,1]], "width": 8, "height": 8,
        "dist": [0.125,0,0,0], "R": [[1,0,0],[0,1,0],[0,0,1]], "t": [0,0,4]}"#;
    sandbox.write("camera.json", camera);
    let line = "batch models --out out --json --resume --backend cpu --cameras camera.json \
                --normalize --msaa 4 --save triangle={view}.npy";
    let state = include_str!("first_release_state.json");
    sandbox.write("out/m00/.rastrum-state", state);
    let outputs = &serde_json::from_str::<serde_json::Value>(state).unwrap()["outputs"];
    for output in outputs.as_array().unwrap() {
        let (name, bytes) = (output[0].as_str().unwrap(), output[1].as_u64().unwrap());
        sandbox.write(format!("out/m00/{name}"), vec![0; bytes as usize]);
    }
    assert_eq!(counts(sandbox.run(line).exits(0)), [0, 1, 0]);
}
