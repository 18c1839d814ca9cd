//! How fast each kind of host memory crosses the bus, and how fast the host reads and writes it.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use rastrum_core::{Error, Result};
use rastrum_gpu::{Buffer, Device, Gpu, HostMemory, Launch};
use rastrum_kernels::layouts::{COPY_THREADS, CopyJob, CopyParams};
use rastrum_kernels::{PROBE_COPY, Span};

use super::{Probe, check, median_after_warm_up, noise};

const MAX_BYTES: usize = 1 << 30;
/// Small copies are repeated until a run has moved this much, or has made `MOST_REPEATS`.
const RUN_BYTES: usize = 32 << 20;
const MOST_REPEATS: usize = 100;
/// A host may read write-combined memory at a few megabytes a second. So it first reads this much
/// of any memory, and from then on only as much as it can in `READ_SECONDS`.
const TRIAL_READ_BYTES: usize = 4 << 10;
const READ_SECONDS: f64 = 0.01;

/// Gigabytes a second on the host's clock, with the wait for each copy.
#[derive(Clone, Copy, Debug)]
pub struct TransferRates {
    /// The host's side of the copy.
    pub memory: HostMemory,
    /// The size of each copy.
    pub bytes: usize,
    /// From the host.
    pub to_device: f64,
    /// To the host.
    pub to_host: f64,
    /// The sum of both directions at once.
    pub both: f64,
    /// One host thread filling the memory.
    pub host_write: f64,
    /// One host thread summing it.
    pub host_read: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToDevice,
    ToHost,
    Both,
}

/// The two ends of a copy each way. `outgoing` and `on_device` hold `data`.
struct Ends<'a> {
    gpu: &'a Gpu,
    kind: HostMemory,
    data: &'a [u8],
    outgoing: &'a mut [u8],
    arrived: Buffer<u8>,
    on_device: Buffer<u8>,
    incoming: &'a mut [u8],
    /// How much of either the host can afford to read.
    readable: usize,
}

impl Probe {
    /// Copies each of `sizes` bytes with each kind of host memory.
    pub fn transfers(&self, sizes: &[usize]) -> Result<Vec<TransferRates>> {
        let is_usable =
            |bytes: usize| bytes.is_multiple_of(16) && (16..=MAX_BYTES).contains(&bytes);
        if let Some(bytes) = sizes.iter().find(|&&bytes| !is_usable(bytes)) {
            return Err(Error::Invalid(format!(
                "a copy must be a multiple of 16 bytes and at most 1GiB, not {bytes} bytes"
            )));
        }
        let (gpu, most) = (self.real_gpu()?, sizes.iter().copied().max().unwrap_or(16));
        let (data, mut rates) = (noise(most / 4), Vec::new());
        for kind in HostMemory::ALL {
            let (mut outgoing, mut incoming) =
                (gpu.host_memory(kind, most)?, gpu.host_memory(kind, most)?);
            for &bytes in sizes {
                let data = &bytemuck::cast_slice(&data)[..bytes];
                let mut ends = Ends {
                    gpu,
                    kind,
                    data,
                    outgoing: &mut (*outgoing).as_mut()[..bytes],
                    arrived: Buffer::from_slice(&self.heap, data)?,
                    on_device: Buffer::from_slice(&self.heap, data)?,
                    incoming: &mut (*incoming).as_mut()[..bytes],
                    readable: bytes.min(TRIAL_READ_BYTES),
                };
                rates.push(ends.measure()?);
            }
        }
        Ok(rates)
    }
}

