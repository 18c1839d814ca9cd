//! Where a scene's bytes are: as it is loaded, and as CUDA holds it to draw a frame.

use rastrum::unstable::{dry_renderer, megabytes};
use rastrum::{BackendKind, Error, Primitive, Result, Scene};
use serde::Serialize;

use crate::options::{BackendChoice, DeviceArgs, Shot};
use crate::table::Table;

/// The scene in ordinary host memory.
#[derive(Serialize)]
pub struct Memory {
    geometry_bytes: u64,
    texture_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cuda: Option<Placement>,
}

/// The like-named fields of `FrameStats`.
#[derive(Serialize)]
struct Placement {
    /// With none, the frame was planned but not drawn.
    device: Option<String>,
    memory_bytes: u64,
    scene_bytes: u64,
    texture_unit_bytes: u64,
    scratch_bytes: u64,
    pinned_bytes: u64,
    view_batches: u32,
    forced_sampler: Option<&'static str>,
}

impl Memory {
    pub fn of(scene: &Scene) -> Self {
        let textures = scene.textures.iter().map(|it| bytes(&it.texels) + bytes(&it.floats));
        let geometry_bytes = scene.primitives.iter().map(primitive_bytes).sum();
        Self { geometry_bytes, texture_bytes: textures.sum(), cuda: None }
    }

    /// Adds what CUDA holds for the first views of `shot` that are alike.
    pub fn place(&mut self, shot: &Shot, device: &DeviceArgs) -> Result<()> {
        let cuda = BackendChoice(Some(BackendKind::Cuda));
        let options = device.options(cuda);
        let (device, mut renderer) = match device.open(cuda) {
            Ok(renderer) => (Some(renderer.device().name), renderer),
            Err(Error::Unavailable { .. }) if options.device.is_none() => {
                (None, dry_renderer(&options)?)
            }
            Err(error) => return Err(error),
        };
        renderer.set_scene(shot.scene.clone())?;
        let views = shot.batches(usize::MAX).next().unwrap_or_default();
        let stats = shot.draw(&mut renderer, views, &shot.settings)?;
        self.cuda = Some(Placement {
            device,
            memory_bytes: stats.memory_bytes,
            scene_bytes: stats.scene_bytes,
            texture_unit_bytes: stats.texture_unit_bytes,
            scratch_bytes: stats.scratch_bytes,
            pinned_bytes: stats.pinned_bytes,
            view_batches: stats.view_batches,
            forced_sampler: stats.forced_sampler.map(|sampler| sampler.name()),
        });
        Ok(())
    }

    pub fn add_rows(&self, table: &mut Table) {
        let mut group = |name: &str, note: &str, parts: &[(&str, u64)]| {
            let total = megabytes(parts.iter().map(|(_, bytes)| bytes).sum());
            table.row([name, &format!("{total}{note}")]);
            for &(part, bytes) in parts.iter().filter(|(_, bytes)| *bytes > 0) {
                table.row([format!("  {part}"), megabytes(bytes)]);
            }
        };
        let loaded = [("geometry", self.geometry_bytes), ("textures", self.texture_bytes)];
        let Some(cuda) = &self.cuda else {
            return group("host memory", " (--memory adds the GPU's)", &loaded);
        };
        group("host memory", "", &loaded);
        group("pinned host memory", "", &[("scene", cuda.pinned_bytes)]);
        let note = match &cuda.device {
            Some(name) => format!(" on {name}"),
            None => " (planned without a GPU, so queues may grow)".into(),
        };
        let on_device = [
            ("scene", cuda.scene_bytes - cuda.texture_unit_bytes),
            ("texture arrays", cuda.texture_unit_bytes),
            ("images", cuda.memory_bytes.saturating_sub(cuda.scene_bytes + cuda.scratch_bytes)),
            ("queues and tables", cuda.scratch_bytes),
        ];
        group("device memory", &note, &on_device);
        if cuda.view_batches > 1 {
            table.row(["batches of views", &cuda.view_batches.to_string()]);
        }
    }
}

fn primitive_bytes(primitive: &Primitive) -> u64 {
    let Primitive { positions, indices, normals, tangents, colors, uvs, .. } = primitive;
    let attributes = bytes(normals) + bytes(tangents) + bytes(colors);
    bytes(positions) + bytes(indices) + attributes + bytes(&uvs[0]) + bytes(&uvs[1])
}

fn bytes<T>(values: &[T]) -> u64 {
    size_of_val(values) as u64
}
