//! A frame: scheduling its passes, running them, and fitting them into memory.

mod clustering;
mod fitting;
mod plan;
mod refusal;
mod schedule;
mod state;
mod user_code;

pub(crate) use fitting::Drawn;
pub(crate) use state::{FrameState, Request};
pub(crate) use user_code::{idle_stage, is_among};
