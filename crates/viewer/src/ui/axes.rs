//! A grid under the scene and the world's axes. They lie over the picture where no surface hides them.

use egui::{Align2, Color32, FontId, Painter, Pos2, Stroke, vec2};
use glam::{DVec2, DVec3};
use rastrum_core::{Bounds, Camera};

use super::lines::{Projector, flat, with_wide_planes};
use super::overlays::{MARGIN, PLATE, label};
use super::viewport::Placement;
use crate::orbit::radius;
use crate::studio::Frame;

const AXES: [(&str, Color32); 3] = [
    ("x", Color32::from_rgb(240, 90, 90)),
    ("y", Color32::from_rgb(110, 210, 100)),
    ("z", Color32::from_rgb(90, 150, 255)),
];
const GRID: Color32 = Color32::from_rgba_premultiplied(70, 70, 70, 110);
/// A line is tested against the surfaces once in this many pixels.
const PIXELS_PER_TEST: f64 = 2.0;

/// `frame` has surfaces, or the lines are not drawn yet.
pub fn show(painter: &Painter, placement: Placement, frame: &Frame, bounds: Bounds) {
    let scale = radius(bounds);
    let camera = with_wide_planes(frame.request.camera, scale);
    let projector = Projector::new(&camera, placement.size, placement.pixels());
    let draw = |ends: [DVec3; 2], stroke: Stroke| {
        let parts = projector.line(ends).map(|ends| unhidden(ends, &camera, frame, 1e-3 * scale));
        for part in parts.unwrap_or_default() {
            painter.line_segment(part.map(|pixel| placement.point(pixel.to_vec2())), stroke);
        }
    };
    let (spacing, lines) = grid(bounds, frame.request.settings.up);
    lines.into_iter().for_each(|ends| draw(ends, Stroke::new(1.0, GRID)));
    for (axis, (_, color)) in DVec3::AXES.into_iter().zip(AXES) {
        draw([DVec3::ZERO, scale * axis], Stroke::new(2.0, color));
    }
    let corner = placement.rect.right_bottom() - vec2(MARGIN, MARGIN + 28.0);
    let text = format!("grid of {spacing}");
    let plate = label(painter, corner, Align2::RIGHT_BOTTOM, text, Color32::WHITE);
    compass(painter, plate.center_top() - vec2(0.0, 40.0), &camera);
}

/// The spacing and the lines of a grid at round coordinates, level with the scene's lowest point.
fn grid(bounds: Bounds, up: DVec3) -> (f64, Vec<[DVec3; 2]>) {
    let (scale, vertical) = (radius(bounds), up.abs().max_position());
    let power = (scale / 4.0).log10().floor() as i32;
    // Dividing gives the nearest number to 0.05, which multiplying by 0.01 may not.
    let round = |digit: f64| digit * 10_f64.powi(power.max(0)) / 10_f64.powi(-power.min(0));
    let spacing = [5.0, 2.0].map(round).into_iter().find(|&it| it <= scale / 4.0);
    let spacing = spacing.unwrap_or(round(1.0));
    let mut middle = (bounds.center() / spacing).round() * spacing;
    middle[vertical] = if up[vertical] > 0.0 { bounds.min[vertical] } else { bounds.max[vertical] };
    let [a, b] = [1, 2].map(|next| DVec3::AXES[(vertical + next) % 3] * spacing);
    let reach = (1.5 * scale / spacing).ceil().min(20.0);
    let line = |along: DVec3, across: DVec3, step: i32| {
        [-reach, reach].map(|end| middle + along * end + across * f64::from(step))
    };
    let steps = -reach as i32..=reach as i32;
    (spacing, steps.flat_map(|step| [line(a, b, step), line(b, a, step)]).collect())
}

/// The parts of a projected line that are at most `slack` behind the frame's surfaces.
fn unhidden([from, to]: [DVec3; 2], camera: &Camera, frame: &Frame, slack: f64) -> Vec<[Pos2; 2]> {
    let count = ((to - from).truncate().length() / PIXELS_PER_TEST).ceil().max(1.0);
    let (at, decoder) = (|step: f64| from.lerp(to, step / count), camera.depth_decoder());
    // A line that lies in a floor is in front of one of the four pixel centres around it.
    let shows = |place: DVec3| {
        let distance = decoder.distance(place.z as f32) - slack as f32;
        [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]].into_iter().any(|offset| {
            let pixel = (place.truncate() + DVec2::from(offset)).as_ivec2();
            frame.surface_at(pixel.into()).is_some_and(|(id, depth)| id == 0 || depth >= distance)
        })
    };
    let steps: Vec<_> =
        (0..count as u32).map(f64::from).map(|step| (step, shows(at(step + 0.5)))).collect();
    let runs = steps.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
    runs.map(|run| [run[0].0, run[0].0 + run.len() as f64].map(at).map(flat)).collect()
}

/// The directions of the axes, which shows even where the origin does not.
fn compass(painter: &Painter, centre: Pos2, camera: &Camera) {
    painter.circle_filled(centre, 36.0, PLATE);
    let seen = DVec3::AXES.map(|axis| camera.view_from_world.transform_vector3(axis).normalize());
    let mut axes: Vec<_> = seen.into_iter().zip(AXES).collect();
    axes.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
    for (direction, (name, color)) in axes {
        let tip = |length: f32| centre + vec2(direction.x as f32, -direction.y as f32) * length;
        painter.line_segment([centre, tip(21.0)], Stroke::new(2.0, color));
        painter.text(tip(29.0), Align2::CENTER_CENTER, name, FontId::proportional(12.0), color);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_has_round_coordinates_and_lies_under_any_scene() {
        let min = DVec3::new(1e6 + 0.013, -7.0, 3.0);
        let bounds = Bounds { min, max: min + 0.3 };
        for (up, axis, level) in [(DVec3::Y, 1, min.y), (DVec3::NEG_Z, 2, bounds.max.z)] {
            let (spacing, lines) = grid(bounds, up);
            assert_eq!(spacing, 0.05);
            let ends = lines.as_flattened();
            assert!(ends.iter().all(|end| end[axis] == level));
            assert!(ends.iter().all(|end| ((end.x * 20.0).round() - end.x * 20.0).abs() < 1e-6));
            assert!(
                ends.iter().any(|end| end.x < min.x) && ends.iter().any(|end| end.x > min.x + 0.3)
            );
        }
    }
}
