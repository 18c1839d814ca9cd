//! Seeded mutations and cuts of a sample of each format. `fuzz/` goes further.

use std::path::Path;

use rastrum_core::{Error, Result};
use rastrum_scene::{load_bytes, load_cameras_with};
use samples::Gltf;
use serde_json::json;

use super::*;

const MUTANTS: u64 = 1500;
const WORDS: [&str; 12] = [
    "0",
    "-1",
    "4294967295",
    "1e39",
    "nan",
    "99999999999999999999",
    "\n",
    " ",
    "/",
    "\\",
    "\"",
    "[]",
];

fn gltf_sample() -> Gltf {
    let mut gltf = Gltf::rigged();
    gltf.animate(2, "rotation", "CUBICSPLINE", "VEC4", &[0.5; 24]);
    gltf.json["nodes"][0]["weights"] = json!([0.5]);
    let texture = gltf.texture(&picture(ImageFormat::Tga, &[RED]));
    let old = json!({ "KHR_materials_pbrSpecularGlossiness": { "diffuseTexture": texture } });
    gltf.primitive()["material"] = gltf.push("materials", json!({ "extensions": old })).into();
    gltf.primitive()["indices"] = gltf.bytes("SCALAR", &[0, 1, 2]).into();
    gltf
}

/// Each with its name, and whether its format can tell that it is cut off.
fn samples() -> Vec<(&'static str, Vec<u8>, bool)> {
    let [cameras, images] = cameras::colmap_binary();
    vec![
        ("a.obj", samples::OBJ.into(), false),
        ("a.mtl", samples::MTL.into(), false),
        ("text.ply", samples::PLY.into(), true),
        ("binary.ply", samples::binary_ply("big", "\n"), true),
        ("text.stl", samples::STL.replace(" Würfel", "").into(), true),
        ("binary.stl", samples::binary_stl("solid", 1), true),
        ("a.gltf", gltf_sample().text().into(), true),
        ("a.glb", gltf_sample().glb(), true),
        ("meshopt.glb", gltf::meshopt_triangle().glb(), true),
        ("a.toml", samples::TOML.into(), false),
        ("transforms.json", cameras::TRANSFORMS.into(), true),
        ("opencv.json", cameras::OPENCV.into(), true),
        ("a.yaml", cameras::YAML.into(), true),
        ("a.xml", cameras::XML.into(), true),
        ("cameras.txt", cameras::COLMAP_CAMERAS.into(), false),
        ("images.txt", cameras::COLMAP_IMAGES.into(), false),
        ("cameras.bin", cameras, true),
        ("images.bin", images, true),
    ]
}

/// A folder of all the samples, so that each finds the files that it names.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.tga", picture(ImageFormat::Tga, &[RED]));
    samples().iter().for_each(|(name, bytes, _)| _ = folder.write(name, bytes));
    folder
}

fn read(folder: &Folder, name: &str, bytes: &[u8]) -> Result<()> {
    let (path, mut options) = (folder.0.path().join(name), LoadOptions::default());
    (options.confine, options.time) = (true, Some(2.0));
    match name.rsplit_once('.').unwrap().1 {
        "json" | "yaml" | "xml" | "txt" | "bin" => {
            let read =
                |file: &Path| Ok(if file == path { bytes.into() } else { fs::read(file).unwrap() });
            load_cameras_with(&path, &read).map(drop)
        }
        "mtl" => {
            rastrum_scene::load(folder.write(name, bytes).with_extension("obj"), &options).map(drop)
        }
        _ => load_bytes(bytes, path, &options).map(|mut loaded| {
            // Playing may be refused, but must not panic.
            drop(loaded.scene.set_time(None, 1.5));
        }),
    }
}

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(..bytes.len());
    let span = at..(at + random.usize(..12)).min(bytes.len() - 1);
    match (random.u8(..6), bytes[at..].iter().position(u8::is_ascii_digit)) {
        (0, _) => bytes[at] = random.u8(..),
        (1, _) => _ = bytes.drain(span),
        (2, _) => _ = bytes.splice(at..at, bytes[span].to_vec()),
        (3, Some(digit)) => bytes[at + digit] = random.u8(b'0'..=b'9'),
        (_, digit) => {
            let at = at + digit.unwrap_or(0);
            bytes.splice(at..=at, WORDS[random.usize(..WORDS.len())].bytes());
        }
    }
}

#[test]
fn a_mutant_loads_or_is_refused_in_one_line() {
    let folder = folder();
    for (name, sample, _) in samples() {
        read(&folder, name, &sample).unwrap();
        for seed in 0..MUTANTS {
            let (mut bytes, mut random) = (sample.clone(), fastrand::Rng::with_seed(seed));
            (0..=seed % 3).for_each(|_| mutate(&mut bytes, &mut random));
            if let Err(error) = read(&folder, name, &bytes) {
                let one_line = !error.to_string().contains(['\n', '\r']);
                assert!(
                    one_line && matches!(error, Error::File { .. }),
                    "{name}, seed {seed}: {error}"
                );
            }
        }
        folder.write(name, sample);
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let folder = folder();
    for (name, sample, _) in samples().into_iter().filter(|&(.., can_tell)| can_tell) {
        for length in 0..sample.trim_ascii_end().len() {
            let Err(error) = read(&folder, name, &sample[..length]) else {
                panic!("{name} loads with {length} bytes")
            };
            let located =
                [": line ", ": byte "].iter().any(|place| error.to_string().contains(place));
            // YAML that ends between two keys is whole, and only lacks a key.
            assert!(located || name == "a.yaml", "{length} bytes: {error}");
        }
    }
}
