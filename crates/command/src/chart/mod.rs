//! Figures by panel, line and step, shown as a table or drawn as an SVG chart.

mod steps;
mod svg;

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use rastrum::unstable::image::write_atomically;
use rastrum::{Error, Result};

use crate::console::{milliseconds as three_digits, one_line};
use crate::table::Table;

/// Panels, lines and steps keep the order in which they first come.
pub struct Chart {
    /// Only the drawing has it.
    title: Option<String>,
    /// What was measured on.
    subject: String,
    step_label: String,
    unit: String,
    panels: Vec<String>,
    lines: Vec<String>,
    steps: Vec<String>,
    points: Vec<Point>,
}

struct Point {
    panel: usize,
    line: usize,
    step: usize,
    value: f64,
    /// The least and the greatest of the measurements whose median is `value`.
    spread: Option<[f64; 2]>,
}

impl Chart {
    pub fn new(subject: impl Display, step_label: impl Display, unit: impl Display) -> Self {
        let (subject, step_label, unit) = (one_line(subject), one_line(step_label), one_line(unit));
        let (title, panels, lines, steps, points) = Default::default();
        Self { title, subject, step_label, unit, panels, lines, steps, points }
    }

    /// With this title, if one is given.
    pub fn titled(self, title: Option<impl Display>) -> Self {
        Self { title: title.map(one_line).or(self.title), ..self }
    }

    pub fn add(&mut self, panel: impl Display, line: impl Display, step: impl Display, value: f64) {
        self.add_with_spread((panel, line, step), value, None);
    }

    pub fn add_with_spread(
        &mut self,
        (panel, line, step): (impl Display, impl Display, impl Display),
        value: f64,
        spread: Option<[f64; 2]>,
    ) {
        let (panel, line) = (index_in(&mut self.panels, panel), index_in(&mut self.lines, line));
        self.points.push(Point {
            panel,
            line,
            step: index_in(&mut self.steps, step),
            value,
            spread,
        });
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let failure = |reason| Error::File { path: path.into(), reason };
        write_atomically(path, svg::draw(self).map_err(|fault| failure(fault.to_string()))?)
    }

    /// The points of one line in one panel.
    fn line(&self, panel: usize, line: usize) -> Vec<&Point> {
        self.points.iter().filter(|point| (point.panel, point.line) == (panel, line)).collect()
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
                points.iter().for_each(|point| cells[point.step] = three_digits(point.value));
                if !points.is_empty() {
                    table.row([panel_name, line_name].into_iter().chain(&cells));
                }
            }
        }
        write!(formatter, "{}\n\n{table}", self.subject)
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
