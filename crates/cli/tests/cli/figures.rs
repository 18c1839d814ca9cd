//! `render --figure`.

use rastrum::unstable::image::{heat_color, id_color, read};
use rastrum_tests::Suite;

use crate::sandbox::{Sandbox, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        ids_keep_their_pixels_over_a_legend,
        a_heat_map_has_its_scale,
        the_pipelines_maps_are_saved_for_each_view,
        a_bad_figure_is_refused,
    );
}

/// The rows of a PNG.
fn rows(sandbox: &Sandbox, name: &str) -> Vec<Vec<[u8; 4]>> {
    let picture = read(sandbox.path(name)).unwrap();
    let bytes = picture.preview_srgb8();
    bytes.as_chunks().0.chunks(picture.size().width as usize).map(Vec::from).collect()
}

fn ids_keep_their_pixels_over_a_legend() {
    let sandbox = Sandbox::new();
    let line = "render square.obj --size 32x24 --save triangle=ids.npy --figure triangle=ids.png";
    sandbox.run(line).exits(0).prints("ids.png");
    let (ids, rows) = (sandbox.image("ids.npy"), rows(&sandbox, "ids.png"));
    for (ids, row) in ids.as_u32().unwrap().chunks(32).zip(&rows) {
        assert_eq!(row[..32], Vec::from_iter(ids.iter().copied().map(id_color)));
    }
    let legend = rows[24..].concat();
    assert_eq!([1, 2, 3].map(|id| legend.contains(&id_color(id))), [true, true, false]);
}

fn a_heat_map_has_its_scale() {
    let sandbox = Sandbox::new();
    let layers = (0..8).map(|z| format!("v -1 -1 {z}\nv 1 -1 {z}\nv 0 1 {z}\nf -3 -2 -1\n"));
    sandbox.write("stack.obj", layers.collect::<String>());
    let view = "--size 16x16 --eye 0,0,20 --target 0,0,0 --ortho 3";
    sandbox
        .run(&format!("render stack.obj {view} --figure overdraw=a.png --figure overdraw=a.svg"))
        .exits(0);
    let rows = rows(&sandbox, "a.png");
    assert_eq!([rows[0][0], rows[8][8]], [0.0, 1.0].map(heat_color));
    assert!(rows[16..].concat().contains(&heat_color(1.0)));
    let svg = sandbox.text("a.svg");
    assert!([">overdraw<", ">0<", ">2<", ">8<"].iter().all(|text| svg.contains(text)), "{svg}");
}

fn the_pipelines_maps_are_saved_for_each_view() {
    let sandbox = Sandbox::new();
    let figures = "--figure triangles-per-tile={view}/t.svg --figure path-taken={view}/p.svg \
                   --figure clusters={view}/c.png";
    for backend in ["cpu", "cuda --emulate"] {
        let line =
            format!("render square.obj --size 64x64 --views orbit:2 {figures} --backend {backend}");
        sandbox.run(&line).exits(0);
        assert!(sandbox.text("1/t.svg").contains(">triangles per tile<"));
        assert!(sandbox.text("0/p.svg").contains(">through tiles<"));
        let clusters = rows(&sandbox, "0/c.png");
        assert_eq!([clusters[0][0][3], clusters[32][32][3]], [0, 255]);
    }
}

fn a_bad_figure_is_refused() {
    let sandbox = Sandbox::new();
    let before = sandbox.listing();
    for (options, cause) in [
        ("--figure heat=a.png", "unknown figure \"heat\""),
        ("--figure overdraw=a.exr", "NAME=FILE.png"),
        ("--figure overdraw=a.png -o a.png", "two outputs"),
        ("--figure overdraw=a.png --views orbit:2", "one file cannot hold 2 views"),
        ("--figure overdraw=a.png --save-cameras c.json", "--save-cameras"),
    ] {
        sandbox.run(&format!("render square.obj --size 8x8 {options}")).fails_with(cause);
    }
    assert_eq!(sandbox.listing(), before);
}
