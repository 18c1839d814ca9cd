//! Lets Ctrl-C end a long render. Python runs signal handlers only on its main thread, so the
//! caller stays free for that while another thread draws.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use rastrum::{Batch, Stream};
use rayon::ThreadPool;

use crate::errors::OrRaise;

const POLL: Duration = Duration::from_millis(50);
/// The samples that take about a tenth of a second, on a GPU and on one core.
const GPU_FRAME_SAMPLES: u64 = 1 << 28;
const CORE_FRAME_SAMPLES: u64 = 1 << 20;
/// A triangle costs at least this many times less than a sample, and a view as much as this many.
const TRIANGLES_PER_SAMPLE: u64 = 8;
const VIEW_SAMPLES: u64 = 256;
const PER_THREAD_STREAM: usize = 2;

thread_local! {
    static IS_HANDLING: Cell<bool> = const { Cell::new(false) };
}

/// Cuts `batch` into frames that each take a moment, on `cores` or with none on a GPU. Returns
/// whether there are several, and may be drawn by another thread.
pub fn cut_into_frames(batch: &mut Batch, triangles: u64, cores: Option<usize>) -> bool {
    if !batch.wait || batch.stream.map(Stream::as_raw) == Some(PER_THREAD_STREAM) {
        return false;
    }
    let settings = batch.settings;
    let per_pixel = u64::from(settings.msaa) * u64::from(settings.ssaa).pow(2);
    let samples = settings.size.pixel_count() as u64 * per_pixel;
    let view = samples + triangles / TRIANGLES_PER_SAMPLE + VIEW_SAMPLES;
    let frame = cores.map_or(GPU_FRAME_SAMPLES, |cores| cores as u64 * CORE_FRAME_SAMPLES);
    batch.views_per_frame = (frame / view).max(1) as usize;
    let lenses = batch.distortions.iter().flatten().count();
    batch.cameras.len() > batch.views_per_frame || lenses > 1
}

/// Runs `job` on `pool`. If a signal's handler raises, this sets `stop`, waits for the job, and
/// raises that. The caller must not hold the GIL.
pub fn watch<T: Send>(
    pool: &ThreadPool,
    stop: &AtomicBool,
    job: impl FnOnce() -> rastrum::Result<T> + Send,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(job())));
        loop {
            match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                done => return done.ok().map(OrRaise::or_raise),
            }
            let outer = IS_HANDLING.replace(true);
            let handled = Python::attach(|py| py.check_signals());
            IS_HANDLING.set(outer);
            if let Err(raised) = handled {
                stop.store(true, Relaxed);
                return Some(Err(raised));
            }
        }
    });
    outcome.expect("only a panic sends nothing, and the scope passes that on")
}

/// Whether this thread is in a signal's handler, and so holds the lock of a renderer.
pub fn is_handling() -> bool {
    IS_HANDLING.get()
}
