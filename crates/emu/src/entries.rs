//! The kernels that the build script compiled.

use crate::fiber::Thread;

/// The way into one compiled kernel.
pub struct Entry {
    name: &'static str,
    /// Runs one thread, given the bytes of the kernel's parameter.
    pub enter: unsafe extern "C" fn(*const Thread, *const u8),
    /// The size of that parameter.
    pub params_size: &'static usize,
}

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
    include!(concat!(env!("OUT_DIR"), "/entries.rs")),
    #[cfg(test)]
    include!(concat!(env!("OUT_DIR"), "/self_test_entries.rs")),
];

/// The kernel called `name`.
pub fn find(name: &str) -> Option<&'static Entry> {
    TABLES.iter().copied().flatten().find(|entry| entry.name == name)
}
