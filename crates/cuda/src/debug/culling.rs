//! What a frame's culling dropped. The cull stages of a profiled frame write it down if they are
//! given a place to.

use std::cell::RefCell;
use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::bytes_of;
use rastrum_core::inspect::{Culling, Fate, ids_only};
use rastrum_core::{Camera, Result, Settings};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::{GROUP_CLUSTERS, Group, HybridParams};

use super::inspect::{download, numbers_by_element};
use crate::frame::Run;
use crate::output::{Chain, Job};

/// As `Inspect::culling`.
pub(crate) fn culling(chain: &mut Chain, camera: &Camera, settings: &Settings) -> Result<Culling> {
    let (heap, settings, seen) =
        (chain.state.heap.clone(), &ids_only(settings), RefCell::default());
    let watch = |launches: &[Launch]| run_noting(&heap, launches).map(|it| *seen.borrow_mut() = it);
    chain.draw(Job { run: Run::By(&watch), keep_tally: true, ..Job::new(&[*camera], settings) })?;
    let ((groups, numbers), scene) = (seen.take(), &chain.state.scene);
    let mut fates = vec![Vec::new(); scene.list.draws.len()];
    for (group, numbers) in groups.iter().zip(numbers.chunks(GROUP_CLUSTERS as usize)) {
        let numbers = numbers[..group.cluster_count as usize].iter();
        fates[group.draw as usize].extend(numbers.map(|&number| Fate::ALL[usize::from(number)]));
    }
    Ok(Culling::new(&scene.list, numbers_by_element(scene)?, fates))
}

/// Runs a frame, and returns its groups and `HybridParams::fates`. It has none without clusters.
fn run_noting(heap: &Arc<Heap>, launches: &[Launch]) -> Result<(Vec<Group>, Vec<u8>)> {
    // The parameters of each of these stages begin with `HybridParams`.
    let culls = |launch: &Launch| launch.kernel.path.starts_with("hybrid/hybrid_cull");
    let read = |launch: &Launch| -> HybridParams {
        bytemuck::pod_read_unaligned(&launch.params[..size_of::<HybridParams>()])
    };
    let first = launches.iter().find(|launch| culls(launch)).map(read);
    let groups = match first.filter(|params| params.bounds.count() > 0) {
        Some(params) => download(&*heap.device, params.groups, u64::MAX)?,
        None => Vec::new(),
    };
    let mut numbers = vec![Fate::Drawn as u8; groups.len() * GROUP_CLUSTERS as usize];
    let (fates, mut launches) = (Buffer::from_slice(heap, &numbers)?, launches.to_vec());
    for launch in launches.iter_mut().filter(|launch| culls(launch)) {
        launch.params[offset_of!(HybridParams, fates)..][..size_of::<Span<u8>>()]
            .copy_from_slice(bytes_of(&fates.span()));
    }
    heap.device.run(&launches)?;
    fates.read(0, &mut numbers)?;
    Ok((groups, numbers))
}
