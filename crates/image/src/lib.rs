//! Image files, difference metrics and reports for Rastrum.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod atomic;
mod claims;
mod color;
mod compare;
pub mod figure;
mod file;
mod layers;
mod lettering;
mod picture;
mod preview;
mod readout;
mod report;
mod sheet;
mod video;

pub use atomic::{Delivery, check_path, write_atomically};
pub use claims::{can_hold, check_memory};
pub use color::{linear_from_srgb, srgb8_from_linear, straight_srgb8, unpremultiply};
pub use compare::{Comparison, Figures, Region};
pub use file::decoders::{FileBytes, into_decoder, read_rgba8};
pub use file::{
    Format, SaveOptions, check_derived_format, check_format, check_writable, decode, encode,
    encode_derived, read, read_layers, write, write_derived, write_npy_stack,
};
pub use layers::{Layer, Layers};
pub use picture::{Content, Picture};
pub use preview::{heat_color, id_color, write_srgb8_png};
pub use readout::Readout;
pub use report::{Entry, Plate, Report, Verdict};
pub use sheet::{Thumbnail, write_contact_sheet};
pub use video::{Video, VideoFormat};
