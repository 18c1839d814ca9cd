//! What is drawn over the picture: the grid, labels, legends and messages.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, Ui, vec2};
use rastrum_core::inspect::Aspect;
use rastrum_core::{BackendKind, Size};
use rastrum_image::figure::heat_marks;
use rastrum_image::heat_color;

use super::lines::{Projector, flat, with_wide_planes};
use super::viewport::Placement;
use super::{ERROR, color, grouped};
use crate::frozen::FATES;
use crate::orbit::radius;
use crate::palette::{Differing, ROUTES};
use crate::session::{Notice, Session};
use crate::state::{Layer, State, Versus};
use crate::studio::Frame;

pub const MARGIN: f32 = 12.0;
const MOST_ERROR_LINES: usize = 18;
pub const PLATE: Color32 = Color32::from_black_alpha(200);

pub fn annotate(painter: &Painter, placement: Placement, frame: &Frame, state: &State) {
    let (inner, request) = (placement.rect.shrink(MARGIN), &frame.request);
    if let Some(tiling) = frame.tiling.filter(|_| state.tiles) {
        grid(painter, placement, tiling.tile, Color32::GRAY.gamma_multiply(0.3));
        grid(painter, placement, tiling.bin, super::ACCENT.gamma_multiply(0.55));
        let text = format!("tiles of {} in bins of {}", tiling.tile, tiling.bin);
        label(painter, inner.right_bottom(), Align2::RIGHT_BOTTOM, text, Color32::WHITE);
    }
    if let Some(hardware) = &frame.hardware {
        let Differing { at_all, visibly } = hardware.differing;
        let (backend, count, name) =
            (request.backend, grouped(at_all as u64), request.layer.name());
        let mut text = format!("{backend} against wgpu: {count} pixels differ in {name}");
        if let Some(count) = visibly.filter(|_| at_all > 0) {
            text += &format!(", {} by more than 1/255", grouped(count as u64));
        }
        label(painter, inner.left_top(), Align2::LEFT_TOP, text, Color32::WHITE);
    }
    if request.versus == Versus::Split {
        split(painter, placement.rect, state.split, request.backend);
    }
    if let Some(frozen) = request.frozen {
        let camera = with_wide_planes(request.camera, radius(state.bounds));
        let projector = Projector::new(&camera, placement.size, placement.pixels());
        for ends in frozen.edges(state.bounds).into_iter().filter_map(|ends| projector.line(ends)) {
            let ends = ends.map(|end| placement.point(flat(end).to_vec2()));
            painter.line_segment(ends, Stroke::new(1.5, Color32::WHITE));
        }
    }
    legend(painter, frame);
}

/// What the colours of a heat map, the paths or culling mean, in the corner of all that `painter` covers.
pub fn legend(painter: &Painter, frame: &Frame) {
    let (inner, request) = (painter.clip_rect().shrink(MARGIN), &frame.request);
    if let Some(hottest) = frame.hottest {
        let is_difference = request.versus == Versus::Difference;
        let name = if is_difference { "difference, of 255" } else { request.layer.name() };
        heat_legend(painter, inner.left_bottom(), name, hottest);
    } else if request.layer == Layer::Pipeline(Aspect::Route) {
        keys(painter, inner.left_bottom(), ROUTES.map(|(_, name, rgba)| (name.into(), rgba)));
    } else if let Some(counts) = frame.clusters {
        let key = |place: usize| {
            let ((_, name, tint), count) = (FATES[place], grouped(counts[place] as u64));
            (format!("{count} clusters {name}"), tint.unwrap_or([255; 4]))
        };
        keys(painter, inner.left_bottom(), std::array::from_fn(key));
    }
}

/// Texts in their colours, one over the other.
fn keys(painter: &Painter, mut corner: Pos2, keys: [(String, [u8; 4]); 4]) {
    for (text, rgba) in keys.into_iter().rev() {
        corner.y = label(painter, corner, Align2::LEFT_BOTTOM, text, color(rgba)).top() - 2.0;
    }
}

/// Errors, and what to do when there is nothing to see.
pub fn messages(ui: &Ui, rect: Rect, session: &mut Session) {
    let painter = ui.painter_at(rect);
    let failure = match &session.notice {
        Some(Notice::Failed(text)) => Some(text),
        _ => None,
    };
    if let Some(text) = session.frame_error.as_ref().or(failure) {
        error(&painter, text, "");
    } else if let Some(text) = &session.reloader.error {
        error(&painter, text, "\n\nShowing the last code that worked.");
    }
    if failure.is_some()
        && ui.input(|input| input.pointer.any_pressed() || input.key_pressed(egui::Key::Escape))
    {
        session.notice = None;
        ui.ctx().request_repaint();
    }
    let hint = match session.wait() {
        _ if ui.input(|input| !input.raw.hovered_files.is_empty()) => "Drop it to open it".into(),
        Some(wait) if session.frame.is_none() => wait.what,
        None if session.state.model.is_none() => {
            "Drop a glTF, OBJ, PLY, STL or TOML scene here".into()
        }
        _ => return,
    };
    label(&painter, rect.center(), Align2::CENTER_CENTER, hint, Color32::WHITE);
}

