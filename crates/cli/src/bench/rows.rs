//! A benchmark's figures as CSV.

use super::report::Report;

/// A report, with the option and the value that a sweep made it with.
pub type Labelled<'a> = (Option<(&'a str, &'a str)>, &'a Report);

const LABELS: [&str; 6] = ["option", "value", "workload", "backend", "pipeline", "device"];
/// Keys of a workload's JSON. Later releases may add columns after the last.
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
    writer.write_record(LABELS.iter().chain(&FIGURES)).expect(IN_MEMORY);
    for (swept, report) in reports {
        let (option, value) = swept.unwrap_or_default();
        for run in report.runs() {
            for (name, measured) in &run.workloads {
                let pipeline = run.pipeline.as_deref().unwrap_or_default();
                let labels =
                    [option, value, name, &run.backend, pipeline, &run.device].map(as_text);
                let json = serde_json::json!(measured);
                let figures = FIGURES.map(|key| json[key].to_string());
                writer.write_record(labels.iter().chain(&figures)).expect(IN_MEMORY);
            }
        }
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// Keeps a spreadsheet from taking a name for a formula.
fn as_text(name: &str) -> String {
    let is_formula = name.starts_with(['=', '+', '-', '@']) && name.parse::<f64>().is_err();
    format!("{}{name}", if is_formula { "'" } else { "" })
}
