//! Draws a shot's views and turns them into files, encoding one batch while the next is drawn.

use std::sync::{Mutex, OnceLock, mpsc};
use std::time::Instant;

use rastrum::unstable::image::{Format, Readout};
use rastrum::unstable::read_views;
use rastrum::{Error, FrameStats, Renderer, Result};

use super::{Pass, Recipe, Save};
use crate::options::Shot;

/// Views are drawn in batches of about this many samples, so that memory stays bounded.
const BATCH_SAMPLES: usize = 1 << 24;
/// About this many pixels may be waiting for the encoders.
const WAITING_PIXELS: usize = 1 << 26;

/// The content of one file.
pub struct Print<'a> {
    pub save: &'a Save,
    pub view: usize,
    pub bytes: Vec<u8>,
    /// Whether it shows nothing but the background.
    pub is_blank: bool,
}

/// Times are in milliseconds.
#[derive(Default)]
pub struct Cost {
    /// All frames, as the back end counted them.
    pub frames: FrameStats,
    /// Preparing, uploading and drawing, on the clock.
    pub draw_ms: f64,
    /// Reading back, on the clock.
    pub read_ms: f64,
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e3
}

/// Hands each file of `shot` to `store`, on many threads and in no particular order.
pub fn develop(
    renderer: &mut Renderer,
    recipe: &Recipe,
    shot: &Shot,
    store: impl Fn(Print) -> Result<()> + Sync,
) -> Result<Cost> {
    let passes = Pass::plan(&recipe.saves, &shot.settings);
    let places = WAITING_PIXELS / shot.optics_of(0).0.pixel_count();
    let (take_place, taken) = mpsc::sync_channel(places.clamp(1, 2 * rayon::current_num_threads()));
    let (taken, failure) = (Mutex::new(taken), OnceLock::new());
    let finish = |save, view, readout| {
        if let Err(error) = print(recipe, save, view, readout).and_then(&store) {
            _ = failure.set(error);
        }
        _ = taken.lock().map(|taken| taken.recv());
    };
    let cost = rayon::in_place_scope(|scope| {
        draw(renderer, shot, &passes, |save, view, readout| {
            _ = take_place.send(());
            let finish = &finish;
            scope.spawn(move |_| finish(save, view, readout));
            failure.get().is_none()
        })
    })?;
    failure.into_inner().map_or(Ok(cost), Err)
}

/// Goes on for as long as `hand_over` returns true.
fn draw<'a>(
    renderer: &mut Renderer,
    shot: &Shot,
    passes: &'a [Pass],
    hand_over: impl Fn(&'a Save, usize, Readout) -> bool,
) -> Result<Cost> {
    let start = Instant::now();
    renderer.set_scene(shot.scene.clone())?;
    let mut cost = Cost { draw_ms: ms_since(start), ..Cost::default() };
    let batches = |pass| shot.batches(BATCH_SAMPLES).map(move |views| (pass, views));
    for (pass, views) in passes.iter().flat_map(batches) {
        let start = Instant::now();
        cost.frames.add(shot.draw(renderer, views.clone(), &pass.settings)?);
        cost.draw_ms += ms_since(start);
        for save in &pass.saves {
            let (start, shape) = (Instant::now(), (views.len(), shot.optics_of(views.start).0));
            let readouts = read_views(renderer, shape, save.output, Format::of(&save.pattern)?)?;
            cost.read_ms += ms_since(start);
            if !views.clone().zip(readouts).all(|(view, readout)| hand_over(save, view, readout)) {
                return Ok(cost);
            }
        }
    }
    Ok(cost)
}

fn print<'a>(recipe: &Recipe, save: &'a Save, view: usize, readout: Readout) -> Result<Print<'a>> {
    let bytes = (readout.encode(Format::of(&save.pattern)?, save.output, &recipe.options))
        .map_err(|error| Error::File { path: save.path(view), reason: error.to_string() })?;
    let is_blank = readout.is_blank(save.output, recipe.settings.background);
    Ok(Print { save, view, bytes, is_blank })
}
