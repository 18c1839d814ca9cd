//! Hands assets to a worker, and starts another when that one dies, hangs or takes too much.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::time::Instant;

use rastrum::unstable::megabytes;
use rastrum::{Error, Result};

use super::Args;
use super::child::{Child, Event, total_memory};
use super::inputs::Asset;
use super::log::Log;
use super::messages::{Fault, Orders, Report, Task, Verdict};
use super::progress::{Position, Progress};
use super::tally::Tally;
use crate::interrupt::Interrupt;

/// A loaded scene is taken to need this many times the size of its file.
const GROWTH_ON_LOADING: u64 = 10;
/// With this much memory for each core, the worker may keep what it frees.
const AMPLE_BYTES_PER_CORE: u64 = 1 << 30;
/// After this many workers in a row have died before they got an asset, the job gives up.
const MOST_FALSE_STARTS: usize = 3;

/// Why a job ends before its last asset.
pub enum Halt {
    Signal(u8),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// An asset that the worker has.
struct InFlight {
    file_bytes: u64,
    views: usize,
    /// The `clock` at its last progress.
    heard_at: f64,
}

pub struct Supervisor<'a> {
    args: &'a Args,
    assets: &'a [Asset],
    views_each: usize,
    worker_line: Vec<OsString>,
    job_memory: u64,
    interrupt: Interrupt,
    /// The first worker's hash of the settings. Each later one reads their files again.
    settings: Option<String>,
    /// Seconds, without those for which the whole job was suspended.
    clock: f64,
    in_flight: BTreeMap<usize, InFlight>,
    false_starts: usize,
    tally: Tally,
    log: Log,
    progress: Progress,
}

impl<'a> Supervisor<'a> {
    pub fn new(args: &'a Args, assets: &'a [Asset], views_each: usize, log: Log) -> Result<Self> {
        Ok(Self {
            args,
            assets,
            views_each,
            worker_line: crate::Invocation::current().again().map_err(cannot_start)?,
            job_memory: args.job_memory.unwrap_or(total_memory().unwrap_or(u64::MAX) / 4 * 3),
            interrupt: Interrupt::watch()?,
            settings: None,
            clock: 0.0,
            in_flight: BTreeMap::new(),
            false_starts: 0,
            tally: Tally::default(),
            log,
            progress: Progress::new(assets.len(), views_each),
        })
    }

