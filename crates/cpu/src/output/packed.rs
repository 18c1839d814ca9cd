//! The images of many views that each fill little of their tiles, kept by rows with no padding.

use rastrum_core::{Output, Pixels, Result, Settings};

use super::storage::resize;
use crate::tiles::{self, TILE_PIXELS};

/// Each view holds the outputs of the frame's settings, one after another.
#[derive(Default)]
pub struct PackedImages {
    pub words: Vec<u32>,
}

impl PackedImages {
    /// Whether tiles would take twice the memory or more.
    pub fn suit(settings: &Settings) -> bool {
        let tile_count = tiles::column_count(settings.size) * tiles::band_count(settings.size);
        tile_count * TILE_PIXELS >= 2 * settings.size.pixel_count()
    }

    /// The words that one view takes. It is never 0, so that views can be cut apart.
    pub fn view_words(settings: &Settings) -> usize {
        settings.outputs.iter().map(|&output| image_words(settings, output)).sum::<usize>().max(1)
    }

    /// Makes room for `views`, and returns how many allocations that took.
    pub fn prepare(&mut self, settings: &Settings, views: usize) -> Result<u32> {
        resize(&mut self.words, views * Self::view_words(settings))
    }

    /// Fills the `words` of one view with what `read` gives for each output.
    pub fn pack(
        settings: &Settings,
        mut words: &mut [u32],
        read: impl Fn(Output) -> Option<Pixels>,
    ) {
        for &output in &settings.outputs {
            let image = words.split_off_mut(..image_words(settings, output)).expect("it has room");
            match read(output).expect("the frame has its outputs") {
                Pixels::F32(values) => image.copy_from_slice(bytemuck::cast_slice(&values)),
                Pixels::U32(values) => image.copy_from_slice(&values),
                _ => unreachable!("a wide scene's views are not packed"),
            }
        }
    }

    /// One of the outputs of `settings`, which this was prepared for.
    pub fn read(&self, settings: &Settings, output: Output, view: usize) -> Pixels {
        let earlier = settings.outputs.iter().take_while(|&&other| other != output);
        let start: usize = earlier.map(|&other| image_words(settings, other)).sum();
        let words = &self.words[view * Self::view_words(settings) + start..];
        let words = &words[..image_words(settings, output)];
        match output.is_integer() {
            true => Pixels::U32(words.to_vec()),
            false => Pixels::F32(bytemuck::cast_slice(words).to_vec()),
        }
    }
}

fn image_words(settings: &Settings, output: Output) -> usize {
    settings.size.pixel_count() * output.channels() as usize
}
