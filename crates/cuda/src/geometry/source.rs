//! Where new vertices and poses come from, and how they get into the back end's own buffers.

use bytemuck::Zeroable;
use glam::{DAffine3, Vec3};
use rastrum_core::{Error, MeshArray, Result};
use rastrum_gpu::{Buffer, Device, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{GATHER_ARRAY, GATHER_POSES, Span};

/// A mesh's vectors or indices, or poses.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a, T> {
    /// In host memory.
    Host(&'a [T]),
    /// On the back end's device, ready once CUDA's default stream has done its work. Inside
    /// `Renderer::on_stream` it is read in that stream's order, and must live until then.
    Device(DeviceArray),
}

/// The type of the numbers in a [`DeviceArray`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum NumberType {
    /// `f32`.
    F32 = NUMBER_F32,
    /// `f64`.
    F64 = NUMBER_F64,
    /// `i32`, for indices.
    I32 = NUMBER_I32,
    /// `u32`, for indices.
    U32 = NUMBER_U32,
    /// `i64`, for indices.
    I64 = NUMBER_I64,
    /// `u8` or `bool`, for flags.
    U8 = NUMBER_U8,
}

/// Someone else's array on a device: vectors, or matrices of 3×4 or 4×4.
#[derive(Clone, Copy, Debug)]
pub struct DeviceArray {
    pub(super) address: u64,
    pub(super) shape: [usize; 3],
    pub(super) strides: [i64; 3],
    pub(super) number_type: NumberType,
}

impl DeviceArray {
    /// `shape` and `strides` count items, rows and columns, of which a vector has one. The strides
    /// are in numbers.
    ///
    /// # Safety
    /// Every number must be aligned and readable by the device for as long as this is used.
    pub unsafe fn new(
        address: u64,
        shape: [usize; 3],
        strides: [i64; 3],
        number_type: NumberType,
    ) -> Self {
        Self { address, shape, strides, number_type }
    }

    /// `words` as single indices, which are copied bit for bit.
    pub(super) fn of_words(words: Span<u32>) -> Self {
        let (address, shape) = (words.address(), [words.count(), 1, 1]);
        Self { address, shape, strides: [1, 0, 0], number_type: NumberType::U32 }
    }

    /// The numbers in each item.
    pub(super) fn width(self) -> usize {
        self.shape[1].saturating_mul(self.shape[2])
    }

    /// Fails unless this holds vectors of one of `widths`, of the kind that `array` takes.
    pub(super) fn check_vectors(self, array: MeshArray, widths: &[usize]) -> Result<()> {
        let (noun, [_, rows, columns], found) = (array.noun(), self.shape, self.number_type);
        let is_float = found.is_float();
        let fault = if is_float == (array == MeshArray::Indices) {
            format!(
                "{noun} must be {}, not {found:?}",
                if is_float { "integers" } else { "floats" }
            )
        } else if columns != 1 || !widths.contains(&rows) {
            let widths = Vec::from_iter(widths.iter().map(usize::to_string)).join(" or ");
            format!("{noun} must be vectors of {widths} numbers, not {rows}×{columns}")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }

    /// The launch that copies its vectors to `target`, where each has `width` words. Indices are
    /// checked if `check` gives the number of vertices and `GatherArrayParams::fault`.
    pub(super) fn gather(
        self,
        target: Span<u32>,
        width: usize,
        check: Option<(u32, Span<u64>)>,
    ) -> Launch {
        let (vertex_count, fault) = check.unwrap_or((0, Span::zeroed()));
        let (source, width) = (self.layout(), width as u32);
        let params = GatherArrayParams { source, target, fault, width, vertex_count };
        Launch::new(GATHER_ARRAY, target.count().div_ceil(ARRAY_THREADS as usize) as u32, &params)
    }

    pub(crate) fn layout(self) -> StridedArray {
        let Self { address, shape: [_, rows, _], strides, number_type } = self;
        StridedArray { address, strides, rows: rows as u32, number_type: number_type as u32 }
    }
}

impl<T> Source<'_, T> {
    /// The number of items.
    pub fn count(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(array) => array.shape[0],
        }
    }
}

impl Source<'_, Vec3> {
    /// Overwrites all of `target`, and is done with the source on return.
    pub(crate) fn copy_to(
        self,
        device: &dyn Device,
        array: MeshArray,
        target: Span<Position>,
    ) -> Result<()> {
        assert_eq!(self.count(), target.count());
        match self {
            _ if target.count() == 0 => Ok(()),
            Self::Host(vectors) => device.upload(target.address(), bytemuck::cast_slice(vectors)),
            Self::Device(source) => {
                source.check_vectors(array, &[3])?;
                run_when_ready(device, &[source.gather(target.cast(), 3, None)])
            }
        }
    }
}

impl Source<'_, DAffine3> {
    /// Overwrites `target` from `first` on, or fails and overwrites nothing.
    pub(super) fn copy_to(
        self,
        device: &dyn Device,
        (target, first): (&Buffer<Pose>, usize),
        fault: &mut Buffer<u32>,
    ) -> Result<()> {
        let array = match self {
            Self::Host(poses) => {
                return target.write(first, &Vec::from_iter(poses.iter().map(pose)));
            }
            Self::Device(array) => array,
        };
        let (layout, [len, rows, columns]) = (array.layout(), array.shape);
        if !matches!((rows, columns), (3 | 4, 4)) {
            return Err(Error::Invalid(format!("poses must be 3×4 or 4×4, not {rows}×{columns}")));
        }
        let mut found = [NO_FAULT];
        fault.assign(&found)?;
        let launch = |writes| {
            let (poses, fault) = (target.slice(first, len), fault.span());
            let params = GatherPosesParams { source: layout, poses, fault, writes, padding: 0 };
            Launch::new(GATHER_POSES, (len as u32).div_ceil(ARRAY_THREADS), &params)
        };
        run_when_ready(device, &[0, 1].map(launch))?;
        fault.read(0, &mut found)?;
        match found {
            [NO_FAULT] => Ok(()),
            [index] => Err(Error::Invalid(format!(
                "pose {index} is not finite, or its last row is not 0 0 0 1: is it transposed?"
            ))),
        }
    }
}

/// The three rows of `transform`, end to end, as kernels read it.
pub fn by_rows(transform: &DAffine3) -> [f64; 12] {
    let columns = transform.to_cols_array_2d();
    std::array::from_fn(|index| columns[index % 4][index / 4])
}

pub(crate) fn pose(transform: &DAffine3) -> Pose {
    Pose { world_from_model: by_rows(transform) }
}

/// On the caller's stream, the launches are in order with the caller's own use of its array.
fn run_when_ready(device: &dyn Device, launches: &[Launch]) -> Result<()> {
    match device.as_gpu() {
        Some(gpu) if !gpu.has_callers_stream() => {
            gpu.wait_for_default_stream()?;
            device.queue(launches)?;
            device.finish().map(drop)
        }
        _ => device.queue(launches),
    }
}
