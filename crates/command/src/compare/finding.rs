//! The result of comparing two images, for people, scripts and the HTML report.

use rastrum::Result;
use rastrum::unstable::image::{Comparison, Entry, Figures, Picture, Verdict};
use serde::Serialize;
use serde_json::{Value, json};

use super::backends::Explanation;
use super::limits::{Check, Limits};
use crate::console::{decimal, grouped};

/// How one check ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The suite leaves it out on this back end.
    Skipped,
    Passed,
    Failed,
    /// It could not be made.
    Error,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub status: Status,
    /// Why it did not pass.
    pub faults: Vec<String>,
    /// A sentence for each limit that it kept.
    #[serde(skip)]
    pub kept: Vec<String>,
    #[serde(flatten, serialize_with = "serialize_figures")]
    pub figures: Option<Figures>,
    /// Why its pixels differ, where a scene says so.
    #[serde(flatten)]
    pub explanation: Option<Explanation>,
    /// What was found in each layer, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Finding>,
    /// The pictures are of unequal size or kind.
    #[serde(skip)]
    pub is_mismatch: bool,
}

impl Finding {
    /// It passes if there are no `faults`.
    pub fn new(name: impl Into<String>, figures: Option<Figures>, faults: Vec<String>) -> Self {
        let status = if faults.is_empty() { Status::Passed } else { Status::Failed };
        let (kept, explanation, layers, is_mismatch) = Default::default();
        Self { name: name.into(), status, faults, kept, figures, explanation, layers, is_mismatch }
    }

    /// It passes if all `checks` hold.
    pub fn checked(name: impl Into<String>, figures: Figures, checks: Vec<Check>) -> Self {
        let sentences = |holds| {
            checks.iter().filter(|it| it.holds == holds).map(|it| it.sentence.clone()).collect()
        };
        Self { kept: sentences(true), ..Self::new(name, Some(figures), sentences(false)) }
    }

    /// Pictures that cannot be compared differ.
    pub fn of_pictures(
        name: &str,
        [a, b]: [&Picture; 2],
        limits: &Limits,
    ) -> (Self, Option<Comparison>) {
        match Comparison::new(a, b) {
            Ok(comparison) => {
                let checks = limits.checks(&comparison.figures, comparison.content());
                (Self::checked(name, comparison.figures, checks), Some(comparison))
            }
            Err(mismatch) => (Self { is_mismatch: true, ..Self::failed(name, mismatch) }, None),
        }
    }

    pub fn failed(name: impl Into<String>, fault: impl ToString) -> Self {
        Self::new(name, None, vec![fault.to_string()])
    }

    pub fn error(name: impl Into<String>, error: impl ToString) -> Self {
        Self { status: Status::Error, ..Self::failed(name, error) }
    }

    pub fn skipped(name: impl Into<String>) -> Self {
        Self { status: Status::Skipped, ..Self::new(name, None, Vec::new()) }
    }

    /// A word for the status, the name and the remarks.
    pub fn row(&self) -> [String; 3] {
        let word = match self.status {
            Status::Skipped => "skipped",
            Status::Passed => "ok",
            Status::Failed => "FAILED",
            Status::Error => "ERROR",
        };
        [word.into(), self.name.clone(), self.remarks()]
    }

    /// The faults and their explanation.
    pub fn remarks(&self) -> String {
        let explanation = self.explanation.iter().map(ToString::to_string);
        self.faults.iter().cloned().chain(explanation).collect::<Vec<_>>().join("; ")
    }

    pub fn entry(&self) -> Entry {
        let verdict = match self.status {
            Status::Skipped => Verdict::Skipped,
            Status::Passed => Verdict::Passed,
            Status::Failed => Verdict::Failed,
            Status::Error => Verdict::Unchecked,
        };
        let entry = self.faults.iter().fold(Entry::new(&self.name, verdict), Entry::note);
        let entry = entry.kept(&self.kept);
        self.figures.iter().flat_map(figures_text).fold(entry, with_figure)
    }
}

/// Adds a row of a printed table to a page's entry.
pub fn with_figure(entry: Entry, [mut label, value]: [String; 2]) -> Entry {
    label[..1].make_ascii_uppercase();
    entry.figure(label, value)
}

/// "3 passed, 1 failed".
pub fn tally(findings: &[Finding]) -> String {
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let mut text = format!("{} passed, {} failed", count(Status::Passed), count(Status::Failed));
    for (status, words) in [(Status::Error, "could not be checked"), (Status::Skipped, "skipped")] {
        if count(status) > 0 {
            text += &format!(", {} {words}", count(status));
        }
    }
    text
}

/// The outcome of a command that made `findings`. The first error among them is its error.
pub fn outcome(findings: &[Finding]) -> Result<crate::Outcome> {
    match findings.iter().rev().max_by_key(|finding| finding.status) {
        Some(Finding { status: Status::Error, name, faults, .. }) => {
            Err(rastrum::Error::Invalid(format!("{name}: {}", faults.join("; "))))
        }
        Some(Finding { status: Status::Failed, .. }) => Ok(crate::Outcome::Differences),
        _ => Ok(crate::Outcome::Success),
    }
}

pub fn figures_json(figures: &Figures) -> Value {
    let worst = figures.flip_worst.map(
        |region| json!({"x": region.x, "y": region.y, "size": region.size, "mean": region.mean}),
    );
    json!({
        "pixels": figures.pixels,
        "differing_pixels": figures.differing_pixels,
        "non_finite_pixels": figures.non_finite_pixels,
        "max_error": figures.max_error,
        "psnr": figures.psnr,
        "flip_mean": figures.flip_mean,
        "flip_worst": worst,
    })
}

fn serialize_figures<S: serde::Serializer>(
    figures: &Option<Figures>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    figures.as_ref().map(figures_json).serialize(serializer)
}

/// Each figure that has a value, with its label.
pub fn figures_text(figures: &Figures) -> Vec<[String; 2]> {
    let (differing, pixels) = (grouped(figures.differing_pixels), grouped(figures.pixels));
    let worst = figures.flip_worst.filter(|region| region.mean > 0.0).map(|region| {
        let (mean, size) = (decimal(region.mean), region.size);
        format!("{mean} in the {size}x{size} pixels from {},{}", region.x, region.y)
    });
    let rows = [
        ("differing pixels", Some(format!("{differing} of {pixels}"))),
        (
            "NaN or infinite",
            Some(figures.non_finite_pixels).filter(|&count| count > 0).map(grouped),
        ),
        ("largest error", Some(decimal(figures.max_error))),
        ("PSNR", figures.psnr.map(|psnr| format!("{psnr:.2} dB"))),
        ("mean FLIP", figures.flip_mean.map(decimal)),
        ("worst FLIP", worst),
    ];
    rows.into_iter().filter_map(|(label, value)| Some([label.into(), value?])).collect()
}
