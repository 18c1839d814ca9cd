//! How fast each memory space is read, by pattern, working set and size of L1.

use rastrum_core::{Error, Result, Size};
use rastrum_gpu::{Buffer, Gpu, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{PROBE_READS, PROBE_READS_SHARED};

use super::{Probe, SPLITS, check, noise, scramble};

const ELEMENT_BYTES: usize = 16;
/// An image of 8 × 8 elements.
const MIN_WORKING_SET: usize = 1 << 10;
/// The largest working set, in bytes.
pub const MAX_WORKING_SET: usize = 1 << 30;

const SPACES: [(&str, u32); 5] = [
    ("global", SPACE_GLOBAL),
    ("read-only", SPACE_READ_ONLY),
    ("texture", SPACE_TEXTURE),
    ("constant", SPACE_CONSTANT),
    ("shared", SPACE_SHARED),
];
const ACCESSES: [(&str, u32); 4] = [
    ("linear", ACCESS_LINEAR),
    ("tiled", ACCESS_TILED),
    ("random", ACCESS_RANDOM),
    ("uniform", ACCESS_UNIFORM),
];

/// A launch lasts about this long, so that its start and its first misses hardly count.
const LAUNCH_MS: f64 = 1.0;
/// About this many threads' sums are worked out again on the host.
const CHECKED_THREADS: usize = 64;

/// The speed of one way to read.
#[derive(Clone, Copy, Debug)]
pub struct ReadRate {
    /// `global`, `read-only`, `texture`, `constant` or `shared`.
    pub space: &'static str,
    /// `linear`, `tiled`, `random` or `uniform`.
    pub access: &'static str,
    /// One of [`SPLITS`].
    pub shared_percent: u32,
    /// The working set.
    pub bytes: usize,
    /// What reached the registers of the whole device.
    pub gigabytes_per_second: f64,
}

/// An image to read, on the host and on the device.
struct WorkingSet {
    words: Vec<u32>,
    buffer: Buffer<u32>,
    count: u32,
    width_shift: u32,
}

impl Probe {
    /// Sizes on both sides of the constant cache, of L1 at each split, and of L2.
    pub fn default_working_sets(&self) -> Result<Vec<usize>> {
        let l2 = self.real_gpu()?.l2_cache_bytes()? as usize;
        let mut sizes = vec![1 << 10, 16 << 10, 64 << 10, 128 << 10];
        sizes.extend([l2 / 4, 16 * l2].map(|bytes| bytes.next_power_of_two().min(MAX_WORKING_SET)));
        Ok(sizes)
    }

    /// Reads each of `working_sets` in every way that it fits.
    pub fn reads(&self, working_sets: &[usize]) -> Result<Vec<ReadRate>> {
        let is_usable = |bytes: usize| {
            bytes.is_power_of_two() && (MIN_WORKING_SET..=MAX_WORKING_SET).contains(&bytes)
        };
        if let Some(bytes) = working_sets.iter().find(|&&bytes| !is_usable(bytes)) {
            return Err(Error::Invalid(format!(
                "a working set must be a power of two from 1KiB to 1GiB, not {bytes} bytes"
            )));
        }
        let mut rates = Vec::new();
        working_sets.iter().try_for_each(|&bytes| self.read_every_way(bytes, &mut rates))?;
        Ok(rates)
    }

    fn read_every_way(&self, bytes: usize, rates: &mut Vec<ReadRate>) -> Result<()> {
        let (words, count) = (noise(bytes / 4), (bytes / ELEMENT_BYTES) as u32);
        let buffer = Buffer::from_slice(&self.heap, &words)?;
        let set = WorkingSet { words, buffer, count, width_shift: count.ilog2() / 2 };
        let size = Size::new(1 << set.width_shift, count >> set.width_shift);
        let texture = self.gpu().map(|gpu| gpu.array_texture(set.buffer.span().address(), size));
        let texture = texture.transpose()?;
        let has_constant = self.fill_constant(&set)?;
        for shared_percent in SPLITS {
            self.split(shared_percent)?;
            let fits = |&(_, space): &(_, u32)| match space {
                SPACE_CONSTANT => has_constant,
                SPACE_SHARED => count <= READS_SHARED_ELEMENTS && shared_percent > 0,
                _ => true,
            };
            for (space, space_code) in SPACES.into_iter().filter(fits) {
                for (access, access_code) in ACCESSES {
                    let handle = texture.as_ref().map_or(0, |texture| texture.handle);
                    let (gigabytes_per_second, is_right) =
                        self.read(&set, handle, space_code, access_code)?;
                    check(is_right, format_args!("{access} access to {space} memory"))?;
                    rates.push(ReadRate {
                        space,
                        access,
                        shared_percent,
                        bytes,
                        gigabytes_per_second,
                    });
                }
            }
        }
        Ok(())
    }

    /// Returns whether the set is now in constant memory.
    fn fill_constant(&self, set: &WorkingSet) -> Result<bool> {
        let Some(gpu) = self.gpu().filter(|_| set.count <= READS_CONSTANT_ELEMENTS) else {
            return Ok(false);
        };
        let address = gpu.constant_address(PROBE_READS, c"constant_elements")?;
        self.heap.device.upload(address, bytemuck::cast_slice(&set.words)).map(|()| true)
    }

    /// Gigabytes a second, and whether the sums were right.
    fn read(&self, set: &WorkingSet, texture: u64, space: u32, access: u32) -> Result<(f64, bool)> {
        let kernel = if space == SPACE_SHARED { PROBE_READS_SHARED } else { PROBE_READS };
        let blocks = self.gpu().map_or(2, Gpu::multiprocessors);
        let mut sums = set.starts(access, blocks);
        let first_positions = sums.clone();
        let starts = Buffer::from_slice(&self.heap, &first_positions)?;
        let results = Buffer::from_slice(&self.heap, &sums)?;
        let mut params = ReadsParams {
            elements: set.buffer.span().cast(),
            starts: starts.span(),
            sums: results.span(),
            texture,
            width_shift: set.width_shift,
            steps: READS_IN_FLIGHT,
            space,
            access,
        };
        // A trial that is mostly start-up says too few steps, so there are two.
        for _ in 0..2 {
            let ms = self.time(Launch::new(kernel, blocks, &params))?;
            let steps = (f64::from(params.steps) * (LAUNCH_MS / ms).clamp(1.0, 64.0)) as u32;
            params.steps = steps.next_multiple_of(READS_IN_FLIGHT);
        }
        let ms = self.time(Launch::new(kernel, blocks, &params))?;
        results.read(0, &mut sums)?;
        // An odd stride meets every lane.
        let mut checked = (0..sums.len()).step_by((sums.len() / CHECKED_THREADS) | 1);
        let is_right = checked
            .all(|thread| sums[thread] == set.sum(access, first_positions[thread], params.steps));
        let bytes = sums.len() * params.steps as usize * ELEMENT_BYTES;
        Ok((bytes as f64 / ms / 1e6, is_right))
    }
}

impl WorkingSet {
    /// Blocks start evenly spread, so that a line is read again only after all the others.
    fn starts(&self, access: u32, blocks: u32) -> Vec<u32> {
        let start = |thread: u32| {
            let (block, within) = (thread / READS_THREADS, thread % READS_THREADS);
            let first = (self.count / blocks * block).next_multiple_of(READS_THREADS);
            match access {
                ACCESS_RANDOM => scramble(thread),
                ACCESS_UNIFORM => first + within / 32,
                _ => first + within,
            }
        };
        (0..blocks * READS_THREADS).map(start).collect()
    }

    /// The sum of the words that a thread reads.
    fn sum(&self, access: u32, mut position: u32, steps: u32) -> u32 {
        let indices = std::iter::repeat_with(|| self.step(access, &mut position));
        let words = indices.take(steps as usize).flat_map(|at| &self.words[4 * at as usize..][..4]);
        words.fold(0, |sum: u32, &word| sum.wrapping_add(word))
    }

    /// The twin of `Walk::next` in the kernel.
    fn step(&self, access: u32, position: &mut u32) -> u32 {
        if access == ACCESS_RANDOM {
            *position = position.wrapping_mul(RANDOM_MULTIPLIER).wrapping_add(RANDOM_INCREMENT);
            return *position >> (32 - self.count.ilog2());
        }
        *position += if access == ACCESS_UNIFORM { READS_THREADS / 32 } else { READS_THREADS };
        let (place, width) = (*position % self.count, 1 << self.width_shift);
        if access != ACCESS_TILED {
            return place;
        }
        let (tile, lane, tiles_across) = (place / 32, place % 32, width / 4);
        (tile / tiles_across * 8 + lane / 4) * width + tile % tiles_across * 4 + lane % 4
    }
}
