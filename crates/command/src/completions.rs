//! `rastrum completions`: a script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;
use rastrum::Result;
use serde_json::json;

use crate::console::Console;
use crate::{Cli, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "rastrum", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.result(&json!({ "shell": args.shell.to_string(), "script": script }), &script)?;
    Ok(Outcome::Success)
}
