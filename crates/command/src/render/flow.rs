//! `--flow-to`: the second state of each view.

use std::path::Path;

use rastrum::unstable::FlowGoal;
use rastrum::{Bounds, Error, Result};

use super::{Recipe, Save};
use crate::options::{FlowTarget, Shot};

impl Recipe {
    /// Where flow leads, if it is saved. Fails if the views and times have no such state.
    pub fn flow_goal(&self) -> Result<Option<FlowGoal>> {
        if !self.saves.iter().any(Save::is_flow) {
            return Ok(None);
        }
        let frames = self.frame_count();

        let goal = self.flow_to.unwrap_or(FlowGoal::usual(frames));
        let views = self.file_views.as_deref().unwrap_or_default();
        let fault = match goal {
            _ if self.bop.is_some() => "a BOP scene has no flow",
            FlowGoal::Frame(_) if frames == 1 => {
                "flow to another frame needs --time FROM:TO:FRAMES, with two frames or more"
            }
            FlowGoal::View(_) if self.view_count()? == frames => {
                "flow needs a second state: give --time FROM:TO:FRAMES, several views, or \
                 --flow-to SECONDS"
            }
            FlowGoal::View(_) if views.iter().any(|view| view.size != views[0].size) => {
                "flow to another view needs views of one size: give --size"
            }
            _ => return Ok(Some(goal)),
        };
        Err(Error::Invalid(fault.into()))
    }

    /// One for each view of `shot`, whose scene came from `path` and is `moving` within those
    /// bounds, or none if no flow is saved.
    pub(super) fn flow_targets(
        &self,
        shot: &Shot,
        moving: Option<Bounds>,
        path: &Path,
    ) -> Result<Vec<FlowTarget>> {
        let Some(goal) = self.flow_goal()? else { return Ok(Vec::new()) };
        let (frames, count) = (self.frame_count(), shot.cameras.len());
        let times = Vec::from_iter(shot.variations.iter().take(frames).filter_map(|it| it.time));
        let target = |view: usize| {
            let (cameras, frame) = ((view / frames, count / frames), view % frames);
            let (camera, time) = goal.second_state(cameras, (frame, &times));
            let other = camera * frames + frame;
            let own =
                time.map(|time| self.own_camera_at(&shot.scene, moving, path, time)).transpose()?;
            Ok(FlowTarget {
                camera: own.flatten().unwrap_or(shot.cameras[other]),
                distortion: shot.optics_of(other).1,
                time: time.filter(|_| !shot.scene.rigs.is_empty()),
            })
        };
        (0..count).map(target).collect()
    }

    fn frame_count(&self) -> usize {
        self.shot.scene.time_range().map_or(1, |range| range.frames)
    }
}
