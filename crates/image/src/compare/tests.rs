use super::*;
use crate::preview::heat_color;

const SIZE: Size = Size::new(230, 210);

fn srgb(size: Size, pixel: impl Fn(u32, u32) -> [u32; 4]) -> Picture {
    let pixels = (0..size.pixel_count() as u32).flat_map(|i| pixel(i % size.width, i / size.width));
    Picture::from_floats(size, pixels.map(|code| code as f32 / 255.0).collect(), Content::Srgb)
}

fn figures(a: &Picture, b: &Picture) -> Figures {
    Comparison::new(a, b).unwrap().figures
}

/// `tools/flip_reference.py` makes the same pairs, and prints the means that
/// NVIDIA's `flip-evaluator` 1.7 gives for them.
#[test]
fn flip_agrees_with_nvidias_evaluator() {
    let ramp = |x: u32, y: u32| [x, y, (x + y) / 2, 255];
    let squares = |x: u32, y: u32| [(x / 9 + y / 7) % 2 * 255, 90, x / 5 % 2 * 200, 255];
    let noise = |x: u32, y: u32| [x + (x * y) % 23, y + (x * x + y) % 17, (x + y) / 2, 255];
    let tint = |x: u32, y: u32| if x > y { [x, y / 2, 200, 255] } else { ramp(x, y) };
    let pairs = [
        (srgb(SIZE, ramp), srgb(SIZE, noise), 0.219069),
        (srgb(SIZE, squares), srgb(SIZE, |x, y| squares(x + 1, y)), 0.282779),
        (srgb(SIZE, ramp), srgb(SIZE, tint), 0.386083),
    ];
    for (a, b, expected) in pairs {
        let found = figures(&a, &b).flip_mean.unwrap();
        assert!((found - expected).abs() < 1e-4, "{found}, but {expected} is expected");
    }
}

#[test]
fn one_wrong_pixel_is_counted_measured_and_located() {
    let grey = srgb(SIZE, |_, _| [100, 100, 100, 255]);
    let spot = srgb(SIZE, |x, y| [if (x, y) == (192, 40) { 151 } else { 100 }, 100, 100, 255]);
    let comparison = Comparison::new(&grey, &spot).unwrap();
    let Figures { differing_pixels, max_error, psnr, flip_mean, flip_worst, .. } =
        comparison.figures;
    assert_eq!((differing_pixels, comparison.differing().collect()), (1, vec![(192, 40)]));
    assert!((max_error - 0.2).abs() < 1e-6);
    assert!((psnr.unwrap() - 10.0 * (3.0 * 230.0 * 210.0 / 0.04_f64).log10()).abs() < 1e-4);
    let worst = flip_worst.unwrap();
    assert!((161..=192).contains(&worst.x) && (9..=40).contains(&worst.y), "{worst:?}");
    assert!(worst.mean > 40.0 * flip_mean.unwrap());

    let heat = comparison.heat_map().preview_srgb8();
    let heat = heat.as_chunks().0;
    assert_eq!(heat[0], heat_color(0.0));
    assert_ne!(heat[40 * 230 + 192], heat_color(0.0));
    // The spot is in a tile's first column, and its blur must reach into the tile before.
    let flip = &comparison.flip.unwrap()[40 * 230..];
    assert!(flip[190] > 0.0 && (flip[190] - flip[194]).abs() < 1e-4);
}

#[test]
fn equal_pictures_have_no_error_and_no_psnr() {
    let dot = srgb(Size::new(1, 1), |_, _| [1, 2, 3, 4]);
    let Figures { differing_pixels, max_error, psnr, flip_mean, .. } = figures(&dot, &dot);
    assert_eq!((differing_pixels, max_error, psnr, flip_mean), (0, 0.0, None, Some(0.0)));
}

#[test]
fn ids_are_exact_beyond_what_f32_holds() {
    let ids = |last| Picture::from_ids(Size::new(2, 1), vec![0, last]);
    let found = figures(&ids(1 << 30), &ids((1 << 30) + 1));
    assert_eq!((found.differing_pixels, found.max_error, found.flip_mean), (1, 1.0, None));
    let png = srgb(Size::new(2, 1), |x, _| [x, 2 * x, 0, 0]);
    assert_eq!(figures(&png, &ids(0x0201)).differing_pixels, 0);
}

#[test]
fn a_nan_equals_only_a_nan() {
    let data = |value| Picture::from_floats(Size::new(2, 1), vec![1.0, value], Content::Data);
    assert_eq!(figures(&data(f32::NAN), &data(f32::NAN)).differing_pixels, 0);
    let found = figures(&data(f32::NAN), &data(2.0));
    assert_eq!((found.differing_pixels, found.non_finite_pixels), (1, 1));
    assert_eq!((found.max_error, found.psnr), (0.0, None));
}

#[test]
fn linear_colour_meets_a_png_in_eight_bits() {
    let linear =
        Picture::from_floats(Size::new(1, 1), vec![0.25, 0.0, 0.125, 0.25], Content::Linear);
    let png = srgb(Size::new(1, 1), |_, _| [255, 0, 188, 64]);
    assert_eq!(figures(&linear, &png).differing_pixels, 0);
    assert_eq!(figures(&png, &linear).differing_pixels, 0);
}

#[test]
fn unequal_sizes_and_kinds_are_named() {
    let fault = |a: &Picture, b: &Picture| Comparison::new(a, b).unwrap_err().to_string();
    let color = |width| srgb(Size::new(width, 1), |_, _| [0; 4]);
    let depth = Picture::from_floats(Size::new(2, 1), vec![0.0; 2], Content::Data);
    assert_eq!(fault(&color(2), &color(3)), "the sizes differ: 2x1 and 3x1");
    assert_eq!(fault(&color(2), &depth), "cannot compare colour with 1 channel of floats");
}
