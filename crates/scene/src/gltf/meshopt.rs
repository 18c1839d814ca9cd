//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use std::ffi::{c_int, c_void};

use ::meshopt::ffi;

use super::schema::Meshopt;
use crate::Parsed;
use crate::text::quoted;

/// The codec spends at least 2 bits on 256 bytes.
const BEST_RATIO: usize = 1024;

type Codec = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> c_int;
type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);

pub fn decoded_bytes(packing: &Meshopt) -> Parsed<usize> {
    let (count, packed_bytes) = (packing.count.0, packing.byte_length.0);
    (count.checked_mul(packing.byte_stride.0))
        .filter(|&bytes| bytes <= BEST_RATIO * packed_bytes)
        .ok_or_else(|| format!("it claims {count} elements, too many for its {packed_bytes} bytes"))
}

pub fn decode(packing: &Meshopt, packed: &[u8]) -> Parsed<Vec<u8>> {
    let (count, stride) = (packing.count.0, packing.byte_stride.0);
    let (codec, filter) = (codec(packing)?, filter(packing)?);
    let bytes = decoded_bytes(packing)?;
    // Words, because the library writes through pointers to them.
    let mut words = vec![0u32; bytes.div_ceil(4)];
    let output = words.as_mut_ptr().cast();
    // SAFETY: `output` holds `count` × `stride` aligned bytes, and `codec` checked the count and
    // stride that the library assumes. Its decoders are safe on any input.
    if unsafe { codec(output, count, stride, packed.as_ptr(), packed.len()) } != 0 {
        return Err("its meshopt data is damaged".into());
    }
    if let Some(filter) = filter {
        // SAFETY: the same buffer, and `filter` checked the stride.
        unsafe { filter(output, count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..bytes].to_vec())
}

fn codec(packing: &Meshopt) -> Parsed<Codec> {
    let (count, stride) = (packing.count.0, packing.byte_stride.0);
    Ok(match (packing.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        (mode, _) => {
            let mode = quoted(mode);
            return Err(format!(
                "meshopt has no mode {mode} for {count} elements of {stride} bytes"
            ));
        }
    })
}

fn filter(packing: &Meshopt) -> Parsed<Option<Filter>> {
    Ok(Some(match (packing.filter.as_deref().unwrap_or("NONE"), packing.byte_stride.0) {
        ("NONE", _) => return Ok(None),
        ("OCTAHEDRAL", 4 | 8) => ffi::meshopt_decodeFilterOct,
        ("QUATERNION", 8) => ffi::meshopt_decodeFilterQuat,
        ("COLOR", 4 | 8) => ffi::meshopt_decodeFilterColor,
        ("EXPONENTIAL", stride) if stride % 4 == 0 => ffi::meshopt_decodeFilterExp,
        (name, stride) => {
            return Err(format!("meshopt has no filter {} for a stride of {stride}", quoted(name)));
        }
    }))
}
