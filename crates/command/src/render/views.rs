//! Draws a shot's views and turns them into files, encoding one batch while the next is drawn.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::Instant;

use rastrum::unstable::image::{Format, Readout, encode_derived};
use rastrum::{Encoding, Error, FrameStats, Image, Output, Renderer, Result, Size};

use super::videos::Videos;
use super::{Content, Recipe, Save, drawn, frame_settings};
use crate::options::Shot;

/// Views are drawn in batches of about this many samples, so that memory stays bounded.
const BATCH_SAMPLES: usize = 1 << 24;
/// About this many pixels may be waiting for the encoders.
const WAITING_PIXELS: usize = 1 << 26;

/// Small views are read about this many pixels at a time, as each read has a fixed cost.
const READ_PIXELS: usize = 1 << 17;

/// The content of one file.
pub struct EncodedFile<'a> {
    pub save: &'a Save,
    pub view: usize,
    /// None for each frame of a video but its last.
    pub bytes: Option<Vec<u8>>,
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
pub fn save_views(
    renderer: &mut Renderer,
    recipe: &Recipe,
    shot: &Shot,
    store: impl Fn(EncodedFile) -> Result<()> + Sync,
) -> Result<Cost> {
    let places = WAITING_PIXELS / shot.optics_of(0).0.pixel_count();
    let (take_place, taken) = mpsc::sync_channel(places.clamp(1, 2 * rayon::current_num_threads()));
    let (taken, failure) = (Mutex::new(taken), OnceLock::new());
    let finish = |save, view, readout| {
        if let Err(error) = encode(recipe, save, view, readout).and_then(&store) {
            _ = failure.set(error);
        }
        _ = taken.lock().map(|taken| taken.recv());
    };
    let mut videos = Videos::new(shot, recipe.fps);
    let cost = rayon::in_place_scope(|scope| {
        draw(renderer, shot, recipe, |save, view, readout| {
            // A video's frames must come in order.
            if save.video().is_some() {
                let is_blank = is_blank(recipe, save, &readout);
                let file = |bytes| EncodedFile { save, view, bytes, is_blank };
                let stored = videos.add(save, view, &readout).map(file).and_then(&store);
                return stored.map_err(|error| failure.set(error)).is_ok();
            }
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
    recipe: &'a Recipe,
    mut hand_over: impl FnMut(&'a Save, usize, Readout) -> bool,
) -> Result<Cost> {
    let start = Instant::now();
    renderer.set_scene(shot.scene.clone())?;
    let mut cost = Cost { draw_ms: ms_since(start), ..Cost::default() };
    let saves = &recipe.saves;
    if saves.is_empty() {
        return Ok(cost);
    }
    for save in saves.iter().filter(|it| it.is(Output::Triangle) && renderer.has_wide_ids()) {
        let format = Format::of(&save.pattern).ok().filter(|_| save.video().is_none());
        let named = |error: Error| Error::File { path: save.path(0), reason: error.to_string() };
        format.unwrap_or(Format::Png).check_wide_ids().map_err(named)?;
    }
    let mut settings = frame_settings(saves, &shot.settings);
    let drawn = Vec::from_iter(drawn(saves));
    let (outputs, derived): (Vec<_>, Vec<_>) =
        saves.iter().filter_map(|save| Some((save.content.derived()?.clone(), save))).unzip();
    for views in shot.batches(BATCH_SAMPLES) {
        let (start, size) = (Instant::now(), shot.optics_of(views.start).0);
        recipe.vary(shot, views.start, renderer, &mut settings)?;
        if !drawn.is_empty() {
            cost.frames.add(shot.draw(renderer, views.clone(), &settings)?);
        }
        cost.draw_ms += ms_since(start);
        let together = READ_PIXELS.div_ceil(size.pixel_count());
        for first in (0..views.len()).step_by(together) {
            for &(output, save) in &drawn {
                let (start, some) = (Instant::now(), first..views.len().min(first + together));
                let form = (save.drawn_output(output, &settings), save.is_srgb8());
                let readouts = read(renderer, some, size, form)?;
                cost.read_ms += ms_since(start);
                let mut numbered = (views.start + first..).zip(readouts);
                if !numbered.all(|(view, readout)| hand_over(save, view, readout)) {
                    return Ok(cost);
                }
            }
        }
        // These take frames of their own, of few views, as a channel may be of any width.
        for first in views.clone().step_by(together).filter(|_| !derived.is_empty()) {
            let (start, some) = (Instant::now(), first..views.end.min(first + together));
            let (images, stats) = shot.derive(renderer, some, &settings, &outputs)?;
            cost.frames.add(stats);
            cost.draw_ms += ms_since(start);
            for (&save, images) in derived.iter().zip(images) {
                let mut numbered = (first..).zip(images);
                if !numbered.all(|(view, image)| hand_over(save, view, Readout::Image(image))) {
                    return Ok(cost);
                }
            }
        }
    }
    Ok(cost)
}

/// An output of some of the last frame's views, in the form that suits their files.
fn read(
    renderer: &mut Renderer,
    views: Range<usize>,
    size: Size,
    (output, is_srgb8): (Output, bool),
) -> Result<Vec<Readout>> {
    let is_bytes = output.is_color() && is_srgb8;
    let encoding = if is_bytes { Encoding::Srgb8 } else { Encoding::Premultiplied };
    let view_words = size.pixel_count() * encoding.words_in_scene(output, renderer.has_wide_ids());
    let mut words = vec![0; views.len() * view_words];
    renderer.read_into(output, views, encoding, &mut words)?;
    let readout = |words: Vec<u32>| match is_bytes {
        true => Ok(Readout::Srgb8(size, words)),
        false => Image::from_words(size, output, words).map(Readout::Image),
    };
    if words.len() == view_words {
        return Ok(vec![readout(words)?]);
    }
    words.chunks(view_words).map(|view| readout(view.into())).collect()
}

fn encode<'a>(
    recipe: &Recipe,
    save: &'a Save,
    view: usize,
    readout: Readout,
) -> Result<EncodedFile<'a>> {
    let encode = if save.is_bop { Readout::encode_opaque } else { Readout::encode };
    let bytes = match (&save.content, &readout) {
        (Content::Derived(output), Readout::Image(image)) => {
            encode_derived(&save.path(view), image, output)?
        }
        (Content::Derived(_), _) => unreachable!("flow and channels are read as floats"),
        (Content::Drawn(output), _) => {
            encode(&readout, Format::of(&save.pattern)?, *output, &recipe.options)
                .map_err(|error| Error::File { path: save.path(view), reason: error.to_string() })?
        }
    };
    Ok(EncodedFile { save, view, bytes: Some(bytes), is_blank: is_blank(recipe, save, &readout) })
}

/// A surface may have 0 for its flow or channel, as the background does, so those are never blank.
fn is_blank(recipe: &Recipe, save: &Save, readout: &Readout) -> bool {
    save.content.drawn().is_some_and(|output| readout.is_blank(output, recipe.settings.background))
}
