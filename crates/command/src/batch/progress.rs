//! A bar on a terminal, and a line now and then anywhere else.

use std::collections::HashSet;
use std::fmt::Display;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::console::{self, grouped};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const LINE_INTERVAL: Duration = Duration::from_secs(30);
/// How many different lines of the worker's are remembered, so as not to be repeated.
const REMEMBERED_LINES: usize = 100;

/// How far a job has got. A view of an asset that was skipped or failed is passed, not written.
pub struct Position {
    pub assets: usize,
    pub failed: usize,
    pub views_passed: usize,
    pub views_written: usize,
}

pub struct Progress {
    bar: ProgressBar,
    assets: usize,
    views: usize,
    /// Since when views are being written. Skipping would spoil the rate.
    writing_since: Instant,
    shown_at: Instant,
    relayed: HashSet<String>,
}

impl Progress {
    pub fn new(assets: usize, views_each: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:16} {wide_msg}").expect("a valid template");
        let (views, now) = (assets * views_each, Instant::now());
        let bar = ProgressBar::new(views as u64).with_style(style);
        Self { bar, assets, views, writing_since: now, shown_at: now, relayed: HashSet::new() }
    }

    pub fn show(&mut self, Position { assets, failed, views_passed, views_written }: Position) {
        if views_written == 0 && views_passed > 0 {
            self.writing_since = Instant::now();
        }
        let interval = if self.bar.is_hidden() { LINE_INTERVAL } else { REDRAW_INTERVAL };
        if self.shown_at.elapsed() < interval {
            return;
        }
        self.shown_at = Instant::now();
        let [assets, all, failed] =
            [assets, self.assets, failed].map(|count| grouped(count as u64));
        let mut text = format!("{assets}/{all} assets, {failed} failed");
        let rate = views_written as f64 / self.writing_since.elapsed().as_secs_f64();
        if let Ok(left) =
            Duration::try_from_secs_f64(self.views.saturating_sub(views_passed) as f64 / rate)
        {
            text += &format!(", {rate:.1} views/s, {:#} left", HumanDuration(left));
        }
        if self.bar.is_hidden() {
            return console::note(text);
        }
        self.bar.set_position(views_passed as u64);
        self.bar.set_message(text);
    }

    /// Prints a line above the bar.
    pub fn note(&self, message: impl Display) {
        self.bar.suspend(|| console::note(message));
    }

    /// Like `note`, for a line that every asset may bring.
    pub fn relay(&mut self, line: String) {
        if !self.relayed.contains(&line) {
            self.note(&line);
            if self.relayed.len() < REMEMBERED_LINES {
                self.relayed.insert(line);
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
