//! A picture, as an environment and as a texture.
#![no_main]

use rastrum_fuzz::{check, load, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(rastrum_scene::load_environment(write("picture", bytes)));
    write("input.mtl", b"newmtl a\nmap_Kd picture\nmap_Pr picture");
    load("input.obj", b"mtllib input.mtl\nusemtl a\nv 0 0 0\nvt 0 0\nf 1/1 1/1 1/1");
});