impl Ends<'_> {
    fn measure(&mut self) -> Result<TransferRates> {
        let (memory, bytes) = (self.kind, self.data.len());
        let host_write = host_rate(bytes, || black_box(&mut *self.outgoing).fill(1))?;
        self.outgoing.copy_from_slice(self.data);
        let affordable = (self.host_read_rate()? * 1e9 * READ_SECONDS) as usize;
        self.readable = affordable.clamp(self.readable, bytes);
        let host_read = self.host_read_rate()?;
        let [to_device, to_host, both] = [Direction::ToDevice, Direction::ToHost, Direction::Both]
            .map(|way| self.checked_rate(way));
        let (to_device, to_host, both) = (to_device?, to_host?, both?);
        Ok(TransferRates { memory, bytes, to_device, to_host, both, host_write, host_read })
    }

    fn host_read_rate(&self) -> Result<f64> {
        let words = self.outgoing[..self.readable].as_chunks().0;
        let add = |sum: u64, word: &[u8; 8]| sum.wrapping_add(u64::from_ne_bytes(*word));
        host_rate(self.readable, || {
            black_box(black_box(words).iter().fold(0, add));
        })
    }

    fn checked_rate(&mut self, direction: Direction) -> Result<f64> {
        let bytes = self.data.len();
        self.incoming.fill(0);
        self.arrived.write(0, self.incoming)?;
        // The copies run on other streams than that upload.
        self.arrived.read(0, &mut [0])?;
        let repeats = (RUN_BYTES / bytes).clamp(1, MOST_REPEATS);
        let seconds = match self.kind {
            HostMemory::Mapped => self.time_kernel(direction, repeats)?,
            _ => median_after_warm_up(|| self.time_copies(direction, repeats))?,
        };
        let is_right = (direction == Direction::ToDevice || self.is_incoming_right())
            && (direction == Direction::ToHost || self.is_arrived_right()?);
        check(is_right, format_args!("a copy of {bytes} bytes of {} memory", self.kind.name()))?;
        let ways = if direction == Direction::Both { 2 } else { 1 };
        Ok((ways * repeats * bytes) as f64 / seconds / 1e9)
    }

    /// Compares every piece, or where reading is slow an even spread of them.
    fn is_incoming_right(&self) -> bool {
        let pieces = self.incoming.rchunks(64).zip(self.data.rchunks(64));
        pieces.step_by(self.data.len() / self.readable).all(|(got, sent)| got == sent)
    }

    fn is_arrived_right(&self) -> Result<bool> {
        let mut arrived = vec![0; self.data.len()];
        self.arrived.read(0, &mut arrived).map(|()| arrived == self.data)
    }

    /// Each direction has a thread and a stream, as a copy of pageable memory holds its thread.
    fn time_copies(&mut self, direction: Direction, repeats: usize) -> Result<f64> {
        let (up, down) = (self.gpu.copy_stream()?, self.gpu.copy_stream()?);
        let (arrived, on_device) = (self.arrived.span().address(), self.on_device.span().address());
        let (outgoing, incoming, together) =
            (&*self.outgoing, &mut *self.incoming, Barrier::new(2));
        let repeat = |skipped: Direction, copy: &mut dyn FnMut() -> Result<()>| {
            together.wait();
            let start = Instant::now();
            (0..repeats).filter(|_| direction != skipped).try_for_each(|_| copy())?;
            Ok((direction != skipped).then(|| (start, Instant::now())))
        };
        let periods: [Result<_>; 2] = thread::scope(|scope| {
            let other =
                scope.spawn(|| repeat(Direction::ToHost, &mut || up.upload(arrived, outgoing)));
            let own = repeat(Direction::ToDevice, &mut || down.download(on_device, incoming));
            [own, other.join().expect("a copy does not panic")]
        });
        let periods = periods.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let whole = periods.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        Ok(whole.map_or(0.0, |(start, end)| (end - start).as_secs_f64()))
    }

    fn time_kernel(&mut self, direction: Direction, repeats: usize) -> Result<f64> {
        let elements = self.data.len() / 16;
        let job = |from: u64, to: u64, skipped: Direction| {
            let length = if direction == skipped { 0 } else { elements };
            CopyJob { from: Span::new(from, length), to: Span::new(to, length) }
        };
        let (arrived, on_device) = (self.arrived.span().address(), self.on_device.span().address());
        // Addressing is unified, so the kernel uses the host's pointers.
        let jobs = [
            job(self.outgoing.as_ptr() as u64, arrived, Direction::ToHost),
            job(on_device, self.incoming.as_mut_ptr() as u64, Direction::ToDevice),
        ];
        let pairs = (elements as u32).div_ceil(COPY_THREADS).min(self.gpu.multiprocessors());
        let launches = [Launch::new(PROBE_COPY, 2 * pairs, &CopyParams { jobs })];
        time_repeats(repeats, || self.gpu.run(&launches).map(drop))
    }
}

fn host_rate(bytes: usize, mut work: impl FnMut()) -> Result<f64> {
    let repeats = ((1 << 16) / bytes).max(1);
    let seconds = time_repeats(repeats, || {
        work();
        Ok(())
    })?;
    Ok((repeats * bytes) as f64 / seconds / 1e9)
}

/// The seconds that `work` takes `repeats` times over.
fn time_repeats(repeats: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    median_after_warm_up(|| {
        let start = Instant::now();
        (0..repeats).try_for_each(|_| work()).map(|()| start.elapsed().as_secs_f64())
    })
}
