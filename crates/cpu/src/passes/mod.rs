//! The passes that fill an image's tiles.

pub mod counts;
pub mod deferred;
mod fragments;
pub mod ordered;
pub mod rounds;
pub mod visibility;
