//! `rastrum probe write-order`: measures what CUDA leaves undefined.

use rastrum::Result;
use rastrum::unstable::{Backend, CudaBackend, RaceResult};
use serde_json::json;

use super::Findings;
use crate::chart::Chart;
use crate::console::grouped;
use crate::table::Table;

pub fn run(backend: &CudaBackend) -> Result<Findings> {
    let device = backend.device().name;
    let mut chart = Chart::new(&device, "bits in a store", "conflicts");
    let mut table = Table::new(2);
    table.row(["store", "winner", "lowest lane", "highest lane", "another"]);
    let stores = backend.probe_write_order()?.map(|result| {
        let RaceResult { bits, lowest, highest, other, .. } = result;
        let winner = result.winner().unwrap_or("varies");
        for (lane, wins) in [("lowest lane", lowest), ("highest lane", highest), ("another", other)] {
            chart.add("who won", lane, bits, wins as f64);
        }
        let counts = [lowest, highest, other].map(grouped);
        table.row([format!("{bits} bits"), winner.into()].into_iter().chain(counts));
        json!({"bits": bits, "winner": winner, "lowest": lowest, "highest": highest, "other": other})
    });
    let text = format!("{device}\n{table}");
    Ok(Findings { json: json!({"device": device, "stores": stores}), text, chart })
}
