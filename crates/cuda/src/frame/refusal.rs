//! Works out what a frame would need that fits by no plan, by drawing it on a `DryDevice`.

use std::sync::Arc;

use rastrum_core::{Error, Result, Sampler, WriteOrder, megabytes};
use rastrum_gpu::{DryDevice, Heap, MemoryLimits, Usage};

use super::request::{Cost, Request};
use super::state::FrameState;
use crate::passes::Clustering;

impl FrameState {
    /// The error for a frame whose last try `wanted` that much memory.
    pub fn refusal(&self, request: Request, wanted: u64) -> Result<Error> {
        let (ceiling, MemoryLimits { device, host }) = (self.heap.ceiling()?, self.heap.limits());
        let least = self.least_usage(request)?;
        let (size, image) = (request.settings.size, least.device - least.scene);
        let on_device = match device {
            Some(limit) if limit == ceiling => format!("the memory limit is {}", megabytes(limit)),
            _ => format!("the device has {} free", megabytes(ceiling)),
        };
        let unplaced = least.scene.saturating_sub(host.unwrap_or(u64::MAX));
        // Rounded up, and with a margin for the pages that small blocks share.
        let stated = |bytes: u64| (bytes + self.heap.device.page_bytes()).next_multiple_of(100_000);
        let (needed, reason) = match host {
            Some(host) if unplaced > 0 || image <= ceiling => {
                let needed = stated(least.device);
                let [all, image, host] = [needed, stated(image), host].map(megabytes);
                let reason = format!(
                    "one {size} image of this scene needs {all} of memory, {image} of it on the \
                     device, but {on_device} and the host memory limit is {host}"
                );
                (needed, reason)
            }
            // The queues of a frame that cannot be split any further may outgrow their limits.
            _ => {
                let needed = stated(if image > ceiling { image } else { wanted.max(ceiling) });
                let bound = if image > ceiling { "" } else { "at least " };
                let reason = format!(
                    "one {size} image needs {bound}{} of device memory, but {on_device}",
                    megabytes(needed)
                );
                (needed, reason)
            }
        };
        Ok(Error::Memory { needed, reason })
    }

    /// What one camera takes with the smallest queues, all of them full.
    fn least_usage(&self, request: Request) -> Result<Usage> {
        let heap = Heap::new(Arc::new(DryDevice { page_bytes: self.heap.device.page_bytes() }));
        let mut state = Self::new(
            &heap,
            self.plan.capacities.within(0).grown().with_clustering(Clustering::Never),
        )?;
        state.set_scene(self.scene.scene.clone())?;
        let mut settings = request.settings.clone();
        (settings.sampler, settings.write_order) = (Sampler::Exact, WriteOrder::Ranked);
        let one = Request::new(&request.cameras[..1], &settings);
        state.draw(Request { keep_tally: request.keep_tally, ..one }, &mut Cost::default())?;
        Ok(heap.usage())
    }
}
