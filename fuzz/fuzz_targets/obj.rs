//! An OBJ file followed, from the first `newmtl`, by its material library.
#![no_main]

use rastrum_fuzz::{load, split, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (model, library) = split(bytes, b"newmtl");
    write("input.mtl", library);
    load("input.obj", model);
});

rastrum_fuzz::mutate_numbers!();
