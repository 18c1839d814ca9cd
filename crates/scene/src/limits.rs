//! The stated limits. `docs/reference/scenes.md` lists them.

pub use rastrum_image::check_memory;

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
pub const TANGLED_CORNERS: Limit = Limit {
    what: "the number of corners of a polygon that crosses or touches itself",
    most: 1 << 14,
};
pub const ELEMENTS: Limit =
    Limit { what: "the number of triangles in a view", most: rastrum_core::rules::MAX_IDS };
pub const INSTANCES: Limit = Limit { what: "the number of instances", most: 1 << 24 };
pub const NODE_DEPTH: Limit = Limit { what: "the depth of the node tree", most: 1 << 16 };
pub const TEXTURE_SIDE: Limit =
    Limit { what: "a texture's side", most: rastrum_core::rules::MAX_IMAGE_SIDE as u64 };

/// Checks the size of what a file expands to against its limit and against memory.
pub fn check_decoded(what: &str, bytes: u64) -> Parsed<()> {
    DECODED_BYTES.check(bytes)?;
    check_memory(what, bytes)
}

/// The same for a number of instances.
pub fn check_instances(count: u64) -> Parsed<()> {
    INSTANCES.check(count)?;
    check_memory("the instances", count * size_of::<rastrum_core::Instance>() as u64)
}

impl Limit {
    pub fn check(self, value: u64) -> Parsed<()> {
        self.enforce(value).map_err(|error| error.to_string())
    }

    /// Like `check`, for values that come from a program rather than from a file.
    pub fn enforce(self, value: u64) -> rastrum_core::Result<()> {
        rastrum_core::Error::check_limit(self.what, value, self.most)
    }
}
