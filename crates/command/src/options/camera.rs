//! Where to look from.

use std::path::PathBuf;

use rastrum::glam::DVec3;
use rastrum::{Bounds, CalibratedCamera, Camera, Error, Projection, Result, SceneCamera};
use rastrum::{Size, Viewpoint, Views};

use super::camera_file;
use super::values::{point, range};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArgs {
    /// The camera's position [default: far enough to see the whole scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The world's up direction, for the camera and the default lighting [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// The vertical field of view in degrees, or a range MIN:MAX for --views [default: 40]
    #[arg(long, value_name = "DEG", value_parser = range, allow_hyphen_values = true)]
    fov: Option<[f64; 2]>,
    /// The eye's angle above the target's horizon, or a range MIN:MAX for --views
    #[arg(long, value_name = "DEG", value_parser = range, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["eye", "camera", "cameras"])]
    elevation: Option<[f64; 2]>,
    /// The eye's distance from the target, or a range MIN:MAX for --views [default: fits the scene]
    #[arg(long, value_name = "DISTANCE", value_parser = range, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["eye", "camera", "cameras"])]
    distance: Option<[f64; 2]>,
    /// Project in parallel, with this vertical extent in scene units
    #[arg(long, value_name = "HEIGHT", allow_hyphen_values = true, conflicts_with = "fov")]
    ortho: Option<f64>,
    /// The distance of the near plane [default: fits the scene]
    #[arg(long, value_name = "DISTANCE", allow_hyphen_values = true)]
    near: Option<f64>,
    /// The distance of the far plane, or inf [default: fits the scene]
    #[arg(long, value_name = "DISTANCE", allow_hyphen_values = true)]
    far: Option<f64>,
    /// Many views round the target: orbit:N, sphere:N, random:N or hammersley:N
    #[arg(long, value_name = "KIND:N")]
    views: Option<Views>,
    /// Decide random views and light, and turn an orbit or sphere; each asset of a batch differs
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// One of the scene's own cameras, which `info` lists, or one view of --cameras
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target", "views"])]
    camera: Option<String>,
    /// The views of a transforms.json, a COLMAP model or an OpenCV calibration
    #[arg(long, value_name = "PATH")]
    #[arg(conflicts_with_all = ["eye", "target", "views", "fov", "ortho"])]
    pub cameras: Option<PathBuf>,
    /// Take the poses of --cameras back to before nerfstudio's applied_transform
    #[arg(long)]
    undo_applied_transform: bool,
}

impl CameraArgs {
    /// The one of a scene's `own` cameras that it is seen through, or none if it is framed. With
    /// no pose given, a scene that `is_staged` is seen through its first. `bounds` finds the box
    /// that it moves in.
    pub fn own_camera(
        &self,
        own: &[SceneCamera],
        bounds: impl FnOnce() -> Option<Bounds>,
        is_staged: bool,
    ) -> Result<Option<Camera>> {
        let is_posed = self.eye.or(self.target).is_some()
            || self.views.is_some()
            || self.elevation.or(self.distance).is_some();
        let camera = match (&self.camera, own.first()) {
            (Some(wanted), _) => find_camera(own, wanted)?,
            (None, Some(first)) if is_staged && !is_posed => first.camera,
            _ => return Ok(None),
        };
        self.adjust(camera, bounds).map(Some)
    }

    /// The views of `--cameras`. What is worth knowing of its file is printed.
    pub fn file_views(&self) -> Result<Option<Vec<CalibratedCamera>>> {
        let (views, warnings) = self.file_views_and_warnings()?;
        warnings.iter().for_each(crate::console::warn);
        Ok(views)
    }

    pub fn file_views_and_warnings(&self) -> Result<(Option<Vec<CalibratedCamera>>, Vec<String>)> {
        let Some(path) = &self.cameras else { return Ok((None, Vec::new())) };
        let read = camera_file::read(path, self.camera.as_deref(), self.undo_applied_transform);
        read.map(|(views, warnings)| (Some(views), warnings))
    }

