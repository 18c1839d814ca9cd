//! The launches of one operator, and the scratch memory that they need.

use bytemuck::{Pod, Zeroable};
use rastrum_core::{Error, Result};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::diff::*;
use rastrum_kernels::{DIFF_CLEAR, DIFF_FINISH_SUMS, Kernel, Span};

/// Launches in order. If a plan needs scratch memory, make it again with that memory's address.
#[derive(Debug)]
pub struct Plan {
    pub(crate) launches: Vec<Launch>,
    /// How many blocks keep the processor busy.
    pub(crate) busy_blocks: u32,
    repeatable: bool,
    scratch_address: u64,
    scratch_bytes: usize,
}

impl Plan {
    pub(crate) fn new(busy_blocks: u32, repeatable: bool, scratch_address: u64) -> Self {
        Self { launches: Vec::new(), busy_blocks, repeatable, scratch_address, scratch_bytes: 0 }
    }

    /// How much scratch memory the launches use. It may hold anything at first.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    pub(crate) fn scratch<T>(&mut self, count: usize) -> Span<T> {
        let span = Span::new(self.scratch_address + self.scratch_bytes as u64, count);
        self.scratch_bytes += (count * size_of::<T>()).next_multiple_of(256);
        span
    }

    /// Runs `kernel` with at least `threads` threads.
    pub(crate) fn launch(
        &mut self,
        kernel: &'static Kernel,
        threads: usize,
        params: &impl Pod,
    ) -> Result<()> {
        let Ok(threads) = u32::try_from(threads) else {
            return Err(Error::Invalid(format!("{threads} elements are more than 2^32 - 1")));
        };
        if threads > 0 {
            self.launches.push(Launch::new(kernel, threads.div_ceil(THREADS), params));
        }
        Ok(())
    }

    /// Sets up to [`MAX_CLEARED`] arrays to 0.
    pub(crate) fn clear(&mut self, arrays: &[Span<u32>]) -> Result<()> {
        let (mut params, mut blocks) = (ClearParams::zeroed(), 0);
        for (index, &array) in arrays.iter().enumerate() {
            blocks += array.count().div_ceil((4 * CLEARED_PER_THREAD * THREADS) as usize);
            (params.arrays[index], params.end_blocks[index]) = (array, blocks as u32);
        }
        self.launch(DIFF_CLEAR, blocks * THREADS as usize, &params)
    }

    /// Runs a kernel that adds to `gradients` from many threads.
    pub(crate) fn accumulate<const N: usize, Params: Pod>(
        &mut self,
        kernel: &'static Kernel,
        threads: u32,
        gradients: [Span<f32>; N],
        mut params: Params,
        set_sums: fn(&mut Params, [Sums; N]),
    ) -> Result<()> {
        let exact = self.repeatable && gradients.iter().any(|values| values.count() > 0);
        let sums = gradients.map(|values| Sums {
            values,
            integers: self.scratch(if exact { values.count() } else { 0 }),
            pass: 0,
        });
        self.clear(sums.map(|each| [each.values.cast(), each.integers.cast()]).as_flattened())?;
        let passes: &[u32] = if exact { &[PASS_MEASURE, PASS_INTEGER] } else { &[PASS_FLOAT] };
        for &pass in passes {
            set_sums(&mut params, sums.map(|each| Sums { pass: pass.into(), ..each }));
            self.launch(kernel, threads as usize, &params)?;
        }
        sums.iter().try_for_each(|each| self.launch(DIFF_FINISH_SUMS, each.integers.count(), each))
    }
}
