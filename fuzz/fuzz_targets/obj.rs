//! An OBJ file followed, from the first `newmtl`, by its material library.
#![no_main]

use rastrum_fuzz::{folder, load, split};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (model, library) = split(bytes, b"newmtl");
    std::fs::write(folder().join("input.mtl"), library).expect("a writable folder");
    load("input.obj", model);
});
