//! `rastrum view` in a build that has no viewer.

use std::ffi::OsString;

use rastrum::{Error, Result};

use crate::Outcome;
use crate::console::Console;

#[derive(clap::Args)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub fn run(_: Args, _: Console) -> Result<Outcome> {
    Err(Error::Invalid(
        "this build has no viewer: in a checkout, `cargo install --locked --path crates/cli` \
         installs one that has"
            .into(),
    ))
}
