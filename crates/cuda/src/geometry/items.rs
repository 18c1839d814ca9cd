//! Arrays of poses, vectors, indices and flags, on their way to a device and back.

use bytemuck::{NoUninit, pod_read_unaligned};
use glam::{DAffine3, DVec3, Vec3};
use rastrum_core::Result;
use rastrum_gpu::{Buffer, Device};

use super::source::{DeviceArray, NumberType, Source};

/// What inverting or multiplying in f32 leaves in a pose's last row, as in `placing.cuh`.
const LAST_ROW_TOLERANCE: f64 = 1e-4;

/// A matrix of numbers, which the host stores by columns.
pub trait Item: NoUninit {
    /// What an array of them holds, for people to read.
    const DESCRIPTION: &str;
    /// The rows and columns.
    const SHAPE: [usize; 2];
    /// The type of the numbers.
    const NUMBER: NumberType;

    /// From a matrix of that many `rows`, whose numbers `at` gives by row and column.
    fn read(rows: usize, at: impl Fn(usize, usize) -> f64) -> Self;

    /// Whether all its numbers are finite.
    fn is_sound(&self) -> bool {
        true
    }
}

impl Item for DAffine3 {
    const DESCRIPTION: &str = "matrices of 3×4 or 4×4 floats";
    const SHAPE: [usize; 2] = [3, 4];
    const NUMBER: NumberType = NumberType::F64;

    fn read(rows: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        let fits = |column| (at(3, column) - f64::from(column == 3)).abs() <= LAST_ROW_TOLERANCE;
        match rows == 3 || (0..4).all(fits) {
            true => Self::from_cols_array(&std::array::from_fn(|index| at(index % 3, index / 3))),
            false => Self::NAN,
        }
    }

    fn is_sound(&self) -> bool {
        self.is_finite()
    }
}

impl Item for DVec3 {
    const DESCRIPTION: &str = "vectors of 3 floats";
    const SHAPE: [usize; 2] = [3, 1];
    const NUMBER: NumberType = NumberType::F64;

    fn read(_: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        Self::new(at(0, 0), at(1, 0), at(2, 0))
    }

    fn is_sound(&self) -> bool {
        self.is_finite()
    }
}

impl Item for Vec3 {
    const DESCRIPTION: &str = DVec3::DESCRIPTION;
    const SHAPE: [usize; 2] = DVec3::SHAPE;
    const NUMBER: NumberType = NumberType::F32;

    fn read(rows: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        DVec3::read(rows, at).as_vec3()
    }

    fn is_sound(&self) -> bool {
        self.is_finite()
    }
}

impl Item for i32 {
    const DESCRIPTION: &str = "single integers";
    const SHAPE: [usize; 2] = [1, 1];
    const NUMBER: NumberType = NumberType::I32;

    fn read(_: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        at(0, 0) as i32
    }
}

impl Item for bool {
    const DESCRIPTION: &str = "single bytes or integers";
    const SHAPE: [usize; 2] = [1, 1];
    const NUMBER: NumberType = NumberType::U8;

    fn read(_: usize, at: impl Fn(usize, usize) -> f64) -> Self {
        at(0, 0) != 0.0
    }
}

impl NumberType {
    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 => 8,
        }
    }

    fn value(self, bytes: &[u8]) -> f64 {
        let bytes = &bytes[..self.bytes()];
        match self {
            Self::U8 => bytes[0].into(),
            Self::F32 => pod_read_unaligned::<f32>(bytes).into(),
            Self::F64 => pod_read_unaligned(bytes),
            Self::I32 => pod_read_unaligned::<i32>(bytes).into(),
            Self::U32 => pod_read_unaligned::<u32>(bytes).into(),
            Self::I64 => pod_read_unaligned::<i64>(bytes) as f64,
        }
    }
}

impl DeviceArray {
    /// Whether its items can be read as `T`.
    pub(super) fn holds<T: Item>(self) -> bool {
        let [_, rows, columns] = self.shape;
        self.number_type.is_float() == T::NUMBER.is_float()
            && ([rows, columns] == T::SHAPE || ([rows, columns], T::SHAPE) == ([4, 4], [3, 4]))
    }

    /// Its items, which must be `T`. All the memory between its first and last number is copied.
    pub(crate) fn download<T: Item>(self, device: &dyn Device) -> Result<Vec<T>> {
        let Self { address, shape, strides, number_type } = self;
        if shape.contains(&0) {
            return Ok(Vec::new());
        }
        let reaches = [0, 1, 2].map(|axis| (shape[axis] as i64 - 1) * strides[axis]);
        let lowest: i64 = reaches.iter().map(|&reach| reach.min(0)).sum();
        let highest: i64 = reaches.iter().map(|&reach| reach.max(0)).sum();
        let size = number_type.bytes();
        let mut bytes = vec![0; (highest - lowest + 1) as usize * size];
        device.download(address.wrapping_add_signed(lowest * size as i64), &mut bytes)?;
        let number = |place: [usize; 3]| {
            let offset: i64 = place.iter().zip(strides).map(|(&at, step)| at as i64 * step).sum();
            number_type.value(&bytes[(offset - lowest) as usize * size..])
        };
        let item = |index| T::read(shape[1], |row, column| number([index, row, column]));
        Ok((0..shape[0]).map(item).collect())
    }
}

impl<T: Item> Source<'_, T> {
    /// The array on the device. One from the host is uploaded to `buffer`.
    pub(crate) fn on_device(self, buffer: &mut Buffer<u8>) -> Result<DeviceArray> {
        let items = match self {
            Self::Device(array) => return Ok(array),
            Self::Host(items) => items,
        };
        buffer.assign(bytemuck::cast_slice(items))?;
        let [rows, columns] = T::SHAPE;
        Ok(DeviceArray {
            address: buffer.span().address(),
            shape: [items.len(), rows, columns],
            strides: [rows * columns, 1, rows].map(|step| step as i64),
            number_type: T::NUMBER,
        })
    }
}
