//! The frame as a list of passes over a list of views.

use std::sync::Arc;

use rastrum_core::{
    BackendKind, Camera, Error, Output, Pipeline, Result, Settings, Topology, rules,
};
use rastrum_kernels::layouts::{SUBPIXEL_BITS, View};

use crate::Capacities;
use crate::buffer::Heap;
use crate::hybrid::HybridPass;
use crate::pass::{Pass, PassSpec};
use crate::scene::DeviceScene;
use crate::shading::ShadePass;
use crate::tiled::TiledPass;

const PIXEL_CENTRE: [i32; 2] = [1 << (SUBPIXEL_BITS - 1); 2];

/// The views that a frame rasterizes: each camera at pixel centres, and then each camera at each
/// sample position. Either run is left out if no output is made from it.
pub(crate) fn views(cameras: &[Camera], settings: &Settings) -> Vec<View> {
    let mut views = Vec::new();
    for offsets in sample_offsets(settings) {
        for (camera, index) in cameras.iter().zip(0..) {
            let clip_from_world = camera.clip_from_world(settings.size).transpose().to_cols_array();
            let view =
                |&sample_offset| View { clip_from_world, sample_offset, camera: index, padding: 0 };
            views.extend(offsets.iter().map(view));
        }
    }
    views
}

/// How many of `views` lie between a camera's first and the next camera's.
pub(crate) fn view_step(settings: &Settings) -> u32 {
    if sample_offsets(settings)[0].is_empty() { settings.msaa } else { 1 }
}

/// A camera's sample offsets in each of the two runs of `views`.
fn sample_offsets(settings: &Settings) -> [Vec<[i32; 2]>; 2] {
    let is_sampled = |output: &Output| settings.msaa > 1 && output.is_color();
    if !settings.outputs.iter().any(is_sampled) {
        return [vec![PIXEL_CENTRE], Vec::new()];
    }
    let centre = (!settings.outputs.iter().all(is_sampled)).then_some(PIXEL_CENTRE);
    let in_subpixels =
        |sixteenths: &[u8; 2]| sixteenths.map(|at| i32::from(at) << (SUBPIXEL_BITS - 4));
    [
        Vec::from_iter(centre),
        rules::sample_positions(settings.msaa).iter().map(in_subpixels).collect(),
    ]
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
    let [centres, samples] = sample_offsets(settings).map(|run| run.len() as u32 * camera_count);
    let spec = PassSpec {
        draws: (0..scene.list.draws.len() as u32).collect(),
        views: 0..centres + samples,
        size: settings.size,
        clears: true,
        capacities,
    };
    let opaque: Box<dyn Pass> = match settings.pipeline {
        Pipeline::Tiled => Box::new(TiledPass::new(heap, scene, spec)?),
        _ => Box::new(HybridPass::new(heap, scene, spec)?),
    };
    let shaded = Output::ALL.iter().filter(|output| output.is_shaded());
    let shade = shaded.filter(|output| settings.outputs.contains(output)).map(|&output| {
        let is_sampled = samples > 0 && output.is_color();
        let views = if is_sampled { centres..centres + samples } else { 0..centres };
        Box::new(ShadePass::new(output, views, settings)) as Box<dyn Pass>
    });
    Ok(std::iter::once(opaque).chain(shade).collect())
}

fn refuse_unsupported(scene: &DeviceScene, settings: &Settings) -> Result<()> {
    let wanted = [
        (
            settings.outputs.iter().any(|output| output.is_color())
                && scene.list.is_ordered(settings),
            "blending and draw states",
        ),
        (settings.outputs.iter().any(|output| output.is_count()), "counted outputs"),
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
