//! What a Ray job needs to annotate objects, and to read a BOP scene.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rastrum::unstable::{self, BopScene, Silhouette};
use rastrum::{LoadOptions, Size};

use crate::cameras::{self, Row, rows_of};
use crate::missing::Missing;
use crate::process::work;
use crate::renderer::Renderer;
use crate::scene::Scene;
use crate::settings::Settings;

/// The full and the visible mask as bytes, their boxes, and the share that is visible.
type Found = (Vec<u8>, [[i64; 4]; 2], f64);

/// An image's id, and the objects that it shows with their poses.
type BopImage = (usize, Vec<(usize, [[f64; 4]; 4])>);

/// What `Scene.load` gives.
type Loaded = (Scene, Vec<String>, Missing);

#[pyclass(frozen, module = "rastrum._native")]
pub struct Survey(unstable::Survey);

#[pymethods]
impl Survey {
    #[new]
    fn new(py: Python, renderer: &Renderer) -> PyResult<Self> {
        renderer.with(py, |renderer| Ok(Self(unstable::Survey::new(renderer))))
    }

    /// What the one `camera` shows of each of `objects`.
    fn view(
        &self,
        py: Python,
        renderer: &Renderer,
        camera: &[u8],
        how: &Settings,
        objects: Vec<usize>,
    ) -> PyResult<Vec<Found>> {
        let mut all = Vec::new();
        let note = |Silhouette { masks, extents }| {
            let pixels = masks.iter().flat_map(|mask| mask.as_u32().unwrap_or_default());
            let boxes = extents.map(|extent| extent.rectangle().unwrap_or_default());
            all.push((
                pixels.map(|&on| on as u8).collect(),
                boxes,
                extents[1].share_of(&extents[0]),
            ));
            Ok(())
        };
        renderer.with(py, |renderer| {
            let view = cameras::rows(camera)[0].view(how.settings.size)?;
            self.0.view(renderer, view, &how.settings, objects, note)
        })?;
        Ok(all)
    }
}

#[pyfunction]
pub fn is_bop_scene(path: PathBuf) -> bool {
    unstable::is_bop_scene(&path)
}

/// The scene of its models, its cameras, and its images.
#[pyfunction]
pub fn load_bop(
    py: Python,
    path: PathBuf,
    size: Option<[u32; 2]>,
    models: Option<PathBuf>,
    confine: bool,
) -> PyResult<(Loaded, Vec<u8>, Vec<BopImage>)> {
    let (mut options, size) = (LoadOptions::default(), size.map(|[x, y]| Size::new(x, y)));
    (options.confine, options.separate_doubled_faces) = (confine, false);
    work(py, || {
        let bop = BopScene::read(&path, size, models.as_deref())?;
        let loaded = bop.load_models(&options)?;
        let (mut rows, mut images) = (Vec::new(), Vec::new());
        for (index, image) in bop.images.iter().enumerate() {
            let size = size.or(image.view.size).expect("a scene without a size is refused");
            rows.push(Row::new(image.view.camera_at(size), size, image.view.distortion));
            let placed = bop.placed(index).into_iter().map(|(at, pose)| (at, rows_of(pose)));
            images.push((image.id, placed.collect()));
        }
        let loaded = (Scene(Arc::new(loaded.scene)), loaded.warnings, Missing(loaded.missing));
        Ok((loaded, bytemuck::cast_slice(&rows).to_vec(), images))
    })
}
