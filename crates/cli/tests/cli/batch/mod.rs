//! `rastrum batch`.

mod adding;
mod first_release;
mod growing;
mod incomplete;
mod inputs;
mod manual;
mod outputs;
mod resume;
mod supervision;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rastrum_tests::Suite;
use serde_json::Value;
use walkdir::WalkDir;

use crate::sandbox::{Ran, Sandbox};

const SMALL: &str = "--backend cpu --size 24x16 --views orbit:3";

pub fn register(suite: &mut Suite) {
    adding::register(suite);
    first_release::register(suite);
    growing::register(suite);
    incomplete::register(suite);
    inputs::register(suite);
    manual::register(suite);
    outputs::register(suite);
    resume::register(suite);
    supervision::register(suite);
}

/// A tetrahedron that is unlike that of any other `number`.
fn model(number: usize) -> String {
    let tip = 1.0 + number as f64 / 7.0;
    format!("v 0 0 0\nv 1 0 0\nv 0 {tip} 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
}

/// With `models/m00.obj` and so on.
fn with_models(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    (0..count).for_each(|number| sandbox.write(format!("models/m{number:02}.obj"), model(number)));
    sandbox
}

/// The numbers done, skipped and failed.
#[track_caller]
fn counts(ran: Ran) -> [u64; 3] {
    let summary = ran.json();
    ["done", "skipped", "failed"].map(|key| summary[key].as_u64().unwrap())
}

/// Every file in `folder` but the logs and the states, hidden ones included.
fn files(sandbox: &Sandbox, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let root = sandbox.path(folder);
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let is_kept = |path: &PathBuf| {
        let is_log = path.extension().is_some_and(|ending| ending == "jsonl");
        path.is_file() && !is_log && !path.ends_with(".rastrum-state")
    };
    let entry = |path: PathBuf| (path.strip_prefix(&root).unwrap().into(), fs::read(path).unwrap());
    paths.filter(is_kept).map(entry).collect()
}

/// The names of the folders in `folder`, sorted.
fn folders(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = WalkDir::new(sandbox.path(folder)).min_depth(1).max_depth(1).sort_by_file_name();
    let folders = entries.into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    folders.map(|entry| entry.file_name().to_str().unwrap().into()).collect()
}

fn transforms(sandbox: &Sandbox, folder: &str) -> Value {
    serde_json::from_str(&sandbox.text(&format!("{folder}/transforms.json"))).unwrap()
}

/// Whether every image of `before` is in `after`, as it was.
fn keeps_images(before: &BTreeMap<PathBuf, Vec<u8>>, after: &BTreeMap<PathBuf, Vec<u8>>) -> bool {
    let mut images = before.iter().filter(|(name, _)| !name.ends_with("transforms.json"));
    images.all(|(name, bytes)| after.get(name) == Some(bytes))
}

/// The log's whole lines so far.
fn log(sandbox: &Sandbox, path: &str) -> Vec<Value> {
    let text = fs::read_to_string(sandbox.path(path)).unwrap_or_default();
    let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The lines of `out/log.jsonl` that have `status`.
fn logged(sandbox: &Sandbox, status: &str) -> Vec<Value> {
    log(sandbox, "out/log.jsonl").into_iter().filter(|line| line["status"] == status).collect()
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        sleep(Duration::from_millis(2));
    }
}

/// A command in the background, which a failing test does not leave running.
struct Job(Option<Child>);

impl Job {
    fn start(mut command: Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn id(&self) -> i32 {
        self.0.as_ref().unwrap().id() as i32
    }

    fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    fn wait(mut self) -> Ran {
        Ran::from(self.0.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}
