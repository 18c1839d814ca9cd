//! How much work goes into a frame: less while the picture moves, and more once it rests.

use std::time::{Duration, Instant};

use rastrum_core::{Settings, Size};

/// A draft's sides are this many parts of the viewport's at most, and a quarter of that at least.
const PARTS: u32 = 16;
/// Frames keep their size while their time is in this range, which leaves the window some of the
/// 16.7 ms between two refreshes. A change of size costs new images.
const STEADY_MS: std::ops::Range<f64> = 10.5..14.5;
/// A picture that has been still this long is drawn at its full size.
const FULL_AFTER: Duration = Duration::from_millis(200);
/// And after this long with more samples.
const REFINED_AFTER: Duration = Duration::from_millis(500);
/// A frame cannot be stopped, so four times the pixels are drawn only where one took no more.
const SUPERSAMPLED_WITHIN_MS: f64 = 60.0;

/// The steps by which a picture improves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// At this many of `PARTS` of the width and height.
    Draft(u32),
    /// As the user has set it.
    Full,
    Multisampled,
    Supersampled,
}

impl Effort {
    pub fn is_draft(self) -> bool {
        matches!(self, Self::Draft(_))
    }

    /// The settings that draw the picture of `full` with this effort.
    pub fn settings(self, full: &Settings) -> Settings {
        let mut settings = full.clone();
        match self {
            Self::Draft(parts) => {
                let side = |side: u32| (side * parts).div_ceil(PARTS);
                settings.size = Size::new(side(full.size.width), side(full.size.height));
                let thinner =
                    |width: f32| (width * parts as f32 / PARTS as f32).max(width.min(1.0));
                settings.point_size = thinner(full.point_size);
                settings.line_width = thinner(full.line_width);
            }
            Self::Full => {}
            Self::Multisampled => settings.msaa = full.msaa.max(4),
            Self::Supersampled => {
                (settings.msaa, settings.ssaa) = (full.msaa.max(4), full.ssaa.max(2))
            }
        }
        if settings.validate().is_ok() { settings } else { full.clone() }
    }
}

/// Which efforts besides the full one suit what is shown.
#[derive(Clone, Copy)]
pub struct Allowed {
    pub drafts: bool,
    pub more_samples: bool,
}

pub struct Pace {
    /// The size at which a frame is expected to be quick enough.
    parts: u32,
    changed: Instant,
    /// Whether that change was a movement.
    moved: bool,
    /// The last frame since then, and its milliseconds.
    drawn: Option<(Effort, f64)>,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self { parts: PARTS, changed: now, moved: false, drawn: None }
    }

    /// Another picture is wanted.
    pub fn change(&mut self, now: Instant, moved: bool) {
        (self.changed, self.moved, self.drawn) = (now, moved, None);
    }

    pub fn drew(&mut self, effort: Effort, ms: f64) {
        self.drawn = Some((effort, ms));
        let parts = match effort {
            Effort::Draft(parts) => parts,
            Effort::Full => PARTS,
            Effort::Multisampled | Effort::Supersampled => return,
        };
        let aim = (STEADY_MS.start + STEADY_MS.end) / 2.0;
        let factor = if STEADY_MS.contains(&ms) { 1.0 } else { (aim / ms).sqrt() };
        self.parts = ((f64::from(parts) * factor) as u32).clamp(PARTS / 4, PARTS);
    }

    /// That of the frame which should be showing.
    pub fn effort(&self, now: Instant, allowed: Allowed) -> Effort {
        let still = now.duration_since(self.changed);
        let drafts = allowed.drafts && self.moved && still < FULL_AFTER;
        let refines = allowed.more_samples && still >= REFINED_AFTER;
        match self.drawn {
            None if drafts && self.parts < PARTS => Effort::Draft(self.parts),
            Some((draft @ Effort::Draft(_), _)) if drafts => draft,
            Some((Effort::Full, _)) if refines => Effort::Multisampled,
            Some((Effort::Multisampled, ms)) if refines && ms > SUPERSAMPLED_WITHIN_MS => {
                Effort::Multisampled
            }
            Some((Effort::Multisampled | Effort::Supersampled, _)) if refines => {
                Effort::Supersampled
            }
            _ => Effort::Full,
        }
    }

    /// How long it is until resting alone calls for another frame.
    pub fn until_next_step(&self, now: Instant, allowed: Allowed) -> Option<Duration> {
        let rest = match self.drawn?.0 {
            Effort::Draft(_) => FULL_AFTER,
            Effort::Full if allowed.more_samples => REFINED_AFTER,
            _ => return None,
        };
        rest.checked_sub(now.duration_since(self.changed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Allowed = Allowed { drafts: true, more_samples: true };

    /// The last of 30 moving frames, where one takes `fixed_ms` and its share of `pixels_ms`.
    fn settled(pace: &mut Pace, now: Instant, fixed_ms: f64, pixels_ms: f64) -> (Effort, f64) {
        let full = Settings::default();
        let frames = (0..30).map(|_| {
            pace.change(now, true);
            let effort = pace.effort(now, ALL);
            let share =
                effort.settings(&full).size.pixel_count() as f64 / full.size.pixel_count() as f64;
            pace.drew(effort, fixed_ms + share * pixels_ms);
            (effort, fixed_ms + share * pixels_ms)
        });
        let frames: Vec<_> = frames.collect();
        assert!(frames[10..].iter().all(|frame| *frame == frames[29]), "{frames:?}");
        frames[29]
    }

    #[test]
    fn moving_frames_settle_at_a_size_that_is_quick_enough() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        for (fixed_ms, pixels_ms) in [(4.0, 22.0), (0.0, 150.0), (10.0, 40.0), (1.0, 45.0)] {
            let (effort, ms) = settled(&mut pace, now, fixed_ms, pixels_ms);
            assert!(effort.is_draft() && (8.0..STEADY_MS.end).contains(&ms), "{effort:?}: {ms}");
        }
        assert_eq!(settled(&mut pace, now, 500.0, 1.0).0, Effort::Draft(PARTS / 4));
        assert_eq!(settled(&mut pace, now, 1.0, 2.0).0, Effort::Full);
    }

    #[test]
    fn a_resting_picture_improves_step_by_step_and_then_stays() {
        for (ms, last) in [(30.0, Effort::Supersampled), (300.0, Effort::Multisampled)] {
            let mut now = Instant::now();
            let mut pace = Pace::new(now);
            let mut efforts = vec![settled(&mut pace, now, 0.0, 50.0).0];
            for _ in 0..4 {
                assert_eq!(pace.effort(now, ALL) == efforts[efforts.len() - 1], {
                    pace.until_next_step(now, ALL).is_some() || efforts.contains(&last)
                });
                now += pace.until_next_step(now, ALL).unwrap_or_default();
                efforts.push(pace.effort(now, ALL));
                pace.drew(efforts[efforts.len() - 1], ms);
            }
            assert_eq!(efforts[1..], [Effort::Full, Effort::Multisampled, last, last]);
            assert_eq!(pace.effort(now, Allowed { more_samples: false, ..ALL }), Effort::Full);
        }
    }

    #[test]
    fn only_movement_is_drafted_and_only_where_that_is_allowed() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        settled(&mut pace, now, 0.0, 50.0);
        assert_eq!(pace.effort(now, Allowed { drafts: false, ..ALL }), Effort::Full);
        pace.change(now, false);
        assert_eq!(pace.effort(now, ALL), Effort::Full);
    }
}
