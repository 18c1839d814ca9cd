//! Draws each view without its glass, and makes the pyramid that the glass then shows.

use std::mem::replace;
use std::sync::Arc;

use rastrum_core::shading::{is_glass, shows_glass};
use rastrum_core::{Output, Result, Settings, Tonemap};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::BEHIND_LEVEL;
use rastrum_kernels::layouts::{BehindTexel, BehindView};
use rastrum_lighting::BehindPyramid;

use super::pass::{Pass, Recording};
use crate::geometry::DeviceScene;

/// It borrows the keys and a colour image of the frame, which later passes write again.
pub(crate) struct BehindPass {
    output: Output,
    passes: Vec<Box<dyn Pass>>,
    texels: Buffer<BehindTexel>,
    views: Buffer<BehindView>,
}

impl BehindPass {
    /// The output whose image it borrows, if a frame needs it.
    pub fn output(scene: &DeviceScene, settings: &Settings) -> Option<Output> {
        let lit = settings.outputs.iter().copied().find(|output| output.is_lit());
        lit.filter(|_| scene.has_glass && shows_glass(settings))
    }

    /// The draws that are not glass.
    pub fn draws(DeviceScene { scene, list, .. }: &DeviceScene) -> Vec<u32> {
        let material = |index: u32| &scene.materials[list.draws[index as usize].material as usize];
        (0..list.draws.len() as u32).filter(|&index| !is_glass(material(index))).collect()
    }

    /// What it takes for each camera.
    pub fn camera_bytes(scene: &DeviceScene, settings: &Settings) -> usize {
        let texels = || BehindPyramid(settings.size).texel_count() * size_of::<BehindTexel>();
        Self::output(scene, settings).map_or(0, |_| texels() + size_of::<BehindView>())
    }

    /// `passes` draw those draws into `output`, and their pixel centres into the first keys.
    pub fn new(heap: &Arc<Heap>, output: Output, passes: Vec<Box<dyn Pass>>) -> Self {
        Self { output, passes, texels: Buffer::empty(heap), views: Buffer::empty(heap) }
    }
}

impl Pass for BehindPass {
    fn record(&mut self, recording: &mut Recording) -> Result<()> {
        let tonemap = replace(&mut recording.uniforms.tonemap, Tonemap::None as u16);
        self.passes.iter_mut().try_for_each(|pass| pass.record(recording))?;
        recording.uniforms.tonemap = tonemap;

        let (cameras, pyramid) = (recording.cameras, BehindPyramid(recording.settings.size));
        let count = pyramid.texel_count();
        self.texels.resize(cameras.len().saturating_mul(count))?;
        let view = |(index, camera)| pyramid.view(camera, self.texels.slice(index * count, count));
        let views = Vec::from_iter(cameras.iter().enumerate().map(view));
        recording.uploads.assign(&mut self.views, &views)?;
        let (colors, keys) = (recording.images.span(self.output), recording.frame.keys);
        for (blocks, params) in pyramid.launches(self.views.span(), colors, keys) {
            recording.launches.push(Launch::new(BEHIND_LEVEL, blocks, &params));
        }
        recording.uniforms.behind = self.views.span();
        Ok(())
    }

    fn fitted(&mut self) -> Result<bool> {
        self.passes.iter_mut().try_fold(true, |all, pass| Ok(pass.fitted()? && all))
    }
}
