//! Cameras from as much or as little as the user says. The scene's bounds decide the rest.

mod placement;
#[cfg(test)]
mod tests;
mod views;

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};

pub use placement::Placement;
pub use views::Views;

use crate::{Bounds, Camera, Error, Projection, Result, Scene, Size};

const DEFAULT_LENS: Projection = Projection::Perspective { yfov_degrees: 40.0 };

/// Where the eye goes in a y-up world: to the front, a little to the right and above, so that no
/// plane of the axes is seen edge-on.
const DEFAULT_DIRECTION: DVec3 = DVec3::new(0.4, 0.35, 1.0);

/// How much of the image's width or height a framed scene may take.
const FILL: f64 = 0.92;

/// The least near plane, as a share of the far plane and of the distance to the target. Reversed
/// depth loses nothing by a close near plane.
const NEAR_OVER_FAR: f64 = 1e-4;
const NEAR_OVER_TARGET: f64 = 1e-2;

/// Where to look from. Whatever is left unset is fitted to the scene.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Bounds, Size, Viewpoint, Views};
///
/// let bounds = Bounds { min: DVec3::ZERO, max: DVec3::ONE };
/// let mut viewpoint = Viewpoint::default();
/// viewpoint.up = DVec3::Z;
/// viewpoint.views = Views::Orbit(12);
/// let cameras = viewpoint.cameras(Some(bounds), Size::new(640, 480))?;
/// assert_eq!(cameras.len(), 12);
/// # Ok::<(), rastrum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// The camera's position. By default it is just far enough to see the whole scene.
    pub eye: Option<DVec3>,
    /// What it looks at. The default is the middle of the scene.
    pub target: Option<DVec3>,
    /// The world's up direction. The default is +y.
    pub up: DVec3,
    /// The lens. The default is a perspective of 40° from top to bottom.
    pub projection: Projection,
    /// The near plane. By default it lies before all of the scene that is in front of the eye.
    pub near: Option<f64>,
    /// The far plane. By default it lies behind the scene.
    pub far: Option<f64>,
    /// How many views to make.
    pub views: Views,
    /// Decides all that is random. It also turns an orbit about the up axis, and a sphere about
    /// every axis. Random views and ranges take none as 0.
    pub seed: Option<u64>,
    /// The least and greatest angle of an eye above the target's horizon, from -90 to 90 degrees.
    pub elevation: Option<[f64; 2]>,
    /// The least and greatest distance of an eye from the target. Each view draws its own.
    pub distance: Option<[f64; 2]>,
    /// The least and greatest vertical field of view in degrees, in place of the projection's. Each
    /// view draws its own.
    pub fov: Option<[f64; 2]>,
}

impl Default for Viewpoint {
    fn default() -> Self {
        Self {
            eye: None,
            target: None,
            up: DVec3::Y,
            projection: DEFAULT_LENS,
            near: None,
            far: None,
            views: Views::One,
            seed: None,
            elevation: None,
            distance: None,
            fov: None,
        }
    }
}

impl Viewpoint {
    /// One camera for each view of `scene`, for images of `size`. It is [`cameras`](Self::cameras),
    /// but a lone perspective view with no eye or target closes in on the vertices, not their box.
    ///
    /// ```
    /// # let scene = rastrum::Scene::default();
    /// let camera = rastrum::Viewpoint::default().frame(&scene, rastrum::Size::new(640, 480))?[0];
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn frame(&self, scene: &Scene, size: Size) -> Result<Vec<Camera>> {
        let bounds = scene.bounds();
        let cameras = self.cameras(bounds, size)?;
        let is_free =
            self.eye.or(self.target).is_none() && self.views == Views::One && !self.is_placed();
        let is_centred = matches!(self.projection, Projection::Perspective { .. });
        let closer = (is_free && is_centred).then(|| self.close_in(scene, &cameras[0], size));
        match closer.flatten() {
            Some(viewpoint) => viewpoint.cameras(bounds, size),
            None => Ok(cameras),
        }
    }

    /// One camera for each view of a scene within `bounds`, for images of `size`.
    pub fn cameras(&self, bounds: Option<Bounds>, size: Size) -> Result<Vec<Camera>> {
        let (bounds, up) = (with_extent(bounds), self.unit_up()?);
        let target = self.target.unwrap_or(bounds.center());
        if self.is_placed() {
            let aim = |placement: Placement| {
                let eye = target + placement.direction(up) * placement.distance;
                let camera = self.with_fov(placement.fov).aimed(eye, target)?;
                self.fit(camera, bounds, placement.distance * NEAR_OVER_TARGET)
            };
            return self.placements(Some(bounds), size)?.into_iter().map(aim).collect();
        }
        let eyes = match (self.eye, self.views) {
            (Some(eye), Views::One) => vec![eye],
            (Some(eye), views) => {
                offset_from(target, views.offsets(eye - target, up, self.seed)?, 1.0)
            }
            (None, views) => {
                let direction = DQuat::from_rotation_arc(DVec3::Y, up) * DEFAULT_DIRECTION;
                let directions = views.offsets(direction.normalize(), up, self.seed)?;
                let around_target = Bounds { min: bounds.min - target, max: bounds.max - target };
                let distance = self.framing_distance(&directions, around_target, size)?;
                offset_from(target, directions, distance)
            }
        };
        let aim = |eye: DVec3| {
            let camera = self.aimed(eye, target)?;
            self.fit(camera, bounds, eye.distance(target) * NEAR_OVER_TARGET)
        };
        eyes.into_iter().map(aim).collect()
    }

