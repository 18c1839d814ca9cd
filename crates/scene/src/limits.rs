//! The stated limits. `docs/scenes.md` lists them.

use crate::Parsed;

/// The most of something that a file may ask for.
#[derive(Clone, Copy)]
pub struct Limit {
    what: &'static str,
    pub most: u64,
}

pub const FILE_BYTES: Limit = Limit { what: "the file's size in bytes", most: 64 << 30 };
pub const DECODED_BYTES: Limit = Limit { what: "the decoded size in bytes", most: 32 << 30 };
pub const TEXELS: Limit = Limit { what: "the number of texels in all textures", most: 1 << 32 };
pub const NODES: Limit = Limit { what: "the number of nodes", most: 1 << 24 };
pub const PRIMITIVES: Limit = Limit { what: "the number of primitives", most: 1 << 24 };
pub const VERTICES: Limit = Limit { what: "the number of vertices", most: 1 << 31 };
pub const POLYGON_CORNERS: Limit = Limit { what: "a polygon's number of corners", most: 1 << 20 };
pub const INSTANCES: Limit = Limit { what: "the number of instances", most: 1 << 24 };
pub const NODE_DEPTH: Limit = Limit { what: "the depth of the node tree", most: 1 << 16 };
pub const TEXTURE_SIDE: Limit =
    Limit { what: "a texture's side", most: rastrum_core::rules::MAX_IMAGE_SIDE as u64 };

impl Limit {
    pub fn check(self, value: u64) -> Parsed<()> {
        self.enforce(value).map_err(|error| error.to_string())
    }

    /// Like `check`, for values that come from a program rather than from a file.
    pub fn enforce(self, value: u64) -> rastrum_core::Result<()> {
        rastrum_core::Error::check_limit(self.what, value, self.most)
    }
}
