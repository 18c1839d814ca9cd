//! The `rastrum` command, for the script that pip installs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{panic, process};

use pyo3::prelude::*;
use rastrum_command::Invocation;

/// As a Rust program's. An exception would give 1, which says that images differ.
const PANIC_CODE: u8 = 101;

/// Runs the command and ends the process. Its workers are started as `interpreter script`.
#[pyfunction]
pub fn run_command(interpreter: PathBuf, script: PathBuf, arguments: Vec<OsString>) {
    let invocation = Invocation { arguments, script: Some((interpreter, script)) };
    let code = panic::catch_unwind(|| rastrum_command::main(invocation));
    process::exit(code.unwrap_or(PANIC_CODE).into())
}
