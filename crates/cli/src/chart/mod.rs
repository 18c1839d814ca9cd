//! Figures by panel, line and step, shown as a table or drawn as an SVG chart.

mod svg;

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use rastrum::unstable::image::write_atomically;
use rastrum::{Error, Result};

use crate::console::{milliseconds as three_digits, one_line};
use crate::table::Table;

/// Panels, lines and steps keep the order in which they first come. Steps are evenly spaced.
pub struct Chart {
    title: String,
    step_label: String,
    unit: String,
    panels: Vec<String>,
    lines: Vec<String>,
    steps: Vec<String>,
    /// Each value, after the indices of its panel, line and step.
    points: Vec<([usize; 3], f64)>,
}

impl Chart {
    pub fn new(title: impl Display, step_label: impl Display, unit: impl Display) -> Self {
        let (title, step_label, unit) = (one_line(title), one_line(step_label), one_line(unit));
        let (panels, lines, steps, points) = Default::default();
        Self { title, step_label, unit, panels, lines, steps, points }
    }

    pub fn add(&mut self, panel: impl Display, line: impl Display, step: impl Display, value: f64) {
        let place = [
            index_in(&mut self.panels, panel),
            index_in(&mut self.lines, line),
            index_in(&mut self.steps, step),
        ];
        self.points.push((place, value));
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let failure = |reason| Error::File { path: path.into(), reason };
        write_atomically(path, svg::draw(self).map_err(|fault| failure(fault.to_string()))?)
    }

    /// The steps and values of one line in one panel.
    fn line(&self, panel: usize, line: usize) -> Vec<(usize, f64)> {
        let own = self.points.iter().filter(|(place, _)| place[..2] == [panel, line]);
        own.map(|&([.., step], value)| (step, value)).collect()
    }
}

impl Display for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(2);
        let corner = [format!("{} by {}", self.unit, self.step_label), String::new()];
        table.row(corner.iter().chain(&self.steps));
        for (panel, panel_name) in self.panels.iter().enumerate() {
            for (line, line_name) in self.lines.iter().enumerate() {
                let (points, mut cells) =
                    (self.line(panel, line), vec!["-".into(); self.steps.len()]);
                points.iter().for_each(|&(step, value)| cells[step] = three_digits(value));
                if !points.is_empty() {
                    table.row([panel_name, line_name].into_iter().chain(&cells));
                }
            }
        }
        write!(formatter, "{}\n\n{table}", self.title)
    }
}

fn index_in(names: &mut Vec<String>, name: impl Display) -> usize {
    let name = one_line(name);
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}

/// Parses the option that names a chart's file.
pub fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_svg = text.to_ascii_lowercase().ends_with(".svg");
    is_svg.then(|| text.into()).ok_or("a chart's name must end in .svg")
}

#[test]
fn a_missing_figure_leaves_a_gap() {
    let mut chart = Chart::new("card", "size", "ms");
    chart.add("a", "x", 1, 0.5);
    chart.add("b", "y", 2, 20.0);
    let rows = [
        "card\n",
        "ms by size         1     2",
        "a           x  0.500     -",
        "b           y      -  20.0\n",
    ];
    assert_eq!(chart.to_string(), rows.join("\n"));
}
