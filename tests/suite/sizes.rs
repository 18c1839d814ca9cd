//! Images whose size fits no tile.

use rastrum_core::Size;
use rastrum_tests::cases::{Scale, scattered};
use rastrum_tests::meshes::soup;
use rastrum_tests::{Canvas, Dice, Outcome, Suite, Target, ensure, for_seeds};

pub fn register(suite: &mut Suite) {
    for (width, height) in [(1, 1), (1, 300), (300, 1), (33, 31), (128, 64), (1237, 822)] {
        let size = Size::new(width, height);
        suite.test_on(Target::all(), &size.to_string(), move |target| {
            rectangle_fills_its_pixels(target, size)?;
            random_triangles(target, size)
        });
    }
}

/// A rectangle from the image's centre to its last pixel.
fn rectangle_fills_its_pixels(target: Target, size: Size) -> Outcome {
    let canvas = Canvas::flat(size);
    let ([left, top], [right, bottom]) =
        ((canvas.extent() / 2.0).floor().into(), canvas.extent().into());
    let halves = [[left, bottom], [right, top]]
        .map(|corner| canvas.triangle([[left, top], [right, bottom], corner], 8.0));
    let view = canvas.case(soup(halves)).draw(&mut *target.open(0)?, target)?.remove(0);
    assert_eq!(view.size, size);
    for index in 0..size.pixel_count() {
        let ([x, y], id, depth) = (view.pixel(index), view.ids[index], view.depth[index]);
        let expected = if x as f64 >= left && y as f64 >= top { (true, 0.5) } else { (false, 0.0) };
        ensure!((id != 0, depth) == expected, "({x}, {y}) has triangle {id} at depth {depth}");
    }
    Ok(())
}

fn random_triangles(target: Target, size: Size) -> Outcome {
    for_seeds(if size.pixel_count() == 1 { 8 } else { 1 }, |seed, rng| {
        let canvas = rng.canvas(size);
        let mut triangles = scattered(rng, &canvas, Scale::of(target).triangles, 0.5..60.0);
        triangles.extend(scattered(rng, &canvas, 6, 500.0..5e4));
        let case = canvas.case(soup(triangles));
        let views = case.draw(&mut *target.open(seed)?, target)?;
        ensure!(!views[0].visible_ids().is_empty(), "nothing is visible");
        case.check(&views)
    })
}
