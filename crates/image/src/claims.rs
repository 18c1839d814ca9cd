//! Checks of the size that a file claims, before memory is taken for it.

use image::ImageFormat;
use rastrum_core::rules::MAX_IMAGE_SIDE;

/// A picture of up to this many pixels costs too little to doubt its size.
const MODEST_PIXELS: u64 = 1 << 22;

/// Whether `bytes` of `format` can hold so many `pixels`. Decoders take memory for all that a header
/// claims, and some make up whatever is missing, so a false size has to be caught beforehand.
pub fn can_hold(format: ImageFormat, bytes: usize, pixels: u64) -> bool {
    let most_per_byte = match format {
        // At least a bit for each block of 64 pixels, which may be subsampled.
        ImageFormat::Jpeg => 1024,
        // Deflate makes at most 1032 bytes of one, and DWA gives it little for a plain block.
        ImageFormat::OpenExr => 1 << 16,
        // Two bytes hold a run of at most 127 in one of a pixel's four bytes.
        ImageFormat::Hdr => 16,
        _ if pixels <= MODEST_PIXELS => return true,
        // At most 4096 pixels for a code of 12 bits.
        ImageFormat::Gif => 2731,
        // A run is shorter than 256 pixels.
        ImageFormat::Bmp | ImageFormat::Tga => 128,
        // Deflate makes at most 1032 bytes of one, and a pixel may be one bit.
        ImageFormat::Png => 8 * 1032,
        // A blank row of a fax takes one bit.
        ImageFormat::Tiff => 8 * u64::from(MAX_IMAGE_SIDE),
        // WebP holds a picture of one colour and any size in a few bytes.
        _ => return true,
    };
    pixels <= most_per_byte * bytes as u64
}

/// Fails unless the system would grant `bytes` now. A small file can ask for far more than there is,
/// and an allocation that fails later ends the process.
pub fn check_memory(what: &str, bytes: u64) -> Result<(), String> {
    let mut trial = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    // No page of it is touched, but the request must not be optimised away.
    std::hint::black_box(&trial);
    if granted {
        return Ok(());
    }
    let needed = rastrum_core::megabytes(bytes);
    Err(format!("{what} would take {needed} of memory, which is more than the system grants"))
}
