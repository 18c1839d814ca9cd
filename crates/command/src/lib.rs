//! The `rastrum` command. `docs/reference/commands.md` is its manual.
//!
//! This crate is internal. The programs `rastrum` and `rastrum-lite` and the Python package call it.

mod batch;
mod bench;
mod chart;
mod compare;
mod completions;
mod console;
mod doctor;
mod examples;
mod files;
mod guard;
mod info;
mod interrupt;
mod invocation;
mod options;
mod probe;
mod render;
mod suite;
mod table;
#[cfg_attr(not(feature = "viewer"), path = "no_view.rs")]
mod view;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use rastrum::Result;

use crate::console::Console;
pub use crate::invocation::Invocation;

/// An exact, ordered software rasterizer for CUDA and the CPU.
#[derive(Parser)]
#[command(name = "rastrum", version, args_override_self = true)]
#[command(after_help = examples::OVERALL)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Printing")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Render one or many views of a scene
    #[command(after_help = examples::RENDER)]
    Render(Box<render::Args>),
    /// Look at a scene, and into the pipeline, in a window
    #[cfg_attr(feature = "viewer", command(after_help = examples::VIEW))]
    #[cfg_attr(not(feature = "viewer"), command(hide = true, disable_help_flag = true))]
    View(Box<view::Args>),
    /// Render many scenes, each into a folder of its own
    #[command(after_help = examples::BATCH)]
    Batch(Box<batch::Args>),
    /// Say what a scene file holds
    #[command(after_help = examples::INFO)]
    Info(Box<info::Args>),
    /// Compare two images, two folders, or one scene on several back ends
    #[command(after_help = examples::COMPARE)]
    Compare(Box<compare::Args>),
    /// Render the scenes of a suite and check them against reference images
    #[command(after_help = examples::TEST)]
    Test(suite::Args),
    /// Time the benchmark workloads
    #[command(after_help = examples::BENCH)]
    Bench(Box<bench::Args>),
    /// Say which back ends work here, and how to mend the others
    #[command(after_help = examples::DOCTOR)]
    Doctor,
    /// Measure a CUDA device's memory system and texture units
    #[command(after_help = examples::PROBE)]
    Probe(probe::Args),
    /// Print a script that lets a shell complete commands and options
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Args),
}

/// How a command that met no error ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Success,
    /// Images differ, or some assets failed.
    Differences,
    /// By the signal with this number.
    Interrupted(u8),
}

/// Runs the command and returns its exit code. It takes over the process's signals and environment,
/// so call it once, before any other thread starts, and exit afterwards.
pub fn main(invocation: Invocation) -> u8 {
    quieten_mesa();
    invocation.make_current();
    let outcome = match Cli::try_parse_from(Invocation::current().line()) {
        Ok(cli) => run(cli),
        Err(help) if is_help(&help) => help.exit(),
        Err(misuse) => Err(options::usage_error(&misuse)),
    };
    match outcome {
        Ok(Outcome::Success) => 0,
        Ok(Outcome::Differences) => 1,
        Ok(Outcome::Interrupted(signal)) => 128 + signal,
        Err(error) => {
            console::report(&error);
            leave_lost_gpu();
            2
        }
    }
}

fn run(Cli { command, json }: Cli) -> Result<Outcome> {
    let console = Console { json };
    match command {
        Command::Render(args) => render::run(&args, console),
        Command::View(args) => view::run(*args, console),
        Command::Batch(args) => batch::run(&args, console),
        Command::Info(args) => info::run(&args, console),
        Command::Compare(args) => compare::run(&args, console),
        Command::Test(args) => suite::run(&args, console),
        Command::Bench(args) => bench::run(&args, console),
        Command::Completions(args) => completions::run(&args, console),
        Command::Doctor => doctor::run(console),
        Command::Probe(args) => probe::run(&args, console),
    }
}

/// The driver tidies up as a process exits, which may wait for a hung kernel. This skips that.
fn leave_lost_gpu() {
    unsafe extern "C" {
        safe fn _exit(code: std::ffi::c_int) -> !;
    }
    if rastrum::unstable::Gpu::is_lost() {
        _exit(2);
    }
}

/// Without a desktop session, Mesa's layer for choosing a GPU prints errors that mean nothing.
fn quieten_mesa() {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: `main` calls this first, before there is another thread.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn is_help(error: &clap::Error) -> bool {
    !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
}

#[test]
fn the_options_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
