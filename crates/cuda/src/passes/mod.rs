//! The passes of a frame. Each owns its queues and adds its launches to a `Recording`.

mod backdrop;
mod behind;
mod capacities;
mod count;
mod hierarchy;
mod hybrid;
mod images;
mod layer_slots;
mod opaque;
pub(crate) mod ordered;
mod parts;
mod pass;
mod rounds;
mod shade;
pub(crate) mod sieve;
mod spans;
mod states;
mod thin;
mod tile_lists;
mod tiled;
mod write_order;

pub(crate) use backdrop::record_backdrop;
pub(crate) use behind::BehindPass;
pub use capacities::{Capacities, Clustering, Occlusion};
pub(crate) use count::CountPass;
pub(crate) use images::Images;
pub(crate) use opaque::opaque_passes;
pub(crate) use ordered::OrderedPass;
pub(crate) use pass::{Demand, Overflow, Pass, PassSpec, Picking, Recording};
pub(crate) use shade::ShadePass;
pub use write_order::RaceResult;
pub(crate) use write_order::races;
