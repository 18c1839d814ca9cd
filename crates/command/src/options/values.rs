//! Parsers for the values of options.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::time::Duration;

use rastrum::glam::DVec3;
use rastrum::unstable::image::linear_from_srgb;

/// Accepts the `name` of each of `all`, and lists them in the help.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).map(move |text| {
        all.iter().copied().find(|&value| name(value) == text).expect("one of the possible values")
    })
}

pub fn point(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| finite(part).ok()).collect();
    match numbers.as_deref() {
        Some(&[x, y, z]) => Ok(DVec3::new(x, y, z)),
        _ => Err("write three finite numbers with commas between, such as 0,1.5,-3"),
    }
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or("write a finite number")
}

pub fn not_negative(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&number| number >= 0.0).ok_or("write a number that is 0 or more")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&number| number > 0.0).ok_or("write a number that is over 0")
}

/// `LEAST:MOST`, or one number for both.
pub fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let (least, most) = text.split_once(':').unwrap_or((text, text));
    match [least, most].map(finite) {
        [Ok(least), Ok(most)] if least <= most => Ok([least, most]),
        [Ok(_), Ok(_)] => Err("the range is reversed: write the smaller number first"),
        _ => Err("write a finite number, or a range of two such as 20:60"),
    }
}

/// Likewise, of whole numbers.
pub fn count_range(text: &str) -> Result<[u32; 2], &'static str> {
    let ends = range(text)?;
    let are_whole = ends.iter().all(|&end| end == f64::from(end as u32));
    are_whole.then(|| ends.map(|end| end as u32)).ok_or("write whole numbers from 0, such as 1:3")
}

/// A number with an optional unit: `MB` and `M` are powers of 1000, and `MiB` of 1024.
pub fn byte_count(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let units = ["", "k", "m", "g", "t"].into_iter().zip(0..).flat_map(|(prefix, power)| {
        [(prefix.to_owned(), 1000_f64.powi(power)), (format!("{prefix}i"), 1024_f64.powi(power))]
    });
    let unit = unit.to_ascii_lowercase();
    let scale = units.into_iter().find(|(name, _)| name == unit.strip_suffix('b').unwrap_or(&unit));
    match (finite(number), scale) {
        (Ok(number), Some((_, scale))) if number * scale >= 1.0 => Ok((number * scale) as u64),
        _ => Err("write a size over 0, such as 512MB or 2GiB"),
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = positive(text).or(Err("write a number of seconds over 0"))?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

pub fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let (x, y) = text.split_once(',').unwrap_or_default();
    match [x, y].map(|part| part.trim().parse()) {
        [Ok(x), Ok(y)] => Ok([x, y]),
        _ => Err("write the column and the row, from 0,0 at the top left"),
    }
}

/// What shows where nothing is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Background {
    Color([f32; 4]),
    Environment,
}

pub fn background(text: &str) -> Result<Background, &'static str> {
    match text {
        "environment" => Ok(Background::Environment),
        _ => (color(text).map(Background::Color))
            .map_err(|_| "write '#rrggbb', '#rrggbbaa', transparent or environment"),
    }
}

/// `transparent`, or sRGB with straight alpha in hexadecimal, as premultiplied linear RGBA.
pub fn color(text: &str) -> Result<[f32; 4], &'static str> {
    if text == "transparent" {
        return Ok([0.0; 4]);
    }
    let digits = text.strip_prefix('#').unwrap_or(text).chars().map(|digit| digit.to_digit(16));
    let codes = match digits.collect::<Option<Vec<u32>>>().as_deref() {
        Some(&[red, green, blue]) => vec![17 * red, 17 * green, 17 * blue],
        Some(digits) if matches!(digits.len(), 6 | 8) => {
            digits.chunks(2).map(|pair| 16 * pair[0] + pair[1]).collect()
        }
        _ => return Err("write '#rrggbb', '#rrggbbaa' or transparent"),
    };
    let unit = |channel: usize| codes.get(channel).map_or(1.0, |&code| code as f32 / 255.0);
    let [red, green, blue] = [0, 1, 2].map(|channel| linear_from_srgb(unit(channel)) * unit(3));
    Ok([red, green, blue, unit(3)])
}

pub fn solid_color(text: &str) -> Result<[f32; 3], &'static str> {
    match color(text) {
        Ok([red, green, blue, 1.0]) => Ok([red, green, blue]),
        _ => Err("write '#rrggbb'"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_keep_f64_precision() {
        assert_eq!(point("-5000000.01, 2,3e-1"), Ok(DVec3::new(-5_000_000.01, 2.0, 0.3)));
        for bad in ["1,2", "1,2,3,4", "1,2,nan", "1,,3", ""] {
            assert!(point(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_have_decimal_and_binary_units() {
        let sizes = ["4096", "512MB", "1.5 g", "2GiB"].map(|text| byte_count(text).unwrap());
        assert_eq!(sizes, [4096, 512_000_000, 1_500_000_000, 2 << 30]);
        assert!(["0", "-1MB", "MB", "3 cups"].into_iter().all(|text| byte_count(text).is_err()));
    }

    #[test]
    fn colours_become_linear_and_premultiplied() {
        assert_eq!(color("#FF0000"), Ok([1.0, 0.0, 0.0, 1.0]));
        assert_eq!(color("f00"), color("#ff0000"));
        assert_eq!(color("#ffffff33"), Ok([0.2; 4]));
        assert!((color("#808080").unwrap()[1] - 0.21586).abs() < 1e-5);
        assert!(color("#12345").is_err() && color("#é2345").is_err() && color("red").is_err());
    }
}
