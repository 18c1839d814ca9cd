//! A benchmark's results, as JSON and as tables.

use std::fmt;

use rastrum::{BackendKind, DeviceInfo, Error, Pipeline};
use serde::Serialize;

use super::baseline::Baseline;
use super::measure::Measurement;
use crate::console::{as_object, grouped, milliseconds};
use crate::table::Table;

pub const VERSION: u32 = 1;

/// The first back end's results stand at the top level, where a script looks for them.
#[derive(Serialize)]
pub struct Report {
    version: u32,
    #[serde(flatten)]
    first: Run,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<Run>,
}

/// The results of one back end with one pipeline.
#[derive(Serialize)]
pub struct Run {
    pub backend: String,
    pub device: String,
    pub pipeline: Option<String>,
    #[serde(serialize_with = "as_object")]
    pub workloads: Vec<(String, Measurement)>,
    #[serde(serialize_with = "as_object", skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<(String, String)>,
}

impl Report {
    /// Gathers at least one run, and notes the times of `baseline` beside theirs.
    pub fn new(runs: impl Iterator<Item = Run>, baseline: Option<&Baseline>) -> Self {
        let mut others: Vec<Run> = runs.collect();
        if let Some(baseline) = baseline {
            others.iter_mut().for_each(|run| baseline.annotate(run));
        }
        Self { version: VERSION, first: others.remove(0), others }
    }

    pub fn first_failure(&self) -> Option<Error> {
        self.runs().find_map(|run| {
            let (name, reason) = run.failures.first()?;
            Some(Error::Device(format!("{name} failed on {}: {reason}", run.label())))
        })
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// Each other run's time, and how many times the first run's that is.
    fn side_by_side(&self) -> Table {
        let mut table = Table::new(1);
        let labels = self.others.iter().flat_map(|run| [run.label(), "ratio".into()]);
        table.row(["ms".into(), self.first.label()].into_iter().chain(labels));
        for (name, first) in &self.first.workloads {
            let others = self.others.iter().flat_map(|run| {
                match run.workloads.iter().find(|(other, _)| other == name) {
                    Some((_, other)) => {
                        [milliseconds(other.ms), format!("{:.2}x", other.ms / first.ms)]
                    }
                    None => ["-".into(), "-".into()],
                }
            });
            table.row([name.clone(), milliseconds(first.ms)].into_iter().chain(others));
        }
        table
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.runs() {
            writeln!(formatter, "{} on {}\n\n{}", run.label(), run.device, run.figures())?;
            let details = run.details().to_string();
            if !details.is_empty() {
                writeln!(formatter, "{details}")?;
            }
        }
        if self.others.is_empty() { Ok(()) } else { self.side_by_side().fmt(formatter) }
    }
}

impl Run {
    pub fn new(device: &DeviceInfo, pipeline: Pipeline) -> Self {
        Self {
            backend: device.backend.to_string(),
            device: device.name.clone(),
            pipeline: (device.backend == BackendKind::Cuda).then(|| pipeline.to_string()),
            workloads: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn label(&self) -> String {
        match &self.pipeline {
            Some(pipeline) => format!("{}-{pipeline}", self.backend),
            None => self.backend.clone(),
        }
    }

    fn figures(&self) -> Table {
        let ratios: Vec<f64> =
            self.workloads.iter().filter_map(|(_, new)| Some(new.ms / new.baseline_ms?)).collect();
        let mut header = vec!["workload", "triangles", "views", "ms", "wall ms", "prepare ms"];
        header.extend([
            "first ms",
            "device MB",
            "scene MB",
            "scratch MB",
            "pinned MB",
            "batches",
            "allocations",
        ]);
        header.extend(["baseline ms", "change"].into_iter().filter(|_| !ratios.is_empty()));
        let mut table = Table::new(1);
        table.row(&header);
        for (name, measured) in &self.workloads {
            table.row(figures_row(name, measured));
        }
        if ratios.len() > 1 {
            let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
            let mut row = vec![String::new(); header.len()];
            (row[0], row[header.len() - 1]) = ("geometric mean".into(), change(mean.exp()));
            table.row(row);
        }
        table
    }

    /// Stage times, counters and failures, whose names differ between workloads.
    fn details(&self) -> Table {
        let mut table = Table::new(3);
        for (name, Measurement { stages, counters, .. }) in &self.workloads {
            let stages = stages.iter().map(|&(stage, ms)| format!("{stage} {}", milliseconds(ms)));
            let counters =
                counters.iter().map(|&(what, count)| format!("{what} {}", grouped(count)));
            for (kind, items) in
                [("stage ms", stages.collect()), ("counters", Vec::from_iter(counters))]
            {
                for line in items.chunks(6) {
                    table.row([name, kind, &line.join("; ")]);
                }
            }
        }
        for (name, Measurement { relit_ms, .. }) in &self.workloads {
            relit_ms.inspect(|&ms| table.row([name, "relit ms", &milliseconds(ms)]));
        }
        for (name, reason) in &self.failures {
            table.row([name, "failed", reason]);
        }
        table
    }
}

fn figures_row(name: &str, measured: &Measurement) -> Vec<String> {
    let Measurement { ms, wall_ms, prepare_ms, first_frame_ms, .. } = *measured;
    let Measurement { memory_bytes, scene_bytes, scratch_bytes, pinned_bytes, .. } = *measured;
    let megabytes = |bytes: u64| match bytes {
        0 => "-".into(),
        _ => format!("{:.1}", bytes as f64 / 1e6),
    };
    let mut row = vec![name.into(), grouped(measured.triangles), measured.views.to_string()];
    row.extend([ms, wall_ms, prepare_ms, first_frame_ms].map(milliseconds));
    row.extend([memory_bytes, scene_bytes, scratch_bytes, pinned_bytes].map(megabytes));
    row.extend([measured.view_batches, measured.allocations].map(|count| count.to_string()));
    row.extend(measured.baseline_ms.iter().flat_map(|&old| [milliseconds(old), change(ms / old)]));
    row
}

fn change(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}
