//! Brings a user's shader, stages and sizes into a frame.

use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{Result, Settings, Stage};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::Edits;
use rastrum_kernels::layouts::ShaderInputs;

use crate::passes::Recording;

/// What a user's shader reads.
pub(crate) struct ShaderBuffer(Buffer<ShaderInputs>);

impl ShaderBuffer {
    pub fn new(heap: &Arc<Heap>) -> Self {
        Self(Buffer::empty(heap))
    }

    /// Uploads the shader's uniforms, if there is one, and lets the frame's kernels reach them.
    pub fn bind(
        &mut self,
        recording: &mut Recording,
        view_step: u32,
        settings: &Settings,
    ) -> Result<()> {
        let Some(shader) = &settings.shader else { return Ok(()) };
        self.0.resize(1)?;
        let Recording { frame, uniforms, .. } = recording;
        (frame.surfaces.shader, uniforms.surfaces.shader) = (self.0.span(), self.0.span());
        let (draws, views, words) = (frame.draws, frame.views, shader.uniform_words());
        let mut inputs =
            ShaderInputs { frame: *uniforms, draws, views, view_step, ..Zeroable::zeroed() };
        inputs.uniforms[..words.len()].copy_from_slice(&words);
        self.0.write(0, &[inputs])
    }
}

/// A replaced stage that is not among `launches`, though a frame with these outputs could use it.
pub(crate) fn idle_stage(launches: &[Launch], settings: &Settings) -> Option<Stage> {
    let is_due = |stage: &Stage| match stage.pipeline() {
        Some(_) => !settings.outputs.is_empty(),
        None => settings.outputs.iter().any(|output| output.is_color()),
    };
    let replaced = settings.experiment.stages.keys().copied();
    replaced.filter(is_due).find(|&stage| !is_among(stage, launches))
}

pub(crate) fn is_among(stage: Stage, launches: &[Launch]) -> bool {
    launches.iter().any(|launch| launch.kernel.stage() == stage.name())
}

/// Has each of `launches` run its kernel as `settings` change it.
pub(crate) fn edit(launches: &mut [Launch], settings: &Settings) {
    for launch in launches.iter_mut().filter(|_| Edits::are_any(settings)) {
        launch.edits = Edits::new(launch.kernel, settings);
        launch.starts_early &= launch.edits.waits();
    }
}
