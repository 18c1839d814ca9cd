use rastrum_core::{Image, Lighting, Output, Pixels, Size};
use rastrum_image::Format;
use rastrum_scene::load_environment;

use super::*;

/// Two rows of two pixels, stored flat.
pub const RADIANCE: &[u8] = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n\
    \x80\x40\x20\x81\x80\x80\x80\x8c\x00\x00\x00\x00\x80\x00\xc0\x80";
/// A byte stands for the middle of its step.
pub const TEXELS: [[f32; 3]; 4] = [
    [128.5 / 128.0, 64.5 / 128.0, 32.5 / 128.0],
    [128.5 * 16.0; 3],
    [0.0; 3],
    [128.5 / 256.0, 0.5 / 256.0, 192.5 / 256.0],
];

/// An opaque EXR that is two pixels wide.
pub fn exr(texels: &[[f32; 3]]) -> Vec<u8> {
    let values = texels.iter().flat_map(|&[red, green, blue]| [red, green, blue, 1.0]).collect();
    let image = Image::new(Size::new(2, texels.len() as u32 / 2), 4, Pixels::F32(values)).unwrap();
    rastrum_image::encode(Format::Exr, &image, Output::Color, &Default::default()).unwrap()
}

#[test]
fn both_formats_are_told_from_their_bytes() {
    let other_signature = [b"#?RGBE", &RADIANCE[10..]].concat();
    for file in [RADIANCE.to_vec(), other_signature, exr(&TEXELS)] {
        let environment = load_environment(Folder::new().write("sky", file)).unwrap();
        assert_eq!((environment.width(), environment.texels()), (2, &TEXELS[..]));
    }
}

#[test]
fn a_fault_names_the_file_and_the_cause() {
    for (file, cause) in [
        (&b""[..], "this is empty"),
        (b"version https://git-lfs", "Git LFS"),
        (&picture(ImageFormat::Png, &[RED]), "a Radiance HDR or EXR picture"),
        (&RADIANCE[..RADIANCE.len() - 3], "cut off"),
        (b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16000 +X 16000\n", "claims 16000x16000"),
        (&exr(&TEXELS)[..200], "cut off"),
        (&exr(&[[0.0; 3], [f32::INFINITY; 3]]), "it has inf at column 1, row 0"),
    ] {
        let fault = load_environment(Folder::new().write("sky", file)).unwrap_err().to_string();
        assert!(fault.contains("sky: ") && fault.contains(cause), "{fault}");
    }
    assert!(load_environment("gone.hdr").unwrap_err().to_string().contains("cannot read gone.hdr"));
}

#[test]
fn a_scene_file_asks_for_its_lighting() {
    let folder = Folder::new();
    let path = folder.write("in/skies/a.hdr", RADIANCE);
    let keys = "mode = 'bounced'\nquality = 2\nground = true\nenvironment = 'skies/a.hdr'\n\
                environment_strength = 3\nenvironment_turn = -45.5\nenvironment_background = true";
    let text = format!("version = 1\n[lighting]\n{keys}");
    let loaded = folder.load("in/a.toml", &text);
    let it = loaded.scene.lighting;
    assert_eq!((it.lighting, it.light_quality), (Some(Lighting::Bounced), Some(2)));
    assert_eq!((it.environment_strength, it.environment_turn), (Some(3.0), Some(-45.5)));
    assert_eq!((it.ground, it.environment_background), (Some(true), Some(true)));
    assert_eq!((it.environment.unwrap().texels(), &loaded.files[..]), (&TEXELS[..], &[path][..]));
    for (old, new, cause) in [
        ("", "", "skies/a.hdr"),
        ("bounced", "traced", "direct, shadowed, bounced"),
        ("bounced", "direct", "needs shadowed or bounced"),
        ("quality = 2", "quality = 0", "from 1 to 16"),
        ("strength = 3", "strength = nan", "must be finite"),
    ] {
        assert_refused("a.toml", text.replace(old, new), &["line 2", cause]);
    }
}
