//! The value of `--time`.

use std::str::FromStr;

use rastrum::{Error, Result};

use super::values::finite;

const MAX_FRAMES: usize = 1 << 20;

/// One moment, or evenly spaced ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub from: f64,
    pub range: Option<TimeRange>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeRange {
    from: f64,
    /// None is the end of the animation.
    to: Option<f64>,
    pub frames: usize,
}

impl TimeRange {
    /// Both ends are among them. `length` is that of the animation, if there is one.
    pub fn moments(self, length: Option<f64>) -> Result<Vec<f64>> {
        let Self { from, to, frames } = self;
        let to = to.or(length).unwrap_or(from);
        if to < from {
            return Err(Error::Invalid(format!("the animation ends at {to} s, before {from} s")));
        }
        let share = |frame: usize| frame as f64 / (frames - 1).max(1) as f64;
        Ok((0..frames).map(share).map(|share| from * (1.0 - share) + to * share).collect())
    }
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (from, to, frames) = match text.split(':').collect::<Vec<_>>()[..] {
            [moment] => return finite(moment).map(|from| Self { from, range: None }),
            [from, "end", frames] => (finite(from)?, None, frames),
            [from, to, frames] => (finite(from)?, Some(finite(to)?), frames),
            _ => return Err("write SECONDS or FROM:TO:FRAMES, such as 0:2.5:60 or 0:end:60"),
        };
        match (to, frames.trim().parse()) {
            (Some(to), _) if to < from => {
                Err("the range is reversed: write the earlier time first")
            }
            (Some(to), _) if to == from => Err("the range is empty: it ends where it begins"),
            (_, Ok(frames @ 1..=MAX_FRAMES)) => {
                Ok(Self { from, range: Some(TimeRange { from, to, frames }) })
            }
            _ => Err("the number of frames must be a whole number from 1 to 1048576"),
        }
    }
}