    /// Whether any option says where the camera is, or what lens it has.
    pub fn places_a_camera(&self) -> bool {
        let Self { up, near, far, seed, .. } = *self;
        *self != Self { up, near, far, seed, ..Self::default() }
    }

    /// Fails for a range that no views would draw from.
    pub fn check_ranges(&self) -> Result<()> {
        let ranges =
            [("fov", self.fov), ("elevation", self.elevation), ("distance", self.distance)];
        match ranges.iter().find(|(_, range)| range.is_some_and(|[least, most]| least < most)) {
            Some((name, _)) if self.views.is_none() => {
                Err(Error::Invalid(format!("a range of --{name} needs --views, such as random:8")))
            }
            _ => Ok(()),
        }
    }

    /// How many views a scene gets. `file_views` are those of [`Self::file_views`].
    pub fn view_count(&self, file_views: Option<&[CalibratedCamera]>, size: Size) -> Result<usize> {
        match file_views {
            Some(views) => Ok(views.len()),
            None => Ok(self.viewpoint().cameras(None, size)?.len()),
        }
    }

    /// All that these options decide of a scene's cameras, with the defaults filled in.
    pub fn resolved(&self, is_staged: bool) -> impl std::fmt::Debug {
        // A new option has to be placed here. A camera file counts by its views, not its name.
        #[rustfmt::skip]
        let Self {
            eye: _, target: _, up: _, fov: _, ortho: _, near: _, far: _, views: _, seed: _,
            elevation: _, distance: _, undo_applied_transform: _, camera, cameras,
        } = self;
        let uses_own = cameras.is_none() && (is_staged || camera.is_some());
        let mut viewpoint = self.viewpoint();
        let seed = if viewpoint.is_random() { self.seed.or(Some(0)) } else { self.seed };
        viewpoint.seed = seed.filter(|_| self.views.is_some());
        (viewpoint, uses_own.then(|| (camera.clone(), self.lens())))
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let mut viewpoint = Viewpoint::default();
        viewpoint.eye = self.eye;
        viewpoint.target = self.target;
        viewpoint.up = self.up.unwrap_or(viewpoint.up);
        viewpoint.projection = self.lens().unwrap_or(viewpoint.projection);
        viewpoint.near = self.near;
        viewpoint.far = self.far;
        viewpoint.views = self.views.unwrap_or_default();
        viewpoint.seed = self.seed;
        (viewpoint.elevation, viewpoint.distance) = (self.elevation, self.distance);
        viewpoint.fov = self.fov.filter(|[least, most]| least < most);
        viewpoint
    }

    fn lens(&self) -> Option<Projection> {
        let perspective =
            self.fov.map(|[yfov_degrees, _]| Projection::Perspective { yfov_degrees });
        perspective.or(self.ortho.map(|height| Projection::Orthographic { height }))
    }

    /// A camera from a file, with the lens and planes that the options give.
    fn adjust(
        &self,
        mut camera: Camera,
        bounds: impl FnOnce() -> Option<Bounds>,
    ) -> Result<Camera> {
        // Only a perspective can do without a far plane.
        if self.ortho.is_some() && camera.far.is_infinite() {
            let mut viewpoint = self.viewpoint();
            viewpoint.near.get_or_insert(camera.near);
            camera = viewpoint.fit_planes(camera, bounds())?;
        }
        Camera::new(
            camera.view_from_world,
            self.lens().unwrap_or(camera.projection),
            self.near.unwrap_or(camera.near),
            self.far.unwrap_or(camera.far),
        )
    }
}

fn find_camera(own: &[SceneCamera], wanted: &str) -> Result<Camera> {
    let by_name = own.iter().find(|camera| camera.name == wanted);
    let by_index = || own.get(wanted.parse::<usize>().ok()?);
    by_name.or_else(by_index).map(|found| found.camera).ok_or_else(|| {
        let known = match own.len() {
            0 => "it has none".into(),
            count => format!("it has {count}, numbered from 0, which `rastrum info` lists"),
        };
        Error::Invalid(format!("the scene has no camera {wanted:?}: {known}"))
    })
}
