//! Single pixels, with their samples and the edges of the triangle in the middle.

use egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, StrokeKind, Vec2, pos2, vec2};
use rastrum_core::rules::sample_positions;

use super::lines::Projector;
use super::overlays::label;
use super::viewport::{Placement, Sides};

/// The pixels on each side of the one under the pointer.
const REACH: i32 = 4;
const POINTS_PER_PIXEL: f32 = 28.0;
const EDGE: Color32 = Color32::from_rgb(255, 214, 64);

pub fn show(painter: &Painter, placement: Placement, sides: &Sides, pointer: Pos2) {
    let (frame, [x, y]) = (sides.frame, placement.pixel(pointer));
    let side = (2 * REACH + 1) as f32;
    let pixels =
        Rect::from_min_size(pos2((x - REACH) as f32, (y - REACH) as f32), Vec2::splat(side));
    let lens = beside(pointer, side * POINTS_PER_PIXEL, placement.rect);
    let magnify = |pixel: Pos2| lens.min + (pixel - pixels.min) * POINTS_PER_PIXEL;
    painter.rect_filled(lens, 0.0, Color32::BLACK);
    sides.paint(painter, pixels, lens);

    let surface = frame.surface_at([x, y]).filter(|&(id, _)| id > 0);
    let id = surface.map(|(id, _)| id);
    for pixel in (y - REACH..=y + REACH).flat_map(|y| (x - REACH..=x + REACH).map(move |x| [x, y]))
    {
        let corner = magnify(pos2(pixel[0] as f32, pixel[1] as f32));
        let cell = Rect::from_min_size(corner, Vec2::splat(POINTS_PER_PIXEL));
        let border = if pixel == [x, y] {
            Stroke::new(1.5, Color32::WHITE)
        } else {
            Stroke::new(0.5, Color32::from_black_alpha(110))
        };
        painter.rect_stroke(cell, 0.0, border, StrokeKind::Inside);
        let is_won = id.is_some() && frame.surface_at(pixel).map(|(id, _)| id) == id;
        samples(painter, cell, frame.request.settings.msaa, is_won);
    }
    let corners = id.map(|id| frame.request.model.corners(id)).unwrap_or_default();
    for ends in Projector::new(&frame.request.camera, frame.size(), pixels).edges(&corners) {
        painter.line_segment(ends.map(magnify), Stroke::new(3.0, Color32::BLACK));
        painter.line_segment(ends.map(magnify), Stroke::new(1.5, EDGE));
    }
    painter.rect_stroke(lens, 0.0, Stroke::new(1.5, Color32::WHITE), StrokeKind::Outside);
    let found = surface.map(|(id, depth)| format!("   triangle {id}   depth {depth:.4}"));
    let text = format!("{x},{y}{}", found.unwrap_or_default());
    label(painter, lens.left_bottom() + vec2(0.0, 4.0), Align2::LEFT_TOP, text, Color32::WHITE);
}

/// A square above and right of `pointer`, or on whichever side `area` has room, and a caption too.
fn beside(pointer: Pos2, side: f32, area: Rect) -> Rect {
    const GAP: f32 = 32.0;
    let offset = |forward: bool| if forward { GAP } else { -GAP - side };
    let (fits_right, fits_above) =
        (pointer.x + GAP + side < area.right(), pointer.y - GAP - side > area.top());
    let corner = pointer + vec2(offset(fits_right), offset(!fits_above));
    let last = area.max - vec2(side + 4.0, side + 32.0);
    Rect::from_min_size(
        corner.min(last).max(area.min + Vec2::splat(4.0)).round(),
        Vec2::splat(side),
    )
}

/// Ids are those of pixel centres, so only a centre can be marked as won by the triangle.
fn samples(painter: &Painter, cell: Rect, count: u32, is_won: bool) {
    let outline = Stroke::new(0.75, Color32::BLACK);
    for &[x, y] in sample_positions(count) {
        let place = cell.lerp_inside(vec2(x.into(), y.into()) / 16.0);
        painter.circle(place, if count > 4 { 1.2 } else { 1.8 }, Color32::from_gray(225), outline);
    }
    if is_won {
        painter.circle(cell.center(), 2.6, EDGE, outline);
    }
}