    pub fn run(&mut self) -> Result<(), Halt> {
        let mut jobs = self.args.jobs.map_or((cores() / 2).clamp(2, 8), usize::from);
        let mut waiting = (0..self.assets.len()).collect();
        while let Some(fault) = self.run_worker(&mut waiting, jobs)? {
            let (failures, reason) = (self.tally.failed.len(), &fault.reason);
            if !self.in_flight.is_empty() {
                self.progress
                    .note(format_args!("warning: {reason}; retrying the assets in flight"));
            }
            let mut suspects = self.record_all(&Verdict::Retried { error: fault.reason })?;
            while let Some(fault) = self.run_worker(&mut suspects, 1)? {
                self.record_all(&Verdict::Failed { error: fault.reason })?;
            }
            // Each fitted alone, so together they were too many.
            if fault.is_shortage && self.tally.failed.len() == failures {
                jobs = jobs.div_ceil(2);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Tally {
        self.tally
    }

    /// Has one worker go through `queue`. Returns the fault that ended it early, if one did.
    fn run_worker(
        &mut self,
        queue: &mut VecDeque<usize>,
        jobs: usize,
    ) -> Result<Option<Fault>, Halt> {
        if queue.is_empty() {
            return Ok(None);
        }
        // One job has all the memory to itself, so nothing loads beside it.
        let lanes = if jobs == 1 { 1 } else { queue.len().min(2 * jobs) };
        let is_ample = self.job_memory / cores() as u64 >= AMPLE_BYTES_PER_CORE;
        let keeps_memory = is_ample && self.tally.restarts == 0;
        let mut child = Child::spawn(&self.worker_line, keeps_memory).map_err(cannot_start)?;
        child.tell(&Orders {
            lanes,
            renderers: jobs.min(lanes),
            keeps_memory,
            backend: self.tally.backend.clone(),
            drafts: self.log.fresh_drafts(self.tally.restarts).into(),
        });
        let ended = self.watch_worker(&mut child, queue, lanes);
        for event in child.end() {
            match event {
                Event::Report(Report::Finished { index, verdict }) => {
                    self.record(index, &verdict, 0)?
                }
                Event::Text(line) => self.progress.relay(line),
                Event::Report(_) => {}
            }
        }
        let Some(fault) = ended? else { return Ok(None) };
        // Ctrl-C reaches the worker too, and that is no fault of its assets.
        self.check_signal()?;
        self.tally.restarts += 1;
        self.false_starts += 1;
        if self.false_starts > MOST_FALSE_STARTS {
            return Err(Error::Device(format!("rendering cannot start: {}", fault.reason)).into());
        }
        Ok(Some(fault))
    }

    fn watch_worker(
        &mut self,
        child: &mut Child,
        queue: &mut VecDeque<usize>,
        lanes: usize,
    ) -> Result<Option<Fault>, Halt> {
        // Until it is ready, the worker itself is what may hang.
        let mut starting_since = Some(self.clock);
        while !(queue.is_empty() && self.in_flight.is_empty()) {
            self.check_signal()?;
            let start = Instant::now();
            while starting_since.is_none()
                && self.in_flight.len() < lanes
                && self.offer(child, queue)
            {}
            match child.listen() {
                Err(fault) | Ok(Some(Event::Report(Report::Fault(fault)))) => {
                    return Ok(Some(fault));
                }
                Ok(Some(Event::Report(report))) => {
                    starting_since = None;
                    self.handle(report, child.bytes)?;
                }
                Ok(Some(Event::Text(line))) => self.progress.relay(line),
                Ok(None) => {}
            }
            self.clock += start.elapsed().as_secs_f64().min(1.0);
            if let Some(fault) = self.overrun(child, starting_since) {
                return Ok(Some(fault));
            }
            self.progress.show(self.position());
        }
        Ok(None)
    }

    /// Hands over the first of `queue`, unless that is likely to break the memory bound.
    fn offer(&mut self, child: &mut Child, queue: &mut VecDeque<usize>) -> bool {
        let Some(&index) = queue.front() else { return false };
        let Asset { path, name, known_as, .. } = &self.assets[index];
        let file_bytes = path.metadata().map_or(0, |metadata| metadata.len());
        let files = self.in_flight.values().map(|flight| flight.file_bytes);
        let to_come = files.fold(file_bytes, u64::saturating_add).saturating_mul(GROWTH_ON_LOADING);
        if !self.in_flight.is_empty() && to_come > self.job_memory.saturating_sub(child.bytes) {
            return false;
        }
        child.tell(&Task {
            index,
            path: path.into(),
            name: name.clone(),
            known_as: known_as.clone(),
        });
        self.in_flight.insert(index, InFlight { file_bytes, views: 0, heard_at: self.clock });
        self.false_starts = 0;
        queue.pop_front().is_some()
    }

    fn handle(&mut self, report: Report, host_bytes: u64) -> Result<()> {
        match report {
            Report::Ready { backend, device, settings } => {
                if *self.settings.get_or_insert_with(|| settings.clone()) != settings {
                    let fault = "the camera file, shader or stages changed while the job ran";
                    return Err(Error::Invalid(fault.into()));
                }
                (self.tally.backend, self.tally.device) = (Some(backend), Some(device));
            }
            Report::Progress { index, views } => {
                if let Some(flight) = self.in_flight.get_mut(&index) {
                    (flight.views, flight.heard_at) = (views, self.clock);
                }
            }
            Report::Finished { index, verdict } => self.record(index, &verdict, host_bytes)?,
            Report::Uncompiled(log) => return Err(Error::Compile(log)),
            Report::Refused(reason) => return Err(Error::Invalid(reason)),
            Report::Fatal(reason) | Report::Fault(Fault { reason, .. }) => {
                let advice = self.tally.backend.as_ref().map_or("", |_| "; --resume does the rest");
                return Err(Error::Device(reason + advice));
            }
        }
        Ok(())
    }

    fn overrun(&self, child: &Child, starting_since: Option<f64>) -> Option<Fault> {
        let (seconds, bytes) = (self.args.asset_timeout, self.job_memory);
        let mut heard = self.in_flight.values().map(|flight| flight.heard_at).chain(starting_since);
        if child.bytes > bytes {
            let bound = megabytes(bytes);
            return Some(Fault::shortage(format!(
                "rendering took over the {bound} of --job-memory"
            )));
        }
        (heard.any(|at| self.clock - at > seconds))
            .then(|| Fault::new(format_args!("no progress in the {seconds} s of --asset-timeout")))
    }

    /// Records what became of an asset in flight.
    fn record(&mut self, index: usize, verdict: &Verdict, host_bytes: u64) -> Result<()> {
        let (asset, tally) = (&self.assets[index], &mut self.tally);
        self.in_flight.remove(&index);
        match verdict {
            Verdict::Done { remarks, .. } => {
                tally.done += 1;
                tally.views += remarks.views;
                tally.empty_views += remarks.empty_views.len();
            }
            Verdict::Skipped(_) => tally.skipped += 1,
            Verdict::Incomplete { missing, .. } => {
                let (path, names) = (asset.path.display(), missing.join(", "));
                self.progress.note(format_args!("incomplete: {path}: it lacks {names}"));
                tally.incomplete.insert(index, missing.clone());
            }
            Verdict::Failed { error } => {
                let path = asset.path.to_string_lossy();
                let subject =
                    if error.contains(&*path) { String::new() } else { format!("{path}: ") };
                self.progress.note(format_args!("failed: {subject}{error}"));
                tally.failed.insert(index, error.clone());
            }
            Verdict::Retried { .. } => {}
        }
        self.log.append(asset, verdict, host_bytes)
    }

    fn record_all(&mut self, verdict: &Verdict) -> Result<VecDeque<usize>> {
        let indices: VecDeque<usize> = self.in_flight.keys().copied().collect();
        indices.iter().try_for_each(|&index| self.record(index, verdict, 0))?;
        Ok(indices)
    }

    fn position(&self) -> Position {
        let Tally { done, skipped, ref failed, ref incomplete, .. } = self.tally;
        let under_way: usize = self.in_flight.values().map(|flight| flight.views).sum();
        let assets = done + skipped + incomplete.len() + failed.len();
        Position {
            assets,
            failed: failed.len(),
            views_passed: assets * self.views_each + under_way,
            views_written: self.tally.views + under_way,
        }
    }

    fn check_signal(&self) -> Result<(), Halt> {
        self.interrupt.signal().map_or(Ok(()), |number| Err(Halt::Signal(number)))
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn cannot_start(cause: std::io::Error) -> Error {
    Error::Device(format!("cannot start the rendering process: {cause}"))
}
