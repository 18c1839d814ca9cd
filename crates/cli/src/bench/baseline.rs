//! The times of an earlier run.

use std::collections::HashMap;
use std::path::Path;

use rastrum::{Error, Result};
use serde::Deserialize;

use super::report::{Run, VERSION};
use crate::files::read_text;

/// The part of a report that is read back.
#[derive(Deserialize)]
pub struct Baseline {
    #[serde(default)]
    version: u32,
    backend: String,
    pipeline: Option<String>,
    workloads: HashMap<String, Time>,
    #[serde(default)]
    others: Vec<Baseline>,
}

#[derive(Deserialize)]
struct Time {
    ms: f64,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let reason = match serde_json::from_str::<Self>(&read_text(path)?) {
            Ok(baseline) if baseline.version <= VERSION => return Ok(baseline),
            Ok(Self { version, .. }) => {
                format!("the format's version is {version}, but this release reads {VERSION}")
            }
            Err(fault) => format!("not the JSON of `rastrum bench`: {fault}"),
        };
        Err(Error::File { path: path.into(), reason })
    }

    /// Gives `run` the old times of its back end and pipeline, or failing that the first ones.
    pub fn annotate(&self, run: &mut Run) {
        let is_same = |old: &&Self| old.backend == run.backend && old.pipeline == run.pipeline;
        let old = [self].into_iter().chain(&self.others).find(is_same).unwrap_or(self);
        for (name, measured) in &mut run.workloads {
            measured.baseline_ms = old.workloads.get(name).map(|old| old.ms).filter(|&ms| ms > 0.0);
        }
    }
}