    /// `camera` with this viewpoint's planes, fitted to `bounds` where they are unset.
    ///
    /// ```
    /// use rastrum::glam::{DAffine3, DVec3};
    /// use rastrum::{Bounds, Camera, Projection, Viewpoint};
    ///
    /// let lens = Projection::Perspective { yfov_degrees: 60.0 };
    /// let camera = Camera::new(DAffine3::IDENTITY, lens, 0.1, 10.0)?;
    /// let distant = Bounds { min: DVec3::splat(-900.0), max: DVec3::splat(-800.0) };
    /// assert!(Viewpoint::default().fit_planes(camera, Some(distant))?.far > 900.0);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn fit_planes(&self, camera: Camera, bounds: Option<Bounds>) -> Result<Camera> {
        self.fit(camera, with_extent(bounds), f64::INFINITY)
    }

    fn unit_up(&self) -> Result<DVec3> {
        let fault = || Error::Invalid(format!("the camera's up, {}, is no direction", self.up));
        self.up.try_normalize().ok_or_else(fault)
    }

    /// Moves `camera`, without turning it, until two opposite sides of its view touch the scene.
    fn close_in(&self, scene: &Scene, camera: &Camera, size: Size) -> Option<Self> {
        let (rotation, lens) = (camera.view_from_world.matrix3, camera.clip_from_view(size));
        // The place along `axis` and z where the two sides meet, and the scene's range of z.
        let apex = |axis: DVec3, focal: f64| {
            let lean = DVec3::Z * FILL / focal;
            let sides = DMat3::from_cols(lean + axis, lean - axis, DVec3::Z).transpose();
            let Bounds { min, max } = scene.bounds_after(sides * rotation)?;
            Some(((max.x - max.y) / 2.0, (max.x + max.y) / (2.0 * lean.z), [min.z, max.z]))
        };
        let (x, z_for_width, [back, front]) = apex(DVec3::X, lens.x_axis.x)?;
        let (y, z_for_height, _) = apex(DVec3::Y, lens.y_axis.y)?;
        let z = z_for_width.max(z_for_height).max(front + (front - back) / 20.0);
        let [eye, target] = [z, back].map(|z| rotation.transpose() * DVec3::new(x, y, z));
        // A scene that is one point has no size to close in on, only rounding errors.
        let has_size = z - back > eye.length() * 1e-12;
        has_size.then_some(Self { eye: Some(eye), target: Some(target), ..*self })
    }

    /// A camera whose planes are still to be fitted.
    fn aimed(&self, eye: DVec3, target: DVec3) -> Result<Camera> {
        Camera::look_at(eye, target, self.up, self.projection, 1.0, 2.0)
    }

    /// The least distance from the origin at which every view holds all of `bounds`.
    fn framing_distance(&self, directions: &[DVec3], bounds: Bounds, size: Size) -> Result<f64> {
        let mut distance: f64 = 0.0;
        for &direction in directions {
            let camera = self.aimed(direction, DVec3::ZERO)?;
            let lens = camera.clip_from_view(size);
            let focal = DVec2::new(lens.x_axis.x, lens.y_axis.y) / FILL;
            let rotation = DAffine3::from_mat3(camera.view_from_world.matrix3);
            for corner in corners(bounds, rotation) {
                let to_fit = (corner.truncate().abs() * focal).max_element();
                let clearance = if camera.is_orthographic() { bounds.radius() } else { to_fit };
                distance = distance.max(corner.z + clearance.max(bounds.radius() / 10.0));
            }
        }
        // A scene wholly behind the target still needs an eye that is not the target.
        Ok(distance.max(bounds.radius() / 10.0))
    }

    fn fit(&self, camera: Camera, bounds: Bounds, near_at_most: f64) -> Result<Camera> {
        let depths = corners(bounds, camera.view_from_world).map(|corner| -corner.z);
        let nearest = depths.into_iter().fold(f64::INFINITY, f64::min);
        let farthest = depths.into_iter().fold(0.0, f64::max);
        let slack = bounds.radius() / 10.0;
        let far = self.far.unwrap_or(2.0 * farthest.max(self.near.unwrap_or(0.0)) + slack);
        let near = self.near.unwrap_or(if camera.is_orthographic() {
            (nearest.min(far) - slack).max(0.0)
        } else {
            let least = (far.min(2.0 * farthest + slack) * NEAR_OVER_FAR).min(near_at_most);
            // A far plane that is not positive is the fault to report, so this one must be valid.
            (nearest.min(far) / 2.0).max(least).max(1e-30)
        });
        Camera::new(camera.view_from_world, camera.projection, near, far)
    }
}

fn offset_from(target: DVec3, offsets: Vec<DVec3>, scale: f64) -> Vec<DVec3> {
    offsets.into_iter().map(|offset| target + offset * scale).collect()
}

/// An empty scene or a single point is framed as a box two units wide.
fn with_extent(bounds: Option<Bounds>) -> Bounds {
    let bounds = bounds.unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
    if bounds.radius() > 0.0 {
        bounds
    } else {
        Bounds { min: bounds.min - 1.0, max: bounds.max + 1.0 }
    }
}

fn corners(bounds: Bounds, transform: DAffine3) -> [DVec3; 8] {
    bounds.corners().map(|corner| transform.transform_point3(corner))
}

/// The box around the poses of `scene` at all of `times`, unless it has no animation. It is left in
/// the first.
pub fn swept_bounds(scene: &mut Scene, times: &[f64]) -> Result<Option<Bounds>> {
    let (mut swept, times) = (None, if scene.rigs.is_empty() { &[] } else { times });
    for &time in times.iter().rev() {
        scene.set_time(None, time)?;
        swept = swept.into_iter().chain(scene.bounds()).reduce(Bounds::union);
    }
    Ok(swept)
}
