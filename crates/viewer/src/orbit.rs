//! The camera that the user steers.

use glam::{DQuat, DVec2, DVec3};
use rastrum_core::{Bounds, Camera, Projection, Result};

/// Keeps the view axis this many radians from `up`, where turning would have no meaning.
const POLE_MARGIN: f64 = 1e-3;
const DEFAULT_FOV_DEGREES: f64 = 40.0;

/// An eye that looks at a target. These are the values of the `render` command's flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    pub eye: DVec3,
    pub target: DVec3,
    pub up: DVec3,
    pub fov_degrees: f64,
    /// Whether the projection is parallel. It shows as much at the target as the perspective does.
    pub orthographic: bool,
}

impl Default for Orbit {
    fn default() -> Self {
        Self {
            eye: DVec3::new(0.5, 0.35, 1.0),
            target: DVec3::ZERO,
            up: DVec3::Y,
            fov_degrees: DEFAULT_FOV_DEGREES,
            orthographic: false,
        }
    }
}

impl Orbit {
    /// Takes over from `camera`, turning about the point of its axis that is level with `bounds`.
    /// It stands on `up` if that keeps the picture.
    pub fn from_camera(camera: &Camera, bounds: Bounds, up: DVec3) -> Self {
        let axes = camera.view_from_world.matrix3.inverse();
        let [right, top, back] = [axes.x_axis, axes.y_axis, axes.z_axis].map(DVec3::normalize);
        let eye = camera.eye();
        let distance = (eye - bounds.center()).dot(back).max(0.25 * radius(bounds));
        let half_height_per_unit = match camera.projection {
            Projection::Perspective { yfov_degrees } => (yfov_degrees.to_radians() / 2.0).tan(),
            Projection::Pinhole { focal, .. } => 0.5 / focal.y,
            Projection::Orthographic { height } => 0.5 * height / distance,
            _ => return Self::default(),
        };
        let rolled = Self {
            eye,
            target: eye - distance * back,
            up: top,
            fov_degrees: 2.0 * half_height_per_unit.atan().to_degrees(),
            orthographic: camera.is_orthographic(),
        };
        let upright = [up.normalize(), DVec3::Y, DVec3::Z].map(|up| Self { up, ..rolled });
        upright.into_iter().find(|it| it.axes()[0].abs_diff_eq(right, 1e-4)).unwrap_or(rolled)
    }

    /// Moves along the present view direction to where all of `bounds` shows, however it is turned.
    pub fn frame(&mut self, bounds: Bounds, aspect: f64) {
        let slope = self.half_height_per_unit() * aspect.min(1.0);
        let share = if self.orthographic { slope.min(1.0) } else { slope.atan().sin() };
        let back = self.axes()[2];
        self.target = bounds.center();
        self.eye = self.target + back * 1.02 * radius(bounds) / share;
    }

    /// Turns the eye about the target, as if the scene were dragged right and down by `radians`.
    pub fn turn(&mut self, radians: DVec2) {
        self.eye = self.target + self.turned(radians);
    }

    /// Turns the view right and down about the eye.
    pub fn look(&mut self, radians: DVec2) {
        self.target = self.eye - self.turned(radians);
    }

    /// Drags the scene right and down by `shift`, in heights of the image.
    pub fn pan(&mut self, shift: DVec2) {
        self.fly(DVec3::new(-shift.x, shift.y, 0.0) * self.height_at_target());
    }

    /// Moves eye and target by `step`, which is right, up and backward as the view has them.
    pub fn fly(&mut self, step: DVec3) {
        let [right, top, back] = self.axes();
        let step = step.x * right + step.y * top + step.z * back;
        self.eye += step;
        self.target += step;
    }

    /// Multiplies the distance to the target by `factor`, within reach of `bounds`.
    pub fn zoom(&mut self, factor: f64, bounds: Bounds) {
        let nearest = (1e-5 * radius(bounds)).max(1e-10 * self.target.length());
        let distance = (self.distance() * factor).min(1e4 * radius(bounds)).max(nearest);
        self.eye = self.target + self.axes()[2] * distance;
    }

    /// Stands the world on `up`, keeping the view's place relative to it.
    pub fn set_up(&mut self, up: DVec3) {
        self.eye = self.target + DQuat::from_rotation_arc(self.up, up) * (self.eye - self.target);
        self.up = up;
    }

    pub fn distance(&self) -> f64 {
        self.eye.distance(self.target)
    }

    pub fn projection(&self) -> Projection {
        match self.orthographic {
            true => Projection::Orthographic { height: self.height_at_target() },
            false => Projection::Perspective { yfov_degrees: self.fov_degrees },
        }
    }

    /// The camera, with planes that hold `bounds`.
    pub fn camera(&self, bounds: Bounds) -> Result<Camera> {
        let (centre, reach) =
            ((self.eye - bounds.center()).dot(self.axes()[2]), 1.01 * radius(bounds));
        let least = if self.orthographic { f64::MIN } else { 1e-3 * self.distance().min(reach) };
        let near = (centre - reach).max(least);
        let far = (centre + reach).max(near + reach);
        Camera::look_at(self.eye, self.target, self.up, self.projection(), near, far)
    }

