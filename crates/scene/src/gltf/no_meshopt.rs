//! Refuses meshopt's compression, in a build without the feature `compressed`.

use super::schema::Meshopt;
use crate::{NO_DECOMPRESSORS, Parsed};

pub fn decoded_bytes(_: &Meshopt) -> Parsed<usize> {
    Err(NO_DECOMPRESSORS.into())
}

pub fn decode(_: &Meshopt, _: &[u8]) -> Parsed<Vec<u8>> {
    Err(NO_DECOMPRESSORS.into())
}
