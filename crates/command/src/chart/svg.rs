//! Draws a chart's panels side by side, under one title and legend.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Chart;
use super::steps::StepAxis;
use crate::console::decimal;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, Box<dyn Error>>;

const FONT: &str = "sans-serif";
const HEADING_HEIGHT: u32 = 88;
const PANEL_HEIGHT: u32 = 290;
/// What a panel needs beside its plot: its margins and the labels of its values.
const PANEL_FRAME: u32 = 82;
/// A panel grows until it could label this many steps.
const MOST_LABELS: usize = 12;
/// More steps than this are a curve, which needs no dots.
const MOST_DOTS: usize = 64;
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
    let panel_width =
        (PANEL_FRAME + step_width * chart.steps.len().min(MOST_LABELS) as u32 * 5 / 4).max(360);
    let legend_width: u32 = chart.lines.iter().map(|name| legend_entry_width(name)).sum();
    let title_width = text_width(chart.title.as_deref().unwrap_or_default()) * 3 / 2;
    let heading_width = 24 + legend_width.max(title_width).max(text_width(&subtitle(chart)));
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
                span if span.start > 0.0 && span.end > MOST_LINEAR_SPAN * span.start => {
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
    value.is_finite() && value >= 0.0
}

/// From a panel's least value to its greatest, which is over 0.
fn span_of(chart: &Chart, panel: usize) -> Range<f64> {
    let points = chart.points.iter().filter(|point| point.panel == panel);
    let values = points.flat_map(|point| point.spread.unwrap_or([point.value; 2]));
    let values = values.filter(|&value| is_drawable(value));
    let most = values.clone().filter(|value| value.is_normal()).reduce(f64::max);
    values.reduce(f64::min).unwrap_or(1.0)..most.unwrap_or(1.0)
}

fn subtitle(chart: &Chart) -> String {
    match chart.points.iter().any(|point| point.spread.is_some()) {
        true => format!("{}. Medians, with bars from the least to the greatest.", chart.subject),
        false => chart.subject.clone(),
    }
}

fn draw_heading(chart: &Chart, area: &Area) -> Drawn {
    area.draw(&Text::new(chart.title.as_deref().unwrap_or_default(), (16, 12), (FONT, 21)))?;
    area.draw(&Text::new(subtitle(chart), (16, 40), (FONT, 15)))?;
    let mut left = 16;
    for (name, color) in chart.lines.iter().zip(COLORS.iter().cycle()) {
        area.draw(&Rectangle::new([(left, 69), (left + 18, 73)], color.filled()))?;
        area.draw(&Text::new(&**name, (left + 24, 65), (FONT, 15)))?;
        left += legend_entry_width(name) as i32;
    }
    Ok(())
}

fn draw_panel<Axis>(chart: &Chart, panel: usize, area: &Area, values: Axis) -> Drawn
where
    Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let axis = StepAxis::new(&chart.steps);
    let length = f64::from(area.dim_in_pixel().0 - PANEL_FRAME)
        / (StepAxis::RANGE.end - StepAxis::RANGE.start);
    let labelled = axis.labelled(|step| f64::from(text_width(&chart.steps[step]) + 4) / length);
    let mut plot = ChartBuilder::on(area)
        .caption(&chart.panels[panel], (FONT, 17))
        .margin(10)
        .x_label_area_size(40)
        .y_label_area_size(62)
        .build_cartesian_2d(StepAxis::RANGE, values)?;
    (plot.configure_mesh())
        .disable_x_mesh()
        .y_max_light_lines(4)
        .light_line_style(RGBColor(243, 243, 243))
        .bold_line_style(RGBColor(215, 215, 215))
        .label_style((FONT, 14))
        .x_labels(0)
        .x_desc(format!("{}{}", chart.step_label, axis.remark))
        .y_labels(8)
        .y_label_formatter(&|&value| decimal(value))
        .y_desc(&chart.unit)
        .draw()?;
    let (bottom, (left, top)) =
        (plot.plotting_area().get_pixel_range().1.end, area.get_base_pixel());
    let centred = TextStyle::from((FONT, 14)).pos(Pos::new(HPos::Center, VPos::Top));
    for step in labelled {
        let x = plot.backend_coord(&(axis.places[step], 1.0)).0 - left;
        area.draw(&PathElement::new([(x, bottom - top), (x, bottom - top + 5)], BLACK))?;
        area.draw(&Text::new(&*chart.steps[step], (x, bottom - top + 9), &centred))?;
    }
    for (line, color) in (0..chart.lines.len()).zip(COLORS.iter().cycle()) {
        let mut points = chart.line(panel, line);
        points.retain(|point| is_drawable(point.value));
        points.sort_by(|a, b| axis.places[a.step].total_cmp(&axis.places[b.step]));
        for (place, [least, most]) in
            points.iter().filter_map(|it| Some((axis.places[it.step], it.spread?)))
        {
            let cap = |value| {
                EmptyElement::at((place, value)) + PathElement::new([(-4, 0), (4, 0)], color)
            };
            plot.draw_series([PathElement::new([(place, least), (place, most)], color)])?;
            plot.draw_series([least, most].map(cap))?;
        }
        // Each line's dots or stroke are smaller than those before, so that equal figures all show.
        let rank = (chart.lines.len() - line).min(5) as u32;
        let (dot, width) = if points.len() > MOST_DOTS { (0, 3 * rank - 1) } else { (1 + rank, 2) };
        let points = points.iter().map(|point| (axis.places[point.step], point.value));
        plot.draw_series(
            LineSeries::new(points, color.filled().stroke_width(width)).point_size(dot),
        )?;
    }
    Ok(())
}

#[test]
fn dots_lie_at_their_steps_and_bars_show_the_spread() {
    let drawn = |spread| {
        let mut chart = Chart::new("card", "size", "ms").titled(Some("<Title>"));
        [10, 20, 11]
            .into_iter()
            .for_each(|step| chart.add_with_spread(("a", "x", step), 2.0, spread));
        draw(&chart).unwrap()
    };
    let (plain, svg) = (drawn(None), drawn(Some([1.9, 2.1])));
    let number = |text: &str| text.split('"').next().unwrap().parse().unwrap();
    let xs: Vec<f64> = svg.split("<circle cx=\"").skip(1).map(number).collect();
    assert!(((xs[1] - xs[0]) / (xs[2] - xs[0]) - 0.1).abs() < 0.01, "{xs:?}");
    let [without, with] = [&plain, &svg].map(|svg| svg.matches("stroke=\"#0072B2\"").count());
    assert!(with == without + 9 && svg.contains("&lt;Title&gt;"), "{svg}");
}
