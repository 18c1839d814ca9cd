//! Draws a frame within the memory limits, by following a plan and tightening it when memory runs
//! out.

use bytemuck::Zeroable;
use rastrum_core::{BackendKind, Error, Result, check_frame};
use rastrum_gpu::{MemoryLimits, Role, Usage};
use rastrum_kernels::layouts::Tally;

use super::plan::Load;
use super::request::{Cost, Request};
use super::state::FrameState;
use crate::geometry::Clusters;

impl FrameState {
    pub fn set_limits(&mut self, limits: MemoryLimits) {
        self.last = None;
        self.heap.set_limits(limits);
        self.release();
        self.heap.flush();
        self.plan = self.plan.restart(Load::default());
    }

    /// Draws every batch of a frame, and adds to `cost`.
    pub fn draw(&mut self, request: Request, cost: &mut Cost) -> Result<()> {
        check_frame(BackendKind::Cuda, request.cameras, request.settings)?;
        self.last = None;
        let own = self.fit(request, None)?;
        self.last = Some((request.cameras.to_vec(), request.settings.clone()));
        cost.ms += own.ms;
        add(&mut cost.tally, &own.tally);
        cost.idle_stage = cost.idle_stage.or(own.idle_stage);
        cost.most_batches = cost.most_batches.max(self.plan.batch_count());
        cost.forced_sampler |= self.plan.forces_sampler;
        Ok(())
    }

    /// Makes the device hold one of the last frame's cameras. It holds one batch, and as drawing is
    /// exact and quicker than copying, any other is drawn again.
    pub fn hold(&mut self, camera: usize) -> Result<()> {
        if !self.held.contains(&camera) {
            let missing = || Error::Invalid("no frame has been drawn".into());
            let (cameras, settings) = self.last.clone().ok_or_else(missing)?;
            self.fit(Request::new(&cameras, &settings), Some(camera))?;
        }
        Ok(())
    }

    /// Draws every batch, or with `only`, the batch of that camera.
    fn fit(&mut self, request: Request, only: Option<usize>) -> Result<Cost> {
        if only.is_none() {
            self.notice_freed_memory()?;
            self.scene.frames = self.scene.frames.saturating_add(1);
        }
        // Earlier frames may have uploaded forms of the scene that this one does not read.
        let mut has_old_forms = self.heap.usage().whole_scene() > 0;
        loop {
            let before = self.heap.usage().whole_scene();
            let drawn = self.follow_plan(request, only);
            // A scene is uploaded as frames need it, so a plan may have known only part of it.
            let usage = self.heap.usage();
            let is_short = self.plan.is_tight() || usage.spilled > 0;
            let is_stale = is_short && usage.whole_scene() > before;
            let wanted = match drawn {
                Ok(drawn) if !is_stale => {
                    if self.plan.ceiling.is_none() && self.heap.usage().spilled > 0 {
                        self.plan.ceiling = Some(self.heap.ceiling()?);
                    }
                    return Ok(drawn);
                }
                Ok(_) => 0,
                Err(Error::OutOfMemory { bytes }) => self.heap.usage().device.saturating_add(bytes),
                Err(error) => {
                    self.release();
                    return Err(error);
                }
            };
            self.release();
            self.heap.flush();
            let is_hopeless = self.plan.load.camera_bytes > self.heap.ceiling()?;
            if !is_hopeless && ((is_stale && self.plan.is_tight()) || self.plan.tighten()) {
                self.divide_memory()?;
                continue;
            }
            self.plan = self.plan.restart(Load::default());
            if is_hopeless || !std::mem::take(&mut has_old_forms) {
                return Err(self.refusal(request, wanted)?);
            }
            self.scene.drop_forms();
            self.shading.drop_scene();
            self.heap.flush();
        }
    }

    /// Drops a plan that was made while other programs held far more of the device than now. Only
    /// frames that such a shortage has slowed ask the driver.
    fn notice_freed_memory(&mut self) -> Result<()> {
        let Some(then) = self.plan.ceiling else { return Ok(()) };
        let enough = then.saturating_add(then / 2);
        if self.heap.limits().device.is_none_or(|limit| limit > enough)
            && self.heap.ceiling()? > enough
        {
            self.release();
            self.plan = self.plan.restart(Load::default());
        }
        Ok(())
    }

    fn follow_plan(&mut self, request: Request, only: Option<usize>) -> Result<Cost> {
        let applied = self.scene.apply(request.settings);
        let load = Load::of(&self.scene, request.cameras.len(), request.settings);
        if load != self.plan.load {
            self.start_plan(load)?;
        }
        applied?;
        let settings = &*self.plan.settings(request.settings);
        let mut cost = Cost::default();
        let wanted = only.map_or(0..load.cameras, |camera| camera..camera + 1);
        // The first batch is drawn last, as it is likely to be read first.
        for camera in wanted.step_by(self.plan.batch_length()).rev() {
            self.held = self.plan.batch_of(camera);
            let batch =
                Request { cameras: &request.cameras[self.held.clone()], settings, ..request };
            while !self.try_to_draw(batch, &mut cost)? {}
            let mut tally = [Tally::zeroed()];
            self.tally.read(0, &mut tally[..self.tally.len()])?;
            add(&mut cost.tally, &tally[0]);
        }
        Ok(cost)
    }

    fn start_plan(&mut self, load: Load) -> Result<()> {
        let was_tight = self.plan.is_tight();
        self.plan = self.plan.restart(load);
        self.heap.lift_scene_room();
        let limit = self.heap.limits().device.unwrap_or(u64::MAX);
        if load.camera_bytes > limit {
            return Err(Error::OutOfMemory { bytes: load.camera_bytes });
        }
        let images = load.camera_bytes.saturating_mul(self.plan.batch_length() as u64);
        if was_tight || (self.keys.bytes() + self.images.bytes()) / 4 > images {
            self.release();
        }
        // The scene may have to leave the device, or may now come back to it.
        let Usage { scene, spilled, .. } = self.heap.usage();
        if spilled > 0 || scene.saturating_add(images) > limit {
            self.release();
            self.plan.tighten();
            self.divide_memory()?;
        }
        Ok(())
    }

    fn divide_memory(&mut self) -> Result<()> {
        if !self.plan.uses_arrays() {
            self.shading.drop_arrays();
        }
        let (ceiling, whole) = (self.heap.ceiling()?, self.heap.usage().whole_scene());
        let plain = whole - self.scene.clusters().map_or(0, Clusters::held_bytes);
        let texels: u64 = self.heap.bytes_of(Role::Texels).iter().sum();
        let meshes_fit = plain - texels <= self.plan.divide(ceiling, plain);
        let mut room = self.plan.divide(ceiling, whole);
        // Clusters go if that keeps the meshes on the device. If nothing does, it is better to read
        // clusters over the bus, as they are smaller and are culled.
        let host = self.heap.limits().host.unwrap_or(u64::MAX);
        if whole > room && (meshes_fit || whole - room > host) && !self.plan.needs_clusters {
            self.plan.forgoes_clusters = true;
            if self.scene.drop_clusters() {
                room = self.plan.divide(ceiling, self.heap.usage().whole_scene());
            }
        }
        self.heap.place_scene(room)
    }
}

fn add(sum: &mut Tally, more: &Tally) {
    let sums: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(sum));
    let more: &[u64] = bytemuck::cast_slice(std::slice::from_ref(more));
    sums.iter_mut().zip(more).for_each(|(sum, count)| *sum += count);
}
