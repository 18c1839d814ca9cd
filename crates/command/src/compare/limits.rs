//! How far two images may differ.

use rastrum::unstable::image::{Content, Figures};
use serde::Deserialize;

use crate::console::{decimal, grouped};
use crate::options::values::not_negative;

/// Every limit that is given, and has a meaning for the images, must hold. With none, the images
/// must be equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args, Deserialize)]
#[command(next_help_heading = "Limits (with none, the images must be equal)")]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    /// The most pixels that may differ; the only limit for ids
    #[arg(long, value_name = "PIXELS")]
    pub max_differing: Option<u64>,
    /// The largest error of any value; colours run from 0 to 1
    #[arg(long, value_name = "ERROR", value_parser = not_negative)]
    max_error: Option<f64>,
    /// The lowest peak signal-to-noise ratio
    #[arg(long, value_name = "DB", value_parser = not_negative)]
    min_psnr: Option<f64>,
    /// The highest mean FLIP, from 0 to 1
    #[arg(long, value_name = "FLIP", value_parser = not_negative)]
    max_flip: Option<f64>,
    /// The highest mean FLIP of the worst region
    #[arg(long, value_name = "FLIP", value_parser = not_negative)]
    max_flip_region: Option<f64>,
}

/// A figure that was held to a limit.
pub struct Check {
    pub holds: bool,
    /// It names both.
    pub sentence: String,
}

impl Limits {
    /// A check for each limit that applies.
    pub fn checks(&self, figures: &Figures, content: Content) -> Vec<Check> {
        let mut checks = if content == Content::Ids { Vec::new() } else { self.on_values(figures) };
        if let Some(limit) = self.max_differing.or(checks.is_empty().then_some(0)) {
            checks.push(Check::count("pixels", figures.differing_pixels, limit));
        }
        checks
    }

    /// A check for each limit on the size of errors that applies.
    pub fn on_values(&self, figures: &Figures) -> Vec<Check> {
        let region = figures.flip_worst.map(|region| region.mean);
        let psnr = figures.psnr.unwrap_or(f64::INFINITY);
        let checks = [
            ("the largest error", Some(figures.max_error), self.max_error, "over"),
            ("the mean FLIP", figures.flip_mean, self.max_flip, "over"),
            ("the worst region's FLIP", region, self.max_flip_region, "over"),
            ("the PSNR", Some(psnr), self.min_psnr, "under"),
        ];
        let check = |(what, value, limit, side): (&str, Option<f64>, Option<f64>, &str)| {
            let (value, limit) = (value?, limit?);
            // Written so that a NaN breaks the limit.
            let holds = if side == "over" { value <= limit } else { value >= limit };
            let not = if holds { "not " } else { "" };
            Some(Check {
                holds,
                sentence: format!("{what} is {}, {not}{side} {limit}", decimal(value)),
            })
        };
        let mut checks: Vec<_> = checks.into_iter().filter_map(check).collect();
        // The figures leave these out, and no limit allows for them.
        if !checks.is_empty() && figures.non_finite_pixels > 0 {
            checks.push(Check::count("NaN or infinite pixels", figures.non_finite_pixels, 0));
        }
        checks
    }
}

impl Check {
    /// `count` of `things` differ where `limit` may.
    pub fn count(things: &str, count: u64, limit: u64) -> Self {
        let holds = count <= limit;
        let allowed = match (limit, holds) {
            (0, false) => String::new(),
            (0, true) => ", and none may".into(),
            (_, false) => format!(", over {}", grouped(limit)),
            (_, true) => format!(", not over {}", grouped(limit)),
        };
        Self { holds, sentence: format!("differing {things}: {}{allowed}", grouped(count)) }
    }
}
