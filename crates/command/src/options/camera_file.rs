//! The views of a camera file, fitted to a scene and an image size.

use std::path::Path;

use rastrum::{Bounds, CalibratedCamera, Error, Result, Size, Viewpoint};

/// That of NeRF's synthetic scenes, whose files give none.
const DEFAULT_SIZE: Size = Size::new(800, 800);
/// A `--size` whose aspect ratio is further than this from a picture's is worth a warning.
const MOST_STRETCH: f64 = 1.02;
/// The near plane of a distorted view, as a share of the scene's radius.
const NEAR_OVER_RADIUS: f64 = 1e-4;

/// All the views at `path`, or the one that is `wanted`, and the warnings.
pub fn read(
    path: &Path,
    wanted: Option<&str>,
    undoes_transform: bool,
) -> Result<(Vec<CalibratedCamera>, Vec<String>)> {
    let mut file = rastrum::load_camera_file(path)?;
    if undoes_transform {
        (file.undo_applied_transform())
            .map_err(|error| Error::File { path: path.into(), reason: error.to_string() })?;
    }
    let applied = file.applied_transform.map(|_| {
        "nerfstudio has moved these poses by its applied_transform: for a scene in the original \
         coordinates, such as COLMAP's, add --undo-applied-transform"
            .to_owned()
    });
    let warnings = file.lost_warning().into_iter().chain(applied);
    let warnings = warnings.map(|warning| format!("{}: {warning}", path.display())).collect();
    Ok((pick(path, file.views, wanted)?, warnings))
}

fn pick(
    path: &Path,
    mut views: Vec<CalibratedCamera>,
    wanted: Option<&str>,
) -> Result<Vec<CalibratedCamera>> {
    let Some(wanted) = wanted else { return Ok(views) };
    let by_index = || wanted.parse().ok().filter(|&index| index < views.len());
    match views.iter().position(|view| view.name == wanted).or_else(by_index) {
        Some(index) => Ok(vec![views.swap_remove(index)]),
        None => {
            let reason =
                format!("it has no view {wanted:?}: it has {}, numbered from 0", views.len());
            Err(Error::File { path: path.into(), reason })
        }
    }
}

/// Gives each view the size that it is rendered at, and the planes of `viewpoint` or fitted ones.
pub fn fit(
    views: &mut [CalibratedCamera],
    size: Option<Size>,
    viewpoint: &Viewpoint,
    bounds: Option<Bounds>,
) -> Result<()> {
    let aspect = |size: Size| f64::from(size.width) / f64::from(size.height);
    let stretches =
        |&(own, asked): &(Size, Size)| (aspect(own) / aspect(asked)).ln().abs() > MOST_STRETCH.ln();
    if let Some((own, asked)) = views.iter().filter_map(|view| view.size.zip(size)).find(stretches)
    {
        crate::console::warn(format!(
            "the cameras' pictures are {own}, so they are stretched at {asked}"
        ));
    }
    for view in views {
        let (size, mut planes) = (size.or(view.size).unwrap_or(DEFAULT_SIZE), *viewpoint);
        size.validate()?;
        if view.distortion.is_some() {
            // A wide lens also looks sideways, so planes fitted along its axis would cut the scene.
            let radius = bounds.map(Bounds::radius).filter(|&radius| radius > 0.0).unwrap_or(1.0);
            planes.near = planes.near.or(Some(NEAR_OVER_RADIUS * radius));
            planes.far = planes.far.or(Some(f64::INFINITY));
        }
        view.camera = planes.fit_planes(view.camera_at(size), bounds)?;
        view.size = Some(size);
    }
    Ok(())
}
