//! The size of L1, which no driver call tells, from the time of loads that wait for each other.

use bytemuck::Zeroable;
use rastrum_core::Result;
use rastrum_gpu::{Buffer, Launch};
use rastrum_kernels::PROBE_READS;
use rastrum_kernels::layouts::{ACCESS_CHASE, ReadsParams};

use super::{Probe, check};

const LINE_BYTES: usize = 128;
const LINE_WORDS: usize = LINE_BYTES / 4;
/// Every GPU's L1 holds the first, and none's the second, which every L2 does.
const FITTING_KIB: usize = 4;
const SPILLING_KIB: usize = 512;
/// At least one lap of the longest ring.
const STEPS: u32 = (SPILLING_KIB * 1024 / LINE_BYTES) as u32;
/// A ring fits while no more than this share of its loads miss.
const MOST_MISSES: f64 = 0.1;

/// One multiprocessor's L1 cache, at one split with shared memory.
#[derive(Clone, Copy, Debug)]
pub struct L1Cache {
    /// The share of the most shared memory that was asked for.
    pub shared_percent: u32,
    /// The most that it was seen to hold.
    pub bytes: usize,
    /// Nanoseconds for a load that hits.
    pub hit_ns: f64,
    /// Nanoseconds for a load that goes on to L2.
    pub miss_ns: f64,
}

impl Probe {
    /// Sets the split of the read probe's kernel, and measures what that leaves to L1.
    pub fn l1_cache(&self, shared_percent: u32) -> Result<L1Cache> {
        self.split(shared_percent)?;
        let (hit_ns, miss_ns) = (self.latency(FITTING_KIB)?, self.latency(SPILLING_KIB)?);
        let (mut fits, mut spills) = (FITTING_KIB, SPILLING_KIB);
        while spills - fits > 1 {
            let middle = fits.midpoint(spills);
            let misses = (self.latency(middle)? - hit_ns) / (miss_ns - hit_ns);
            *(if misses <= MOST_MISSES { &mut fits } else { &mut spills }) = middle;
        }
        Ok(L1Cache { shared_percent, bytes: fits << 10, hit_ns, miss_ns })
    }

    pub(super) fn split(&self, shared_percent: u32) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.prefer_shared(PROBE_READS, shared_percent))
    }

    /// Nanoseconds for each load round a ring of cache lines.
    fn latency(&self, kibibytes: usize) -> Result<f64> {
        let lines = (kibibytes << 10) / LINE_BYTES;
        let element_of = |line: usize| (line % lines * LINE_BYTES / 16) as u32;
        let ring = (0..lines * LINE_WORDS).map(|word| element_of(word / LINE_WORDS + 1));
        let ring = Buffer::from_slice(&self.heap, &ring.collect::<Vec<_>>())?;
        let end = Buffer::from_slice(&self.heap, &[u32::MAX])?;
        let chase = |steps: u32| {
            let (elements, sums) = (ring.span().cast(), end.span());
            let params =
                ReadsParams { elements, sums, steps, access: ACCESS_CHASE, ..Zeroable::zeroed() };
            let (ms, mut reached) = (self.time(Launch::new(PROBE_READS, 1, &params))?, [0]);
            end.read(0, &mut reached)?;
            let is_right = reached[0] == element_of(steps as usize);
            check(is_right, format_args!("a chase round {kibibytes} KiB")).map(|()| ms)
        };
        // The difference leaves out the launch, and the first lap, which always misses.
        Ok((chase(3 * STEPS + 1)? - chase(STEPS + 1)?) * 1e6 / f64::from(2 * STEPS))
    }
}
