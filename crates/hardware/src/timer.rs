//! Device time, by timestamp queries.

use rastrum_core::Result;
use wgpu::{Buffer, BufferUsages};

use crate::gpu::Gpu;

/// More than there are kinds of pass.
const MAX_STAGES: u32 = 16;

/// Holds a start and an end for each stage. A stage is one kind of pass, over all views.
pub struct Timer {
    queries: wgpu::QuerySet,
    resolved: Buffer,
    readable: Buffer,
}

impl Timer {
    /// `None` if the adapter has no timestamps.
    pub fn new(gpu: &Gpu) -> Result<Option<Self>> {
        if !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let count = 2 * MAX_STAGES;
        let buffer = |usage| gpu.buffer("timestamps", (count * wgpu::QUERY_SIZE).into(), usage);
        let ty = wgpu::QueryType::Timestamp;
        Ok(Some(Self {
            queries: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty,
                count,
            }),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
            readable: buffer(BufferUsages::MAP_READ)?,
        }))
    }

    /// What the pass of `view` out of `views` writes: only the first and last write anything.
    pub fn writes(
        &self,
        stage: usize,
        view: usize,
        views: usize,
    ) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let start = (view == 0).then_some(2 * stage as u32);
        let end = (view + 1 == views).then_some(2 * stage as u32 + 1);
        start.or(end).map(|_| wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: start,
            end_of_pass_write_index: end,
        })
    }

    /// The milliseconds of each of the finished frame's `stages`.
    pub fn read(&self, gpu: &Gpu, stages: usize) -> Result<Vec<f64>> {
        // Resolving waits for its queries. After the frame has ended, that wait cannot be long.
        let mut encoder = gpu.encoder();
        encoder.resolve_query_set(&self.queries, 0..2 * stages as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, None);
        gpu.run(encoder)?;
        let ticks: Vec<[u64; 2]> = gpu.read(&self.readable, bytemuck::pod_collect_to_vec)?;
        let ms_per_tick = f64::from(gpu.queue.get_timestamp_period()) * 1e-6;
        let ms = |&[start, end]: &[u64; 2]| end.saturating_sub(start) as f64 * ms_per_tick;
        Ok(ticks[..stages].iter().map(ms).collect())
    }
}
