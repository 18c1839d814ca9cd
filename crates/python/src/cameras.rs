//! Cameras cross to and from Python as rows of numbers, which NumPy can slice, join and pickle.

use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rastrum::glam::{DAffine3, DMat4, DVec2, DVec3};
use rastrum::unstable::swept_bounds;
use rastrum::{CalibratedCamera, Camera, Distortion, Error, Projection, Result, Size, Viewpoint};

use crate::errors::OrRaise;
use crate::process::work;
use crate::scene::Scene;

/// `_cameras.ROW` is its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Row {
    view_from_world: [[f64; 4]; 3],
    /// The field of view; the height and, unless it is free, the width; or a pinhole's four.
    lens: [f64; 4],
    near: f64,
    far: f64,
    /// Radial, rational and tangential.
    coefficients: [f64; 9],
    /// 0 if it is not known.
    size: [u32; 2],
    projection: u32,
    distortion: u32,
}

const PERSPECTIVE: u32 = 0;
const ORTHOGRAPHIC: u32 = 1;
const PINHOLE: u32 = 2;
/// A pinhole that keeps its horizontal field of view and square pixels at any size.
const UNSIZED_PINHOLE: u32 = 3;
const RADIAL_TANGENTIAL: u32 = 1;
const FISHEYE: u32 = 2;

/// The size that NeRF's files imply.
const UNSTATED_SIZE: Size = Size::new(800, 800);

pub fn pose_of(rows: &[[f64; 4]]) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| [0, 1, 2].map(|row| rows[row][column])))
}

pub fn rows_of(pose: DAffine3) -> [[f64; 4]; 4] {
    DMat4::from(pose).transpose().to_cols_array_2d()
}

impl Row {
    pub fn new(camera: Camera, size: Size, distortion: Option<Distortion>) -> Self {
        let [x, y, z, _] = rows_of(camera.view_from_world);
        let mut row = Self { view_from_world: [x, y, z], ..Self::zeroed() };
        (row.near, row.far, row.size) = (camera.near, camera.far, [size.width, size.height]);
        (row.projection, row.lens) = match camera.projection {
            Projection::Perspective { yfov_degrees } => {
                (PERSPECTIVE, [yfov_degrees, 0.0, 0.0, 0.0])
            }
            Projection::Orthographic { height } => (ORTHOGRAPHIC, [height, 0.0, 0.0, 0.0]),
            Projection::Pinhole { focal, principal_point: centre } => {
                (PINHOLE, [focal.x, focal.y, centre.x, centre.y])
            }
            _ => unreachable!("this crate is released with the library"),
        };
        let (model, coefficients) = match distortion {
            Some(Distortion::RadialTangential { radial, rational, tangential }) => {
                (RADIAL_TANGENTIAL, [&radial[..], &rational, &tangential].concat())
            }
            Some(Distortion::Fisheye { radial }) => (FISHEYE, radial.to_vec()),
            _ => (0, Vec::new()),
        };
        row.distortion = model;
        row.coefficients[..coefficients.len()].copy_from_slice(&coefficients);
        row
    }

    pub fn size(&self) -> Size {
        Size::new(self.size[0], self.size[1])
    }

    fn camera(&self) -> Result<Camera> {
        let [a, b, c, d] = self.lens;
        let projection = match self.projection {
            PERSPECTIVE => Projection::Perspective { yfov_degrees: a },
            ORTHOGRAPHIC => Projection::Orthographic { height: a },
            _ => Projection::Pinhole { focal: DVec2::new(a, b), principal_point: DVec2::new(c, d) },
        };
        Camera::new(pose_of(&self.view_from_world), projection, self.near, self.far)
    }

    fn camera_at(&self, size: Size) -> Result<Camera> {
        let mut view = CalibratedCamera::new("", self.camera()?, size);
        view.size = view.size.filter(|_| self.projection != UNSIZED_PINHOLE);
        Ok(view.camera_at(size))
    }

    /// The camera and its lens, for an image of `size`.
    pub fn view(&self, size: Size) -> Result<(Camera, Option<Distortion>)> {
        let ([height, width, ..], aspect) =
            (self.lens, f64::from(size.width) / f64::from(size.height));
        if self.projection == ORTHOGRAPHIC
            && width != 0.0
            && (width / height / aspect - 1.0).abs() > 1e-5
        {
            return Err(Error::Invalid(format!(
                "an orthographic camera's pixels must be square, but it shows {width} by {height} \
                 in an image of {size}"
            )));
        }
        let [k1, k2, k3, k4, d1, d2, d3, p1, p2] = self.coefficients;
        let (radial, rational, tangential) = ([k1, k2, k3, k4], [d1, d2, d3], [p1, p2]);
        let distortion = match self.distortion {
            RADIAL_TANGENTIAL => {
                Some(Distortion::RadialTangential { radial, rational, tangential })
            }
            FISHEYE => Some(Distortion::Fisheye { radial }),
            _ => None,
        };
        Ok((self.camera_at(size)?, distortion))
    }
}

