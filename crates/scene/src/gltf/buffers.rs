//! The bytes of every buffer view, checked and decompressed.

use std::borrow::Cow;

use rayon::prelude::*;

use super::schema::{BufferView, Document};
use super::{meshopt, uri};
use crate::context::{self, Context, Source};
use crate::json::{Blame, Checked, Whole};
use crate::{Parsed, limits};

/// A buffer that cannot be read is a fault only once something needs it.
pub type Buffer<'a> = Checked<Cow<'a, [u8]>>;

/// A file's buffers. Those that name one file share its bytes.
pub struct Buffers<'a> {
    contents: Vec<Parsed<Cow<'a, [u8]>>>,
    /// For each buffer, its place in `contents`.
    places: Vec<Parsed<usize>>,
}

impl Buffers<'_> {
    pub fn byte_count(&self) -> usize {
        self.contents.iter().flatten().map(|bytes| bytes.len()).sum()
    }

    fn get(&self, index: Whole) -> Parsed<Checked<&[u8]>> {
        let place = index.of(&self.places, "buffer")?.as_ref();
        let bytes = place.and_then(|&place| self.contents[place].as_deref());
        Ok(bytes.at("buffers", index.0))
    }
}

pub fn read<'a>(
    document: &Document,
    mut binary_chunk: Option<&'a [u8]>,
    context: &mut Context,
) -> Checked<Buffers<'a>> {
    let (mut sources, mut numbers) = (Vec::new(), Vec::new());
    for buffer in &document.buffers {
        let source = match buffer.uri.as_ref().filter(|uri| !uri.is_empty()) {
            Some(name) => uri::resolve(name, context),
            None => (binary_chunk.take().map(|bytes| Source::Bytes(bytes.into())))
                .ok_or("it has no data".into()),
        };
        numbers.push(source.map(|source| {
            sources.push(source);
            sources.len() - 1
        }));
    }
    let (sources, places) = context::distinct(sources);
    limits::DECODED_BYTES
        .check(sources.iter().map(Source::byte_count).fold(0, u64::saturating_add))?;
    Ok(Buffers {
        contents: sources.into_iter().map(Source::into_bytes).collect(),
        places: numbers.into_iter().map(|number| Ok(places[number?])).collect(),
    })
}

pub fn views<'a>(document: &Document, buffers: &'a Buffers) -> Checked<Vec<Buffer<'a>>> {
    let mut decoded_bytes = 0u64;
    for (index, view) in document.buffer_views.iter().enumerate() {
        if let Some(packing) = &view.extensions.meshopt {
            let bytes = meshopt::decoded_bytes(packing).at("bufferViews", index)?;
            decoded_bytes = decoded_bytes.saturating_add(bytes as u64);
            limits::DECODED_BYTES.check(decoded_bytes).at("bufferViews", index)?;
        }
    }
    limits::check_memory("the decompressed buffers", 2 * decoded_bytes)?;
    let views = document.buffer_views.par_iter().enumerate();
    let views: Vec<_> = views.map(|(i, view)| cut(view, buffers).at("bufferViews", i)).collect();
    views.into_iter().collect()
}

fn cut<'a>(view: &BufferView, buffers: &'a Buffers) -> Parsed<Buffer<'a>> {
    let packing = view.extensions.meshopt.as_ref();
    let (buffer, Whole(start), Whole(length)) = match packing {
        Some(packing) => (packing.buffer, packing.byte_offset, packing.byte_length),
        None => (view.buffer, view.byte_offset, view.byte_length),
    };
    let bytes = match buffers.get(buffer)? {
        Ok(bytes) => bytes,
        Err(fault) => return Ok(Err(fault)),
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
