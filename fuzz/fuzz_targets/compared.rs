//! A file that `rastrum compare` reads: PNG, JPEG, WebP, EXR or NPY.
#![no_main]

use rastrum_fuzz::{check, write};
use rastrum_image::{Comparison, read_layers};

/// FLIP is slow, and more pixels take it down no other path.
const MOST_COMPARED: usize = 64;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(read_layers(write("picture", bytes)).map(|layers| {
        let pictures = layers.list().iter().map(|layer| &layer.picture).take(2);
        for picture in pictures.filter(|it| it.size().pixel_count() <= MOST_COMPARED) {
            let comparison = Comparison::new(picture, picture).expect("pictures of one kind");
            comparison.heat_map();
        }
    }));
});
