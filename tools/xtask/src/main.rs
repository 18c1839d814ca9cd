//! Development tasks, run as `cargo xtask TASK`.

mod gpu_bundle;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Development tasks for Rastrum.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Fill gpu-bundle/ with what a GPU machine without Rust needs to test and time Rastrum.
    GpuBundle(gpu_bundle::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::GpuBundle(options) => gpu_bundle::run(&options),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
