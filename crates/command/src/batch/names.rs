//! A folder name for each asset: the plainest that no other asset has.

use std::collections::HashMap;
use std::path::Path;

use rastrum::unstable::is_bop_scene;

use super::inputs::Asset;
use super::stable_hash;
use crate::files::absolute;

/// File systems allow 255.
const MAX_NAME_BYTES: usize = 200;

/// Tries the file's stem, then its whole key, then its stem with a hash of the key.
pub fn assign(assets: &mut [Asset]) {
    let mut tries = vec![0; assets.len()];
    assets.iter_mut().for_each(|asset| asset.name = candidate(asset, 0));
    loop {
        // Some file systems ignore case.
        let mut users: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, asset) in assets.iter().enumerate() {
            users.entry(asset.name.to_lowercase()).or_default().push(index);
        }
        users.retain(|name, users| users.len() > 1 || !is_allowed(name));
        if users.is_empty() {
            return;
        }
        for index in users.into_values().flatten() {
            tries[index] += 1;
            assets[index].name = candidate(&assets[index], tries[index]);
        }
    }
}

/// Names for an asset whose own is that of another asset's folder: the file with the folder that it
/// is in, and then its stem with hashes of its path.
pub fn spare(path: &Path) -> impl Iterator<Item = String> {
    let path = absolute(path);
    let above = path.ancestors().nth(2).and_then(|above| path.strip_prefix(above).ok());
    let with_folder = of_key(above.unwrap_or(&path).as_os_str().as_encoded_bytes());
    let with_hash = (0_u64..).map(move |tries| {
        hashed(&path, &[path.as_os_str().as_encoded_bytes(), &tries.to_le_bytes()].concat())
    });
    [with_folder].into_iter().chain(with_hash).filter(|name| is_allowed(name))
}

fn candidate(asset: &Asset, tries: u8) -> String {
    match tries {
        0 => stem(&asset.path),
        1 => of_key(&asset.key),
        _ => hashed(&asset.path, &[&asset.key[..], &[tries]].concat()),
    }
}

/// All BOP scenes have one file name, so those go by their folders.
fn stem(path: &Path) -> String {
    if is_bop_scene(path) {
        return sanitized(
            &absolute(path).with_file_name("").file_name().unwrap_or_default().to_string_lossy(),
        );
    }
    sanitized(&path.file_stem().unwrap_or_default().to_string_lossy())
}

fn of_key(key: &[u8]) -> String {
    sanitized(&String::from_utf8_lossy(key).replace('.', "_"))
}

fn hashed(path: &Path, bytes: &[u8]) -> String {
    let (stem, hash) = (stem(path), stable_hash(bytes));
    format!("{}_{hash:016x}", &stem[..stem.floor_char_boundary(MAX_NAME_BYTES / 2)])
}

/// Without what a file system refuses, or what would hide the folder.
fn sanitized(name: &str) -> String {
    let is_unsafe = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    name.trim_matches(['.', ' ']).replace(is_unsafe, "_")
}

/// The job's own files end in .jsonl and .png.
fn is_allowed(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.ends_with(".jsonl")
        && !name.ends_with(".png")
}

#[test]
fn names_are_plain_where_they_can_be_and_always_distinct() {
    let names = |keys: &[&str]| {
        let asset = |key: &&str| Asset {
            path: key.into(),
            key: key.as_bytes().into(),
            shard_key: Vec::new(),
            name: "".into(),
            known_as: None,
        };
        let mut assets: Vec<_> = keys.iter().map(asset).collect();
        assign(&mut assets);
        assets.into_iter().map(|asset| asset.name).collect::<Vec<_>>()
    };
    assert_eq!(names(&["a/m.obj", "b/M.obj", "c/n.obj"]), ["a_m_obj", "b_M_obj", "n"]);
    assert_eq!(names(&["..obj", "log.jsonl.obj", "a\nb.ply"]), ["__obj", "log_jsonl_obj", "a_b"]);
    let long = "é".repeat(120) + ".obj";
    let hard = names(&["a/b_c/m.obj", "a_b/c/m.obj", "m.obj", "m_obj.stl", &long]);
    assert_eq!(std::collections::BTreeSet::from_iter(&hard).len(), 5);
    assert!(hard.iter().all(|name| is_allowed(name)), "{hard:?}");
}
