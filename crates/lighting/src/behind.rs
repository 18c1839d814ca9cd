//! The picture of a view without its glass, which the glass then shows.

use bytemuck::bytes_of;
use glam::DMat4;
use rastrum_core::{Camera, Error, Result, Size};
use rastrum_kernels::layouts::{BehindParams, BehindTexel, BehindView};
use rastrum_kernels::{BEHIND_LEVEL, Float4, Span};

use crate::host_light::ENTRIES;
use crate::{blocks, span};

/// The levels of such pictures of one size.
#[derive(Clone, Copy)]
pub struct BehindPyramid(pub Size);

impl BehindPyramid {
    fn last_level(self) -> u32 {
        self.0.width.max(self.0.height).next_power_of_two().ilog2()
    }

    fn level_texels(self, level: u32) -> usize {
        self.0.width.div_ceil(1 << level) as usize * self.0.height.div_ceil(1 << level) as usize
    }

    /// Those of all the levels of one view.
    pub fn texel_count(self) -> usize {
        (0..=self.last_level()).map(|level| self.level_texels(level)).sum()
    }

    /// The record of the view of `camera`, whose levels are to lie in `texels`.
    pub fn view(self, camera: &Camera, texels: Span<BehindTexel>) -> BehindView {
        let matrix = camera.clip_from_world(self.0) * DMat4::from_translation(camera.eye());
        BehindView {
            clip_from_eye: [0, 1, 2, 3].map(|row| Float4(matrix.row(row).as_vec4().into())),
            texels,
            size: [self.0.width, self.0.height],
            last_level: self.last_level(),
            padding: 0,
        }
    }

    /// The blocks and parameters of each launch of `BEHIND_LEVEL` that fills `views`, in order.
    pub fn launches(
        self,
        views: Span<BehindView>,
        colors: Span<Float4>,
        keys: Span<u64>,
    ) -> impl Iterator<Item = (u32, BehindParams)> {
        (0..=self.last_level()).map(move |level| {
            let params = BehindParams { views, colors, keys, level, padding: 0 };
            (blocks(views.count() * self.level_texels(level)), params)
        })
    }
}

/// Such a picture in the host's memory.
pub struct HostBehind {
    pub(crate) view: BehindView,
    _texels: Vec<BehindTexel>,
}

impl HostBehind {
    /// From the `linear-color` and `raw-depth` images that `camera` gave at `size`.
    pub fn new(camera: &Camera, size: Size, colors: &[f32], depths: &[f32]) -> Result<Self> {
        let (pyramid, colors) = (BehindPyramid(size), colors.as_chunks().0);
        let count = pyramid.texel_count();
        let mut texels = bytemuck::try_zeroed_vec::<BehindTexel>(count).map_err(|()| {
            Error::OutOfMemory { bytes: (count * size_of::<BehindTexel>()) as u64 }
        })?;
        let colors = Vec::from_iter(colors.iter().copied().map(Float4));
        let keys = Vec::from_iter(depths.iter().map(|depth| u64::from(depth.to_bits()) << 32));
        let address = texels.as_mut_ptr().expose_provenance() as u64;
        let views = [pyramid.view(camera, Span::new(address, count))];
        for (blocks, params) in pyramid.launches(span(&views), span(&colors), span(&keys)) {
            // SAFETY: the spans are of the arrays above, and the kernel checks each index.
            unsafe { ENTRIES.run(BEHIND_LEVEL, blocks, bytes_of(&params)) };
        }
        Ok(Self { view: views[0], _texels: texels })
    }
}
