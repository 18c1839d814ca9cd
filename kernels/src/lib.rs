//! The CUDA sources of Rastrum and the structs they share with the host.
//!
//! This crate is internal. Programs should depend on `rastrum`.

#[macro_use]
mod twin;

mod catalog;
mod edits;
pub mod host;
pub mod layouts;
mod options;
pub mod ptx;
mod uniforms;

pub use catalog::*;
pub use edits::Edits;
pub use options::*;
pub use twin::{Float4, Span};

/// A CUDA file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The path under `kernels/`, which is also how `#include` names it.
    pub path: &'static str,
    /// The content.
    pub text: String,
}

/// The path of the header that is generated from [`layouts`].
pub const LAYOUTS_HEADER: &str = "common/layouts.cuh";
/// The path of the header that is generated from [`layouts::diff`].
const DIFF_HEADER: &str = "diff/layouts.cuh";
/// The path of the header that is generated from [`layouts::points`].
const POINTS_HEADER: &str = "lighting/points.cuh";
/// The paths of all headers that are generated, and so are not files.
pub const GENERATED_HEADERS: [&str; 4] =
    [LAYOUTS_HEADER, DIFF_HEADER, POINTS_HEADER, OPTIONS_HEADER];

const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

fn paths() -> impl Iterator<Item = &'static str> {
    EMBEDDED.iter().map(|file| file.0).chain(GENERATED_HEADERS)
}

/// Every CUDA file, and the generated headers.
pub fn sources() -> Vec<Source> {
    (EMBEDDED.iter())
        .map(|&(path, text)| Source { path, text: text.to_owned() })
        .chain([Source { path: LAYOUTS_HEADER, text: layouts::header() }])
        .chain([Source { path: DIFF_HEADER, text: layouts::diff::header() }])
        .chain([Source { path: POINTS_HEADER, text: layouts::points::header() }])
        .chain([Source { path: OPTIONS_HEADER, text: Options::default().header() }])
        .collect()
}
