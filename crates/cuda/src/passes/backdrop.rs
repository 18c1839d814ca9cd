//! Puts the environment and the ground behind the colour outputs, after all other passes.

use rastrum_core::Settings;
use rastrum_gpu::Launch;
use rastrum_kernels::BACKDROP;
use rastrum_lighting::{Backdrop, blocks};

use super::pass::Recording;

/// `settings` are the frame's own, with their background.
pub(crate) fn record_backdrop(backdrop: &Backdrop, settings: &Settings, recording: &mut Recording) {
    for (output, colors) in recording.images.iter().filter(|(output, _)| output.is_color()) {
        let params = backdrop.params(settings, output, recording.uniforms.views, colors.cast());
        recording.launches.push(Launch::new(BACKDROP, blocks(params.colors.count()), &params));
    }
}
