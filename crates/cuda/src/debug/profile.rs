//! Stage times and counters, under the names that users see.

use std::cell::RefCell;

use rastrum_core::{FrameStats, Result, StageTime};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::Tally;

use crate::frame::Run;
use crate::output::{Chain, Job};

/// Draws three times, so that neither the counters nor the stage timers slow what is timed.
/// `draw` is the back end's own way.
pub(crate) fn profile(
    chain: &mut Chain,
    job: Job,
    draw: fn(&mut Chain, Job) -> Result<FrameStats>,
) -> Result<FrameStats> {
    let (counted, tally) = chain.draw(Job { keep_tally: true, ..job })?;
    let mut stats = draw(chain, job)?;
    stats.allocations += counted.allocations;
    stats.counters = counters(&tally);
    let scene = &chain.state.scene;
    if let Some(clusters) = scene.clusters().filter(|_| scene.stored_triangles > 0) {
        stats.counters.push(("cluster_bytes", clusters.bytes()));
        stats.counters.push(("clustered_triangles", scene.stored_triangles));
    }
    let (device, timed) = (chain.state.heap.device.clone(), RefCell::<(Vec<_>, Vec<_>)>::default());
    let run = |launches: &[Launch]| {
        timed.borrow_mut().extend(launches.iter().cloned().zip(device.run_timed(launches)?));
        Ok(())
    };
    chain.draw(Job { run: Run::By(&run), ..job })?;
    let (launches, times) = timed.take();
    stats.stages = stage_times(&launches, &times);
    Ok(stats)
}

/// Sums the time of each stage over its launches.
fn stage_times(launches: &[Launch], times: &[f64]) -> Vec<StageTime> {
    let mut stages: Vec<StageTime> = Vec::new();
    for (launch, &ms) in launches.iter().zip(times) {
        let name = launch.kernel.stage();
        match stages.iter_mut().find(|stage| stage.name == name) {
            Some(stage) => stage.ms += ms,
            None => stages.push(StageTime::new(name, ms)),
        }
    }
    stages
}

fn counters(tally: &Tally) -> Vec<(&'static str, u64)> {
    macro_rules! named {
        ($($field:ident),+) => {{
            let Tally { $($field),+ } = *tally;
            vec![$((stringify!($field), $field)),+]
        }};
    }
    named!(
        boxes_tested,
        clusters_outside,
        clusters_between_samples,
        clusters_hidden,
        clusters_drawn,
        triangles_set_up,
        setup_lanes,
        triangles_culled_in_setup,
        triangles_clipped,
        triangles_tiny,
        triangles_medium,
        triangles_binned,
        tile_pairs_tested,
        tile_pairs_drawn,
        fragments,
        fragment_lanes
    )
}
