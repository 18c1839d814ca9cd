//! A picture, as an environment and as a texture.
#![no_main]

use rastrum_fuzz::{check, folder, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = folder().join("picture");
    std::fs::write(&path, bytes).expect("a writable folder");
    check(rastrum_scene::load_environment(&path));
    let library = "newmtl a\nmap_Kd picture\nmap_Pr picture";
    std::fs::write(folder().join("input.mtl"), library).expect("a writable folder");
    load("input.obj", b"mtllib input.mtl\nusemtl a\nv 0 0 0\nf 1 1 1");
});
