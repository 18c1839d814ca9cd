//! Looking into a frame: its stages' contracts, queues and times.

pub(crate) mod check;
pub(crate) mod culling;
pub(crate) mod inspect;
pub(crate) mod profile;
