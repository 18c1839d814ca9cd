//! A glTF or GLB file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rastrum_fuzz::load("input.gltf", bytes));

rastrum_fuzz::mutate_numbers!();
