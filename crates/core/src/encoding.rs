//! Turns the bytes of a file into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The text of a whole file, or of a name in one.
pub fn decode_string(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    utf16(bytes).unwrap_or(unmarked).decode(bytes).0
}

/// For formats that are parsed as bytes, and may hold binary data: only UTF-16 is decoded.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match utf16(bytes) {
        Some(encoding) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).into(),
    }
}

/// Every format that is read begins in ASCII, so UTF-16 shows even without its byte-order mark.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] => Some(UTF_16BE),
        _ => None,
    }
}
