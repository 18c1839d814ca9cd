//! Thirty-two fibers, and the operations in which they meet.

use std::iter;

use fastrand::Rng;

use crate::fiber::{Fiber, Operation, Request};
use crate::memory::POISON;

/// Threads in a warp.
pub const LANES: usize = 32;

/// A warp. Each lane that has not exited is in exactly one of the three masks.
pub struct Warp {
    first_thread: usize,
    fibers: [Fiber; LANES],
    requests: [Request; LANES],
    answers: [i64; LANES],
    ready: u32,
    at_warp_operation: u32,
    at_barrier: u32,
}

fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl Warp {
    /// A warp whose lanes are all about to start.
    pub fn new(first_thread: usize, fibers: [Fiber; LANES]) -> Self {
        Self {
            first_thread,
            fibers,
            requests: [Request::NONE; LANES],
            answers: [0; LANES],
            ready: u32::MAX,
            at_warp_operation: 0,
            at_barrier: 0,
        }
    }

    /// Whether some lane can run.
    pub fn is_ready(&self) -> bool {
        self.ready != 0
    }

    /// Runs every ready lane until it stops, then completes the operations that can complete.
    pub fn step(&mut self, rng: &mut Rng) -> Result<(), String> {
        // An odd stride visits every lane once.
        let [start, stride, flip, ..] = rng.u64(..).to_le_bytes().map(usize::from);
        for turn in 0..LANES {
            let lane = ((start + turn * (stride | 1)) ^ flip) % LANES;
            if self.ready >> lane & 1 != 0 {
                self.run_lane(lane)?;
            }
        }
        self.ready = 0;
        self.complete_operations();
        Ok(())
    }

    #[inline]
    fn run_lane(&mut self, lane: usize) -> Result<(), String> {
        let Some(&request) = self.fibers[lane].resume(self.answers[lane]) else { return Ok(()) };
        self.requests[lane] = request;
        match request.operation {
            Operation::SyncThreads => self.at_barrier |= 1 << lane,
            _ if request.mask >> lane & 1 != 0 => self.at_warp_operation |= 1 << lane,
            _ => return Err(self.describe_fault(lane)),
        }
        Ok(())
    }

    #[cold]
    fn describe_fault(&self, lane: usize) -> String {
        let request = &self.requests[lane];
        let fault = match request.operation {
            Operation::Fail => format!("check failed: {}", request.message()),
            other => format!("the mask {:#010x} of {other:?} leaves out this lane", request.mask),
        };
        format!("thread {}, {}: {fault}", self.first_thread + lane, request.site())
    }

    /// An operation completes once every lane of its mask has asked for the same or has exited.
    fn complete_operations(&mut self) {
        let live = self.at_warp_operation | self.at_barrier;
        let mut unseen = self.at_warp_operation;
        while let Some(first) = lanes(unseen).next() {
            let Request { operation, mask, .. } = self.requests[first];
            let group = self
                .select(unseen & mask, |other| other.operation == operation && other.mask == mask);
            unseen &= !group;
            if group == mask & live {
                self.answer(operation, group);
                self.at_warp_operation &= !group;
                self.ready |= group;
            }
        }
    }

    fn select(&self, among: u32, test: impl Fn(&Request) -> bool) -> u32 {
        lanes(among).fold(0, |mask, lane| mask | u32::from(test(&self.requests[lane])) << lane)
    }

    fn answer(&mut self, operation: Operation, group: u32) {
        let values = lanes(group).map(|lane| self.requests[lane].value);
        let common = match operation {
            Operation::Shuffle => return self.shuffle(group),
            Operation::Match => return self.match_values(group),
            Operation::Ballot => self.select(group, |request| request.value != 0).into(),
            Operation::Add => values.sum(),
            Operation::Min => values.fold(i64::MAX, i64::min),
            Operation::Max => values.fold(i64::MIN, i64::max),
            Operation::Or => values.fold(0, |all, value| all | value),
            Operation::And => values.fold(-1, |all, value| all & value),
            Operation::SyncWarp | Operation::SyncThreads | Operation::Fail => 0,
        };
        lanes(group).for_each(|lane| self.answers[lane] = common);
    }

    fn shuffle(&mut self, group: u32) {
        for lane in lanes(group) {
            let source = self.requests[lane].source_lane as usize;
            self.answers[lane] = match group >> source & 1 {
                0 => i64::from(POISON) << 32 | i64::from(POISON),
                _ => self.requests[source].value,
            };
        }
    }

    fn match_values(&mut self, mut group: u32) {
        while let Some(first) = lanes(group).next() {
            let equal = self.select(group, |other| other.value == self.requests[first].value);
            lanes(equal).for_each(|lane| self.answers[lane] = equal.into());
            group &= !equal;
        }
    }

    /// The threads that wait at a block barrier, with their requests.
    pub fn barrier_requests(&self) -> impl Iterator<Item = (usize, &Request)> {
        lanes(self.at_barrier).map(|lane| (self.first_thread + lane, &self.requests[lane]))
    }

    /// Lets the lanes at the block barrier go on, with the number of votes cast there.
    pub fn pass_barrier(&mut self, votes: i64) {
        self.answers = [votes; LANES];
        self.ready = std::mem::take(&mut self.at_barrier);
    }

    /// Once no lane is ready, fails if one still waits for others of its warp.
    pub fn check_for_deadlock(&self) -> Result<(), String> {
        let Some(lane) = lanes(self.at_warp_operation).next() else { return Ok(()) };
        let Request { operation, mask, .. } = self.requests[lane];
        let absent = self.select(mask & (self.at_warp_operation | self.at_barrier), |other| {
            other.operation != operation || other.mask != mask
        });
        let describe = |lane: usize| {
            let request @ Request { operation, mask, .. } = &self.requests[lane];
            let thread = self.first_thread + lane;
            format!(
                "thread {thread} waits at {} ({operation:?}, mask {mask:#010x})",
                request.site()
            )
        };
        let both: Vec<_> = iter::once(lane).chain(lanes(absent).take(1)).map(describe).collect();
        Err(format!("deadlock: {}", both.join(", but ")))
    }
}
