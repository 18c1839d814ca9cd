//! The frame as a list of passes over a list of views.

use std::sync::Arc;

use rastrum_core::{BackendKind, Camera, Error, Pipeline, Result, Settings, Topology};
use rastrum_kernels::layouts::{SUBPIXEL_BITS, View};

use crate::Capacities;
use crate::buffer::Heap;
use crate::hybrid::HybridPass;
use crate::pass::{Pass, PassSpec};
use crate::scene::DeviceScene;
use crate::tiled::TiledPass;

const PIXEL_CENTRE: [i32; 2] = [1 << (SUBPIXEL_BITS - 1); 2];

/// The views that a frame rasterizes. View `i` is camera `i` sampled at pixel centres.
pub(crate) fn views(cameras: &[Camera], settings: &Settings) -> Vec<View> {
    let view = |(camera, index): (&Camera, u32)| View {
        clip_from_world: camera.clip_from_world(settings.size).transpose().to_cols_array(),
        sample_offset: PIXEL_CENTRE,
        camera: index,
        padding: 0,
    };
    cameras.iter().zip(0..).map(view).collect()
}

/// The passes of a frame, in the order in which they run.
pub(crate) fn passes(
    heap: &Arc<Heap>,
    scene: &DeviceScene,
    camera_count: u32,
    settings: &Settings,
    capacities: Capacities,
) -> Result<Vec<Box<dyn Pass>>> {
    refuse_unsupported(scene, settings)?;
    let spec = PassSpec {
        draws: (0..scene.list.draws.len() as u32).collect(),
        views: 0..camera_count,
        size: settings.size,
        clears: true,
        capacities,
    };
    let opaque: Box<dyn Pass> = match settings.pipeline {
        Pipeline::Tiled => Box::new(TiledPass::new(heap, scene, spec)?),
        _ => Box::new(HybridPass::new(heap, scene, spec)?),
    };
    Ok(vec![opaque])
}

fn refuse_unsupported(scene: &DeviceScene, settings: &Settings) -> Result<()> {
    let wanted = [
        (settings.outputs.iter().any(|output| output.is_shaded()), "shaded outputs"),
        (settings.outputs.iter().any(|output| output.is_count()), "counted outputs"),
        (scene.has_masks, "alpha masks"),
        (settings.conservative, "conservative rasterization"),
        (
            scene.list.draws.iter().any(|draw| draw.topology != Topology::Triangles),
            "points and lines",
        ),
    ];
    match wanted.into_iter().find(|(wanted, _)| *wanted) {
        Some((_, what)) => {
            Err(Error::Unsupported { backend: BackendKind::Cuda, what: what.into() })
        }
        None => Ok(()),
    }
}
