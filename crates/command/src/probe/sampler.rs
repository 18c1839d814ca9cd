//! `rastrum probe sampler`: the texture units' filter beside the software sampler's.

use rastrum::Result;
use rastrum::unstable::probe::{Both, Probe, SamplerReport, Strip};
use serde::Serialize;
use serde_json::{Value, json};

use super::Findings;
use crate::chart::Chart;
use crate::table::Table;

const SIDES: Both<&str> = ["texture units", "software"];

pub fn run(probe: &Probe) -> Result<Findings> {
    let (device, report) = (probe.device_name(), probe.sampler()?);
    let mut chart = Chart::new(&device, "texels from the centre", "weight");
    for (strip, profile) in &report.profiles {
        for (offset, weights) in profile {
            for (side, &weight) in SIDES.iter().zip(weights) {
                chart.add(strip, side, offset, weight.into());
            }
        }
    }
    let [median, high] = report.noise_error;
    let text = format!(
        "{device}\n\n{}\nOn white noise the two differ by {median:.2} in 255 at the median, and by \
         {high:.2} at the 99th percentile.",
        table(&report)
    );
    let json = json!({
        "device": device,
        "levels": by_strip(&report.levels),
        "probe_weights": by_strip(&report.weights),
        "weight_steps": {"units": report.weight_steps[0], "software": report.weight_steps[1]},
        "noise_error": {"median": median, "percentile_99": high},
    });
    Ok(Findings { json, text, chart })
}

fn table(report: &SamplerReport) -> Table {
    let mut table = Table::new(4);
    let mut row = |what: &str, of: String, both: Both<String>| {
        table.row([what.into(), of].into_iter().chain(both));
    };
    row("", "footprint".into(), SIDES.map(String::from));
    for (strip, levels) in &report.levels {
        row("mip level", strip.to_string(), levels.map(|level| format!("{level:.3}")));
    }
    for (strip, weights) in &report.weights {
        let describe = |weights: &Vec<f32>| {
            let outer = weights.last().copied().unwrap_or_default();
            format!("{}, the outer two weigh {outer:.3}", 2 * weights.len())
        };
        row("probes", strip.to_string(), weights.each_ref().map(describe));
    }
    row("steps between texels", String::new(), report.weight_steps.map(|it| it.to_string()));
    table
}

fn by_strip(rows: &[(Strip, Both<impl Serialize>)]) -> Value {
    let row = |(strip, [units, software]): &(Strip, Both<_>)| {
        json!({"length": strip.length, "width": strip.width, "degrees": strip.degrees,
            "units": units, "software": software})
    };
    rows.iter().map(row).collect()
}
