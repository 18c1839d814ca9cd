//! A picture of the light that comes from far away.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::rules::MAX_IMAGE_SIDE;
use crate::{Error, Result, Size};

/// An equirectangular picture of linear RGB radiance. Clones share their texels.
///
/// With +y up, the unit direction d is at 0.5 + atan2(d.z, d.x) / 2π of the width from the left,
/// and acos(d.y) / π of the height from the top.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Environment {
    size: Size,
    texels: Arc<Vec<[f32; 3]>>,
    hash: u128,
    #[cfg_attr(feature = "serde", serde(skip))]
    file: Option<Arc<Path>>,
}

impl Environment {
    /// A picture of `size` made of `texels`, top row first. They must be finite. Negative values,
    /// which filters and colour conversions leave in such pictures, become 0.
    pub fn new(size: Size, mut texels: Vec<[f32; 3]>) -> Result<Self> {
        let refuse = |fault: String| Err(Error::Invalid(format!("the environment {fault}")));
        if size.validate().is_err() {
            return refuse(format!("is {size}, but each side must be from 1 to {MAX_IMAGE_SIDE}"));
        }
        if texels.len() != size.pixel_count() {
            return refuse(format!("is {size} but has {} texels", texels.len()));
        }
        for (index, value) in texels.as_flattened_mut().iter_mut().enumerate() {
            if !value.is_finite() {
                let (x, y) = (index / 3 % size.width as usize, index / 3 / size.width as usize);
                return refuse(format!("is not finite: it has {value} at column {x}, row {y}"));
            }
            *value = if *value > 0.0 { *value } else { 0.0 };
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(&size.width.to_le_bytes()).update(bytemuck::cast_slice(&texels));
        let mut hash = [0; 16];
        hasher.finalize_xof().fill(&mut hash);
        Ok(Self { size, texels: Arc::new(texels), hash: u128::from_le_bytes(hash), file: None })
    }

    /// Texels in a row.
    pub fn width(&self) -> u32 {
        self.size.width
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.size.height
    }

    /// Rows from the top.
    pub fn texels(&self) -> &[[f32; 3]] {
        &self.texels
    }

    /// A hash of the size and the texels. Two environments are equal if it is.
    #[doc(hidden)]
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// The file that it was read from.
    #[doc(hidden)]
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Notes the file that it was read from.
    #[doc(hidden)]
    pub fn with_file(self, file: PathBuf) -> Self {
        Self { file: Some(file.into()), ..self }
    }
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

/// Equal environments print alike, wherever their files are.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Environment({}, {:032x})", self.size, self.hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equality_goes_by_shape_and_content() {
        let make = |width, height, first| {
            Environment::new(Size::new(width, height), vec![[first, 1.0, 2.0], [9.0; 3]]).unwrap()
        };
        assert_eq!(make(2, 1, -3.0), make(2, 1, 0.0).with_file("sky.hdr".into()));
        assert_eq!(make(2, 1, -0.0), make(2, 1, 0.0));
        assert_ne!(make(2, 1, 0.5), make(2, 1, 0.0));
        assert_ne!(make(2, 1, 0.0), make(1, 2, 0.0));
    }

    #[test]
    fn faults_are_named() {
        let fault = |width, height, texels| {
            Environment::new(Size::new(width, height), texels).unwrap_err().to_string()
        };
        assert!(fault(0, 0, vec![]).contains("is 0x0, but each side"));
        assert!(fault(MAX_IMAGE_SIDE + 1, 1, vec![]).contains("each side must be"));
        assert!(fault(2, 2, vec![[0.0; 3]]).ends_with("is 2x2 but has 1 texels"));
        let texels = vec![[0.0; 3], [0.0; 3], [0.0, f32::NAN, 0.0], [0.0; 3]];
        assert!(fault(2, 2, texels).ends_with("it has NaN at column 0, row 1"));
    }
}
