//! Where a chart's steps lie along its horizontal axis.

use std::ops::Range;

use rastrum::Size;

use crate::options::values::byte_count;

/// Positive steps that span this factor or more get a logarithmic axis, unless they are evenly apart.
const LEAST_LOGARITHMIC_SPAN: f64 = 4.0;
/// The room beside the first and the last step, as a share of the distance between them.
const MARGIN: f64 = 0.08;

pub struct StepAxis {
    /// Of each step, from 0 to 1.
    pub places: Vec<f64>,
    /// What the axis's label must add.
    pub remark: &'static str,
}

impl StepAxis {
    pub const RANGE: Range<f64> = -MARGIN..1.0 + MARGIN;

    /// Steps lie at their values if all have one, and otherwise evenly apart.
    pub fn new(steps: &[String]) -> Self {
        let Some(values) = steps.iter().map(|step| value_of(step)).collect::<Option<Vec<_>>>()
        else {
            return Self::spanning((0..steps.len()).map(|index| index as f64).collect(), "");
        };
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        let is_logarithmic = match sorted[..] {
            [least, second, .., most] if least > 0.0 => {
                let is_even =
                    |pair: &[f64]| ((pair[1] - pair[0]) / (second - least) - 1.0).abs() < 1e-6;
                most >= LEAST_LOGARITHMIC_SPAN * least && !sorted.windows(2).all(is_even)
            }
            _ => false,
        };
        match (is_logarithmic, steps.iter().all(|step| pixels_of(step).is_some())) {
            (true, true) => Self::logarithmic(values, " (by pixels, logarithmic)"),
            (true, false) => Self::logarithmic(values, " (logarithmic)"),
            (false, true) => Self::spanning(values, " (by pixels)"),
            (false, false) => Self::spanning(values, ""),
        }
    }

    /// The steps whose labels fit, from the left. `width` gives a step's as a share of the axis.
    pub fn labelled(&self, width: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut steps: Vec<usize> = (0..self.places.len()).collect();
        steps.sort_by(|&a, &b| self.places[a].total_cmp(&self.places[b]));
        steps.dedup_by(|&mut next, &mut kept| {
            self.places[next] - self.places[kept] < width(next).midpoint(width(kept))
        });
        steps
    }

    fn logarithmic(values: Vec<f64>, remark: &'static str) -> Self {
        Self::spanning(values.into_iter().map(f64::ln).collect(), remark)
    }

    fn spanning(values: Vec<f64>, remark: &'static str) -> Self {
        let least = values.iter().copied().fold(f64::MAX, f64::min);
        let span = values.iter().copied().fold(f64::MIN, f64::max) - least;
        let place = |value: &f64| if span.is_normal() { (value - least) / span } else { 0.5 };
        Self { places: values.iter().map(place).collect(), remark }
    }
}

/// Of a number, a percentage, a count of bytes or an image's size.
fn value_of(step: &str) -> Option<f64> {
    let number = step.trim_end_matches('%').parse().ok().filter(|it: &f64| it.is_finite());
    number
        .or_else(|| Some(byte_count(&step.replace(' ', "")).ok()? as f64))
        .or_else(|| pixels_of(step))
}

fn pixels_of(step: &str) -> Option<f64> {
    step.parse::<Size>().ok().filter(|_| step.contains('x')).map(|size| size.pixel_count() as f64)
}

#[test]
fn steps_lie_at_their_values() {
    for (steps, places, remark) in [
        ("10,11,20", [0.0, 0.1, 1.0], ""),
        ("1,5,9", [0.0, 0.5, 1.0], ""),
        ("100,0.1,1", [1.0, 0.0, 1.0 / 3.0], " (logarithmic)"),
        ("0,1MB,4 MB", [0.0, 0.25, 1.0], ""),
        ("2x2,4x4,32x32", [0.0, 0.25, 1.0], " (by pixels, logarithmic)"),
        ("off,1,100", [0.0, 0.5, 1.0], ""),
    ] {
        let axis = StepAxis::new(&Vec::from_iter(steps.split(',').map(String::from)));
        let is_near = axis.places.iter().zip(places).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(is_near && axis.remark == remark, "{steps}: {:?}{}", axis.places, axis.remark);
    }
}

#[test]
fn a_label_that_would_overlap_is_left_out() {
    assert_eq!(StepAxis::new(&["20", "10", "11"].map(String::from)).labelled(|_| 0.2), [1, 0]);
}
