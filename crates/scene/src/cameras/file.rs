//! A camera file's views, with what else it says of them.

use glam::DAffine3;
use rastrum_core::{Error, Result};

use super::{CalibratedCamera, intrinsics};
use crate::text::quoted;

/// A warning names this many lost views.
const MOST_NAMED: usize = 100;

/// The content of a camera file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CameraFile {
    /// There is at least one. If some are `lost`, one without a name gets its place in the file.
    pub views: Vec<CalibratedCamera>,
    /// The views that were skipped because their poses are not finite: each one's place in the
    /// file, from 0, and its name.
    pub lost: Vec<(usize, String)>,
    /// What nerfstudio has done to the world of the original poses, if anything: its
    /// `applied_transform`, and then its `applied_scale`.
    pub applied_transform: Option<DAffine3>,
}

impl CameraFile {
    /// Takes the poses back to the world that they had before `applied_transform`, which then is
    /// none. Fails if there is none, or if it shears or mirrors.
    pub fn undo_applied_transform(&mut self) -> Result<()> {
        let fault = |reason: &str| Error::Invalid(format!("nothing can be undone: {reason}"));
        let applied = self.applied_transform.ok_or_else(|| fault("no transform was applied"))?;
        let shrink = applied.matrix3.determinant().abs().cbrt().recip();
        intrinsics::checked_rotation(applied.matrix3 * shrink)
            .map_err(|_| fault("\"applied_transform\" shears or mirrors"))?;
        for view in &mut self.views {
            let pose = &mut view.camera.view_from_world;
            *pose = DAffine3::from_scale([shrink; 3].into()) * *pose * applied;
        }
        self.applied_transform = None;
        Ok(())
    }

    /// A line that names the lost views, if there are any.
    #[doc(hidden)]
    pub fn lost_warning(&self) -> Option<String> {
        let name = |(index, name): &(usize, String)| match name.is_empty() {
            true => index.to_string(),
            false => format!("{index} ({})", quoted(name)),
        };
        let mut names: Vec<String> = self.lost.iter().take(MOST_NAMED).map(name).collect();
        if self.lost.len() > MOST_NAMED {
            names.push(format!("and {} more", self.lost.len() - MOST_NAMED));
        }
        let list = (!names.is_empty()).then(|| names.join(", "))?;
        Some(format!("these frames are skipped, because their poses are not finite: {list}"))
    }

    /// Skipping must not hand a view the number, and so the files, of another.
    pub(super) fn name_by_place(&mut self) {
        let is_kept = |place: &usize| self.lost.binary_search_by_key(place, |it| it.0).is_err();
        for (place, view) in (0..).filter(is_kept).zip(&mut self.views) {
            if view.name.is_empty() && !self.lost.is_empty() {
                view.name = place.to_string();
            }
        }
    }
}
