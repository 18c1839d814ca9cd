//! Development tasks, run as `cargo xtask TASK`.

mod garden;
mod gpu_bundle;
mod kernels;
mod ptx;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Development tasks for Rastrum.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Fill gpu-bundle/ with what a GPU machine without Rust needs to test and time Rastrum.
    GpuBundle(gpu_bundle::Options),
    /// Make the demo scene again.
    Garden {
        /// The file to write.
        #[arg(default_value = "scenes/garden.glb")]
        output: PathBuf,
    },
    /// Compile the kernels with NVRTC and list their registers, shared memory and spills.
    Kernels(kernels::Options),
    /// Compile the kernels to the PTX that ships.
    Ptx(ptx::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::GpuBundle(options) => gpu_bundle::run(&options),
        Task::Garden { output } => garden::write(&output).map_err(Into::into),
        Task::Kernels(options) => kernels::run(&options),
        Task::Ptx(options) => ptx::run(&options),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
