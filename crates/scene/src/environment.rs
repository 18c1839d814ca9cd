//! Environment maps in files.

use std::path::Path;

use rastrum_core::{Environment, Error, Result};

use crate::context::read_file;
use crate::load::impostor;
use crate::texture::float;
use crate::{Parsed, text};

/// Reads an equirectangular Radiance HDR or EXR picture.
pub fn load_environment(path: impl AsRef<Path>) -> Result<Environment> {
    let path = path.as_ref();
    let faulty =
        |reason: String| Error::File { path: path.into(), reason: text::one_line(&reason) };
    Ok(decode_environment(&read_file(path)?).map_err(faulty)?.with_file(path.into()))
}

fn decode_environment(bytes: &[u8]) -> Parsed<Environment> {
    if !float::is_float(bytes) {
        let what = impostor(bytes).unwrap_or("neither");
        return Err(format!("an environment is a Radiance HDR or EXR picture, but this is {what}"));
    }
    let picture = float::decode(bytes)?;
    let texels = picture.pixels().map(|[red, green, blue, _]| [red, green, blue]).collect();
    Environment::new(picture.size, texels).map_err(|error| error.to_string())
}
