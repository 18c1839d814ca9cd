//! Cameras and lenses.

/// Where a view is seen from.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Camera, Projection};
///
/// let lens = Projection::Perspective { yfov_degrees: 60.0 };
/// let camera = Camera::look_at(DVec3::Z * 3.0, DVec3::ZERO, DVec3::Y, lens, 0.1, 100.0)?;
/// assert_eq!(camera.eye(), DVec3::Z * 3.0);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Camera;

/// A camera's lens.
///
/// ```
/// use rastrum::Projection;
/// use rastrum::glam::DVec2;
///
/// // OpenCV's fx, fy, cx and cy, for an image of 640 by 480.
/// let size = DVec2::new(640.0, 480.0);
/// let lens = Projection::Pinhole {
///     focal: DVec2::new(500.0, 500.0) / size,
///     principal_point: (DVec2::new(319.5, 239.5) + 0.5) / size,
/// };
/// ```
///
pub use rastrum_core::Projection;

/// One of [`Scene::cameras`](crate::Scene::cameras).
///
/// ```
/// use rastrum::{Scene, SceneCamera, Size, Viewpoint};
///
/// let mut scene = Scene::default();
/// let camera = Viewpoint::default().frame(&scene, Size::new(64, 64))?[0];
/// scene.cameras.push(SceneCamera::new("front", camera));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::SceneCamera;

/// A camera with the name, size and distortion of its picture.
///
/// ```
/// use rastrum::{CalibratedCamera, Size, Viewpoint};
///
/// let size = Size::new(640, 480);
/// let camera = Viewpoint::default().cameras(None, size)?[0];
/// let view = CalibratedCamera::new("0001.png", camera, size);
/// assert_eq!(view.camera_at(Size::new(320, 240)), camera);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::CalibratedCamera;

/// A lens that bends straight lines.
///
/// ```
/// use rastrum::Distortion;
///
/// assert!(Distortion::from_opencv(&[-0.2, 0.05, 0.0, 0.0])?.is_some());
/// assert!(Distortion::from_opencv(&[0.0; 14])?.is_none());
/// assert!(Distortion::from_opencv(&[0.1; 12]).is_err());
/// assert!(Distortion::Fisheye { radial: [f64::NAN; 4] }.validate().is_err());
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::Distortion;
