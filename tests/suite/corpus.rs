//! The loader corpus: files from many programs, with the counts and boxes that other readers find.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use rastrum_core::{Backend, Bounds, Camera, Output, Projection, Scene, Settings, Size};
use rastrum_cpu::CpuBackend;
use rastrum_scene::{LoadOptions, load};
use rastrum_tests::{Outcome, Stop, Suite, ensure, test_data};

/// With these notes, the table's box is not that of the scene as it is drawn.
const OTHER_BOX: [&str; 4] = ["skinned", "nonzero-morph-weights", "points/lines", "MUST-REJECT"];
/// Files that rightly show nothing: their triangles have no area, or their alpha cutoff is over 1.
const INVISIBLE: [&str; 2] = ["lox/unusual_order_", "Material_AlphaMask_03"];
/// The table has 7 digits.
const BOX_TOLERANCE: f64 = 2e-6;

pub fn register(suite: &mut Suite) {
    for (name, prefix) in [
        ("bench_scenes", "../bench/"),
        ("obj_ply_stl", "formats/"),
        ("gltf_samples", "gltf/samples/"),
        ("gltf_meshopt", "gltf/meshopt/"),
        ("gltf_asset_generator", "gltf/asset-generator/"),
    ] {
        suite.test(name, move || rows_hold(prefix));
    }
}

fn rows_hold(prefix: &str) -> Outcome {
    let folder = test_data("corpus")?;
    let table = fs::read_to_string(folder.join("expected.tsv"))?;
    let rows = table.lines().filter(|row| row.starts_with(prefix));
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split('\t').collect()).collect();
    ensure!(!rows.is_empty(), "no row begins with {prefix}");
    let failure = |row: &Vec<&str>| match row_holds(row, &folder) {
        Err(Stop::Failed(reason)) => Some(format!("{}: {reason}", row[0])),
        _ => None,
    };
    let failures: Vec<String> = rows.iter().filter_map(failure).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn row_holds(row: &[&str], folder: &Path) -> Outcome {
    let (loaded, notes) = (load(folder.join(row[0]), &LoadOptions::default()), row[9]);
    if notes.contains("MUST-REJECT") {
        ensure!(loaded.is_err(), "it was not rejected");
        return Ok(());
    }
    let loaded = loaded?;
    if row[0].starts_with("gltf/") {
        let other = loaded.warnings.iter().find(|warning| !warning.contains("the extension"));
        ensure!(other.is_none(), "it warns {other:?}");
    }
    let (scene, triangles) = (loaded.scene, row[1].parse::<u64>()?);
    ensure!(scene.triangle_count() == triangles, "{} triangles", scene.triangle_count());
    if triangles > 0 && !OTHER_BOX.iter().any(|note| notes.contains(note)) {
        let numbers = row[2..8].iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>()?;
        let (min, max) = (DVec3::from_slice(&numbers), DVec3::from_slice(&numbers[3..]));
        let found = scene.bounds().ok_or("it has no box")?;
        let slack = BOX_TOLERANCE * min.abs().max(max.abs()).max_element();
        let close = found.min.abs_diff_eq(min, slack) && found.max.abs_diff_eq(max, slack);
        ensure!(close, "its box is {found:?}, not {min} to {max}");
    }
    let visible = scene.bounds().is_some() && !INVISIBLE.iter().any(|name| row[0].contains(name));
    ensure!(
        shows(scene)? == visible,
        "it should show {}",
        if visible { "something" } else { "nothing" }
    );
    Ok(())
}

/// Whether anything of `scene` is seen from either of two opposite sides.
fn shows(scene: Scene) -> Outcome<bool> {
    let mut settings = Settings::default();
    (settings.size, settings.outputs) = (Size::new(96, 64), vec![Output::Color, Output::Triangle]);
    let frame = scene.bounds().unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ONE });
    let (centre, radius) = (frame.center(), frame.radius().max(1e-6));
    let from = |side: f64| {
        let eye = centre + side * radius * DVec3::new(1.0, 1.0, 2.0);
        let lens = Projection::Perspective { yfov_degrees: 50.0 };
        Camera::look_at(eye, centre, DVec3::Y, lens, radius, 4.0 * radius)
    };
    let mut backend = CpuBackend::new();
    backend.set_scene(Arc::new(scene))?;
    backend.draw(&[from(1.0)?, from(-1.0)?], &settings)?;
    let mut seen = false;
    for view in 0..2 {
        let (ids, color) =
            (backend.read(Output::Triangle, view)?, backend.read(Output::Color, view)?);
        seen |= ids.as_u32().is_some_and(|ids| ids.iter().any(|&id| id > 0));
        ensure!(color.as_f32().is_some_and(|values| values.iter().all(|v| v.is_finite())), "NaN");
    }
    Ok(seen)
}
