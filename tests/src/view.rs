//! The ids and depth of one view, and how two of them differ.

use std::collections::BTreeSet;
use std::fmt;

use rastrum_core::{Backend, Camera, Output, Pixels, Settings, Size};

use crate::{Outcome, ensure};

/// The `triangle` and `raw-depth` outputs of one view.
#[derive(Clone, Debug)]
pub struct View {
    /// The width and height.
    pub size: Size,
    /// Triangle ids, row by row.
    pub ids: Vec<u32>,
    /// Raw depth, row by row.
    pub depth: Vec<f32>,
}

/// Where two views differ.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// The number of pixels whose id or depth differs.
    pub count: usize,
    /// The column and row of the first.
    pub pixel: [usize; 2],
    /// Its expected and actual id.
    pub ids: [u32; 2],
    /// Its expected and actual depth.
    pub depths: [f32; 2],
}

impl View {
    /// A view of nothing.
    pub fn background(size: Size) -> Self {
        Self { size, ids: vec![0; size.pixel_count()], depth: vec![0.0; size.pixel_count()] }
    }

    /// Draws a frame and reads all its views.
    pub fn draw(
        backend: &mut dyn Backend,
        cameras: &[Camera],
        settings: &Settings,
    ) -> Outcome<Vec<Self>> {
        backend.draw(cameras, settings)?;
        (0..cameras.len()).map(|view| Self::read(backend, view)).collect()
    }

    /// Reads one view of the last frame.
    pub fn read(backend: &mut dyn Backend, view: usize) -> Outcome<Self> {
        let ids = backend.read(Output::Triangle, view)?;
        let depth = backend.read(Output::RawDepth, view)?;
        let size = ids.size();
        ensure!(size == depth.size(), "the ids are {size}, but the depth is {}", depth.size());
        match (ids.into_pixels(), depth.into_pixels()) {
            (Pixels::U32(ids), Pixels::F32(depth)) => Ok(Self { size, ids, depth }),
            _ => Err("the ids or the depth have the wrong type".into()),
        }
    }

    /// The ids that can be seen, without the background.
    pub fn visible_ids(&self) -> BTreeSet<u32> {
        self.ids.iter().copied().filter(|&id| id != 0).collect()
    }

    /// The column and row of the pixel at `index`.
    pub fn pixel(&self, index: usize) -> [usize; 2] {
        [index % self.size.width as usize, index / self.size.width as usize]
    }

    /// How this differs from `expected`, bit for bit. Fails if their sizes do.
    pub fn difference_from(&self, expected: &Self) -> Outcome<Option<Difference>> {
        ensure!(self.size == expected.size, "the view is {}, not {}", self.size, expected.size);
        if self.ids == expected.ids && bytes_of(&self.depth) == bytes_of(&expected.depth) {
            return Ok(None);
        }
        let bits = |view: &Self, index: usize| (view.ids[index], view.depth[index].to_bits());
        let mut differing = (0..self.ids.len()).filter(|&at| bits(self, at) != bits(expected, at));
        Ok(differing.next().map(|first| Difference {
            count: 1 + differing.count(),
            pixel: self.pixel(first),
            ids: [expected.ids[first], self.ids[first]],
            depths: [expected.depth[first], self.depth[first]],
        }))
    }

    /// Fails if the background shows anywhere.
    pub fn must_be_covered(&self) -> Outcome {
        let hole = self.ids.iter().position(|&id| id == 0);
        hole.map_or(Ok(()), |index| Err(format!("nothing covers {:?}", self.pixel(index)).into()))
    }

    /// Fails, naming the first pixel at fault, unless this equals `expected` bit for bit.
    pub fn must_equal(&self, expected: &Self) -> Outcome {
        self.difference_from(expected)?.map_or(Ok(()), |difference| Err(difference.into()))
    }
}

/// Slices of bytes compare far faster than floats do one by one.
fn bytes_of(values: &[f32]) -> &[u8] {
    bytemuck::cast_slice(values)
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, pixel: [x, y], ids, depths } = *self;
        let [expected, actual] = [0, 1].map(|side| {
            let depth = depths[side];
            format!("triangle {} at depth {depth:e} ({:#010x})", ids[side], depth.to_bits())
        });
        write!(
            formatter,
            "{count} pixels differ; the first, ({x}, {y}), has {actual} but should have {expected}"
        )
    }
}
