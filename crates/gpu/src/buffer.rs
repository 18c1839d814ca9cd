//! Typed arrays in device memory.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use rastrum_core::Result;
use rastrum_kernels::Span;

use crate::heap::{Block, Heap, Role, Shape};

/// An array that kernels can reach. It keeps its memory when it shrinks.
pub struct Buffer<T> {
    heap: Arc<Heap>,
    role: Role,
    block: Option<Arc<Block>>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// An array of no elements, which takes no memory. When it grows, it does so on the device.
    pub fn empty(heap: &Arc<Heap>) -> Self {
        Self::with_role(heap, Role::Frame)
    }

    /// An empty array that may be placed as `role` allows.
    pub fn with_role(heap: &Arc<Heap>, role: Role) -> Self {
        Self { heap: heap.clone(), role, block: None, len: 0, element: PhantomData }
    }

    /// A copy of `values`, on the device.
    pub fn from_slice(heap: &Arc<Heap>, values: &[T]) -> Result<Self> {
        Self::empty(heap).holding(values)
    }

    /// This, made a copy of `values`.
    pub fn holding(mut self, values: &[T]) -> Result<Self> {
        self.assign(values).map(|()| self)
    }

    /// Where its memory comes from.
    pub fn heap(&self) -> &Arc<Heap> {
        &self.heap
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The memory that this holds.
    pub fn bytes(&self) -> u64 {
        self.block.as_ref().map_or(0, |block| block.shape.bytes())
    }

    /// Sets the length. The content is undefined if that takes new memory.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        if bytes > self.bytes() {
            // Giving back first keeps the peak down.
            *self = Self::with_role(&self.heap, self.role);
            self.block = Some(self.heap.take(Shape::Bytes(bytes), self.role)?);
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

    /// Whether any of it is in mapped host memory now.
    pub fn is_on_host(&self) -> bool {
        self.block.as_ref().is_some_and(|block| block.is_on_host())
    }

    /// All elements, for a kernel. Where the role lets them move, it holds for one frame.
    pub fn span(&self) -> Span<T> {
        self.slice(0, self.len)
    }

    /// `count` elements from `first`, for a kernel.
    pub fn slice(&self, first: usize, count: usize) -> Span<T> {
        Span::new(self.address_of(first, count), count)
    }

    fn address_of(&self, first: usize, count: usize) -> u64 {
        assert!(first + count <= self.len, "{count} elements from {first} of {}", self.len);
        self.block.as_ref().map_or(0, |block| block.address()) + (first * size_of::<T>()) as u64
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(block) = &self.block {
            self.heap.give_back(block);
        }
    }
}
