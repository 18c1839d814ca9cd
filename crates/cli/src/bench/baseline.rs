//! The times of an earlier run.

use std::collections::HashMap;
use std::path::Path;

use rastrum::unstable::check_version;
use rastrum::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::report::{Run, VERSION};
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

    /// Gives `run` the old times of its back end and pipeline, or failing that the first ones.
    pub fn annotate(&self, run: &mut Run) {
        let is_same = |old: &&Self| old.backend == run.backend && old.pipeline == run.pipeline;
        let old = [self].into_iter().chain(&self.others).find(is_same).unwrap_or(self);
        for (name, measured) in &mut run.workloads {
            measured.baseline_ms = old.workloads.get(name).map(|old| old.ms).filter(|&ms| ms > 0.0);
        }
    }
}
