//! `--flow-to`: the second state of each view.

use std::path::Path;
use std::str::FromStr;

use rastrum::{DerivedOutput, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Recipe;
use crate::options::{FlowTarget, Shot, values};

/// The numbers are 1 for the next and -1 for the previous.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FlowGoal {
    /// The same camera, one step along the range of times.
    Frame(i8),
    /// Another camera at the same time. The first follows the last.
    View(i8),
    /// The same camera at these seconds.
    Time(f64),
}

impl FromStr for FlowGoal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "next-frame" => Self::Frame(1),
            "previous-frame" => Self::Frame(-1),
            "next-view" => Self::View(1),
            "previous-view" => Self::View(-1),
            _ => Self::Time(values::finite(text).map_err(|_| {
                "write next-frame, previous-frame, next-view, previous-view or a time in seconds"
            })?),
        })
    }
}

impl FlowGoal {
    /// The word or the seconds that `--flow-to` takes.
    pub fn to_json(self) -> Value {
        match self {
            Self::Frame(1) => "next-frame".into(),
            Self::Frame(_) => "previous-frame".into(),
            Self::View(1) => "next-view".into(),
            Self::View(_) => "previous-view".into(),
            Self::Time(seconds) => seconds.into(),
        }
    }
}

impl Recipe {
    /// Where flow leads, if it is saved. Fails if the views and times have no such state.
    pub fn flow_goal(&self) -> Result<Option<FlowGoal>> {
        if !self.saves.iter().any(|save| save.derived == Some(DerivedOutput::Flow)) {
            return Ok(None);
        }
        let frames = self.frame_count();
        let usual = if frames > 1 { FlowGoal::Frame(1) } else { FlowGoal::View(1) };
        let goal = self.flow_to.unwrap_or(usual);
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

    /// One for each view of `shot`, whose scene came from `path`, or none if no flow is saved.
    pub(super) fn flow_targets(&self, shot: &Shot, path: &Path) -> Result<Vec<FlowTarget>> {
        let Some(goal) = self.flow_goal()? else { return Ok(Vec::new()) };
        let (frames, count) = (self.frame_count(), shot.cameras.len());
        let time_of = |view: usize| shot.variations[view].time.unwrap_or_default();
        let target = |view: usize| {
            let (other, time) = match goal {
                FlowGoal::View(1) => ((view + frames) % count, None),
                FlowGoal::View(_) => ((view + count - frames) % count, None),
                FlowGoal::Time(seconds) => (view, Some(seconds)),
                FlowGoal::Frame(way) => {
                    let known = (view % frames).checked_add_signed(way.into());
                    let beyond = time_of(view) + f64::from(way) * (time_of(1) - time_of(0));
                    (view, Some(known.filter(|&frame| frame < frames).map_or(beyond, time_of)))
                }
            };
            let own = time.map(|time| self.own_camera_at(&shot.scene, path, time)).transpose()?;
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
