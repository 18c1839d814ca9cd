//! The content of a pickled scene. `crates/python/src/pickles.rs` reads it so once its checksum
//! matches. Only that checksum guards the animations, so they are not played here.
#![no_main]

use rastrum_core::{DrawList, Scene};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(scene) = postcard::from_bytes::<Scene>(bytes) else { return };
    if scene.validate().is_ok() {
        drop((DrawList::new(&scene), scene.bounds()));
    }
});
