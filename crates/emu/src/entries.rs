//! The ways into compiled kernels.

use rastrum_core::Result;
use rastrum_gpu::Launch;

use crate::fiber::Thread;

/// The way into one compiled kernel.
pub struct Entry {
    /// The kernel's.
    pub name: &'static str,
    /// Runs one thread, given the bytes of the kernel's parameter.
    pub enter: unsafe extern "C" fn(*const Thread, *const u8),
    /// The size of that parameter.
    pub params_size: &'static usize,
}

#[cfg(feature = "prebuilt")]
macro_rules! entry {
    ($name:literal, $enter:ident, $params_size:ident) => {{
        unsafe extern "C" {
            fn $enter(thread: *const Thread, params: *const u8);
            safe static $params_size: usize;
        }
        Entry { name: $name, enter: $enter, params_size: &$params_size }
    }};
}

static TABLES: &[&[Entry]] = &[
    #[cfg(feature = "prebuilt")]
    include!(concat!(env!("OUT_DIR"), "/entries.rs")),
    #[cfg(all(test, feature = "prebuilt"))]
    include!(concat!(env!("OUT_DIR"), "/self_test_entries.rs")),
];

/// The kernel of `launch`: one that the build script compiled, or else one that is compiled now.
pub fn find(Launch { kernel, edits, .. }: &Launch) -> Result<&'static Entry> {
    let mut prebuilt = TABLES.iter().copied().flatten().filter(|_| edits.is_empty());
    let found = prebuilt.find(|entry| entry.name == kernel.name);
    found.map_or_else(|| crate::library::entry(kernel, edits), Ok)
}
