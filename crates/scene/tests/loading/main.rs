//! Each kind of file and each kind of fault, on small inputs made here.

mod animation;
mod cameras;
mod costs;
mod damage;
mod doubled;
mod environments;
mod gltf;
mod gltf_extensions;
mod gltf_materials;
mod lenses;
mod missing;
mod obj;
mod pictures;
mod ply;
mod samples;
mod scene_file;
mod stl;

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use glam::DVec3;
use image::{ImageFormat, RgbaImage};
use rastrum_core::{Scene, Topology};
use rastrum_scene::{LoadOptions, LoadedScene};
use tempfile::TempDir;

/// A temporary folder of files.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn load(&self, name: &str, content: impl AsRef<[u8]>) -> LoadedScene {
        rastrum_scene::load(self.write(name, content), &LoadOptions::default()).unwrap()
    }
}

fn load_with(
    name: &str,
    content: impl AsRef<[u8]>,
    options: &LoadOptions,
) -> Result<LoadedScene, String> {
    let path = Folder::new().0.path().join(name);
    let loaded = rastrum_scene::load_bytes(content.as_ref(), &path, options);
    // The message must name the file. What follows the name is returned.
    loaded.map_err(|error| error.to_string().split_once(&format!("{name}: ")).unwrap().1.to_owned())
}

/// Loads a file that must give no warning.
#[track_caller]
fn load(name: &str, content: impl AsRef<[u8]>) -> Scene {
    let loaded = load_with(name, content, &LoadOptions::default()).unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.scene
}

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, expected: &[&str]) {
    let Err(fault) = load_with(name, content, &LoadOptions::default()) else { panic!("it loads") };
    assert!(expected.iter().all(|part| fault.contains(part)), "{fault}");
}

/// The world-space corners of all elements of `topology`, in order of id.
fn corners(scene: &Scene, topology: Topology) -> Vec<DVec3> {
    let mut corners = Vec::new();
    for instance in &scene.instances {
        let parts = instance.primitives.clone().map(|index| &scene.primitives[index as usize]);
        for part in parts.filter(|part| part.topology == topology) {
            let positions = part.indices.iter().map(|&index| part.positions[index as usize]);
            corners
                .extend(positions.map(|at| instance.world_from_model.transform_point3(at.into())));
        }
    }
    corners
}

#[track_caller]
fn assert_triangles(scene: &Scene, expected: &[[f64; 3]]) {
    let found = corners(scene, Topology::Triangles);
    let close = found.iter().zip(expected).all(|(found, &at)| found.abs_diff_eq(at.into(), 1e-4));
    assert!(close && found.len() == expected.len(), "{found:?}");
}

/// The signed area of each triangle, seen from +z.
fn areas(scene: &Scene) -> Vec<f64> {
    let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).z / 2.0;
    corners(scene, Topology::Triangles).as_chunks().0.iter().map(area).collect()
}

/// A picture of one row.
fn picture(format: ImageFormat, texels: &[[u8; 4]]) -> Vec<u8> {
    let rgba = RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    let mut file = Cursor::new(Vec::new());
    image::DynamicImage::from(rgba).write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// `text` as editors and other systems save it.
fn resaved(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    vec![
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.trim_end().into(),
        text.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

const TRIANGLE: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
const RED: [u8; 4] = [255, 0, 0, 255];
