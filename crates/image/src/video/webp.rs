//! WebP's container for animations, around frames that are encoded as still pictures.

use rastrum_core::Size;

use super::Outcome;
use crate::file::{Format, SaveOptions, photo};

/// Before the first chunk: "RIFF", the length and "WEBP".
const HEADER_BYTES: usize = 12;
const HAS_ALPHA_AND_MOVES: u8 = 0x12;
const REPLACES_THE_CANVAS: u8 = 0x02;

/// The chunks so far.
pub struct AnimatedWebP(Vec<u8>);

impl AnimatedWebP {
    pub fn new(size: Size) -> Outcome<Self> {
        let canvas = chunk(b"VP8X", &[&[HAS_ALPHA_AND_MOVES, 0, 0, 0], &sides(size)])?;
        // A clear background, and no end to the loops.
        Ok(Self([canvas, chunk(b"ANIM", &[&[0; 6]])?].concat()))
    }

    pub fn add(&mut self, size: Size, rgba: &[u8], milliseconds: u32) -> Outcome<()> {
        let still = photo::encode(Format::WebP, size, rgba, &SaveOptions::default())?;
        let (corner, flags) = ([0; 6], [REPLACES_THE_CANVAS]);
        let parts: [&[u8]; 5] =
            [&corner, &sides(size), &u24(milliseconds), &flags, &still[HEADER_BYTES..]];
        self.0.extend(chunk(b"ANMF", &parts)?);
        Ok(())
    }

    pub fn finish(self) -> Outcome<Vec<u8>> {
        chunk(b"RIFF", &[b"WEBP", &self.0])
    }
}

/// `parts` must add up to an even length.
fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Outcome<Vec<u8>> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let length = u32::try_from(length).map_err(|_| "a WebP holds at most 4 GiB")?.to_le_bytes();
    Ok([&[&name[..], &length[..]][..], parts].concat().concat())
}

fn sides(size: Size) -> Vec<u8> {
    [u24(size.width - 1), u24(size.height - 1)].concat()
}

fn u24(value: u32) -> [u8; 3] {
    let [low, middle, high, _] = value.to_le_bytes();
    [low, middle, high]
}
