//! The bytes of every buffer view, checked and decompressed.

use std::borrow::Cow;

use rayon::prelude::*;

use super::schema::{BufferView, Document};
use super::{meshopt, uri};
use crate::context::Context;
use crate::json::{Blame, Checked, Whole};
use crate::{Parsed, limits};

/// A buffer that cannot be read is a fault only once something needs it.
pub type Buffer<'a> = Checked<Cow<'a, [u8]>>;

pub fn read<'a>(
    document: &Document,
    mut binary_chunk: Option<&'a [u8]>,
    context: &mut Context,
) -> Checked<Vec<Buffer<'a>>> {
    let sources: Vec<_> = (document.buffers.iter())
        .map(|buffer| buffer.uri.as_ref().filter(|uri| !uri.is_empty()))
        .map(|name| name.map(|name| uri::resolve(name, context)))
        .collect();
    let sizes = sources.iter().flatten().flatten().map(|source| source.byte_count());
    limits::DECODED_BYTES.check(sizes.fold(0, u64::saturating_add))?;
    let buffers = sources.into_iter().enumerate().map(|(index, source)| {
        let bytes = match source {
            Some(source) => source.and_then(|source| source.into_bytes()),
            None => binary_chunk.take().map(Cow::Borrowed).ok_or("it has no data".into()),
        };
        bytes.at("buffers", index)
    });
    Ok(buffers.collect())
}

pub fn views<'a>(document: &Document, buffers: &'a [Buffer]) -> Checked<Vec<Buffer<'a>>> {
    let mut decoded_bytes = 0u64;
    for (index, view) in document.buffer_views.iter().enumerate() {
        if let Some(packing) = &view.extensions.meshopt {
            let bytes = meshopt::decoded_bytes(packing).at("bufferViews", index)?;
            decoded_bytes = decoded_bytes.saturating_add(bytes as u64);
            limits::DECODED_BYTES.check(decoded_bytes).at("bufferViews", index)?;
        }
    }
    let views = document.buffer_views.par_iter().enumerate();
    let views: Vec<_> = views.map(|(i, view)| cut(view, buffers).at("bufferViews", i)).collect();
    views.into_iter().collect()
}

fn cut<'a>(view: &BufferView, buffers: &'a [Buffer]) -> Parsed<Buffer<'a>> {
    let packing = view.extensions.meshopt.as_ref();
    let (buffer, Whole(start), Whole(length)) = match packing {
        Some(packing) => (packing.buffer, packing.byte_offset, packing.byte_length),
        None => (view.buffer, view.byte_offset, view.byte_length),
    };
    let bytes = match buffer.of(buffers, "buffer")? {
        Ok(bytes) => bytes,
        Err(fault) => return Ok(Err(fault.clone())),
    };
    let bytes = bytes.get(start..start + length).ok_or_else(|| {
        let (end, size) = (start + length, bytes.len());
        format!("it ends at byte {end}, but buffer {} is cut off at byte {size}", buffer.0)
    })?;
    Ok(Ok(match packing {
        Some(packing) => Cow::Owned(meshopt::decode(packing, bytes)?),
        None => Cow::Borrowed(bytes),
    }))
}
