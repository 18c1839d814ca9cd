//! The picked pixel: its values, its history, and the outline of its triangle.

use egui::{
    Align2, Color32, Grid, Painter, Rect, RichText, Sense, Stroke, StrokeKind, Ui, Vec2, vec2,
};
use rastrum_core::pixel_history::{Fate, Fragment};
use rastrum_core::srgb;

use super::lines::Projector;
use super::overlays::MARGIN;
use super::viewport::Placement;
use crate::pick::{Pick, Surface};
use crate::studio::Frame;

const OUTLINE: Color32 = Color32::from_rgb(255, 96, 255);
/// A triangle of fewer points than this gets a ring too.
const SMALL: f32 = 8.0;
const ROW_HEIGHT: f32 = 19.0;
const MOST_ROWS: f32 = 10.0;

/// The outline follows the triangle wherever the camera and the animation go.
pub fn highlight(painter: &Painter, placement: Placement, frame: &Frame, pick: &Pick) {
    let request = &frame.request;
    let corners = pick.chosen.map(|id| request.model.corners(id)).unwrap_or_default();
    let edges = Projector::new(&request.camera, placement.size, placement.pixels()).edges(&corners);
    let edges: Vec<_> =
        edges.iter().map(|ends| ends.map(|pixel| placement.point(pixel.to_vec2()))).collect();
    let extent = Rect::from_points(edges.as_flattened());
    for stroke in [Stroke::new(4.0, Color32::BLACK), Stroke::new(2.0, OUTLINE)] {
        for &ends in &edges {
            painter.line_segment(ends, stroke);
        }
        if !edges.is_empty() && extent.size().max_elem() < SMALL {
            painter.circle_stroke(extent.center(), 1.5 * SMALL, stroke);
        }
    }
    if (request.camera, request.settings.size) == (pick.request.camera, pick.request.settings.size)
    {
        let centre = placement.point(Vec2::from(pick.pixel.map(|index| index as f32 + 0.5)));
        painter.circle(centre, 2.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
    }
}

/// Returns false once the user has closed it.
pub fn window(ui: &Ui, viewport: Rect, pick: &mut Pick) -> bool {
    let ([x, y], mut is_open) = (pick.pixel, !ui.input(|it| it.key_pressed(egui::Key::Escape)));
    let title = RichText::new(format!("Pixel {x},{y}")).size(14.0);
    let window =
        egui::Window::new(title).id(egui::Id::unique("picked")).open(&mut is_open).resizable(false);
    let corner = viewport.right_top() + vec2(-MARGIN, MARGIN);
    window.pivot(Align2::RIGHT_TOP).default_pos(corner).show(ui.ctx(), |ui| {
        (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (1.0, 15.0);
        ui.set_width(300.0);
        Grid::new("values").num_columns(2).show(ui, |ui| values(ui, pick));
        ui.separator();
        history(ui, pick);
    });
    is_open
}

fn values(ui: &mut Ui, pick: &Pick) {
    let mut row = |name: &str, value: String| {
        ui.label(name);
        ui.monospace(value);
        ui.end_row();
    };
    match &pick.surface {
        Some(Surface { id, depth, normal, uv }) => {
            row("triangle", id.to_string());
            if let Some(draw) = pick.request.model.draw_of(*id) {
                row("instance", (draw.instance + 1).to_string());
                row("material", (draw.material + 1).to_string());
            }
            row("depth", depth.to_string());
            row("normal", numbers(normal));
            row("uv", numbers(uv));
        }
        None => row("triangle", "none".into()),
    }
    let [red, green, blue, _] = pick.color.map(srgb::to_byte);
    row("linear colour", numbers(&pick.color[..3]));
    row("sRGB", format!("{red} {green} {blue}"));
}

fn history(ui: &mut Ui, pick: &mut Pick) {
    ui.horizontal(|ui| {
        ui.strong("History");
        if pick.history.len() > 1 {
            let last = pick.history.len() - 1;
            ui.add(egui::Slider::new(&mut pick.sample, 0..=last).prefix("sample "));
        }
    });
    pick.caveat().map(|caveat| ui.weak(caveat));
    let (fragments, decoder) = (&pick.history[pick.sample], pick.request.camera.depth_decoder());
    if fragments.is_empty() {
        ui.weak("No fragment reached it.");
    }
    let area = egui::ScrollArea::vertical().max_height(MOST_ROWS * ROW_HEIGHT);
    area.show_rows(ui, ROW_HEIGHT, fragments.len(), |ui, rows| {
        for &Fragment { id, raw_depth, fate, color, result } in &fragments[rows] {
            let details = format!(
                "its colour   {}\npixel after  {}\nraw depth    {raw_depth}",
                numbers(&color),
                numbers(&result)
            );
            ui.horizontal(|ui| {
                ui.set_height(ROW_HEIGHT);
                swatch(ui, color);
                swatch(ui, result);
                let text = format!("{id:>7} {:>8.4} {}", decoder.distance(raw_depth), words(fate));
                let text = RichText::new(text).monospace();
                let text =
                    if matches!(fate, Fate::Written | Fate::Blended) { text } else { text.weak() };
                let row = ui.selectable_label(pick.chosen == Some(id), text);
                if row.on_hover_text(RichText::new(details).monospace()).clicked() {
                    pick.chosen = Some(id);
                }
            });
        }
    });
}

fn words(fate: Fate) -> &'static str {
    match fate {
        Fate::Culled => "face culled",
        Fate::Masked => "alpha masked",
        Fate::FailedStencil => "failed stencil",
        Fate::FailedDepth => "failed depth",
        Fate::Written => "written",
        Fate::Blended => "blended",
    }
}

fn swatch(ui: &mut Ui, linear: [f32; 4]) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(14.0), Sense::hover());
    let border = Stroke::new(1.0, Color32::GRAY);
    ui.painter().rect(
        rect,
        2.0,
        super::color(linear.map(srgb::to_byte)),
        border,
        StrokeKind::Inside,
    );
}

fn numbers(values: &[f32]) -> String {
    values.iter().map(|value| format!("{value:.4}")).collect::<Vec<_>>().join(" ")
}