/// A compiler's log keeps its columns, and its first lines, which are the ones that matter.
fn error(painter: &Painter, text: &str, ending: &str) {
    let lines: Vec<_> = text.trim_end().lines().collect();
    let font = if lines.len() > 1 { FontId::monospace(12.0) } else { FontId::proportional(13.0) };
    let more = if lines.len() > MOST_ERROR_LINES { "\n…" } else { "" };
    let text = lines[..lines.len().min(MOST_ERROR_LINES)].join("\n") + more + ending;
    let at = painter.clip_rect().center_top() + vec2(0.0, 48.0);
    let plate = plate(painter, at, Align2::CENTER_TOP, text, font, ERROR);
    painter.rect_stroke(plate, 4.0, Stroke::new(1.0, ERROR), egui::StrokeKind::Outside);
}

/// Text on a dark plate, which it returns.
pub fn label(
    painter: &Painter,
    at: Pos2,
    anchor: Align2,
    text: impl Into<String>,
    ink: Color32,
) -> Rect {
    plate(painter, at, anchor, text.into(), FontId::proportional(13.0), ink)
}

fn plate(
    painter: &Painter,
    at: Pos2,
    anchor: Align2,
    text: String,
    font: FontId,
    ink: Color32,
) -> Rect {
    let padding = vec2(7.0, 4.0);
    let width = (painter.clip_rect().width() - 6.0 * MARGIN).max(100.0);
    let galley = painter.layout(text, font, ink, width);
    let plate = anchor.anchor_size(at, galley.size() + 2.0 * padding);
    painter.rect_filled(plate, 4.0, PLATE);
    painter.galley(plate.min + padding, galley, ink);
    plate
}

fn grid(painter: &Painter, placement: Placement, cell: Size, ink: Color32) {
    let stroke = Stroke::new(1.0 / painter.pixels_per_point(), ink);
    for x in (cell.width..placement.size.width).step_by(cell.width as usize) {
        painter.vline(
            placement.point(vec2(x as f32 + 0.5, 0.0)).x,
            placement.rect.y_range(),
            stroke,
        );
    }
    for y in (cell.height..placement.size.height).step_by(cell.height as usize) {
        painter.hline(
            placement.rect.x_range(),
            placement.point(vec2(0.0, y as f32 + 0.5)).y,
            stroke,
        );
    }
}

fn split(painter: &Painter, rect: Rect, share: f32, software: BackendKind) {
    let knob = rect.lerp_inside(vec2(share, 0.5));
    painter.vline(knob.x, rect.y_range(), Stroke::new(1.0, Color32::WHITE));
    painter.circle(knob, 7.0, PLATE, Stroke::new(1.5, Color32::WHITE));
    label(painter, knob - vec2(MARGIN, 0.0), Align2::RIGHT_CENTER, software.name(), Color32::WHITE);
    label(painter, knob + vec2(MARGIN, 0.0), Align2::LEFT_CENTER, "wgpu", Color32::WHITE);
}

fn heat_legend(painter: &Painter, corner: Pos2, name: &str, hottest: u32) {
    const STEPS: u16 = 64;
    let plate = Align2::LEFT_BOTTOM.anchor_size(corner, vec2(208.0, 56.0));
    let bar = Rect::from_center_size(plate.center(), vec2(192.0, 10.0));
    painter.rect_filled(plate, 4.0, PLATE);
    for step in 0..STEPS {
        let [from, to] = [step, step + 1].map(|step| f32::from(step) / f32::from(STEPS));
        let slice =
            Rect::from_min_max(bar.lerp_inside(vec2(from, 0.0)), bar.lerp_inside(vec2(to, 1.0)));
        painter.rect_filled(slice, 0.0, color(heat_color(from)));
    }
    let text = |at: Pos2, anchor, text: String| {
        painter.text(at, anchor, text, FontId::proportional(12.0), Color32::WHITE)
    };
    text(bar.left_top() - vec2(0.0, 3.0), Align2::LEFT_BOTTOM, name.into());
    for (share, count) in heat_marks(hottest) {
        let anchor = match count {
            0 => Align2::LEFT_TOP,
            _ if count == hottest => Align2::RIGHT_TOP,
            _ => Align2::CENTER_TOP,
        };
        text(bar.lerp_inside(vec2(share, 1.3)), anchor, grouped(count.into()));
    }
}
