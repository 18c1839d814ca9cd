//! `rastrum probe`: measures what CUDA leaves undefined.

use rastrum::Result;
use rastrum::unstable::{Backend, CudaBackend, RaceResult};
use serde_json::json;

use crate::Outcome;
use crate::console::{Console, grouped};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure
    experiment: Experiment,
    /// The CUDA device, by the number that `doctor` shows
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Experiment {
    /// Which lane wins when several of a warp store to one address in shared memory
    WriteOrder,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let backend = CudaBackend::open(args.device)?;
    match args.experiment {
        Experiment::WriteOrder => write_order(&backend, console)?,
    }
    Ok(Outcome::Success)
}

fn write_order(backend: &CudaBackend, console: Console) -> Result<()> {
    let device = backend.device().name;
    let mut table = Table::new(2);
    table.row(["store", "winner", "lowest lane", "highest lane", "another"]);
    let stores = backend.probe_write_order()?.map(|result| {
        let RaceResult { bits, lowest, highest, other, .. } = result;
        let winner = result.winner().unwrap_or("varies");
        let counts = [lowest, highest, other].map(grouped);
        table.row([format!("{bits} bits"), winner.into()].into_iter().chain(counts));
        json!({"bits": bits, "winner": winner, "lowest": lowest, "highest": highest, "other": other})
    });
    console.result(&json!({"device": device, "stores": stores}), format_args!("{device}\n{table}"))
}
