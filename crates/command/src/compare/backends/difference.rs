//! Where two back ends differ, and why.

use std::fmt;

use rastrum::Result;
use rastrum::unstable::image::{Comparison, Entry, Picture, Plate};
use rastrum_causes::causes::Inspector;
use rastrum_causes::rendering::Rendering;
use rastrum_causes::survey::{Counts, DifferingPixel, LISTED_IN_PAGE, Survey};
use serde::Serialize;

use super::bounds::Bounds;
use crate::compare::finding::{Finding, figures_text, with_figure};
use crate::compare::limits::{Check, Limits};
use crate::console::{grouped, milliseconds};
use crate::table::Table;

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

/// A pixel's ids, depths, raw depths and cause.
fn row(pixel: &DifferingPixel, pair: [&Rendering; 2], inspector: &Inspector) -> Vec<String> {
    let index = (pixel.y * inspector.shot.settings.size.width + pixel.x) as usize;
    let raw = pair.map(|of| of.raw_depths()[index]);
    let depths = [0, 1].map(|side| inspector.distance(pixel.ids[side], raw[side]));
    let both = |[a, b]: [f32; 2]| format!("{a} and {b}");
    let ids = format!("{} and {}", pixel.ids[0], pixel.ids[1]);
    vec![ids, both(depths), both(raw), pixel.cause.label().into()]
}

impl Difference {
    pub fn new(
        pair @ [a, b]: [&Rendering; 2],
        inspector: &Inspector,
        limits: &Limits,
        most_listed: usize,
    ) -> Result<Self> {
        let Survey { counts, listed, samples } = Survey::new(pair, inspector, most_listed);
        let comparison = Comparison::new(a.picture(), b.picture())?;
        let backends = [a.backend, b.backend];

        let bounds = Bounds::new(&counts, backends, inspector.shot.settings);
        let mut checks = match limits.max_differing {
            Some(limit) => vec![Check::count("ids", counts.differing_ids, limit)],
            None => bounds.on_ids(),
        };
        if comparison.content().is_color() {
            let given = limits.on_values(&comparison.figures);
            checks.extend(if given.is_empty() { bounds.on_colors() } else { given });
        }
        checks.extend(bounds.on_depths());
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
        let rows =
            self.samples.iter().map(|pixel| ([pixel.x, pixel.y], row(pixel, pair, inspector)));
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

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [_, name, faults] = self.finding.row();
        let verdict = if faults.is_empty() { "agree".into() } else { format!("differ ({faults})") };
        let mut table = Table::new(2);
        table.row([name, verdict]);
        self.finding.kept.iter().for_each(|kept| table.row(["within limits", kept]));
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
