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

pub fn resolve(uri: &str, context: &mut Context) -> Parsed<Source<'static>> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        return embedded(uri).map(|bytes| Source::Bytes(Cow::Owned(bytes)));
    }
    let unescaped: Vec<u8> = percent_decode_str(uri).collect();
    // Many exporters escape nothing, so "100%25.png" may be the very name. Others escape a space
    // as a web form does.
    (context.find(&text::decode_name(&unescaped)))
        .or_else(|fault| context.find(uri).map_err(|_| fault))
        .or_else(|fault| context.find(&uri.replace('+', " ")).map_err(|_| fault))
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
