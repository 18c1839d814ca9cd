//! A frame: scheduling its passes, running them, and fitting them into memory.

mod clustering;
mod fitting;
mod plan;
mod refusal;
mod request;
mod rescue;
mod schedule;
mod state;
mod user_code;
mod worlds;

pub(crate) use request::{Batch, Cost, Ending, Picker, Request, Run};
pub(crate) use state::FrameState;
pub(crate) use user_code::is_among;
