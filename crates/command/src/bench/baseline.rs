//! The times of an earlier run.

use std::collections::HashMap;
use std::path::Path;

use rastrum::unstable::check_version;
use rastrum::{Error, Lighting, Output, Result, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::report::{Run, VERSION};
use crate::console;
use crate::files::read_text;

/// The part of a report that is read back.
#[derive(Deserialize)]
pub struct Baseline {
    backend: String,
    pipeline: Option<String>,
    workloads: HashMap<String, Time>,
    #[serde(default)]
    others: Vec<Baseline>,
}

#[derive(Deserialize)]
struct Time {
    ms: f64,
    triangles: Option<u64>,
    views: Option<usize>,
    /// Release 0.1 did not record it.
    frame: Option<Frame>,
}

/// What a workload was asked to draw, as opposed to how.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    size: String,
    msaa: u32,
    ssaa: u32,
    /// None if no colour was drawn.
    shading: Option<String>,
    blend: bool,
    /// None if it is direct.
    #[serde(default)]
    lighting: Option<String>,
}

impl Frame {
    pub fn of(settings: &Settings) -> Self {
        let has_color = settings.outputs.contains(&Output::Color);
        Self {
            size: settings.size.to_string(),
            msaa: settings.msaa,
            ssaa: settings.ssaa,
            shading: has_color.then(|| settings.shading.to_string()),
            blend: settings.opacity.is_some(),
            lighting: (settings.lighting != Lighting::Direct)
                .then(|| settings.lighting.to_string()),
        }
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?).map_err(|reason| Error::File { path: path.into(), reason })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let foreign = |fault| format!("not the JSON of `rastrum bench`: {fault}");
        let root: Value = serde_json::from_str(text).map_err(foreign)?;
        root["version"].as_i64().map_or(Ok(()), |found| check_version(found, VERSION))?;
        serde_json::from_str(text).map_err(foreign)
    }

    /// Fails if the old time of `workload` is that of another size, with which nothing compares. What
    /// another option costs is a fair question, so that is only pointed out.
    pub fn check(&self, workload: &str, settings: &Settings) -> Result<()> {
        let Some(old) = self.workloads.get(workload) else { return Ok(()) };
        let new = Frame::of(settings);
        let Some(old) = &old.frame else {
            let size = new.size;
            console::warn(format_args!(
                "{workload}: the baseline does not say its size, which is taken to be {size}"
            ));
            return Ok(());
        };
        if old.size != new.size {
            return Err(Error::Invalid(format!(
                "the baseline timed {workload} at {}, so it cannot be compared at {}",
                old.size, new.size
            )));
        }
        let (old, new) = (json!(old), json!(new));
        for (option, was) in old.as_object().into_iter().flatten().filter(|it| new[it.0] != *it.1) {
            console::warn(format_args!("{workload}: the baseline had another --{option}: {was}"));
        }
        Ok(())
    }

    /// Gives `run` the old times of its back end and pipeline, or failing that the first ones.
    pub fn annotate(&self, run: &mut Run) {
        let is_same = |old: &&Self| old.backend == run.backend && old.pipeline == run.pipeline;
        let old = [self].into_iter().chain(&self.others).find(is_same).unwrap_or(self);
        for (name, measured) in &mut run.workloads {
            let Some(old) = old.workloads.get(name).filter(|old| old.ms > 0.0) else { continue };
            if old.triangles.is_none_or(|count| count == measured.triangles)
                && old.views.is_none_or(|count| count == measured.views)
            {
                measured.baseline_ms = Some(old.ms);
            } else {
                console::warn(format_args!(
                    "{name} is not compared: the baseline has other triangles or views"
                ));
            }
        }
    }
}
