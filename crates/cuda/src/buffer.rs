//! Typed arrays in device memory.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use rastrum_core::{Error, Result};
use rastrum_kernels::Span;

use crate::Device;

/// A device, and the account of what one back end holds on it.
pub(crate) struct Heap {
    pub device: Arc<dyn Device>,
    bytes: AtomicU64,
    limit: AtomicU64,
    allocations: AtomicU32,
}

impl Heap {
    pub fn new(device: Arc<dyn Device>) -> Arc<Self> {
        Arc::new(Self { device, bytes: 0.into(), limit: u64::MAX.into(), allocations: 0.into() })
    }

    /// The bytes held now.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Makes allocations fail that would take `bytes` over `limit`.
    pub fn set_limit(&self, limit: u64) {
        self.limit.store(limit, Relaxed);
    }

    /// The number of allocations since the last call.
    pub fn take_allocation_count(&self) -> u32 {
        self.allocations.swap(0, Relaxed)
    }

    /// Calls `allocate` if `bytes` more are within the limit, and counts them until `give_back`.
    pub fn account_for(&self, bytes: u64, allocate: impl FnOnce() -> Result<u64>) -> Result<u64> {
        let total = self.bytes().saturating_add(bytes);
        Error::check_limit("the device memory needed, in bytes,", total, self.limit.load(Relaxed))?;
        let address = allocate()?;
        self.bytes.fetch_add(bytes, Relaxed);
        self.allocations.fetch_add(1, Relaxed);
        Ok(address)
    }

    /// Stops counting `bytes` that have been freed.
    pub fn give_back(&self, bytes: u64) {
        self.bytes.fetch_sub(bytes, Relaxed);
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.account_for(bytes as u64, || self.device.allocate(bytes))
    }
}

/// An array on the device. It keeps its memory when it shrinks.
pub(crate) struct Buffer<T> {
    heap: Arc<Heap>,
    address: u64,
    len: usize,
    capacity: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// An array of no elements, which takes no memory.
    pub fn empty(heap: &Arc<Heap>) -> Self {
        Self { heap: heap.clone(), address: 0, len: 0, capacity: 0, element: PhantomData }
    }

    /// A copy of `values`.
    pub fn from_slice(heap: &Arc<Heap>, values: &[T]) -> Result<Self> {
        let mut buffer = Self::empty(heap);
        buffer.assign(values)?;
        Ok(buffer)
    }

    /// A copy of `slices`, end to end. Small ones are gathered, as each upload has a fixed cost.
    pub fn concat<'a>(heap: &Arc<Heap>, slices: impl Iterator<Item = &'a [T]>) -> Result<Self> {
        const GATHERED_BYTES: usize = 1 << 20;
        let slices: Vec<_> = slices.collect();
        let mut buffer = Self::empty(heap);
        buffer.resize(slices.iter().map(|slice| slice.len()).sum())?;
        let (mut written, mut gathered) = (0, Vec::new());
        let mut append = |values: &[T]| {
            written += values.len();
            buffer.write(written - values.len(), values)
        };
        for slice in slices {
            if size_of_val(&gathered[..]) + size_of_val(slice) > GATHERED_BYTES {
                append(&gathered)?;
                gathered.clear();
            }
            if size_of_val(slice) > GATHERED_BYTES {
                append(slice)?;
            } else {
                gathered.extend_from_slice(slice);
            }
        }
        append(&gathered)?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The device memory that this holds.
    pub fn bytes(&self) -> u64 {
        (self.capacity * size_of::<T>()) as u64
    }

    /// Sets the length. The content is undefined if that takes new memory.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        if len > self.capacity {
            // Freeing first keeps the peak down.
            *self = Self::empty(&self.heap);
            self.address = self.heap.allocate(len.saturating_mul(size_of::<T>()))?;
            self.capacity = len;
        }
        self.len = len;
        Ok(())
    }

    /// Makes this a copy of `values`.
    pub fn assign(&mut self, values: &[T]) -> Result<()> {
        self.resize(values.len())?;
        self.write(0, values)
    }

    /// Copies `values` to the elements from `first` on.
    pub fn write(&self, first: usize, values: &[T]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        self.heap.device.upload(self.address_of(first, values.len()), bytemuck::cast_slice(values))
    }

    /// Fills `values` with the elements from `first` on.
    pub fn read(&self, first: usize, values: &mut [T]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let address = self.address_of(first, values.len());
        self.heap.device.download(address, bytemuck::cast_slice_mut(values))
    }

    /// All elements, for a kernel.
    pub fn span(&self) -> Span<T> {
        self.slice(0, self.len)
    }

    /// `count` elements from `first`, for a kernel.
    pub fn slice(&self, first: usize, count: usize) -> Span<T> {
        Span::new(self.address_of(first, count), count)
    }

    fn address_of(&self, first: usize, count: usize) -> u64 {
        assert!(first + count <= self.len, "{count} elements from {first} of {}", self.len);
        self.address + (first * size_of::<T>()) as u64
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.capacity > 0 {
            self.heap.device.free(self.address);
            self.heap.give_back((self.capacity * size_of::<T>()) as u64);
        }
    }
}
