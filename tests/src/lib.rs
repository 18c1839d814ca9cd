//! What the tests in `tests/suite` share. `docs/testing.md` shows how to add one.

mod harness;
mod need;
mod target;

pub use harness::{Outcome, Stop, Suite};
pub use need::{Need, test_data};
pub use target::{Processor, Target};
