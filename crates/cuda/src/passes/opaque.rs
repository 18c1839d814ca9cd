//! Picks the pipeline for opaque draws.

use std::sync::Arc;

use rastrum_core::{Pipeline, Result, Settings, Topology};
use rastrum_gpu::Heap;

use super::hybrid::HybridPass;
use super::pass::{Pass, PassSpec};
use super::spans::SpannedPass;
use super::thin::ThinPass;
use super::tiled::TiledPass;
use crate::geometry::DeviceScene;

/// The passes that leave the nearest surfaces of `spec` in the keys.
pub(crate) fn opaque_passes(
    heap: &Arc<Heap>,
    scene: &DeviceScene,
    spec: PassSpec,
    settings: &Settings,
) -> Result<Vec<Box<dyn Pass>>> {
    let passes_of = |spec| passes_of_span(heap, scene, spec, settings);
    match scene.list.is_wide() {
        true => Ok(vec![Box::new(SpannedPass::new(&scene.list, spec, passes_of)?)]),
        false => passes_of(spec),
    }
}

/// `hybrid` hands a conservative frame to `tiled`.
fn passes_of_span(
    heap: &Arc<Heap>,
    scene: &DeviceScene,
    mut spec: PassSpec,
    settings: &Settings,
) -> Result<Vec<Box<dyn Pass>>> {
    if settings.pipeline == Pipeline::Tiled || settings.conservative {
        return Ok(vec![Box::new(TiledPass::new(heap, scene, spec, settings)?)]);
    }
    let is_thin = |draw: &mut u32| scene.list.draws[*draw as usize].topology != Topology::Triangles;
    let draws = spec.draws.extract_if(.., is_thin).collect();
    let thin = PassSpec { draws, views: spec.views.clone(), clears: false, ..spec };
    let mut passes: Vec<Box<dyn Pass>> =
        vec![Box::new(HybridPass::new(heap, scene, spec, settings)?)];
    if !thin.draws.is_empty() {
        passes.push(Box::new(ThinPass::new(heap, scene, thin, settings)?));
    }
    Ok(passes)
}
