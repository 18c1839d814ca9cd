//! The `cameras` and `images` files of a COLMAP model, text or binary.

use std::collections::HashMap;
use std::path::Path;

use glam::{DAffine3, DQuat, DVec2, DVec3, DVec4};
use rastrum_core::Result;

use super::distortion::padded;
use super::intrinsics::{self, Intrinsics};
use super::{CalibratedCamera, Distortion, blame};
use crate::Parsed;
use crate::load::extension;
use crate::text::{self, Lines, Words, quoted};

/// By COLMAP's number: the name and, if it is supported, the counts of focal lengths and of
/// distortion coefficients.
const MODELS: [(&str, Option<(usize, usize)>); 18] = [
    ("SIMPLE_PINHOLE", Some((1, 0))),
    ("PINHOLE", Some((2, 0))),
    ("SIMPLE_RADIAL", Some((1, 1))),
    ("RADIAL", Some((1, 2))),
    ("OPENCV", Some((2, 4))),
    ("OPENCV_FISHEYE", Some((2, 4))),
    ("FULL_OPENCV", Some((2, 8))),
    ("FOV", None),
    ("SIMPLE_RADIAL_FISHEYE", Some((1, 1))),
    ("RADIAL_FISHEYE", Some((1, 2))),
    ("THIN_PRISM_FISHEYE", None),
    ("RAD_TAN_THIN_PRISM_FISHEYE", None),
    ("SIMPLE_DIVISION", None),
    ("DIVISION", None),
    ("SIMPLE_FISHEYE", Some((1, 0))),
    ("FISHEYE", Some((2, 0))),
    ("EUCM", None),
    ("EQUIRECTANGULAR", None),
];
/// An image's x, y and point id.
const POINT_BYTES: usize = 24;

type Lenses = HashMap<u64, Intrinsics>;
type Views = Vec<(u64, CalibratedCamera)>;

/// `path` is either file, and holds `bytes`. Views come in the order of their image ids, which
/// unlike the order in the file is the same in text and binary.
pub fn load(
    path: &Path,
    bytes: Vec<u8>,
    read: &dyn Fn(&Path) -> Result<Vec<u8>>,
) -> Result<Vec<CalibratedCamera>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let paths = match (name.contains("cameras"), name.contains("images")) {
        (true, _) => [path.into(), path.with_file_name(name.replacen("cameras", "images", 1))],
        (_, true) => [path.with_file_name(name.replacen("images", "cameras", 1)), path.into()],
        _ => {
            return blame(
                path,
                Err("a COLMAP model's files are named \"cameras\" and \"images\"".into()),
            );
        }
    };
    let [cameras, images] =
        if paths[0] == path { [bytes, read(&paths[1])?] } else { [read(&paths[0])?, bytes] };
    let mut views = if extension(path) == "bin" {
        let lenses = blame(&paths[0], records(&cameras, binary_lens))?.into_iter().collect();
        blame(&paths[1], records(&images, |input| binary_view(input, &lenses)))?
    } else {
        let lenses = blame(&paths[0], text_lenses(&text::decode(&cameras)))?;
        blame(&paths[1], text_views(&text::decode(&images), &lenses))?
    };
    views.sort_by_key(|&(id, _)| id);
    Ok(views.into_iter().map(|(_, view)| view).collect())
}

/// `next` yields the model's parameters. COLMAP puts (0, 0) at the image's corner, as we do.
fn lens(
    model: &str,
    [width, height]: [f64; 2],
    mut next: impl FnMut() -> Parsed<f64>,
) -> Parsed<Intrinsics> {
    let counts = MODELS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(model))
        .and_then(|&(_, counts)| counts);
    let (focals, coefficients) = counts.ok_or_else(|| super::unsupported_model(model))?;
    let values = (0..focals + 2 + coefficients).map(|_| next()).collect::<Parsed<Vec<f64>>>()?;
    if let Some(value) = values.iter().find(|value| !value.is_finite()) {
        return Err(format!("a parameter is {value}"));
    }
    let distortion = match &values[focals + 2..] {
        radial if model.to_uppercase().ends_with("FISHEYE") => {
            Some(Distortion::Fisheye { radial: padded(radial) })
        }
        coefficients => Distortion::parse_opencv(coefficients)?,
    };
    let (focal, principal_point) =
        (DVec2::new(values[0], values[focals - 1]), DVec2::from_slice(&values[focals..]));
    Ok(Intrinsics {
        size: intrinsics::picture_size(width, height)?,
        focal,
        principal_point,
        distortion,
    })
}

