//! What a `uri` stands for: embedded bytes or a local file.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::context::{Context, Source};
use crate::{Parsed, text};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Records the file that `uri` stands for, whether or not it will be read.
pub fn mention(uri: &str, context: &mut Context) {
    if !is_embedded(uri) {
        spellings(uri).iter().for_each(|name| context.mention(&context.path.clone(), name));
    }
}

pub fn is_embedded(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// Many exporters escape nothing, so "100%25.png" may be the very name. Others escape a space as a
/// web form does.
fn spellings(uri: &str) -> Vec<String> {
    let unescaped: Vec<u8> = percent_decode_str(uri).collect();
    let mut names = vec![text::decode_string(&unescaped).into(), uri.into(), uri.replace('+', " ")];
    names.dedup();
    names
}

pub fn resolve(uri: &str, context: &mut Context) -> Parsed<Source<'static>> {
    if is_embedded(uri) {
        return embedded(uri).map(|bytes| Source::Bytes(Cow::Owned(bytes)));
    }
    let names = spellings(uri);
    let first = context.find(&names[0]);
    (names[1..].iter())
        .fold(first, |found, name| found.or_else(|fault| context.find(name).map_err(|_| fault)))
        .map(Source::File)
}

fn embedded(uri: &str) -> Parsed<Vec<u8>> {
    let (kind, data) = uri.split_once(',').ok_or("its data URI has no comma")?;
    if !kind.to_ascii_lowercase().ends_with("base64") {
        return Ok(percent_decode_str(data).collect());
    }
    let tidied = || -> Vec<u8> {
        let standard = |byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
        percent_decode_str(data).filter(|byte| !byte.is_ascii_whitespace()).map(standard).collect()
    };
    (BASE64.decode(data).or_else(|_| BASE64.decode(tidied())))
        .map_err(|error| format!("its data URI is not base64: {error}"))
}
