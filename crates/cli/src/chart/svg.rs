//! Draws a chart's panels side by side, under one title and legend.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use super::Chart;
use crate::console::decimal;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, Box<dyn Error>>;

const FONT: &str = "sans-serif";
const HEADING_HEIGHT: u32 = 64;
const PANEL_HEIGHT: u32 = 290;
/// A generous width for a letter of a label.
const LETTER_WIDTH: u32 = 7;
/// Values that span more than this factor get a logarithmic axis.
const MOST_LINEAR_SPAN: f64 = 20.0;
/// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub fn draw(chart: &Chart) -> Drawn<String> {
    let count = chart.panels.len().max(1);
    let columns = (2..=4).rev().find(|&columns| count.is_multiple_of(columns) && count > columns);
    let columns = columns.unwrap_or(count.min(3));
    let rows = count.div_ceil(columns);
    let step_width = chart.steps.iter().map(|step| text_width(step) + 2).max().unwrap_or(0);
    let panel_width = (90 + step_width * chart.steps.len() as u32).max(360);
    let legend_width: u32 = chart.lines.iter().map(|name| legend_entry_width(name)).sum();
    let heading_width = 24 + legend_width.max(text_width(&chart.title) * 5 / 4);
    let width = (columns as u32 * panel_width).max(heading_width).max(720);
    let height = HEADING_HEIGHT + (rows as u32 * PANEL_HEIGHT).max(360);

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let (heading, body) = page.split_vertically(HEADING_HEIGHT);
        draw_heading(chart, &heading)?;
        for (panel, area) in
            body.split_evenly((rows, columns)).iter().enumerate().take(chart.panels.len())
        {
            match span_of(chart, panel) {
                span if span.end > MOST_LINEAR_SPAN * span.start => {
                    draw_panel(chart, panel, area, (span.start / 1.5..span.end * 1.5).log_scale())?;
                }
                span => draw_panel(chart, panel, area, 0.0..span.end * 1.1)?,
            }
        }
        page.present()?;
    }
    Ok(svg)
}

fn text_width(text: &str) -> u32 {
    LETTER_WIDTH * text.chars().count() as u32
}

fn legend_entry_width(name: &str) -> u32 {
    40 + text_width(name)
}

fn is_drawable(value: f64) -> bool {
    value.is_normal() && value > 0.0
}

/// From a panel's least value to its greatest.
fn span_of(chart: &Chart, panel: usize) -> Range<f64> {
    let points = || chart.points.iter().filter(|(place, _)| place[0] == panel);
    let values = || points().map(|point| point.1).filter(|&value| is_drawable(value));
    values().reduce(f64::min).unwrap_or(1.0)..values().reduce(f64::max).unwrap_or(1.0)
}

fn draw_heading(chart: &Chart, area: &Area) -> Drawn {
    area.draw(&Text::new(&*chart.title, (16, 12), (FONT, 19)))?;
    let mut left = 16;
    for (name, color) in chart.lines.iter().zip(COLORS.iter().cycle()) {
        area.draw(&Rectangle::new([(left, 45), (left + 18, 49)], color.filled()))?;
        area.draw(&Text::new(&**name, (left + 24, 41), (FONT, 15)))?;
        left += legend_entry_width(name) as i32;
    }
    Ok(())
}

fn draw_panel<Axis>(chart: &Chart, panel: usize, area: &Area, values: Axis) -> Drawn
where
    Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let step_count = chart.steps.len();
    let mut plot = ChartBuilder::on(area)
        .caption(&chart.panels[panel], (FONT, 17))
        .margin(10)
        .x_label_area_size(40)
        .y_label_area_size(62)
        .build_cartesian_2d(-0.4..step_count as f64 - 0.6, values)?;
    let step_name = |at: &f64| {
        let step = chart.steps.get(at.round() as usize).filter(|_| (at - at.round()).abs() < 1e-6);
        step.cloned().unwrap_or_default()
    };
    (plot.configure_mesh())
        .disable_x_mesh()
        .y_max_light_lines(4)
        .light_line_style(RGBColor(243, 243, 243))
        .bold_line_style(RGBColor(215, 215, 215))
        .label_style((FONT, 14))
        .x_labels(step_count + 1)
        .x_label_formatter(&step_name)
        .x_desc(&chart.step_label)
        .y_labels(8)
        .y_label_formatter(&|&value| decimal(value))
        .y_desc(&chart.unit)
        .draw()?;
    for (line, color) in (0..chart.lines.len()).zip(COLORS.iter().cycle()) {
        let points = chart.line(panel, line).into_iter().filter(|point| is_drawable(point.1));
        let points = points.map(|(step, value)| (step as f64, value));
        // Each line's dots are smaller than those before, so that equal figures all show.
        let dot = 1 + (chart.lines.len() - line).min(5) as u32;
        plot.draw_series(LineSeries::new(points, color.filled().stroke_width(2)).point_size(dot))?;
    }
    Ok(())
}
