//! Frames that nobody waits for. If a queue is full, a kernel finishes the frame on the device and
//! sets a flag on the host. The next frame is then waited for, so that the queue can grow.

use std::sync::Arc;

use rastrum_core::{Effects, Experiment, Result, Settings};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::RESCUE;
use rastrum_kernels::layouts::RescueParams;

use crate::passes::{Overflow, Pass, Recording};

pub(super) struct Rescue {
    was_needed: Buffer<u32>,
}

impl Rescue {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self { was_needed: Buffer::with_role(heap, Role::Host) }
    }

    /// Whether the next frame of `passes` can do without the host.
    pub fn is_enough(
        &mut self,
        heap: &Heap,
        passes: &[Box<dyn Pass>],
        settings: &Settings,
    ) -> Result<bool> {
        let effects = Effects::of(settings);
        if passes.iter().any(|pass| matches!(pass.overflow(), Overflow::NeedsHost))
            || effects.has_vertex_function
            || effects.decides_visibility()
            || settings.experiment != Experiment::default()
        {
            return Ok(false);
        }
        let is_clear = self.was_needed.is_on_host()
            && heap.device.peek_mapped(self.was_needed.span().address())? == 0;
        if !is_clear {
            self.was_needed.assign(&[0])?;
        }
        Ok(is_clear)
    }

    /// Follows `pass`, which has just been recorded, with the kernel if it has queues.
    pub fn record(&self, pass: &dyn Pass, recording: &mut Recording) -> Result<()> {
        let Overflow::Rescued { views, counters, room, drops_masks } = pass.overflow() else {
            return Ok(());
        };
        let params = RescueParams {
            frame: recording.frame,
            meshes: recording.scene.meshes.shapes()?,
            corner_counts: recording.scene.corner_counts()?,
            counters,
            was_needed: self.was_needed.span(),
            triangles: room.triangles,
            clip_jobs: room.clip_jobs,
            id_count: recording.scene.list.id_count,
            first_view: views.start,
            view_count: views.len() as u32,
            drops_masks: drops_masks.into(),
        };
        recording.launch_looping(RESCUE, (1, usize::MAX), &params)
    }
}
