//! Workers that really crash, hang and outgrow their memory, and jobs that are really stopped.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rastrum_tests::Suite;

use super::{Job, SMALL, counts, files, folders, log, logged, wait_until, with_models};
use crate::sandbox::{Ran, Sandbox, tests};

/// Several gigabytes of vertices.
const HUGE: &str = "version = 1\n[[model]]\nheight_field = { quads = 20000, height = 0.1 }\n";
/// Minutes of drawing: a million squares over the whole image, each nearer than the last.
const SLOW: &str = "version = 1\n[[model]]\nfile = 'square.obj'\n\
    grid = { count = [1, 1, 1000000], step = [0, 0, 1e-6] }\n";
const LARGE_VIEW: &str = "--backend cpu --size 512x512 --eye 0,0,3 --target 0,0,0 --shading unlit";

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        an_asset_that_crashes_the_worker_fails_alone,
        an_asset_that_takes_too_much_memory_fails_alone,
        an_asset_that_hangs_fails_alone,
        a_worker_that_is_killed_or_frozen_costs_nothing,
        a_camera_file_that_changes_stops_the_job,
        ctrl_c_stops_the_job_and_frees_its_folder,
        a_disk_that_takes_no_more_stops_the_job,
    );
}

fn signal(process: i32, number: i32) {
    // SAFETY: it only sends a signal, to a process that the test started.
    assert_eq!(unsafe { libc::kill(process, number) }, 0);
}

fn worker_of(job: &Job) -> Option<i32> {
    let is_worker = |id: &i32| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{}\n", job.id()))
    };
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| name.to_str()?.parse().ok()).find(is_worker)
}

/// Runs `line` under a limit of `ulimit`'s.
fn run_limited(sandbox: &Sandbox, limit: &str, line: &str) -> Ran {
    let (command, mut shell) = (sandbox.command(line), Command::new("bash"));
    shell.args(["-c", &format!("ulimit -c 0 {limit} && exec \"$@\""), "bash"]);
    shell.arg(command.get_program()).args(command.get_args()).env("RAYON_NUM_THREADS", "2");
    Ran::from(shell.current_dir(sandbox.path("")))
}

/// Three good assets are done and `bad.toml` has failed for `cause`, after being retried.
#[track_caller]
fn check_failed_alone(sandbox: &Sandbox, ran: Ran, cause: &str) {
    assert_eq!(counts(ran.exits(1)), [3, 0, 1]);
    assert_eq!(folders(sandbox, "out"), ["m00", "m01", "m02"]);
    let failure = &logged(sandbox, "failed")[0];
    assert!(
        failure["folder"] == "bad" && failure["error"].to_string().contains(cause),
        "{failure}"
    );
    assert!(logged(sandbox, "retried").iter().any(|line| line["folder"] == "bad"));
}

fn an_asset_that_crashes_the_worker_fails_alone() {
    let sandbox = with_models(3);
    sandbox.write("bad.toml", SLOW);
    let line = format!("batch bad.toml models --out out --json --jobs 3 {LARGE_VIEW}");
    // The system kills a process that has used up its processor time.
    check_failed_alone(&sandbox, run_limited(&sandbox, "-t 4", &line), "SIGKILL");
}

fn an_asset_that_takes_too_much_memory_fails_alone() {
    let sandbox = with_models(3);
    sandbox.write("bad.toml", HUGE);
    let line = format!("batch bad.toml models --out out --json --job-memory 150MB {SMALL}");
    check_failed_alone(&sandbox, sandbox.run(&line), "150 MB of --job-memory");
}

fn an_asset_that_hangs_fails_alone() {
    let sandbox = with_models(3);
    sandbox.write("bad.toml", SLOW);
    let line = format!("batch bad.toml models --out out --json --asset-timeout 4 {LARGE_VIEW}");
    check_failed_alone(&sandbox, sandbox.run(&line), "4 s of --asset-timeout");
}

fn a_worker_that_is_killed_or_frozen_costs_nothing() {
    let sandbox = with_models(40);
    let line = |out: &str| {
        format!("batch models --out {out} --json --asset-timeout 4 {SMALL} --views orbit:40")
    };
    sandbox.run(&line("unbroken")).exits(0);
    for number in [libc::SIGKILL, libc::SIGSTOP] {
        let job = Job::start(sandbox.command(&line("out")));
        wait_until(|| !logged(&sandbox, "done").is_empty());
        signal(worker_of(&job).unwrap(), number);
        let summary = job.wait().exits(0).json();
        assert_eq!([&summary["done"], &summary["restarts"]], [40, 1]);
        assert!(files(&sandbox, "out") == files(&sandbox, "unbroken"));
        fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

fn a_camera_file_that_changes_stops_the_job() {
    let sandbox = with_models(1);
    sandbox.write("slow.toml", SLOW);
    let save_camera = |fov: u32| {
        let view = format!("square.obj --size 512x512 --eye 0,0,3 --fov {fov}");
        sandbox.run(&format!("render {view} -o a.png --save-cameras c.json")).exits(0);
    };
    save_camera(40);
    let line = "batch models slow.toml --out out --jobs 1 --backend cpu --cameras c.json";
    let job = Job::start(sandbox.command(line));
    wait_until(|| !logged(&sandbox, "done").is_empty());
    save_camera(50);
    signal(worker_of(&job).unwrap(), libc::SIGKILL);
    assert!(job.wait().exits(2).stderr.contains("changed while the job ran"));
}

fn ctrl_c_stops_the_job_and_frees_its_folder() {
    let sandbox = with_models(3);
    sandbox.write("slow.toml", SLOW);
    let line = format!("batch models slow.toml --out out --json --resume --jobs 1 {LARGE_VIEW}");
    // A terminal signals the whole group, and `kill` one process.
    for (round, number, sign) in [(1, libc::SIGINT, -1), (2, libc::SIGTERM, 1)] {
        let mut command = sandbox.command(&line);
        command.process_group(0);
        let job = Job::start(command);
        wait_until(|| log(&sandbox, "out/log.jsonl").len() == 3 * round);
        sandbox.run(&line).fails_with("another job is writing it");
        let worker = worker_of(&job).unwrap();
        signal(sign * job.id(), number);
        let [done, skipped, failed] = counts(job.wait().exits(128 + number));
        assert_eq!((done + skipped, failed), (3, 0));
        assert_eq!(folders(&sandbox, "out"), ["m00", "m01", "m02"]);
        assert!(!fs::exists(format!("/proc/{worker}")).unwrap());
    }
}

fn a_disk_that_takes_no_more_stops_the_job() {
    let sandbox = with_models(4);
    let line = "batch models --out out --resume --json --backend cpu --size 64x64 -o c.npy";
    run_limited(&sandbox, "-f 32", line).fails_with("File too large");
    assert!(folders(&sandbox, "out").is_empty() && logged(&sandbox, "failed").is_empty());
    fs::remove_file(sandbox.path("out/log.jsonl")).unwrap();
    std::os::unix::fs::symlink("/dev/full", sandbox.path("out/log.jsonl")).unwrap();
    sandbox.run(line).fails_with("No space left on device");
    fs::remove_file(sandbox.path("out/log.jsonl")).unwrap();
    let [done, skipped, _] = counts(sandbox.run(line).exits(0));
    assert!(done + skipped == 4 && skipped > 0);
}
