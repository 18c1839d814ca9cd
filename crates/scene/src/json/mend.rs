//! Turns what programs and people write for JSON into JSON. Every byte keeps its place.

use std::borrow::Cow;
use std::ops::Range;

/// An empty list as nobody writes one, so that an error can tell what it was.
const NON_FINITE: &[u8] = b"[\t]";

/// Comments and trailing commas become blanks. Infinities and NaNs, which mostly stand in bounds and
/// notes that nothing here reads, become an empty list. That is skipped there, and refused as a number.
pub fn standard(text: Cow<str>) -> Cow<str> {
    let edits = edits(text.as_bytes());
    if edits.is_empty() {
        return text;
    }
    let mut bytes = text.into_owned().into_bytes();
    for (range, start) in edits {
        let part = &mut bytes[range];
        part.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        part[..start.len()].copy_from_slice(start);
    }
    String::from_utf8(bytes).expect("only whole characters are replaced").into()
}

/// Whether what `standard` left of an infinity or a NaN begins at or just after `offset`.
pub fn is_non_finite_at(text: &str, offset: usize) -> bool {
    text.as_bytes().get(offset..).unwrap_or_default().windows(3).take(2).any(|it| it == NON_FINITE)
}

/// The ranges to blank, each with what is to stand at its start.
fn edits(text: &[u8]) -> Vec<(Range<usize>, &'static [u8])> {
    let mut edits: Vec<(_, &[u8])> = Vec::new();
    let (mut at, mut comma) = (0, None);
    while let Some(&first) = text.get(at) {
        let rest = &text[at..];
        let comment = comment_length(rest);
        let length = comment.unwrap_or_else(|| token_length(rest));
        if comment.is_some() {
            edits.push((at..at + length, b""));
        } else if !first.is_ascii_whitespace() {
            if let (b']' | b'}', Some(comma)) = (first, comma) {
                edits.push((comma..comma + 1, b""));
            } else if is_non_finite(&rest[..length]) {
                edits.push((at..at + length, NON_FINITE));
            }
            comma = (first == b',').then_some(at);
        }
        at += length;
    }
    edits
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'/', ..] => Some(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())),
        [b'/', b'*', rest @ ..] => {
            Some(memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4))
        }
        _ => None,
    }
}

/// That of the string, the bare word or the one other byte that `text` starts with.
fn token_length(text: &[u8]) -> usize {
    if text[0] != b'"' {
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.#()".contains(byte);
        return text.iter().take_while(in_word).count().max(1);
    }
    let mut at = 1;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len()
}

/// As Python, C, Microsoft's C and OpenCV print them: `Infinity`, `-nan(ind)`, `1.#INF`, `.Nan`.
fn is_non_finite(word: &[u8]) -> bool {
    let ([b'+' | b'-', unsigned @ ..] | unsigned) = word;
    let name = unsigned.strip_prefix(b".").unwrap_or(unsigned);
    let is = |known: &&str| name.eq_ignore_ascii_case(known.as_bytes());
    ["inf", "infinity", "nan", "nan(ind)"].iter().any(is) || name.starts_with(b"1.#")
}
