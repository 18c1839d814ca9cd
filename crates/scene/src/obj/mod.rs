//! Wavefront OBJ and its MTL material libraries.

mod geometry;
mod maps;
mod materials;
mod mtl;
mod normals;
mod parse;

use std::borrow::Cow;

use rastrum_core::Scene;

use crate::context::Context;
use crate::text::{self, Lines, Words};
use crate::{Parsed, Progress, mesh};

pub fn load(bytes: &[u8], context: &mut Context) -> Parsed<Scene> {
    let mut obj = parse::parse(&text::decode(bytes), context)?;
    let (positions, origin) = mesh::recentre(obj.positions.len(), |index| obj.positions[index]);
    obj.positions = Vec::new();
    let primitives = geometry::primitives(&mut obj, positions)?;
    let mut scene = mesh::scene_of(primitives, Vec::new(), origin);
    materials::attach(&obj, &mut scene, context)?;
    Ok(scene)
}

/// Calls `handle` with each statement's keyword, other words and line number.
fn for_each_statement(
    text: &[u8],
    progress: &Progress,
    mut handle: impl FnMut(&[u8], Words, usize) -> Parsed<()>,
) -> Parsed<()> {
    let mut lines = Lines::new(text);
    progress.begin("parsing", text.len());
    while let Some(line) = lines.next() {
        progress.reach(text.len() - lines.rest.len());
        let statement = join_continued(line, &mut lines);
        // Files that were joined end to end have byte-order marks in the middle.
        let mut words = Words(statement.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&statement));
        if let Some(keyword) = words.next().filter(|keyword| keyword[0] != b'#') {
            handle(keyword, words, lines.number).map_err(|fault| lines.locate(fault))?;
        }
    }
    Ok(())
}

/// Joins the lines that a final backslash continues. A comment is never continued, because
/// exporters end them with Windows folders.
fn join_continued<'a>(line: &'a [u8], lines: &mut Lines<'a>) -> Cow<'a, [u8]> {
    let mut statement = Cow::Borrowed(line.trim_ascii_end());
    if statement.ends_with(b"\\") && !line.contains(&b'#') {
        while statement.ends_with(b"\\") {
            let joined = statement.to_mut();
            joined.pop();
            joined.push(b' ');
            joined.extend_from_slice(lines.next().unwrap_or_default().trim_ascii_end());
        }
    }
    statement
}

/// Cuts off a trailing comment. Statements that hold names keep theirs: "Material #25" is a name.
fn without_comment(words: Words) -> Words {
    Words(
        &words.0[..memchr::memchr(b'#', words.0).map_or(words.0.len(), |at| {
            let is_number = words.0[..at].ends_with(b"1.");
            if is_number { words.0.len() } else { at }
        })],
    )
}

/// The rest of a statement as a name, without quotation marks.
fn name_of(words: Words) -> String {
    text::decode_string(words.rest()).trim_matches('"').to_owned()
}
