//! Text as dots, for captions in pictures.

use font8x8::legacy::BASIC_LEGACY;

/// The side of a letter, in dots.
pub const GLYPH: usize = 8;

/// The column and row of each dot of a line. Letters beyond ASCII become question marks.
pub fn dots(letters: impl IntoIterator<Item = char>) -> impl Iterator<Item = [usize; 2]> {
    letters.into_iter().enumerate().flat_map(|(column, letter)| {
        let rows = BASIC_LEGACY.get(letter as usize).unwrap_or(&BASIC_LEGACY[b'?' as usize]);
        let dots = (0..GLYPH * GLYPH).map(|dot| [dot % GLYPH, dot / GLYPH]);
        dots.filter(|&[x, y]| rows[y] >> x & 1 == 1).map(move |[x, y]| [column * GLYPH + x, y])
    })
}
