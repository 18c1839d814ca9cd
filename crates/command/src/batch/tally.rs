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
    /// The files that each lacks, likewise.
    pub incomplete: BTreeMap<usize, Vec<String>>,
    /// Those of the assets that are `done`.
    pub views: usize,
    pub empty_views: usize,
    pub restarts: usize,
}

impl Tally {
    /// Whether the asset at `index` failed or is incomplete.
    pub fn lacks(&self, index: usize) -> bool {
        self.failed.contains_key(&index) || self.incomplete.contains_key(&index)
    }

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
        let incomplete = |(&index, missing): (&usize, &Vec<String>)| json!({ "input": assets[index].path.to_string_lossy(), "missing": missing });
        let summary = json!({
            "backend": self.backend,
            "device": self.device,
            "assets": assets.len(),
            "done": self.done,
            "skipped": self.skipped,
            "failed": self.failed.len(),
            "failures": self.failed.iter().map(failure).collect::<Vec<_>>(),
            "incomplete": self.incomplete.len(),
            "incomplete_assets": self.incomplete.iter().map(incomplete).collect::<Vec<_>>(),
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
        let (incomplete, advice) = match self.incomplete.len() as u64 {
            0 => (String::new(), ""),
            count => (
                format!(", {} incomplete", grouped(count)),
                "        --allow-incomplete renders those without the files that they lack\n",
            ),
        };
        let text = format!(
            "assets: {done} done, {skipped} skipped{incomplete} and {failed} failed, of {all}\n\
             {advice}views:  {views} in {seconds:.1} s, {views_per_second:.1} a second; {empty} empty\n\
             log:    {}",
            one_line(log.display())
        );
        console.result(&summary, text)
    }
}
