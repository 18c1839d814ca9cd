//! The shared light in the host's memory, with its kernels on the processor's cores.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use glam::DVec3;
use rastrum_core::{Camera, Error, Light, Output, Result, Settings};
use rastrum_kernels::host::Entries;
use rastrum_kernels::layouts::{Illumination, ShadeView};
use rastrum_kernels::{BACKDROP, Float4, Kernel, Span};

use crate::shared::{
    Backdrop, Change, Extent, LightDevice, Memory, MeshBoxes, PreparedLight, SharedLight, blocks,
};
use crate::span;

pub(crate) const ENTRIES: Entries = include!(concat!(env!("OUT_DIR"), "/entries.rs"));

/// A rasterizer on the host, with its scene.
pub trait HostScene {
    /// As [`LightDevice::extent`].
    fn extent(&self, up: Option<DVec3>, boxes: &mut MeshBoxes) -> Extent;

    /// As [`LightDevice::draw`].
    fn draw_into(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        targets: Vec<&mut [u32]>,
    ) -> Result<()>;
}

/// A [`SharedLight`] on the host, and what it prepared for the last frame.
#[derive(Default)]
pub struct HostLight {
    shared: SharedLight,
    prepared: Option<PreparedLight>,
}

impl HostLight {
    /// As [`SharedLight::forget_scene`].
    pub fn forget_scene(&mut self, change: Change) {
        self.prepared = None;
        self.shared.forget_scene(change);
    }

    /// As [`SharedLight::prepare`], if a frame with `settings` needs that.
    pub fn prepare(
        &mut self,
        scene: &mut dyn HostScene,
        own: (&[Light], f64),
        settings: &Settings,
    ) -> Result<()> {
        self.prepared = None;
        if SharedLight::is_needed(settings) {
            self.prepared = Some(self.shared.prepare(&mut Host(scene), own, settings)?);
        }
        Ok(())
    }

    pub(crate) fn illumination(&self) -> Option<&Illumination> {
        self.prepared.as_ref().map(|prepared| &prepared.illumination)
    }

    /// That of the last frame.
    pub fn backdrop(&self) -> Option<&Backdrop> {
        self.prepared.as_ref()?.backdrop.as_ref()
    }

    /// Puts the last frame's backdrop, if it has one, behind one view of a colour output.
    pub fn add_backdrop(
        &self,
        camera: &Camera,
        settings: &Settings,
        output: Output,
        rgba: &mut [f32],
    ) {
        let Some(backdrop) = self.backdrop() else { return };
        assert_eq!(rgba.len(), 4 * settings.size.pixel_count());
        let (view, mut colors) = ([ShadeView::new(camera, settings)], aligned(size_of_val(rgba)));
        cast_slice_mut(&mut colors).copy_from_slice(rgba);
        let written = Span::new(colors.as_mut_ptr().expose_provenance() as u64, colors.len());
        let params = backdrop.params(settings, output, span(&view), written);
        // SAFETY: `self`, `view` and `colors` hold all that the parameters point to.
        unsafe { ENTRIES.run(BACKDROP, blocks(colors.len()), bytemuck::bytes_of(&params)) };
        rgba.copy_from_slice(cast_slice(&colors));
    }
}

fn aligned(bytes: usize) -> Vec<Float4> {
    vec![Float4::zeroed(); bytes.div_ceil(size_of::<Float4>())]
}

/// It is private, so only [`SharedLight`] calls it, with spans into its own memory.
struct Host<'a>(&'a mut dyn HostScene);

impl LightDevice for Host<'_> {
    fn extent(&self, up: Option<DVec3>, boxes: &mut MeshBoxes) -> Result<Extent> {
        Ok(self.0.extent(up, boxes))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let refusal = |()| Error::OutOfMemory { bytes: bytes as u64 };
        let mut words: Vec<Float4> =
            bytemuck::try_zeroed_vec(bytes.div_ceil(16)).map_err(refusal)?;
        Ok(Box::new(HostMemory { address: words.as_mut_ptr().expose_provenance() as u64, words }))
    }

    fn launch(&self, kernel: &'static Kernel, blocks: u32, params: &[u8]) -> Result<()> {
        // SAFETY: see the type.
        unsafe { ENTRIES.run(kernel, blocks, params) };
        Ok(())
    }

    fn draw(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        targets: &[Span<u32>],
    ) -> Result<()> {
        let words = |target: &Span<u32>| {
            let start = std::ptr::with_exposed_provenance_mut(target.address() as usize);
            // SAFETY: see the type. The targets do not overlap.
            unsafe { std::slice::from_raw_parts_mut(start, target.count()) }
        };
        self.0.draw_into(cameras, settings, targets.iter().map(words).collect())
    }
}

struct HostMemory {
    address: u64,
    words: Vec<Float4>,
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, first: usize, bytes: &[u8]) -> Result<()> {
        cast_slice_mut(&mut self.words)[first..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, first: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&cast_slice(&self.words)[first..][..bytes.len()]);
        Ok(())
    }
}
