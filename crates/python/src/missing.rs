//! What a load could not have.

use pyo3::prelude::*;

use crate::settings::Settings;

#[pyclass(frozen, module = "rastrum._native")]
pub struct Missing(pub Vec<rastrum::Missing>);

#[pymethods]
impl Missing {
    /// The files without which one of the outputs is wrong.
    fn needed_by(&self, how: &Settings) -> Vec<String> {
        let settings = &how.settings;
        let is_needed = |file: &&rastrum::Missing| {
            settings.outputs.iter().any(|&output| file.spoils(output, settings))
        };
        let mut names = Vec::from_iter(self.0.iter().filter(is_needed).map(ToString::to_string));
        names.sort();
        names.dedup();
        names
    }
}