fn view(pose: [f64; 7], camera: u64, name: &[u8], lenses: &Lenses) -> Parsed<CalibratedCamera> {
    let [w, x, y, z, translation @ ..] = pose;
    let rotation = DVec4::new(x, y, z, w).try_normalize().ok_or("the quaternion is no rotation")?;
    let pose =
        DAffine3::from_rotation_translation(DQuat::from_vec4(rotation), DVec3::from(translation));
    let lens =
        lenses.get(&camera).ok_or_else(|| format!("camera {camera} is not in the cameras file"))?;
    lens.view(&text::decode_string(name), intrinsics::from_opencv_axes(pose))
}

/// Calls `handle` with each line that is not a comment.
fn for_each_line(text: &[u8], mut handle: impl FnMut(Words) -> Parsed<()>) -> Parsed<()> {
    let mut lines = Lines::new(text);
    while let Some(line) = lines.next() {
        if Words(line).next().is_some_and(|word| word[0] != b'#') {
            handle(Words(line)).map_err(|fault| lines.locate(fault))?;
        }
    }
    Ok(())
}

fn id(words: &mut Words) -> Parsed<u64> {
    let word = words.next().ok_or("an id is missing")?;
    let id = text::number(word).filter(|&id| id >= 0.0 && id.fract() == 0.0);
    id.map(|id| id as u64).ok_or_else(|| format!("{} is not an id", quoted(word)))
}

fn text_lenses(text: &[u8]) -> Parsed<Lenses> {
    let mut lenses = Lenses::new();
    for_each_line(text, |mut words| {
        let (id, model) = (id(&mut words)?, text::decode_string(words.next().unwrap_or_default()));
        lenses.insert(id, lens(&model, words.numbers()?, || words.number())?);
        words.next().map_or(Ok(()), |_| Err(format!("there are more parameters than {model} has")))
    })?;
    Ok(lenses)
}

/// An image's line is followed by one of points, which may be blank or, in a file made by hand, absent.
fn text_views(text: &[u8], lenses: &Lenses) -> Parsed<Views> {
    let (mut views, mut points_may_follow) = (Views::new(), false);
    for_each_line(text, |mut words| {
        let are_points = |words: Words| {
            words.count().is_multiple_of(3)
                && words.take(12).all(|word| text::number(word).is_some())
        };
        if std::mem::take(&mut points_may_follow) && are_points(words) {
            return Ok(());
        }
        let (image, pose, camera) = (id(&mut words)?, words.numbers()?, id(&mut words)?);
        views.push((image, view(pose, camera, words.rest(), lenses)?));
        points_may_follow = true;
        Ok(())
    })?;
    Ok(views)
}

/// What is left of a binary file.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| "the file is cut off".into())
    }

    /// A little-endian number of `bytes` bytes.
    fn integer(&mut self, bytes: usize) -> Parsed<u64> {
        Ok(self.take(bytes)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn float(&mut self) -> Parsed<f64> {
        self.integer(8).map(f64::from_bits)
    }
}

/// Reads a count and that many records. Nothing is reserved from the count.
fn records<T>(file: &[u8], mut record: impl FnMut(&mut Input) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut input = Input(file);
    let count = input.integer(8).map_err(|fault| format!("byte 0: {fault}"))?;
    let mut records = Vec::new();
    for number in 1..=count {
        let offset = file.len() - input.0.len();
        records.push(
            record(&mut input).map_err(|fault| {
                format!("byte {offset}: {fault}, in record {number} of {count}")
            })?,
        );
    }
    Ok(records)
}

fn binary_lens(input: &mut Input) -> Parsed<(u64, Intrinsics)> {
    let (id, number) = (input.integer(4)?, input.integer(4)?);
    let model = MODELS
        .get(number as usize)
        .map_or_else(|| format!("number {number}"), |model| model.0.into());
    let size = [input.integer(8)? as f64, input.integer(8)? as f64];
    Ok((id, lens(&model, size, || input.float())?))
}

fn binary_view(input: &mut Input, lenses: &Lenses) -> Parsed<(u64, CalibratedCamera)> {
    let (image, mut pose) = (input.integer(4)?, [0.0; 7]);
    for value in &mut pose {
        *value = input.float()?;
    }
    let camera = input.integer(4)?;
    let name = input.take(memchr::memchr(0, input.0).unwrap_or(usize::MAX))?;
    input.take(1)?;
    let points = input.integer(8)? as usize;
    input.take(points.saturating_mul(POINT_BYTES))?;
    Ok((image, view(pose, camera, name, lenses)?))
}
