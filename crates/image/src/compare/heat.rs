//! Errors as colours, on scales that do not depend on the pictures.

use std::ops::RangeInclusive;

use crate::picture::Content;
use crate::preview::heat_color;

/// The heat of the least error, which keeps it apart from the black of none.
const LEAST_HEAT: f32 = 0.2;
/// Where a NaN or an infinity meets another value. No heat has this colour.
pub const NOT_FINITE: [u8; 4] = [0, 230, 255, 255];

/// A logarithmic scale.
#[derive(Clone, Debug)]
pub struct ErrorScale {
    /// The powers of ten at its ends. Ids have none, as they are only right or wrong.
    pub decades: Option<RangeInclusive<i32>>,
}

impl ErrorScale {
    pub fn of(content: Content) -> Self {
        let decades = match content {
            Content::Srgb => Some(-3..=0),
            Content::Linear | Content::Data => Some(-7..=2),
            Content::Ids => None,
        };
        Self { decades }
    }

    pub fn color(&self, error: f32) -> [u8; 4] {
        match &self.decades {
            _ if error == 0.0 => heat_color(0.0),
            _ if error.is_infinite() => NOT_FINITE,
            None => heat_color(1.0),
            Some(decades) => {
                let (low, high) = (*decades.start() as f32, *decades.end() as f32);
                let share = ((error.log10() - low) / (high - low)).clamp(0.0, 1.0);
                heat_color(LEAST_HEAT + (1.0 - LEAST_HEAT) * share)
            }
        }
    }
}
