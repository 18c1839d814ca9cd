//! What the tests in `tests/suite` share. `docs/internals/testing.md` shows how to add one.

mod canvas;
mod case;
pub mod cases;
mod dice;
mod harness;
pub mod meshes;
mod need;
pub mod oracle;
mod painted;
mod target;
mod view;

pub use canvas::Canvas;
pub use case::Case;
pub use dice::{Dice, for_seeds};
pub use harness::{Outcome, Stop, Suite};
pub use need::{Need, test_data};
pub use painted::{Painted, must_match};
pub use target::{Processor, Target};
pub use view::{Difference, View};
