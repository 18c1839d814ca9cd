//! Where two back ends differ, and why.

use std::collections::BTreeMap;
use std::fmt;

use rastrum::unstable::image::{Comparison, Entry, Picture};
use rastrum::{BackendKind, Result};
use serde::Serialize;

use super::causes::{Cause, Inspector};
use super::rendering::Rendering;
use crate::compare::finding::{Finding, figures_text, with_figure};
use crate::compare::limits::{Limits, too_many};
use crate::console::{grouped, milliseconds};
use crate::table::Table;

/// Colours this many 8-bit steps apart count as the same, as rounding alone can part them.
const COLOR_STEPS: u8 = 1;

#[derive(Serialize)]
pub struct Difference {
    backends: [&'static str; 2],
    /// Its figures are those of the colour, or of the ids where no colour was drawn.
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(flatten)]
    counts: Counts,
    /// The first differing pixels, those with different ids before the others.
    listed: Vec<DifferingPixel>,
    #[serde(skip)]
    comparison: Comparison,
}

#[derive(Default, Serialize)]
struct Counts {
    differing_ids: u64,
    /// Pixels that only one of the two covers.
    differing_coverage: u64,
    /// Pixels with the same id and not the same depth.
    differing_depths: u64,
    /// Pixels with the same id and not the same colour.
    differing_colors: u64,
    causes: BTreeMap<Cause, u64>,
}

#[derive(Serialize)]
struct DifferingPixel {
    x: u32,
    y: u32,
    ids: [u32; 2],
    cause: Cause,
}

impl Difference {
    pub fn new(
        pair @ [a, b]: [&Rendering; 2],
        inspector: &Inspector,
        limits: &Limits,
        most_listed: usize,
    ) -> Result<Self> {
        let (counts, listed) = survey(pair, inspector, most_listed);
        let comparison = Comparison::new(a.picture(), b.picture())?;
        let backends = [a.backend, b.backend];

        let mut checks = match a.picture().content().is_color() {
            true => limits.on_values(&comparison.figures),
            false => Vec::new(),
        };
        if checks.is_empty() {
            checks.push(too_many("colours under the same id", counts.differing_colors, 0));
        }
        checks.insert(0, too_many("ids", counts.differing_ids, limits.max_differing.unwrap_or(0)));
        // Only the software back ends promise the same depth to the bit.
        if !backends.contains(&BackendKind::Wgpu.name()) {
            checks.push(too_many("depths", counts.differing_depths, 0));
        }
        let faults = checks.into_iter().flatten().collect();
        let finding = Finding::new(backends.join(" and "), Some(comparison.figures), faults);
        Ok(Self { backends, finding, counts, listed, comparison })
    }

    pub fn heat_map(&self) -> Picture {
        self.comparison.heat_map()
    }

    pub fn entry(&self, pair: [&Rendering; 2]) -> Result<Entry> {
        let mut entry = self.count_rows().into_iter().fold(self.finding.entry(), with_figure);
        for Rendering { backend, device, ms, .. } in pair {
            entry = entry.figure(backend, format_args!("{} ms on {device}", milliseconds(*ms)));
        }
        entry.pictures(pair.map(|of| (of.backend, of.picture())), &self.comparison)
    }

    fn count_rows(&self) -> Vec<[String; 2]> {
        let Counts { differing_ids, differing_coverage, differing_depths, ref causes, .. } =
            self.counts;
        let per_million = differing_ids as f64 * 1e6 / self.comparison.figures.pixels as f64;
        let mut rows = vec![
            [
                "differing ids".into(),
                format!("{} ({per_million:.1} per million)", grouped(differing_ids)),
            ],
            ["covered by one only".into(), grouped(differing_coverage)],
            ["same id, other depth".into(), grouped(differing_depths)],
        ];
        if self.comparison.figures.flip_mean.is_some() {
            rows.push(["same id, other colour".into(), grouped(self.counts.differing_colors)]);
        }
        let found = causes.iter().filter(|&(_, &count)| count > 0);
        rows.extend(
            found.map(|(cause, &count)| [format!("cause: {}", cause.label()), grouped(count)]),
        );
        rows
    }
}

/// Counts the differing pixels by cause, and lists up to `most_listed` of them.
fn survey(
    [a, b]: [&Rendering; 2],
    inspector: &Inspector,
    most_listed: usize,
) -> (Counts, Vec<DifferingPixel>) {
    let width = inspector.shot.settings.size.width;
    let mut counts =
        Counts { causes: Cause::ALL.map(|cause| (cause, 0)).into(), ..Counts::default() };
    let (mut by_id, mut by_color) = (Vec::new(), Vec::new());
    for (index, (&id_a, &id_b)) in a.ids().iter().zip(b.ids()).enumerate() {
        let (x, y, ids) = (index as u32 % width, index as u32 / width, [id_a, id_b]);
        let (cause, list) = if id_a != id_b {
            counts.differing_ids += 1;
            counts.differing_coverage += u64::from(ids.contains(&0));
            (inspector.cause(ids, [x, y]), &mut by_id)
        } else {
            counts.differing_depths += u64::from(a.raw_depths()[index] != b.raw_depths()[index]);
            if !a.color(index).zip(b.color(index)).is_some_and(|(a, b)| colors_differ(a, b)) {
                continue;
            }
            counts.differing_colors += 1;
            (Cause::Shading, &mut by_color)
        };
        *counts.causes.entry(cause).or_default() += 1;
        if list.len() < most_listed {
            list.push(DifferingPixel { x, y, ids, cause });
        }
    }
    (counts, by_id.into_iter().chain(by_color).take(most_listed).collect())
}

pub fn colors_differ(a: [u8; 4], b: [u8; 4]) -> bool {
    a.into_iter().zip(b).any(|(a, b)| a.abs_diff(b) > COLOR_STEPS)
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [_, name, faults] = self.finding.row();
        let verdict = if faults.is_empty() { "agree".into() } else { format!("differ ({faults})") };
        let mut table = Table::new(2);
        table.row([name, verdict]);
        self.count_rows().into_iter().for_each(|row| table.row(row));
        if self.comparison.figures.flip_mean.is_some() {
            // Its first row counts differences of any size, which rounding alone makes.
            for [label, value] in figures_text(&self.comparison.figures).into_iter().skip(1) {
                table.row([format!("colour: {label}"), value]);
            }
        }
        for DifferingPixel { x, y, ids: [a, b], cause } in &self.listed {
            table.row([format!("pixel {x},{y}"), format!("ids {a} and {b}: {}", cause.label())]);
        }
        table.fmt(formatter)
    }
}
