//! What to draw, how to run it, and what came of it.

use std::ops::Range;

use bytemuck::Zeroable;
use rastrum_core::{Camera, Result, Settings, Stage};
use rastrum_gpu::Launch;
use rastrum_kernels::layouts::{Frame, Tally};

use crate::geometry::DeviceScene;
use crate::passes::{Images, Picking};

/// A frame of pinhole views, with no supersampling.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub cameras: &'a [Camera],
    pub settings: &'a Settings,
    pub keep_tally: bool,
    pub run: Run<'a>,
    /// Gives what is to follow each batch. A batch that overflows is followed by it each time.
    pub ending: &'a dyn Fn(&Batch) -> Result<Ending>,
    pub picker: Option<Picker<'a>>,
}

/// Gives the samples of a batch of one camera that are to be shaded, in place of all.
pub(crate) type Picker<'a> = &'a dyn Fn(&Batch) -> Result<Picking>;

/// How a frame's launches are run.
#[derive(Clone, Copy)]
pub(crate) enum Run<'a> {
    /// Timed, and waited for.
    Wait,
    /// With no wait, unless only the host could mend a full queue.
    Queue,
    /// By a function that watches them.
    By(&'a dyn Fn(&[Launch]) -> Result<()>),
}

/// The cameras that the device holds at once.
pub(crate) struct Batch<'a> {
    pub cameras: Range<usize>,
    pub frame: Frame,
    pub images: &'a Images,
    pub scene: &'a DeviceScene,
}

/// Launches that follow a batch with no wait between.
#[derive(Default)]
pub(crate) struct Ending {
    /// They count as part of the frame.
    pub finishing: Vec<Launch>,
    /// They write to memory that differs from call to call, so no graph holds them.
    pub delivering: Vec<Launch>,
}

/// What frames have cost, summed.
pub(crate) struct Cost {
    pub ms: f64,
    pub tally: Tally,
    pub idle_stage: Option<Stage>,
    pub most_batches: usize,
    pub forced_sampler: bool,
}

impl<'a> Request<'a> {
    /// One that is waited for, and that nothing follows.
    pub fn new(cameras: &'a [Camera], settings: &'a Settings) -> Self {
        let ending = &|_: &Batch| Ok(Ending::default());
        Self { cameras, settings, keep_tally: false, run: Run::Wait, ending, picker: None }
    }
}

impl Default for Cost {
    fn default() -> Self {
        Self {
            ms: 0.0,
            tally: Tally::zeroed(),
            idle_stage: None,
            most_batches: 0,
            forced_sampler: false,
        }
    }
}
