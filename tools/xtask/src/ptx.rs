//! `cargo xtask ptx`.

use std::fs;
use std::path::Path;

use rastrum_gpu::{Nvrtc, Target};
use rastrum_kernels::{KERNELS, Kernel, ptx, sources};
use rayon::prelude::*;

use crate::Result;

const NVRTC_PACKAGE: &str = "nvidia-cuda-nvrtc-cu12==12.2.140";

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail unless the PTX was made from these sources.
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result {
    if options.check { check() } else { write() }
}

/// This goes by the hash, as NVRTC does not always give the same text for the same sources.
fn check() -> Result {
    let is_shipped = |kernel: &&Kernel| {
        let entry = format!(".entry {}(", kernel.name);
        let has_entry = |text: Vec<u8>| String::from_utf8_lossy(&text).contains(&entry);
        ptx::TARGETS.iter().all(|&target| ptx::shipped(kernel, target).is_some_and(has_entry))
    };
    if ptx::is_current(&sources()) && KERNELS.iter().all(is_shipped) {
        return Ok(());
    }
    Err("kernels/ptx is stale: run `cargo xtask ptx`".into())
}

fn write() -> Result {
    let (nvrtc, sources) = (Nvrtc::find()?, sources());
    if nvrtc.version() != ptx::CUDA_VERSION {
        let fix = "and set RASTRUM_NVRTC to the folder that holds its libnvrtc";
        return Err(
            format!("the PTX comes from one NVRTC: `pip install {NVRTC_PACKAGE}` {fix}").into()
        );
    }
    let jobs =
        KERNELS.par_iter().flat_map_iter(|&kernel| ptx::TARGETS.map(|target| (kernel, target)));
    let compile = |(kernel, target)| {
        nvrtc.compile(kernel, &sources, Target::Ptx(target)).map(|text| (kernel, target, text))
    };
    let compiled: Vec<_> = jobs.map(compile).collect::<std::result::Result<_, _>>()?;
    // An old NVRTC declares some built-ins that it lacks, which only a driver would find out.
    let is_unlinked = |job: &&(_, _, Vec<u8>)| job.2.windows(7).any(|word| word == b".extern");
    if let Some((kernel, ..)) = compiled.iter().find(is_unlinked) {
        return Err(format!("{} calls a function that this NVRTC lacks", kernel.name).into());
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../kernels");
    fs::remove_dir_all(root.join("ptx"))?;
    fs::create_dir(root.join("ptx"))?;
    for (kernel, target, text) in compiled {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(&text, 9);
        fs::write(root.join(ptx::path(kernel, target)), packed)?;
    }
    Ok(fs::write(root.join(ptx::HASH_FILE), ptx::hash(&sources) + "\n")?)
}
