//! `cargo xtask kernels`.

use std::fs;
use std::path::PathBuf;

use rastrum_gpu::{Nvrtc, Target, sources};
use rastrum_kernels::{KERNELS, Kernel};
use rayon::prelude::*;

use crate::Result;

/// Each column's heading, and the words that follow its figure in the assembler's report.
const COLUMNS: [(&str, &str); 5] = [
    ("registers", " registers"),
    ("shared", " bytes smem"),
    ("stack", " bytes stack frame"),
    ("spill stores", " bytes spill stores"),
    ("spill loads", " bytes spill loads"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Compile only the kernels whose name holds this.
    filter: Option<String>,
    /// The compute capability, such as 86 for 8.6.
    #[arg(long, default_value_t = 90)]
    arch: u32,
    /// Write NAME.cubin into this folder.
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result {
    let filter = options.filter.as_deref().unwrap_or_default();
    let kernels: Vec<_> = KERNELS.iter().filter(|kernel| kernel.name.contains(filter)).collect();
    let width = (kernels.iter().map(|kernel| kernel.name.len()).max())
        .ok_or_else(|| format!("no kernel's name holds {filter:?}"))?;
    let nvrtc = Nvrtc::find()?;
    let reports: Vec<_> = kernels.par_iter().map(|it| compile(&nvrtc, it, options)).collect();

    let (major, minor) = nvrtc.version();
    println!("NVRTC {major}.{minor}, sm_{}. Memory is in bytes.", options.arch);
    let headings = COLUMNS.map(|(heading, _)| format!("{heading:>14}")).concat();
    println!("{:width$}  threads{headings}", "kernel");
    let mut failures = 0;
    for (Kernel { name, threads, .. }, report) in kernels.into_iter().zip(reports) {
        match report {
            Ok(report) => {
                let figures = COLUMNS.map(|(_, unit)| format!("{:14}", figure(&report, unit)));
                println!("{name:width$}  {threads:7}{}", figures.concat());
                report.lines().filter(|line| line.contains("warning")).for_each(|line| {
                    eprintln!("{line}");
                });
            }
            Err(error) => {
                eprintln!("{name}: {error}");
                failures += 1;
            }
        }
    }
    if failures > 0 {
        return Err(format!("{failures} kernels failed").into());
    }
    Ok(())
}

/// Returns the assembler's report.
fn compile(nvrtc: &Nvrtc, kernel: &Kernel, options: &Options) -> Result<String> {
    if let Some(folder) = &options.keep {
        let path = folder.join(kernel.name).with_extension("cubin");
        let cubin = nvrtc.compile(kernel, &sources()?, Target::Cubin(options.arch))?;
        (fs::create_dir_all(folder).and_then(|()| fs::write(&path, cubin)))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let report = nvrtc.resource_report(kernel, options.arch)?;
    if figure(&report, " registers") == 0 {
        return Err("NVRTC gave no report; if it is caching, set CUDA_CACHE_DISABLE=1".into());
    }
    Ok(report)
}

/// The sum of the numbers before `unit`, over the kernel and the functions that it calls.
fn figure(report: &str, unit: &str) -> u32 {
    let number_before = |at: usize| report[..at].rsplit(' ').next()?.parse::<u32>().ok();
    report.match_indices(unit).filter_map(|(at, _)| number_before(at)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_read_from_the_report() {
        let report = "ptxas info    : Function properties for fine\n\
            ptxas         .     24 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n\
            ptxas info    : Used 64 registers, used 1 barriers, 24 bytes cumulative stack size";
        assert_eq!(COLUMNS.map(|(_, unit)| figure(report, unit)), [64, 0, 24, 8, 12]);
    }
}
