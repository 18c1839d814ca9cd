//! `rastrum probe`: measures a CUDA device. `docs/internals/gpu-memory.md` has the methods.

mod memory;
mod sampler;
mod write_order;

use std::path::PathBuf;

use rastrum::unstable::CudaBackend;
use rastrum::unstable::image::check_path;
use rastrum::unstable::probe::Probe;
use rastrum::{Error, Result};

use crate::Outcome;
use crate::chart::{Chart, svg_path};
use crate::console::Console;
use crate::options::values::byte_count;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure
    experiment: Experiment,
    /// For transfer and memory: other copies or working sets, such as 64KiB,16MiB
    #[arg(long, value_name = "SIZE", value_delimiter = ',', value_parser = byte_count)]
    sizes: Vec<u64>,
    /// Also draw the result as an SVG chart
    #[arg(long, value_name = "FILE", value_parser = svg_path)]
    save_chart: Option<PathBuf>,
    /// The chart's title
    #[arg(long, value_name = "TEXT", requires = "save_chart")]
    title: Option<String>,
    /// The CUDA device, by the number that `doctor` shows
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Experiment {
    /// Multiprocessors, the size of each memory and cache, and the texture limits
    Device,
    /// Bandwidth over the bus for pageable, pinned, portable, write-combined and mapped memory
    Transfer,
    /// Global, read-only, texture, constant and shared reads, by pattern and size of L1
    Memory,
    /// The Gaussian resolve through global, texture and shared memory
    Filter,
    /// The mip levels and anisotropic probes of the texture units, beside the software sampler's
    Sampler,
    /// Which lane wins when several of a warp store to one address in shared memory
    WriteOrder,
}

/// What a probe found, in each form.
struct Findings {
    json: serde_json::Value,
    text: String,
    chart: Chart,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    use Experiment::*;
    if !args.sizes.is_empty() && !matches!(args.experiment, Transfer | Memory) {
        return Err(Error::Invalid("only the transfer and memory probes take --sizes".into()));
    }
    args.save_chart.iter().try_for_each(check_path)?;
    let mut sizes: Vec<usize> = args.sizes.iter().map(|&bytes| bytes as usize).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let probe = || Probe::open(args.device);
    let (title, findings) = match args.experiment {
        Device => ("L1 cache", memory::device(&probe()?)?),
        Transfer => ("Transfer speed", memory::transfer(&probe()?, &sizes)?),
        Memory => ("Read speed", memory::reads(&probe()?, &sizes)?),
        Filter => ("Time of the Gaussian filter", memory::filter(&probe()?)?),
        Sampler => ("Weights along an anisotropic footprint", sampler::run(&probe()?)?),
        WriteOrder => {
            ("Races in shared memory", write_order::run(&CudaBackend::open(args.device)?)?)
        }
    };
    console.result(&findings.json, &findings.text)?;
    let chart = findings.chart.titled(args.title.as_deref().or(Some(title)));
    args.save_chart.iter().try_for_each(|path| chart.save(path))?;
    Ok(Outcome::Success)
}
