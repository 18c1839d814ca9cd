//! A file of the user's CUDA code, with the files beside it that it includes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::encoding::decode_string;
use crate::{Error, Result};

/// The most text in a file with all that it includes.
const MAX_BYTES: u64 = 1 << 20;
const MAX_FILES: u64 = 256;

/// CUDA code that knows where each of its lines came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    text: Arc<str>,
    files: Arc<[PathBuf]>,
}

impl SourceFile {
    /// Reads `path`. A quoted `#include` of a file beside it is read too.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (mut text, mut files) = (String::new(), Vec::new());
        append_file(path.as_ref(), &mut text, &mut files)?;
        Ok(Self { text: text.into(), files: files.into() })
    }

    /// Takes `text`, which the compiler's messages will call `name`.
    pub fn new(name: &str, text: &str) -> Result<Self> {
        let text = line_marker(1, name) + &cleaned(text.as_bytes(), name.as_ref())?;
        Ok(Self { text: text.into(), files: [].into() })
    }

    /// The files that were read, the main one first.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The code, with `#line` directives that name its files.
    #[doc(hidden)]
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The text with spaces for its comments, strings and disabled lines. Every byte keeps its place.
    pub(super) fn bare(&self) -> String {
        without_comments(&self.text)
    }

    /// An error that names the file and line of byte `offset` of the text.
    pub(super) fn fault_at(&self, offset: usize, reason: &str) -> Error {
        let marker = |line: &str| {
            let (number, name) = line.strip_prefix("#line ")?.split_once(' ')?;
            Some((number.parse::<usize>().ok()?, name.trim_matches('"').replace("\\\\", "\\")))
        };
        let lines_up = self.text[..offset].rsplit('\n').skip(1).enumerate();
        let mut markers = lines_up.filter_map(|(distance, line)| Some((distance, marker(line)?)));
        let (distance, (first, name)) = markers.next().unwrap_or_default();
        let line = first.saturating_add(distance);
        Error::File { path: name.into(), reason: format!("line {line}: {reason}") }
    }
}

/// Each file is read once, as if it had `#pragma once`.
fn append_file(path: &Path, text: &mut String, files: &mut Vec<PathBuf>) -> Result<()> {
    let unreadable = |cause| Error::Read { path: path.into(), cause };
    let absolute = path.canonicalize().map_err(unreadable)?;
    if files.iter().any(|known| known.canonicalize().is_ok_and(|known| known == absolute)) {
        return Ok(());
    }
    files.push(path.into());
    Error::check_limit("the number of included files", files.len() as u64, MAX_FILES)?;
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(unreadable)?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    let (name, own) = (path.to_string_lossy(), cleaned(&bytes, path)?);
    *text += &line_marker(1, &name);
    for ((line, bare), next) in own.lines().zip(without_comments(&own).lines()).zip(2..) {
        let words = || bare.trim_start().strip_prefix('#').unwrap_or_default().split_whitespace();
        let included = (words().eq(["include"]).then(|| line.split('"').nth(1)).flatten())
            .map(|name| path.with_file_name("").join(name))
            .filter(|path| path.is_file());
        match included {
            Some(included) => {
                append_file(&included, text, files)?;
                *text += &line_marker(next, &name);
            }
            None if words().eq(["pragma", "once"]) => text.push('\n'),
            None => text.extend([line, "\n"]),
        }
    }
    Error::check_limit(&format!("the size in bytes of {name}"), text.len() as u64, 2 * MAX_BYTES)
}

fn cleaned(bytes: &[u8], path: &Path) -> Result<String> {
    let refuse = |reason: &str| Err(Error::File { path: path.into(), reason: reason.into() });
    if bytes.len() as u64 > MAX_BYTES {
        return refuse("it is over the limit of 1 MiB for CUDA code");
    }
    let text = decode_string(bytes);
    if text.contains('\0') {
        return refuse("it is not text, so it cannot be CUDA code");
    }
    // Code that is pasted from a page often brings no-break spaces.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    Ok(text + "\n")
}

fn line_marker(line: usize, name: &str) -> String {
    let name = name.replace('\\', "\\\\").replace(|c: char| c == '"' || c.is_control(), "_");
    format!("#line {line} \"{name}\"\n")
}

fn without_comments(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let hidden = match first {
            '/' if rest.starts_with("//") => line_end(),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            '"' => rest[1..].find(['"', '\n']).map_or(rest.len(), |at| at + 2),
            _ => 0,
        };
        let (piece, after) = rest.split_at(hidden.max(first.len_utf8()));
        match hidden {
            0 => bare += piece,
            _ => bare.extend(piece.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' })),
        }
        rest = after;
    }
    without_disabled_lines(&bare)
}

/// Blanks what lies between `#if 0` and its `#else`, `#elif` or `#endif`.
fn without_disabled_lines(text: &str) -> String {
    let mut depth = 0;
    let blanked = |line: &str| {
        let directive = line.trim().strip_prefix('#').unwrap_or_default().trim_start();
        depth = match depth {
            0 => usize::from(directive.split_whitespace().eq(["if", "0"])),
            1 if directive.starts_with("el") => 0,
            _ if directive.starts_with("endif") => depth - 1,
            _ => depth + usize::from(directive.starts_with("if")),
        };
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        if depth == 0 { line.to_owned() } else { line.bytes().map(blank).collect() }
    };
    text.split_inclusive('\n').map(blanked).collect()
}

/// Where `word` stands in `text` as a whole identifier.
pub(super) fn places_of<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole = move |&at: &usize| {
        !text[..at].ends_with(is_name_part) && !text[at + word.len()..].starts_with(is_name_part)
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}

pub(super) fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
