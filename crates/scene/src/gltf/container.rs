//! Splits a file into its JSON and, in a GLB, its binary chunk.

use crate::Parsed;
use crate::json::Json;

pub const GLB_MAGIC: &[u8] = b"glTF";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub fn split(file: &[u8]) -> Parsed<(Json<'_>, Option<&[u8]>)> {
    if !file.starts_with(GLB_MAGIC) {
        if !file.contains(&b'{') {
            return Err("byte 0: the file is not glTF: it has no GLB header and no JSON".into());
        }
        return Ok((Json::new(file, None), None));
    }
    let version = word(file, 4)?;
    if version != 2 {
        return Err(format!("byte 4: this is GLB version {version}, but only version 2 is read"));
    }
    // Exporters miscount the total, so it only says whether another chunk is to come.
    let claimed_bytes = word(file, 8)?;
    let (kind, json) = chunk(file, HEADER_BYTES)?;
    if kind != b"JSON" {
        return Err(format!("byte {HEADER_BYTES}: the first chunk is not JSON"));
    }
    let json_offset = HEADER_BYTES + CHUNK_HEADER_BYTES;
    let (mut offset, mut binary) = (json_offset + json.len(), None);
    while binary.is_none() && offset + CHUNK_HEADER_BYTES <= claimed_bytes {
        // A chunk's length should include its padding, but does not always.
        let aligned = offset.next_multiple_of(4);
        if file.get(aligned + 4..aligned + 7) == Some(b"BIN") {
            offset = aligned;
        }
        let (kind, bytes) = chunk(file, offset)?;
        binary = kind.starts_with(b"BIN").then_some(bytes);
        offset += CHUNK_HEADER_BYTES + bytes.len();
    }
    Ok((Json::new(json, Some(json_offset)), binary))
}

fn word(file: &[u8], offset: usize) -> Parsed<usize> {
    let bytes = file.get(offset..).and_then(<[u8]>::first_chunk);
    let bytes = bytes.ok_or_else(|| format!("byte {}: the file is cut off", file.len()))?;
    Ok(u32::from_le_bytes(*bytes) as usize)
}

/// The type and the content of the chunk at `offset`.
fn chunk(file: &[u8], offset: usize) -> Parsed<(&[u8], &[u8])> {
    let (length, start) = (word(file, offset)?, offset + CHUNK_HEADER_BYTES);
    let content = file.get(start..start + length).ok_or_else(|| {
        let end = file.len();
        format!(
            "byte {offset}: a chunk claims {length} bytes, but the file is cut off at byte {end}"
        )
    })?;
    Ok((&file[offset + 4..start], content))
}
