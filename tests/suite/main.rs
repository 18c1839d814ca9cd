//! Every test that needs more than one crate, or that a machine may have to skip. They make one
//! binary, which keeps linking quick and the GPU bundle small.

mod skipping;

use std::process::ExitCode;

use rastrum_tests::Suite;

fn main() -> ExitCode {
    let mut suite = Suite::default();
    suite.group("skipping", skipping::register);
    suite.run()
}
