//! Tests of the real `rastrum` binary.

#[cfg(target_os = "linux")]
mod batch;
mod bench;
mod cameras;
mod compare;
mod completions;
mod errors;
mod figures;
mod hardware;
mod idle_options;
mod instruction_sets;
mod lighting;
mod lights;
mod memory;
#[cfg(unix)]
mod overwriting;
#[cfg(target_os = "linux")]
mod program;
mod render;
mod sandbox;
mod suite;
mod user_code;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod view;

use std::process::ExitCode;

use rastrum_tests::Suite;

fn main() -> ExitCode {
    let mut suite = Suite::default();
    #[cfg(target_os = "linux")]
    suite.group("batch", batch::register);
    suite.group("bench", bench::register);
    suite.group("cameras", cameras::register);
    suite.group("compare", compare::register);
    suite.group("completions", completions::register);
    suite.group("errors", errors::register);
    suite.group("figures", figures::register);
    suite.group("hardware", hardware::register);
    suite.group("idle_options", idle_options::register);
    suite.group("lighting", lighting::register);
    suite.group("lights", lights::register);
    suite.group("memory", memory::register);
    suite.group("instruction_sets", instruction_sets::register);
    #[cfg(unix)]
    suite.group("overwriting", overwriting::register);
    #[cfg(target_os = "linux")]
    suite.group("program", program::register);
    suite.group("render", render::register);
    suite.group("suite", suite::register);
    suite.group("user_code", user_code::register);
    #[cfg(all(feature = "viewer", target_os = "linux"))]
    suite.group("view", view::register);
    suite.run()
}