    fn half_height_per_unit(&self) -> f64 {
        (self.fov_degrees.to_radians() / 2.0).tan()
    }

    fn height_at_target(&self) -> f64 {
        2.0 * self.half_height_per_unit() * self.distance()
    }

    /// Right, up and backward.
    fn axes(&self) -> [DVec3; 3] {
        let aimed = Camera::look_at(self.eye, self.target, self.up, self.projection(), 1.0, 2.0);
        aimed.map_or(DVec3::AXES, |it| [0, 1, 2].map(|axis| it.view_from_world.matrix3.row(axis)))
    }

    /// The offset from target to eye, turned.
    fn turned(&self, radians: DVec2) -> DVec3 {
        let [right, _, back] = self.axes();
        let polar = back.angle_between(self.up);
        let tilt =
            (polar - radians.y).clamp(POLE_MARGIN, std::f64::consts::PI - POLE_MARGIN) - polar;
        let rotation =
            DQuat::from_axis_angle(self.up, -radians.x) * DQuat::from_axis_angle(right, tilt);
        rotation * (self.eye - self.target)
    }
}

/// A scene of one point still needs a scale.
pub fn radius(bounds: Bounds) -> f64 {
    if bounds.radius() > 0.0 { bounds.radius() } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use rastrum_core::Size;

    use super::*;

    const SIZE: Size = Size::new(100, 200);
    const BOUNDS: Bounds =
        Bounds { min: DVec3::new(1e6, 0.0, -1.0), max: DVec3::new(1e6 + 9.0, 2.0, 3.0) };

    fn framed(orthographic: bool) -> Orbit {
        let mut orbit = Orbit { orthographic, ..Orbit::default() };
        orbit.frame(BOUNDS, 0.5);
        orbit
    }

    fn on_screen(orbit: &Orbit, point: DVec3) -> DVec3 {
        orbit.camera(BOUNDS).unwrap().clip_from_world(SIZE).project_point3(point)
    }

    #[test]
    fn framing_shows_the_whole_scene_from_every_side_and_fills_the_image() {
        let corners: [DVec3; 8] = std::array::from_fn(|bits| {
            DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), BOUNDS.max, BOUNDS.min)
        });
        for mut orbit in [framed(false), framed(true)] {
            let mut reach: f64 = 0.0;
            for step in 0..400 {
                orbit.turn(DVec2::new(0.1, 0.05 * (f64::from(step) / 25.0).cos()));
                for place in corners.map(|corner| on_screen(&orbit, corner)) {
                    reach = reach.max(place.truncate().abs().max_element());
                    assert!((0.0..1.0).contains(&place.z));
                }
            }
            assert!((0.9..1.0).contains(&reach), "{reach}");
        }
    }

    #[test]
    fn the_scene_follows_the_pointer() {
        let mut orbit = framed(false);
        let (target, nearer) = (orbit.target, orbit.target.lerp(orbit.eye, 0.1));
        orbit.turn(DVec2::splat(0.1));
        let moved = on_screen(&orbit, nearer);
        assert!(moved.x > 0.0 && moved.y < 0.0, "{moved}");
        orbit.pan(DVec2::new(0.125, 0.25));
        assert!(on_screen(&orbit, target).truncate().abs_diff_eq(DVec2::new(0.5, -0.5), 1e-6));
    }

    #[test]
    fn no_input_makes_a_camera_that_cannot_be_drawn() {
        for (push, factor) in [(50.0, 1e-3), (-50.0, 1e3)] {
            let mut orbit = framed(false);
            for _ in 0..200 {
                orbit.turn(DVec2::splat(push));
                orbit.zoom(factor, BOUNDS);
                orbit.look(DVec2::splat(push));
                orbit.fly(DVec3::NEG_Z);
                let top = orbit.camera(BOUNDS).unwrap().view_from_world.transform_vector3(DVec3::Y);
                assert!(top.y > 0.0, "the view has gone over the pole");
            }
        }
    }

    #[test]
    fn taking_over_keeps_the_up_that_was_asked_for() {
        for (offset, up) in [(DVec3::Y, DVec3::Y), (DVec3::new(1.0, -2.0, 3.0), DVec3::NEG_Y)] {
            let before = Orbit { eye: offset * 20.0, target: DVec3::ZERO, up, ..Orbit::default() };
            assert_eq!(Orbit::from_camera(&before.camera(BOUNDS).unwrap(), BOUNDS, up).up, up);
        }
    }

    #[test]
    fn taking_over_a_camera_keeps_its_picture() {
        for (orthographic, up) in [(false, DVec3::Z), (true, DVec3::new(0.6, 0.8, 0.0))] {
            let before = Orbit { up, ..framed(orthographic) };
            let after = Orbit::from_camera(&before.camera(BOUNDS).unwrap(), BOUNDS, DVec3::Y);
            assert!(
                on_screen(&after, BOUNDS.max).abs_diff_eq(on_screen(&before, BOUNDS.max), 1e-6)
            );
        }
    }
}
