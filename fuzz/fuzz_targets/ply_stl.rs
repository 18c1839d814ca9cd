//! A PLY file or, if it does not begin like one, an STL file too.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rastrum_fuzz::load("input.ply", bytes);
    if !bytes.starts_with(b"ply") {
        rastrum_fuzz::load("input.stl", bytes);
    }
});

rastrum_fuzz::mutate_numbers!();
