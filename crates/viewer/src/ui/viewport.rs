//! The picture, and the pointer on it.

use egui::{Color32, Painter, PointerButton, Pos2, Rect, Response, Sense, Ui, Vec2, pos2, vec2};
use glam::DVec2;
use rastrum_core::Size;
use rastrum_core::rules::MAX_IMAGE_SIDE;

use super::{Pictures, axes, magnifier, overlays, picked};
use crate::session::Session;
use crate::state::{State, Versus};
use crate::studio::Frame;

const RADIANS_PER_POINT: f64 = 0.007;
const ZOOM_PER_POINT: f64 = 0.003;

/// Where a frame lies in the window.
#[derive(Clone, Copy)]
pub struct Placement {
    pub rect: Rect,
    pub size: Size,
}

impl Placement {
    /// The whole physical pixels within `rect`, so that the picture is never resampled.
    fn within(rect: Rect, pixels_per_point: f32) -> Self {
        let (min, max) =
            ((rect.min * pixels_per_point).round(), (rect.max * pixels_per_point).round());
        let side = |length: f32| (length as u32).clamp(1, MAX_IMAGE_SIDE);
        let rect = Rect::from_min_max(min / pixels_per_point, max / pixels_per_point);
        Self { rect, size: Size::new(side(max.x - min.x), side(max.y - min.y)) }
    }

    pub fn extent(&self) -> Vec2 {
        vec2(self.size.width as f32, self.size.height as f32)
    }

    /// All the frame's.
    pub fn pixels(&self) -> Rect {
        Rect::from_min_size(Pos2::ZERO, self.extent())
    }

    /// The point at `pixels` from the picture's top-left corner.
    pub fn point(&self, pixels: Vec2) -> Pos2 {
        self.rect.lerp_inside(pixels / self.extent())
    }

    pub fn pixel(&self, point: Pos2) -> [i32; 2] {
        let pixels = (point - self.rect.min) / self.rect.size() * self.extent();
        // The pointer is on a pixel's corner, which rounding must not move into the pixel before.
        [pixels.x, pixels.y].map(|place| (place + 0.01).floor() as i32)
    }
}

pub fn show(ui: &mut Ui, session: &mut Session, pictures: Pictures) {
    let placement = Placement::within(ui.max_rect(), ui.pixels_per_point());
    let response = ui.allocate_rect(placement.rect, Sense::CLICK | Sense::DRAG);
    session.state.settings.size = placement.size;
    steer(ui, &response, &mut session.state);
    if let Some(point) = response.interact_pointer_pos().filter(|_| response.clicked()) {
        session.click(placement.pixel(point));
    }

    let painter = ui.painter_at(placement.rect);
    painter.rect_filled(placement.rect, 0.0, Color32::from_rgb(16, 17, 20));
    if let Some(frame) = &session.frame {
        let (state, placement) =
            (&mut session.state, Placement { size: frame.size(), ..placement });
        if frame.request.versus == Versus::Split {
            drag_split(ui, placement, &mut state.split);
        }
        let sides = Sides { frame, pictures, split: state.split };
        sides.paint(&painter, placement.pixels(), placement.rect);
        if state.axes {
            axes::show(&painter, placement, frame, state.bounds);
        }
        session.pick.iter().for_each(|pick| picked::highlight(&painter, placement, frame, pick));
        overlays::annotate(&painter, placement, frame, state);
        if let Some(point) = response.hover_pos().filter(|_| state.magnifier) {
            magnifier::show(&painter, placement, &sides, point);
        }
    }
    if session.pick.take_if(|pick| !picked::window(ui, placement.rect, pick)).is_some() {
        ui.ctx().request_repaint();
    }
    overlays::messages(ui, placement.rect, session);
}

/// A frame's pictures: the software's, and right of the split the hardware's.
pub struct Sides<'a> {
    pub frame: &'a Frame,
    pictures: Pictures,
    split: f32,
}

impl Sides<'_> {
    /// Fills `target` with the frame's `pixels`, as far as it has them.
    pub fn paint(&self, painter: &Painter, pixels: Rect, target: Rect) {
        let size = self.frame.size();
        let extent = vec2(size.width as f32, size.height as f32);
        let share = if self.frame.request.versus == Versus::Split { self.split } else { 1.0 };
        let border = (share * extent.x).round();
        let to_target = egui::emath::RectTransform::from_to(pixels, target);
        for (picture, columns) in
            [(self.pictures.software, 0.0..=border), (self.pictures.hardware, border..=extent.x)]
        {
            let part = pixels.intersect(Rect::from_x_y_ranges(columns, 0.0..=extent.y));
            if part.is_positive() {
                let uv = |corner: Pos2| pos2(corner.x / extent.x, corner.y / extent.y);
                let source = Rect::from_min_max(uv(part.min), uv(part.max));
                painter.image(picture, to_target.transform_rect(part), source, Color32::WHITE);
            }
        }
    }
}

fn steer(ui: &Ui, response: &Response, state: &mut State) {
    let drag = DVec2::new(response.drag_delta().x.into(), response.drag_delta().y.into());
    if drag != DVec2::ZERO {
        if response.dragged_by(PointerButton::Secondary) {
            state.steer().look(0.5 * RADIANS_PER_POINT * drag);
        } else if response.dragged_by(PointerButton::Middle)
            || ui.input(|input| input.modifiers.shift)
        {
            state.steer().pan(drag / f64::from(response.rect.height()));
        } else {
            state.steer().turn(RADIANS_PER_POINT * drag);
        }
    }
    let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta.y, input.zoom_delta()));
    let factor = (-ZOOM_PER_POINT * f64::from(scroll)).exp() / f64::from(pinch);
    if response.contains_pointer() && factor != 1.0 {
        let bounds = state.bounds;
        state.steer().zoom(factor, bounds);
    }
}

fn drag_split(ui: &Ui, placement: Placement, split: &mut f32) {
    let rect = placement.rect;
    let handle =
        Rect::from_center_size(rect.lerp_inside(vec2(*split, 0.5)), vec2(18.0, rect.height()));
    let response = ui.interact(handle, ui.scope_id().with("split"), Sense::DRAG);
    if let Some(point) =
        response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal).interact_pointer_pos()
    {
        *split = ((point.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
    }
}