pub fn rows(bytes: &[u8]) -> Vec<Row> {
    bytemuck::pod_collect_to_vec(bytes)
}

pub fn bytes(rows: impl IntoIterator<Item = Row>) -> Vec<u8> {
    bytemuck::cast_slice(&Vec::from_iter(rows)).to_vec()
}

fn numbered<T>(view: usize, outcome: Result<T>) -> PyResult<T> {
    outcome.map_err(|error| PyValueError::new_err(format!("view {view}: {error}")))
}

#[pyfunction]
pub fn check_cameras(cameras: &[u8]) -> PyResult<()> {
    rows(cameras)
        .iter()
        .enumerate()
        .try_for_each(|(view, row)| numbered(view, row.camera()).map(drop))
}

/// Each view's projection matrix by rows, as f64.
#[pyfunction]
pub fn clip_from_view(cameras: &[u8]) -> PyResult<Vec<u8>> {
    let matrix = |row: &Row| {
        // Only a pinhole or an orthographic camera of fixed width lacks a size.
        let size = Size::new(row.size[0].max(1), row.size[1].max(1));
        let mut matrix = row.camera_at(size)?.clip_from_view(size);
        if row.projection == ORTHOGRAPHIC && row.lens[1] != 0.0 {
            matrix.x_axis.x = 2.0 / row.lens[1];
        }
        Ok(matrix.transpose())
    };
    let matrices = rows(cameras).iter().map(matrix).collect::<Result<Vec<_>>>().or_raise()?;
    Ok(bytemuck::cast_slice(&matrices).to_vec())
}

/// Sets the poses of `cameras` from an eye, a target and an up for each.
#[pyfunction]
pub fn look_at(cameras: &[u8], aims: &[u8]) -> PyResult<Vec<u8>> {
    let (mut rows, aims) = (rows(cameras), bytemuck::pod_collect_to_vec::<_, [DVec3; 3]>(aims));
    for (view, (row, [eye, target, up])) in rows.iter_mut().zip(aims).enumerate() {
        let lens = Projection::Perspective { yfov_degrees: 90.0 };
        let aimed = numbered(view, Camera::look_at(eye, target, up, lens, 1.0, 2.0))?;
        row.view_from_world.copy_from_slice(&rows_of(aimed.view_from_world)[..3]);
    }
    Ok(bytes(rows))
}

#[pyfunction]
pub fn around(
    py: Python,
    scene: &Scene,
    views: Option<&str>,
    size: [u32; 2],
    ranges: ([f64; 2], Option<[f64; 2]>, Option<[f64; 2]>),
    world: ([f64; 3], Vec<f64>),
    seed: Option<u64>,
) -> PyResult<Vec<u8>> {
    let ((fov, elevation, distance), (up, times)) = (ranges, world);
    work(py, || {
        let (mut viewpoint, size) = (Viewpoint::default(), Size::new(size[0], size[1]));
        size.validate()?;
        viewpoint.views = views.map_or(Ok(Default::default()), str::parse)?;
        viewpoint.projection = Projection::Perspective { yfov_degrees: fov[0] };
        viewpoint.fov = (fov[0] != fov[1]).then_some(fov);
        (viewpoint.elevation, viewpoint.distance) = (elevation, distance);
        (viewpoint.up, viewpoint.seed) = (up.into(), seed);
        let posed = (!times.is_empty()).then(|| rastrum::Scene::clone(&scene.0));
        let cameras = match posed.map(|mut it| swept_bounds(&mut it, &times)).transpose()? {
            Some(moving @ Some(_)) => viewpoint.cameras(moving, size)?,
            _ => viewpoint.frame(&scene.0, size)?,
        };
        Ok(bytes(cameras.into_iter().map(|camera| Row::new(camera, size, None))))
    })
}

/// The rows, their names, and the warnings.
#[pyfunction]
pub fn load_cameras(
    py: Python,
    path: PathBuf,
    undoes_transform: Option<bool>,
) -> PyResult<(Vec<u8>, Vec<String>, Vec<String>)> {
    let mut file = work(py, || rastrum::load_camera_file(path))?;
    if undoes_transform == Some(true) {
        file.undo_applied_transform().or_raise()?;
    }
    let applied = file.applied_transform.filter(|_| undoes_transform.is_none()).map(|_| {
        "nerfstudio has moved these poses by its applied_transform: pass undo_applied_transform as \
         True for the original coordinates, or as False to keep these"
            .to_owned()
    });
    let (warnings, views) = (file.lost_warning().into_iter().chain(applied).collect(), file.views);
    let rows = bytes(views.iter().map(|view| {
        let size = view.size.unwrap_or(UNSTATED_SIZE);
        let mut row = Row::new(view.camera_at(size), size, view.distortion);
        if view.size.is_none() && row.projection == PINHOLE {
            row.projection = UNSIZED_PINHOLE;
        }
        row
    }));
    Ok((rows, views.into_iter().map(|view| view.name).collect(), warnings))
}
