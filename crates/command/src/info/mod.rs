//! `rastrum info`: what a scene file holds.

mod memory;

use std::path::PathBuf;
use std::sync::Arc;

use rastrum::{LoadedScene, Result, Settings, Topology};
use serde::Serialize;

use crate::Outcome;
use crate::console::{self, Console, decimal, grouped};
use crate::options::{BackendChoice, DeviceArgs, ShotArgs, idle};
use crate::table::Table;
use memory::Memory;

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or TOML scene file
    scene: PathBuf,
    /// Also say what memory CUDA holds to draw it with the options below; a limit implies this
    #[arg(long)]
    memory: bool,
    #[command(flatten)]
    shot: ShotArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

/// Elements and bounds are over all instances, in world space. The rest counts what is stored.
#[derive(Serialize)]
struct Summary {
    triangles: u64,
    lines: u64,
    points: u64,
    bounds: Option<[[f64; 3]; 2]>,
    instances: usize,
    primitives: usize,
    vertices: usize,
    materials: usize,
    textures: usize,
    lights: usize,
    cameras: Vec<String>,
    scenes: Vec<String>,
    variants: Vec<String>,
    animations: Vec<Animation>,
    memory: Memory,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Animation {
    name: String,
    seconds: f64,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    idle::refuse(&[BackendChoice(None)])?;
    args.shot.scene.refuse_time_range()?;
    let loaded = args.shot.scene.load(&args.scene, true)?;
    let mut summary = Summary::of(&loaded);
    if args.memory || args.device.has_memory_limit() {
        let mut settings = args.shot.look.apply(Settings::default())?;
        args.shot.light(&loaded.scene, None, &mut settings);
        let (scene, views) = (Arc::new(loaded.scene), args.shot.camera.file_views()?);
        summary.memory.place(&args.shot.aim(scene, &args.scene, views, settings)?, &args.device)?;
    } else {
        idle::warn_without_frame();
    }
    summary.warnings.iter().for_each(console::warn);
    console.result(&summary, summary.table())?;
    Ok(Outcome::Success)
}

impl Summary {
    fn of(LoadedScene { scene, warnings, scenes, variants, animations, .. }: &LoadedScene) -> Self {
        Self {
            triangles: scene.triangle_count(),
            lines: scene.count_elements(|topology| topology == Topology::Lines),
            points: scene.count_elements(|topology| topology == Topology::Points),
            bounds: scene.bounds().map(|bounds| [bounds.min.into(), bounds.max.into()]),
            instances: scene.instances.len(),
            primitives: scene.primitives.len(),
            vertices: scene.primitives.iter().map(|primitive| primitive.positions.len()).sum(),
            materials: scene.materials.len(),
            textures: scene.textures.len(),
            lights: scene.lights.len(),
            cameras: scene.cameras.iter().map(|camera| camera.name.clone()).collect(),
            scenes: scenes.clone(),
            variants: variants.clone(),
            animations: (animations.iter())
                .map(|info| Animation { name: info.name.clone(), seconds: info.seconds })
                .collect(),
            memory: Memory::of(scene),
            warnings: warnings.clone(),
        }
    }

    fn table(&self) -> Table {
        let mut table = Table::new(2);
        table.row(["triangles", &grouped(self.triangles)]);
        let counts = [
            ("lines", self.lines),
            ("points", self.points),
            ("instances", self.instances as u64),
            ("primitives", self.primitives as u64),
            ("vertices", self.vertices as u64),
            ("materials", self.materials as u64),
            ("textures", self.textures as u64),
            ("lights", self.lights as u64),
        ];
        for (name, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
            table.row([name, &grouped(count)]);
        }
        if let Some([min, max]) = self.bounds {
            table.row(["bounds", &format!("{} to {}", point(min), point(max))]);
        }
        for (index, name) in self.cameras.iter().enumerate() {
            table.row([&format!("camera {index}"), name]);
        }
        for (index, name) in self.scenes.iter().enumerate().filter(|_| self.scenes.len() > 1) {
            table.row([&format!("scene {index}"), name]);
        }
        for (index, name) in self.variants.iter().enumerate() {
            table.row([&format!("variant {index}"), name]);
        }
        for (index, Animation { name, seconds }) in self.animations.iter().enumerate() {
            table.row([format!("animation {index}"), format!("{} s {name}", decimal(*seconds))]);
        }
        self.memory.add_rows(&mut table);
        table
    }
}

/// In the form that `--eye` reads, without the digits that widening from f32 adds.
fn point(coordinates: [f64; 3]) -> String {
    let shortest = |value: f64| match value as f32 {
        narrow if value.abs() < 1e3 => narrow.to_string(),
        _ => ((value * 1e4).round() / 1e4).to_string(),
    };
    coordinates.map(shortest).join(",")
}
