//! Where two back ends differ, and why.

use std::collections::BTreeMap;
use std::fmt;

use rastrum::unstable::image::{Comparison, Entry, Picture, Plate};
use rastrum::{BackendKind, Result};
use serde::Serialize;

use super::causes::{Cause, Inspector};
use super::rendering::Rendering;
use crate::compare::finding::{Finding, figures_text, with_figure};
use crate::compare::limits::{Check, Limits};
use crate::console::{grouped, milliseconds};
use crate::table::Table;

/// Colours this many 8-bit steps apart count as the same, as rounding alone can part them.
const COLOR_STEPS: u8 = 1;
/// The page lists this many pixels of each cause.
const LISTED_IN_PAGE: u64 = 200;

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
    /// Those that the page lists.
    #[serde(skip)]
    samples: Vec<DifferingPixel>,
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

#[derive(Clone, Copy, Serialize)]
struct DifferingPixel {
    x: u32,
    y: u32,
    ids: [u32; 2],
    cause: Cause,
}

impl DifferingPixel {
    /// Its ids, depths, raw depths and cause.
    fn row(&self, pair: [&Rendering; 2], inspector: &Inspector) -> Vec<String> {
        let index = (self.y * inspector.shot.settings.size.width + self.x) as usize;
        let raw = pair.map(|of| of.raw_depths()[index]);
        let depths = [0, 1].map(|side| inspector.distance(self.ids[side], raw[side]));
        let both = |[a, b]: [f32; 2]| format!("{a} and {b}");
        let ids = format!("{} and {}", self.ids[0], self.ids[1]);
        vec![ids, both(depths), both(raw), self.cause.label().into()]
    }
}

impl Difference {
    pub fn new(
        pair @ [a, b]: [&Rendering; 2],
        inspector: &Inspector,
        limits: &Limits,
        most_listed: usize,
    ) -> Result<Self> {
        let (counts, listed, samples) = survey(pair, inspector, most_listed);
        let comparison = Comparison::new(a.picture(), b.picture())?;
        let backends = [a.backend, b.backend];

        let mut checks = match a.picture().content().is_color() {
            true => limits.on_values(&comparison.figures),
            false => Vec::new(),
        };
        if checks.is_empty() {
            checks.push(Check::count("colours under the same id", counts.differing_colors, 0));
        }
        checks.insert(0, Check::count("ids", counts.differing_ids, limits.max_differing.unwrap_or(0)));
        // Only the software back ends promise the same depth to the bit.
        if !backends.contains(&BackendKind::Wgpu.name()) {
            checks.push(Check::count("depths", counts.differing_depths, 0));
        }
        let finding = Finding::checked(backends.join(" and "), comparison.figures, checks);
        Ok(Self { backends, finding, counts, listed, samples, comparison })
    }

    pub fn heat_map(&self) -> Picture {
        self.comparison.heat_map()
    }

    pub fn entry(&self, pair @ [a, b]: [&Rendering; 2], inspector: &Inspector) -> Result<Entry> {
        let mut entry = self.count_rows().into_iter().fold(self.finding.entry(), with_figure);
        for Rendering { backend, device, ms, .. } in pair {
            entry = entry.figure(backend, format_args!("{} ms on {device}", milliseconds(*ms)));
        }
        let mut plate = Plate::pair(pair.map(|of| (of.backend, of.picture())), &self.comparison)?;
        if self.comparison.content().is_color() {
            let differing = a.ids().iter().zip(b.ids()).map(|(a, b)| a != b);
            plate = plate.mask("Differing ids", differing)?.values("Id", &[&a.ids, &b.ids]);
        }
        let title = match self.counts.causes.values().any(|&count| count > LISTED_IN_PAGE) {
            true => format!("Pixel (the first {LISTED_IN_PAGE} of each cause)"),
            false => "Pixel".into(),
        };
        let rows = self.samples.iter().map(|pixel| ([pixel.x, pixel.y], pixel.row(pair, inspector)));
        let plate = plate.values("Raw depth", &[&a.depths, &b.depths]);
        Ok(entry.plate(&plate.list(&title, &["Ids", "Depths", "Raw depths", "Cause"], rows)))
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

/// Counts the differing pixels by cause, lists up to `most_listed` of them, and picks the page's.
fn survey(
    [a, b]: [&Rendering; 2],
    inspector: &Inspector,
    most_listed: usize,
) -> (Counts, Vec<DifferingPixel>, Vec<DifferingPixel>) {
    let width = inspector.shot.settings.size.width;
    let mut counts =
        Counts { causes: Cause::ALL.map(|cause| (cause, 0)).into(), ..Counts::default() };
    let (mut by_id, mut by_color, mut samples) = (Vec::new(), Vec::new(), Vec::new());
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
        let pixel = DifferingPixel { x, y, ids, cause };
        let count = counts.causes.entry(cause).or_default();
        *count += 1;
        samples.extend((*count <= LISTED_IN_PAGE).then_some(pixel));
        list.extend((list.len() < most_listed).then_some(pixel));
    }
    samples.sort_by_key(|it| (it.cause != Cause::Unexplained, it.ids[0] == it.ids[1]));
    (counts, by_id.into_iter().chain(by_color).take(most_listed).collect(), samples)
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
