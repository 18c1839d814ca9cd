//! Stage times and counters, under the names that users see.

use rastrum_core::StageTime;
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::Tally;

/// Sums the time of each stage over its launches.
pub(crate) fn stage_times(launches: &[Launch], times: &[f64]) -> Vec<StageTime> {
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

pub(crate) fn counters(tally: &Tally) -> Vec<(&'static str, u64)> {
    macro_rules! named {
        ($($field:ident),+) => {{
            let Tally { $($field),+ } = *tally;
            vec![$((stringify!($field), $field)),+]
        }};
    }
    named!(
        clusters_outside,
        clusters_between_samples,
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
