//! What the cache needs of a back end.

use bytemuck::Pod;
use glam::DVec3;
use rastrum_core::{Camera, Result, Settings};
use rastrum_kernels::layouts::LIGHT_THREADS;
use rastrum_kernels::{Kernel, Span};

use super::extent::{Extent, MeshBoxes};

/// Bytes that a back end's kernels can reach. They stay where they are until this is dropped.
pub trait Memory: Send + Sync {
    /// Where they start: a multiple of 16.
    fn address(&self) -> u64;

    /// Overwrites those from `first` on, after all earlier work.
    fn write(&mut self, first: usize, bytes: &[u8]) -> Result<()>;

    /// Copies out those from `first` on, after all earlier work.
    fn read(&self, first: usize, bytes: &mut [u8]) -> Result<()>;
}

/// A back end with its scene. Operations take effect in the order of the calls, and every span that
/// they are given lies in memory that it has allocated.
pub trait LightDevice {
    /// Where the scene now is. Its floor is wanted only if `up` is given.
    fn extent(&self, up: Option<DVec3>, boxes: &mut MeshBoxes) -> Result<Extent>;

    /// Takes `bytes` of undefined content.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// Runs `blocks` blocks of a kernel of `kernels/lighting`.
    fn launch(&self, kernel: &'static Kernel, blocks: u32, params: &[u8]) -> Result<()>;

    /// Draws the scene into `targets`, one for each output, as `[view][y][x][channel]`.
    /// `settings` ask for nothing that the cache holds.
    fn draw(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        targets: &[Span<u32>],
    ) -> Result<()>;
}

impl dyn LightDevice + '_ {
    pub(super) fn array<T>(&self, count: usize) -> Result<Array<T>> {
        let memory = self.allocate(count * size_of::<T>())?;
        Ok(Array { span: Span::new(memory.address(), count), memory })
    }

    pub(super) fn array_of<T: Pod>(&self, values: &[T]) -> Result<Array<T>> {
        let mut array = self.array(values.len())?;
        array.memory.write(0, bytemuck::cast_slice(values)).map(|()| array)
    }

    pub(super) fn run(
        &self,
        kernel: &'static Kernel,
        threads: usize,
        with: &impl Pod,
    ) -> Result<()> {
        self.launch(kernel, blocks(threads), bytemuck::bytes_of(with))
    }
}

/// The blocks that hold `threads`.
pub fn blocks(threads: usize) -> u32 {
    threads.div_ceil(LIGHT_THREADS as usize) as u32
}

/// Memory, and the elements in it.
pub(super) struct Array<T> {
    pub span: Span<T>,
    pub memory: Box<dyn Memory>,
}

impl<T> Array<T> {
    /// Sets `count` elements from `first` on to zero, as a raw depth is where nothing is drawn.
    pub fn clear(&mut self, first: usize, count: usize) -> Result<()> {
        self.memory.write(first * size_of::<T>(), &vec![0; count * size_of::<T>()])
    }
}

/// A value that is made again only when what it was made for changes.
pub(super) struct Kept<Key, Value>(Option<(Key, Value)>);

impl<Key, Value> Default for Kept<Key, Value> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Key: PartialEq, Value> Kept<Key, Value> {
    pub fn held(&mut self) -> Option<&mut (Key, Value)> {
        self.0.as_mut()
    }

    /// The old value goes before `make` runs, so that the two are never held together.
    pub fn get(&mut self, key: Key, make: impl FnOnce() -> Result<Value>) -> Result<&mut Value> {
        let value = match self.0.take().filter(|(held, _)| *held == key) {
            Some((_, value)) => value,
            None => make()?,
        };
        Ok(&mut self.0.insert((key, value)).1)
    }
}
