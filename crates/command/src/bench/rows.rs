//! A benchmark's figures as CSV.

use std::collections::HashMap;

use super::measure::Measurement;
use super::report::Report;

/// A report, with the option and the value that a sweep made it with.
pub type Labelled<'a> = (Option<(&'a str, &'a str)>, &'a Report);

const LABELS: [&str; 6] = ["option", "value", "workload", "backend", "pipeline", "device"];
/// Keys of a workload's JSON. Stage times and counters follow them.
const FIGURES: [&str; 13] = [
    "ms",
    "min_ms",
    "max_ms",
    "wall_ms",
    "prepare_ms",
    "first_frame_ms",
    "triangles",
    "views",
    "memory_bytes",
    "scene_bytes",
    "scratch_bytes",
    "pinned_bytes",
    "view_batches",
];

/// A row for each workload of each run. One that failed has no row.
pub fn csv(reports: &[Labelled]) -> Vec<u8> {
    const IN_MEMORY: &str = "rows of one length can be written to memory";
    let mut writer = csv::Writer::from_writer(Vec::new());
    let columns = detail_columns(reports);
    let header = LABELS.into_iter().chain(FIGURES).chain(columns.iter().map(String::as_str));
    writer.write_record(header).expect(IN_MEMORY);
    for (swept, report) in reports {
        let (option, value) = swept.unwrap_or_default();
        for run in report.runs() {
            for (name, measured) in &run.workloads {
                let pipeline = run.pipeline.as_deref().unwrap_or_default();
                let labels =
                    [option, value, name, &run.backend, pipeline, &run.device].map(as_text);
                let json = serde_json::json!(measured);
                let figures = FIGURES.map(|key| json[key].to_string());
                let mut details: HashMap<_, _> = details(measured).collect();
                let details = columns.iter().map(|name| details.remove(name).unwrap_or_default());
                let cells = labels.into_iter().chain(figures).chain(details);
                writer.write_record(cells).expect(IN_MEMORY);
            }
        }
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// The stage times and counters, each after its column's name.
fn details(measured: &Measurement) -> impl Iterator<Item = (String, String)> {
    let cell =
        |kind, name: &str, value: String| (format!("{kind}.{}", name.replace(' ', "_")), value);
    let stages =
        measured.stages.iter().map(move |(name, ms)| cell("stage_ms", name, ms.to_string()));
    let counters = measured.counters.iter();
    stages.chain(counters.map(move |(name, count)| cell("counter", name, count.to_string())))
}

/// Those of any row: the stages and then the counters, each in the order in which they first come.
fn detail_columns(reports: &[Labelled]) -> Vec<String> {
    let runs = reports.iter().flat_map(|(_, report)| report.runs());
    let mut columns = Vec::new();
    for (name, _) in runs.flat_map(|run| &run.workloads).flat_map(|(_, it)| details(it)) {
        columns.extend((!columns.contains(&name)).then_some(name));
    }
    columns.sort_by_key(|name| name.starts_with("counter"));
    columns
}

/// Keeps a spreadsheet from taking a name for a formula.
fn as_text(name: &str) -> String {
    let is_formula = name.starts_with(['=', '+', '-', '@']) && name.parse::<f64>().is_err();
    format!("{}{name}", if is_formula { "'" } else { "" })
}
