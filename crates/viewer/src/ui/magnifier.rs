//! Single pixels, with their samples and the edges of the triangle in the middle.

use egui::{Align2, Color32, Painter, Pos2, Rect, Stroke, StrokeKind, Vec2, pos2, vec2};
use glam::{DVec2, DVec4};
use rastrum_core::rules::sample_positions;

use super::overlays::label;
use super::viewport::{Placement, Sides};
use crate::studio::Frame;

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
    for ends in id.map(|id| edges(frame, id, pixels)).unwrap_or_default() {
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

/// The parts of the edges of element `id` that lie over `pixels`, in pixels.
fn edges(frame: &Frame, id: u32, pixels: Rect) -> Vec<[Pos2; 2]> {
    let size = frame.size();
    let half = DVec2::new(size.width.into(), size.height.into()) / 2.0;
    // Homogeneous pixel coordinates.
    let place = |clip: &DVec4| {
        DVec4::new((clip.w + clip.x) * half.x, (clip.w - clip.y) * half.y, clip.z, clip.w)
    };
    let corners: Vec<_> =
        frame.request.model.corners(id, &frame.request.camera, size).iter().map(place).collect();
    let next = corners.iter().cycle().skip(1);
    corners.iter().zip(next).filter_map(|(&a, &b)| cut([a, b], pixels)).collect()
}

/// Cutting comes before the division, since an end may lie behind the camera.
fn cut(mut ends: [DVec4; 2], pixels: Rect) -> Option<[Pos2; 2]> {
    let planes = [
        DVec4::W - DVec4::Z,
        DVec4::X - DVec4::W * f64::from(pixels.left()),
        DVec4::Y - DVec4::W * f64::from(pixels.top()),
        DVec4::W * f64::from(pixels.right()) - DVec4::X,
        DVec4::W * f64::from(pixels.bottom()) - DVec4::Y,
    ];
    for plane in planes {
        let [a, b] = ends.map(|end| end.dot(plane));
        match (a >= 0.0, b >= 0.0) {
            (true, true) => {}
            (false, false) => return None,
            (keeps_a, _) => ends[usize::from(keeps_a)] = ends[0].lerp(ends[1], a / (a - b)),
        }
    }
    Some(ends.map(|end| pos2((end.x / end.w) as f32, (end.y / end.w) as f32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_that_passes_behind_the_camera_leaves_on_its_own_side() {
        let pixels = Rect::from_min_max(pos2(10.0, 10.0), pos2(20.0, 20.0));
        let (ahead, behind) =
            (DVec4::new(30.0, 30.0, 0.1, 2.0), DVec4::new(30.0, -15.0, 0.1, -1.0));
        assert_eq!(cut([ahead, behind], pixels), Some([pos2(15.0, 15.0), pos2(20.0, 15.0)]));
        assert_eq!(cut([behind, behind], pixels), None);
    }
}
