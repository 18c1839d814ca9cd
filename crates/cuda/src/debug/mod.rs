//! Looking into a frame: its stages' contracts, queues and times.

pub(crate) mod check;
mod inspect;
pub(crate) mod profile;

use inspect::download;
