//! Opaque lines and points under `hybrid`. They go straight into the keys, through no queue.

use std::ops::Range;
use std::sync::Arc;

use rastrum_core::{Result, Settings, Topology, rules};
use rastrum_gpu::{Buffer, Heap};
use rastrum_kernels::layouts::*;
use rastrum_kernels::*;

use super::pass::{Overflow, Pass, PassSpec, Recording};
use crate::geometry::DeviceScene;

const WARPS: u32 = THIN_THREADS / 32;
/// One lane draws a point of up to 4 × 4 pixels. Lanes share a larger one, as they do a line.
const SMALL_HALF_WIDTH: i32 = 2 << SUBPIXEL_BITS;
/// Tasks are numbered in 32 bits.
const MAX_TASKS: u32 = 1 << 31;

/// A kernel, and the sizes of its tasks.
struct Route {
    /// Lean, and in full.
    kernels: [&'static Kernel; 2],
    least_elements: u32,
    most_elements: u32,
    /// The most tasks that share an element.
    most_shares: u32,
}

static POINTS: Route = Route {
    kernels: [HYBRID_POINTS, HYBRID_POINTS_FULL],
    least_elements: 32 * LANE_POINTS,
    most_elements: 512 * LANE_POINTS,
    most_shares: 1,
};

static LINES: Route = Route {
    kernels: [HYBRID_LINES, HYBRID_LINES_FULL],
    least_elements: 32,
    most_elements: 32,
    most_shares: 256,
};

/// The draws that take one route.
struct Tasks {
    route: &'static Route,
    draws: Buffer<ThinDraw>,
    /// In one view.
    count: u32,
}

pub(crate) struct ThinPass {
    views: Range<u32>,
    tasks: Vec<Tasks>,
}

/// Half the width of lines or points, in sub-pixels.
pub(super) fn half_width(topology: Topology, settings: &Settings) -> i32 {
    let is_points = topology == Topology::Points;
    rules::half_width(if is_points { settings.point_size } else { settings.line_width })
}

impl ThinPass {
    /// Another pass must have cleared the keys.
    pub fn new(
        heap: &Arc<Heap>,
        scene: &DeviceScene,
        spec: PassSpec,
        settings: &Settings,
    ) -> Result<Self> {
        let whole = |&draw: &u32| {
            let own = &scene.list.draws[draw as usize];
            let (corners, half_width) =
                (own.topology.corners() as u32, half_width(own.topology, settings));
            let task_elements = own.element_count;
            ThinDraw { first_task: 0, draw, corners, half_width, task_elements, shares: 1 }
        };
        let (points, lines): (Vec<_>, Vec<_>) = (spec.draws.iter().map(whole))
            .filter(|draw| draw.half_width > 0)
            .partition(|draw| draw.corners == 1 && draw.half_width <= SMALL_HALF_WIDTH);
        let mut tasks = Vec::new();
        for (route, mut draws) in [(&POINTS, points), (&LINES, lines)] {
            if !draws.is_empty() {
                let filling = WARPS * heap.device.resident_blocks(route.kernels[0])?;
                let count = route.divide(&mut draws, filling.div_ceil(spec.views.len() as u32));
                tasks.push(Tasks { route, draws: Buffer::from_slice(heap, &draws)?, count });
            }
        }
        Ok(Self { views: spec.views, tasks })
    }
}

impl Route {
    /// Cuts `draws`, which are each one task, into about `wanted` tasks if their sizes allow, and
    /// returns the number. A small draw gets more than its due, as its few lines may be long ones.
    fn divide(&self, draws: &mut [ThinDraw], wanted: u32) -> u32 {
        let total: u64 = draws.iter().map(|draw| u64::from(draw.task_elements)).sum();
        let (least, mut count) = ((wanted / draws.len() as u32).max(1), 0);
        for draw in draws {
            let elements = draw.task_elements;
            let tasks = least.max((u64::from(wanted) * u64::from(elements) / total) as u32);
            draw.first_task = count;
            draw.task_elements =
                elements.div_ceil(tasks).clamp(self.least_elements, self.most_elements);
            let unshared = elements.div_ceil(draw.task_elements);
            draw.shares = (tasks / unshared).clamp(1, self.most_shares);
            count += unshared * draw.shares;
        }
        count
    }
}

impl Pass for ThinPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        for Tasks { route, draws, count } in &self.tasks {
            let most_views = (MAX_TASKS / count).max(1);
            for first_view in self.views.clone().step_by(most_views as usize) {
                let view_count = most_views.min(self.views.end - first_view);
                let params = ThinParams {
                    frame: recording.frame,
                    meshes: recording.scene.meshes.shapes()?,
                    draws: draws.span(),
                    first_view,
                    view_count,
                    view_tasks: *count,
                    padding: 0,
                };
                let kernel = route.kernels[usize::from(recording.is_full())];
                recording.launch(kernel, (view_count * count).div_ceil(WARPS), &params);
            }
        }
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn overflow(&self) -> Overflow {
        Overflow::Impossible
    }
}
