//! The way from a frame's keys and images to where they are wanted.

mod export;
pub(crate) mod extract;
mod present;
pub mod resolve;

pub use export::Encoding;
pub(crate) use present::Outlets;
