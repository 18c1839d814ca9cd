//! Says in terms of triangles how a view differs from what it should be.

use rastrum_core::{Image, Output};

use super::UNWRITTEN;

/// A replaced stage may round colour in its own way.
const COLOR_TOLERANCE: f32 = 1e-4;

/// Each view has one image for each of `outputs`.
pub(super) fn first_difference(
    outputs: &[Output],
    expected: &[Image],
    found: &[Image],
) -> Option<String> {
    if outputs == [Output::Triangle, Output::RawDepth] {
        return wrong_surface(expected, found);
    }
    let mut pairs = outputs.iter().zip(expected.iter().zip(found));
    pairs.find_map(|(&output, (expected, found))| wrong_value(output, expected, found))
}

/// The fault of the earliest triangle that has one.
fn wrong_surface(expected: &[Image], found: &[Image]) -> Option<String> {
    let surfaces = |images: &[Image]| -> Option<Vec<(u32, f32)>> {
        Some(images[0].as_u32()?.iter().copied().zip(images[1].as_f32()?.iter().copied()).collect())
    };
    let pairs = surfaces(expected)?.into_iter().zip(surfaces(found)?).enumerate();
    let wrong = pairs.filter(|(_, (expected, found))| expected != found);
    let (index, ((id, depth), (shown, shown_depth))) =
        wrong.min_by_key(|(_, (expected, _))| expected.0.wrapping_sub(1))?;
    let pixel = pixel_name(&expected[0], index);
    Some(if !shown == u32::from_ne_bytes([UNWRITTEN; 4]) {
        format!("{pixel} was never written")
    } else if shown == id {
        format!("triangle {id} has depth {shown_depth} at {pixel}, not {depth}")
    } else if shown_depth > depth {
        format!("triangle {shown} shows at {pixel}, where it should not")
    } else if shown_depth == depth {
        format!("triangle {id} is out of order at {pixel}: {shown} is as near, and took its place")
    } else {
        let other = if shown == 0 { "the background".into() } else { format!("triangle {shown}") };
        format!("triangle {id} is lost at {pixel}, where {other} shows")
    })
}

fn wrong_value(output: Output, expected: &Image, found: &Image) -> Option<String> {
    let describe = |index: usize, found: &dyn std::fmt::Display, wanted: &dyn std::fmt::Display| {
        let pixel = pixel_name(expected, index / output.channels() as usize);
        format!("the {output} output has {found} at {pixel}, not {wanted}")
    };
    if let (Some(wanted), Some(found)) = (expected.as_u32(), found.as_u32()) {
        let index = wanted.iter().zip(found).position(|(a, b)| a != b)?;
        return Some(describe(index, &found[index], &wanted[index]));
    }
    let (wanted, found) = (expected.as_f32()?, found.as_f32()?);
    let agree = |a: f32, b: f32| {
        a.to_bits() == b.to_bits() || (a - b).abs() <= COLOR_TOLERANCE * a.abs().max(1.0)
    };
    let index = wanted.iter().zip(found).position(|(&a, &b)| !agree(a, b))?;
    Some(describe(index, &found[index], &wanted[index]))
}

fn pixel_name(image: &Image, index: usize) -> String {
    let width = image.size().width as usize;
    format!("pixel ({}, {})", index % width, index / width)
}
