//! Where to look from.

use std::path::PathBuf;

use rastrum::glam::DVec3;
use rastrum::{CalibratedCamera, Camera, Error, Projection, Result, Scene, Size, Viewpoint, Views};

use super::camera_file;
use super::values::point;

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
    /// The vertical field of view in degrees [default: 40]
    #[arg(long, value_name = "DEG", allow_hyphen_values = true)]
    fov: Option<f64>,
    /// Project in parallel, with this vertical extent in scene units
    #[arg(long, value_name = "HEIGHT", allow_hyphen_values = true, conflicts_with = "fov")]
    ortho: Option<f64>,
    /// The distance of the near plane [default: fits the scene]
    #[arg(long, value_name = "DISTANCE", allow_hyphen_values = true)]
    near: Option<f64>,
    /// The distance of the far plane, or inf [default: fits the scene]
    #[arg(long, value_name = "DISTANCE", allow_hyphen_values = true)]
    far: Option<f64>,
    /// Many views round the target: orbit:N or sphere:N
    #[arg(long, value_name = "KIND:N")]
    views: Option<Views>,
    /// Turn the --views at random; a batch turns each asset's differently
    #[arg(long, value_name = "N", requires = "views")]
    pub seed: Option<u64>,
    /// One of the scene's own cameras, which `info` lists, or one view of --cameras
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target", "views"])]
    camera: Option<String>,
    /// The views of a transforms.json, a COLMAP model or an OpenCV calibration
    #[arg(long, value_name = "PATH")]
    #[arg(conflicts_with_all = ["eye", "target", "views", "fov", "ortho"])]
    pub cameras: Option<PathBuf>,
}

impl CameraArgs {
    /// With no pose given, a scene that `is_staged` is seen through its first camera, if it has
    /// one. Any other is framed.
    pub fn cameras(&self, scene: &Scene, is_staged: bool, size: Size) -> Result<Vec<Camera>> {
        let is_posed = self.eye.or(self.target).is_some() || self.views.is_some();
        let camera = match (&self.camera, scene.cameras.first()) {
            (Some(wanted), _) => find_camera(scene, wanted)?,
            (None, Some(first)) if is_staged && !is_posed => first.camera,
            _ => return self.viewpoint().frame(scene, size),
        };
        Ok(vec![self.adjust(camera)?])
    }

    pub fn file_views(&self) -> Result<Option<Vec<CalibratedCamera>>> {
        self.cameras
            .as_ref()
            .map(|path| camera_file::read(path, self.camera.as_deref()))
            .transpose()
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
            camera, cameras,
        } = self;
        let uses_own = cameras.is_none() && (is_staged || camera.is_some());
        (self.viewpoint(), uses_own.then(|| (camera.clone(), self.lens())))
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
        viewpoint
    }

    fn lens(&self) -> Option<Projection> {
        let perspective = self.fov.map(|yfov_degrees| Projection::Perspective { yfov_degrees });
        perspective.or(self.ortho.map(|height| Projection::Orthographic { height }))
    }

    /// A camera from a file, with the lens and planes that the options give.
    fn adjust(&self, camera: Camera) -> Result<Camera> {
        Camera::new(
            camera.view_from_world,
            self.lens().unwrap_or(camera.projection),
            self.near.unwrap_or(camera.near),
            self.far.unwrap_or(camera.far),
        )
    }
}

fn find_camera(scene: &Scene, wanted: &str) -> Result<Camera> {
    let by_name = scene.cameras.iter().find(|camera| camera.name == wanted);
    let by_index = || scene.cameras.get(wanted.parse::<usize>().ok()?);
    by_name.or_else(by_index).map(|found| found.camera).ok_or_else(|| {
        let known = match scene.cameras.len() {
            0 => "it has none".into(),
            count => format!("it has {count}, numbered from 0, which `rastrum info` lists"),
        };
        Error::Invalid(format!("the scene has no camera {wanted:?}: {known}"))
    })
}
