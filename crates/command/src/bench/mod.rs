//! `rastrum bench`: times workloads by the method of `docs/reference/benchmarks.md`.

mod args;
mod baseline;
mod measure;
mod model;
mod plan;
mod report;
mod rows;
mod sweep;

use std::fmt::Display;

use rastrum::unstable::image::{check_path, write_atomically};
use rastrum::{Error, Result};
use serde::Serialize;

use crate::Outcome;
use crate::console::{self, Console};
pub use args::{Args, mesh_files, read_workloads, scenes_folder};
pub use measure::quick_time;
use plan::Plan;
use report::Report;

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    args.outputs().try_for_each(check_path)?;
    let mut idle = Vec::new();
    let swept = match &args.sweep[..] {
        [] => {
            let report = Plan::new(args, &mut idle)?.run()?;
            return deliver(args, console, &report, &[(None, &report)]);
        }
        [sweep] => sweep.run(&mut idle)?,
        _ => return Err(Error::Invalid("only one option can be swept at a time".into())),
    };
    if let Some(path) = &args.save_chart {
        swept.chart().titled(args.title.as_ref()).save(path)?;
    }
    deliver(args, console, &swept, &swept.reports())
}

/// Saves and prints `whole`, which is made of `reports`, and then fails if any workload did.
fn deliver(
    args: &Args,
    console: Console,
    whole: &(impl Serialize + Display),
    reports: &[rows::Labelled],
) -> Result<Outcome> {
    if let Some(path) = &args.save_json {
        write_atomically(path, console::to_json(whole) + "\n")?;
    }
    if let Some(path) = &args.save_csv {
        write_atomically(path, rows::csv(reports))?;
    }
    console.result(whole, whole)?;
    let failure = reports.iter().map(|&(_, report)| report).find_map(Report::first_failure);
    failure.map_or(Ok(Outcome::Success), Err)
}
