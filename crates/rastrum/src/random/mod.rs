//! What a seed decides, for the command and Ray alike.

mod dice;
mod environments;
mod light;

pub use dice::{Dice, Purpose, random_share, stable_hash, within};
pub use environments::Environments;
pub use light::{RandomLight, ViewLight};
