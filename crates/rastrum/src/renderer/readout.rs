//! All views of a frame at once, by the quickest way that the back end has.

use rastrum_core::Backend;
use rastrum_image::{Format, Readout};

use crate::{Image, Output, Renderer, Result, Size};

/// Reads `output` of the last frame, which has `count` views of `size`, in a form that suits files
/// of `format`.
pub fn read_views(
    renderer: &mut Renderer,
    (count, size): (usize, Size),
    output: Output,
    format: Format,
) -> Result<Vec<Readout>> {
    let as_srgb8 = output.is_color() && format == Format::Png;
    let readout = |words: &[u32]| match as_srgb8 {
        true => Ok(Readout::Srgb8(size, words.into())),
        false => Image::from_words(size, output, words.into()).map(Readout::Image),
    };
    let inspector = renderer.backend.inspector().filter(|_| renderer.distorted.is_none());
    if let Some(presenter) = inspector.and_then(|inspector| inspector.presenter())
        && let Some(words) = presenter.views_to_host(output, as_srgb8)?
    {
        return words.chunks(words.len() / count).map(readout).collect();
    }
    (0..count).map(|view| renderer.read(output, view).map(Readout::Image)).collect()
}
