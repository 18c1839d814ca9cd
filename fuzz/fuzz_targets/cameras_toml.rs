//! A camera file or a scene file. The first byte picks the format. COLMAP's `cameras` and `images`
//! files follow each other with `NEXT` between them.
#![no_main]

use std::path::Path;

use rastrum_fuzz::{check, folder, load, split, write};
use rastrum_scene::{load_camera_file, load_cameras_with, transforms_json};
use toml::Value;

const NAMES: [&str; 6] = ["a.json", "a.yaml", "a.xml", "cameras.txt", "cameras.bin", "a.toml"];

/// A large grid or height field is a real job of gigabytes, not a fault.
fn asks_for_much(value: &Value) -> bool {
    match value {
        Value::Integer(count) => *count > 30,
        Value::Array(items) => items.iter().any(asks_for_much),
        Value::Table(table) => table.values().any(asks_for_much),
        _ => false,
    }
}

fn cameras(name: &str, bytes: &[u8]) {
    let (first, second) = split(bytes, b"NEXT");
    let second = second.get(4..).unwrap_or_default();
    let read = |path: &Path| Ok(if path.ends_with(name) { first } else { second }.to_vec());
    check(load_cameras_with(&folder().join(name), &read).map(|views| transforms_json(&views)));
    if name == "a.json" {
        check(load_camera_file(write(name, bytes)).map(|mut file| {
            (file.lost_warning(), file.undo_applied_transform(), transforms_json(&file.views))
        }));
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [format, bytes @ ..] = input else { return };
    let name = NAMES[usize::from(*format) % NAMES.len()];
    if name != "a.toml" {
        cameras(name, bytes);
    } else if !toml::from_str(&String::from_utf8_lossy(bytes)).is_ok_and(|it| asks_for_much(&it)) {
        load(name, bytes);
    }
});

rastrum_fuzz::mutate_numbers!();
