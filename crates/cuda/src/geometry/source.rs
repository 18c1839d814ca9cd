//! Where new vertices and poses come from, and how they get into the back end's own buffers.

use glam::{DAffine3, Vec3};
use rastrum_core::{Error, Result};
use rastrum_gpu::{Buffer, Device, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{GATHER_POSES, GATHER_VECTORS, Span};

/// New vectors or poses.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a, T> {
    /// In host memory.
    Host(&'a [T]),
    /// On the back end's device, ready once CUDA's default stream has done its work. Inside
    /// `Renderer::on_stream` it is read in that stream's order, and must live until then.
    Device(DeviceArray),
}

/// Someone else's array on a device: vectors of three numbers, or matrices of 3×4 or 4×4.
#[derive(Clone, Copy, Debug)]
pub struct DeviceArray {
    layout: StridedArray,
    len: usize,
    columns: usize,
}

impl DeviceArray {
    /// `shape` and `strides` count items, rows and columns, of which a vector has one. The strides
    /// are in numbers, which are f32 or f64.
    ///
    /// # Safety
    /// Every number must be aligned and readable by the device for as long as this is used.
    pub unsafe fn new(address: u64, shape: [usize; 3], strides: [i64; 3], is_f64: bool) -> Self {
        let [len, rows, columns] = shape;
        let layout = StridedArray { address, strides, rows: rows as u32, is_f64: is_f64.into() };
        Self { layout, len, columns }
    }
}

impl<T> Source<'_, T> {
    /// The number of vectors or poses.
    pub fn count(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(array) => array.len,
        }
    }
}

impl Source<'_, Vec3> {
    /// Overwrites all of `target`, and is done with the source on return.
    pub(crate) fn copy_to(self, device: &dyn Device, target: Span<Position>) -> Result<()> {
        assert_eq!(self.count(), target.count());
        match self {
            _ if target.count() == 0 => Ok(()),
            Self::Host(vectors) => device.upload(target.address(), bytemuck::cast_slice(vectors)),
            Self::Device(DeviceArray { layout, len, columns }) => {
                assert_eq!((layout.rows, columns), (3, 1));
                let params = GatherVectorsParams { source: layout, target };
                let blocks = (len as u32).div_ceil(ARRAY_THREADS);
                run_when_ready(device, &[Launch::new(GATHER_VECTORS, blocks, &params)])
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
        let DeviceArray { layout, len, columns } = match self {
            Self::Host(poses) => {
                return target.write(first, &Vec::from_iter(poses.iter().map(pose)));
            }
            Self::Device(array) => array,
        };
        assert!(matches!((layout.rows, columns), (3 | 4, 4)));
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

pub(super) fn pose(transform: &DAffine3) -> Pose {
    let columns = transform.to_cols_array_2d();
    Pose { world_from_model: std::array::from_fn(|index| columns[index % 4][index / 4]) }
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
