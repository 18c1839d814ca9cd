//! What a run has done, and how it is told at the end.

use std::collections::BTreeMap;
use std::path::Path;

use rastrum::Result;
use serde_json::json;

use super::inputs::Asset;
use crate::console::{Console, grouped, one_line};

#[derive(Default)]
pub struct Tally {
    pub backend: Option<String>,
    pub device: Option<String>,
    pub done: usize,
    pub skipped: usize,
    /// The reasons, by the assets' indices.
    pub failed: BTreeMap<usize, String>,
    /// Those of the assets that are `done`.
    pub views: usize,
    pub empty_views: usize,
    pub restarts: usize,
}

impl Tally {
    pub fn print(
        &self,
        assets: &[Asset],
        seconds: f64,
        log: &Path,
        console: Console,
    ) -> Result<()> {
        let views_per_second = self.views as f64 / seconds;
        let failure = |(&index, error): (&usize, &String)| {
            let input = assets[index].path.to_string_lossy();
            json!({ "input": input, "error": error })
        };
        let summary = json!({
            "backend": self.backend,
            "device": self.device,
            "assets": assets.len(),
            "done": self.done,
            "skipped": self.skipped,
            "failed": self.failed.len(),
            "failures": self.failed.iter().map(failure).collect::<Vec<_>>(),
            "views": self.views,
            "empty_views": self.empty_views,
            "restarts": self.restarts,
            "seconds": seconds,
            "views_per_second": views_per_second,
            "log": log.to_string_lossy(),
        });
        let [all, done, skipped, failed, views, empty] = [
            assets.len(),
            self.done,
            self.skipped,
            self.failed.len(),
            self.views,
            self.empty_views,
        ]
        .map(|count| grouped(count as u64));
        let text = format!(
            "assets: {done} done, {skipped} skipped and {failed} failed, of {all}\n\
             views:  {views} in {seconds:.1} s, {views_per_second:.1} a second; {empty} empty\n\
             log:    {}",
            one_line(log.display())
        );
        console.result(&summary, text)
    }
}
