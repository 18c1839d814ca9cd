//! Decodes the first level of a KTX2 picture that Basis Universal has compressed.

#[cfg(feature = "compressed")]
use basisu::{DecodeFlags, Error, TargetFormat, Transcoder};
use rastrum_core::{Size, Texture};

use crate::{Parsed, limits};

/// ETC1S takes next to nothing for a run of equal blocks.
const MOST_PIXELS_PER_BYTE: usize = 1 << 16;
/// Of 4 × 4 pixels in UASTC.
#[cfg(feature = "compressed")]
const BLOCK_BYTES: u64 = 16;

pub fn is_ktx2(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb")
}

/// From the header alone.
pub fn size(bytes: &[u8]) -> Parsed<Size> {
    let words = bytes.get(20..28).ok_or("the KTX2 file is cut off")?.as_chunks().0;
    let size = Size::new(u32::from_le_bytes(words[0]), u32::from_le_bytes(words[1]));
    limits::TEXTURE_SIDE.check(size.width.max(size.height).into())?;
    if !(1..=MOST_PIXELS_PER_BYTE * bytes.len()).contains(&size.pixel_count()) {
        return Err(format!("it claims {size} pixels in {} bytes", bytes.len()));
    }
    Ok(size)
}

#[cfg(not(feature = "compressed"))]
pub fn decode(_: &[u8]) -> Parsed<Texture> {
    Err(crate::NO_DECOMPRESSORS.into())
}

#[cfg(feature = "compressed")]
pub fn decode(bytes: &[u8]) -> Parsed<Texture> {
    let size = size(bytes)?;
    // The library takes memory for whatever the first level claims to inflate to.
    let inflated = bytes.get(96..).and_then(<[u8]>::first_chunk).map(|&it| u64::from_le_bytes(it));
    let blocks = u64::from(size.width.div_ceil(4) * size.height.div_ceil(4));
    if inflated.is_some_and(|length| length > BLOCK_BYTES * blocks) {
        return Err("the KTX2 file is damaged, or is not one picture of Basis Universal".into());
    }
    let mut texels = vec![[0; 4]; size.pixel_count()];
    let (format, flags) = (TargetFormat::Rgba32, DecodeFlags::NONE);
    let picture = Transcoder::new(bytes).map_err(describe)?;
    picture.transcode_into(0, format, flags, texels.as_flattened_mut()).map_err(describe)?;
    Ok(Texture::new(size, texels))
}

#[cfg(feature = "compressed")]
fn describe(error: Error) -> String {
    match error {
        Error::Truncated => "the KTX2 file is cut off".into(),
        Error::InvalidData => "the KTX2 file is damaged, or is not of Basis Universal".into(),
        other => format!("the KTX2 file is of a kind that is not read: {other:?}"),
    }
}
