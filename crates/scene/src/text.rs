//! Encodings, lines, words and numbers of the text formats.

pub use rastrum_core::encoding::{decode, decode_string};

use crate::Parsed;

/// A file's own text, made fit for a one-line message.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", shortened(&decode_string(text.as_ref())))
}

/// Like `quoted`, without the marks.
pub fn shortened(text: &str) -> String {
    const MOST_BYTES: usize = 200;
    let more = if text.len() > MOST_BYTES { "…" } else { "" };
    one_line(&text[..text.floor_char_boundary(MOST_BYTES)]) + more
}

/// The place among `names` of the one that `wanted` names or, failing that, numbers from 0.
pub fn choose<'a>(wanted: &str, names: impl Iterator<Item = &'a str>, noun: &str) -> Parsed<usize> {
    const MOST_LISTED: usize = 12;
    let names: Vec<&str> = names.collect();
    let by_number = || wanted.parse().ok().filter(|&index| index < names.len());
    names.iter().position(|&name| name == wanted).or_else(by_number).ok_or_else(|| {
        let listed = names.iter().enumerate().take(MOST_LISTED);
        let listed: Vec<_> =
            listed.map(|(index, name)| format!("{index} {}", quoted(name))).collect();
        let known = if names.is_empty() { "none".into() } else { listed.join(", ") };
        let more = if names.len() > MOST_LISTED { ", …" } else { "" };
        format!("there is no {noun} {}: the file has {known}{more}", quoted(wanted))
    })
}

/// Replaces whatever would break a line or steer a terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The lines of a text, which may end in LF, CRLF or CR.
pub struct Lines<'a> {
    /// What has not been returned yet.
    pub rest: &'a [u8],
    /// The number of the line last returned, from 1.
    pub number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, number: 0 }
    }

    /// Puts the current line's number before `fault`.
    pub fn locate(&self, fault: impl AsRef<str>) -> String {
        format!("line {}: {}", self.number.max(1), fault.as_ref())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
        let (line, rest) = self.rest.split_at(end);
        self.rest = match rest {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => rest,
        };
        self.number += 1;
        Some(line)
    }
}

/// The words of a line.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u8]);

impl<'a> Words<'a> {
    /// All that is left, without the blanks around it.
    pub fn rest(self) -> &'a [u8] {
        self.0.trim_ascii()
    }

    /// The next word, which must be a number.
    #[inline]
    pub fn number(&mut self) -> Parsed<f64> {
        self.optional_number()?.ok_or_else(|| "a number is missing".into())
    }

    /// The next word, which must be a number if there is one.
    #[inline]
    pub fn optional_number(&mut self) -> Parsed<Option<f64>> {
        self.0 = self.0.trim_ascii_start();
        if let Ok((value, length)) = fast_float2::parse_partial(self.0)
            && self.0.get(length).is_none_or(|&byte| is_blank(byte))
        {
            self.0 = &self.0[length..];
            return Ok(Some(value));
        }
        let not_a_number = |word| format!("{} is not a number", quoted(word));
        self.next().map(|word| number(word).ok_or_else(|| not_a_number(word))).transpose()
    }

    pub fn numbers<const N: usize>(&mut self) -> Parsed<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.number()?;
        }
        Ok(values)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let start = self.0.iter().position(|&byte| !is_blank(byte))?;
        let text = &self.0[start..];
        let end = text.iter().position(|&byte| is_blank(byte)).unwrap_or(text.len());
        self.0 = &text[end..];
        Some(&text[..end])
    }
}

/// Control bytes count too: files end in padding NULs or in the end mark of DOS.
#[inline]
fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

/// Reads a number as C libraries print it, in any locale.
pub fn number(word: &[u8]) -> Option<f64> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(word).ok()?;
    match &word[length..] {
        [] | [b','] => Some(value),
        [b',', ..] if !word.contains(&b'.') => {
            fast_float2::parse(decode_string(word).replacen(',', ".", 1)).ok()
        }
        // Microsoft's 1.#INF, -1.#IND, 1.#QNAN and -nan(ind).
        [b'#', b'I' | b'Q' | b'S', ..] => Some(f64::NAN),
        [b'(', ..] if value.is_nan() => Some(value),
        _ => None,
    }
}
