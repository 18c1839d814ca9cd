//! STL, text and binary. Its normals are not read: many are zero or wrong, and faces are flat.

use glam::{DVec3, Vec3};
use rastrum_core::{Primitive, Scene};

use crate::mesh::{self, Triangulator};
use crate::text::{self, Lines, Words, quoted};
use crate::{Parsed, Progress, limits};

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn load(bytes: &[u8], progress: &Progress) -> Parsed<Scene> {
    let decoded = text::decode(bytes);
    let (positions, origin) = if is_text(bytes, &decoded) {
        let corners = read_text(&decoded, progress)?;
        mesh::recentre(corners.len(), |index| corners[index])
    } else {
        let facets = facets(bytes)?;
        mesh::recentre(3 * facets.len(), |index| corner(&facets[index / 3], index % 3))
    };
    limits::VERTICES.check(positions.len() as u64)?;
    let indices = (0..positions.len() as u32).collect();
    let primitive = Primitive::triangles(positions, indices);
    Ok(mesh::scene_of(vec![primitive], vec![mesh::plain_material(false)], origin))
}

fn claimed_facets(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(HEADER_BYTES - 4..)?.first_chunk()?) as usize)
}

/// Binary files may begin with "solid" too, but their count fits their size, and their count and
/// first facets hold bytes that text does not.
fn is_text(bytes: &[u8], decoded: &[u8]) -> bool {
    if claimed_facets(bytes).is_some_and(|count| HEADER_BYTES + count * FACET_BYTES == bytes.len())
    {
        return false;
    }
    let begins = |word: &[u8]| {
        decoded.trim_ascii_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let end = decoded.iter().rposition(|&byte| byte > b' ').unwrap_or(0);
    let mut after_header = decoded[..end].iter().skip(HEADER_BYTES - 4).take(4 * FACET_BYTES);
    (begins(b"solid") || begins(b"facet")) && after_header.all(|&byte| byte >= b'\t')
}

fn facets(bytes: &[u8]) -> Parsed<&[[u8; FACET_BYTES]]> {
    let end = bytes.len();
    let claimed = claimed_facets(bytes)
        .ok_or_else(|| format!("byte {end}: the file is cut off in its header"))?;
    match bytes[HEADER_BYTES..].as_chunks() {
        // Programs that write as they go may never come back to fill in the count.
        (facets, []) if claimed == 0 => Ok(facets),
        (facets, _) => facets.get(..claimed).ok_or_else(|| {
            let present = facets.len();
            format!("byte {end}: the file is cut off after {present} of the {claimed} triangles that it claims")
        }),
    }
}

fn corner(facet: &[u8; FACET_BYTES], corner: usize) -> DVec3 {
    let floats = &facet.as_chunks().0[3 + 3 * corner..];
    Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(floats[axis]))).into()
}

/// Returns three corners for each triangle.
fn read_text(text: &[u8], progress: &Progress) -> Parsed<Vec<DVec3>> {
    let (mut lines, mut reader) = (Lines::new(text), TextReader::default());
    progress.begin("parsing", text.len());
    while let Some(line) = lines.next() {
        progress.reach(text.len() - lines.rest.len());
        reader.line(Words(line)).map_err(|fault| lines.locate(fault))?;
    }
    if !reader.ended {
        return Err(lines.locate("the file is cut off before \"endsolid\""));
    }
    Ok(reader.corners)
}

#[derive(Default)]
struct TextReader {
    corners: Vec<DVec3>,
    polygon: Vec<DVec3>,
    triangulator: Triangulator,
    /// Whether the latest solid has been closed.
    ended: bool,
}

impl TextReader {
    fn line(&mut self, mut words: Words) -> Parsed<()> {
        let mut first = true;
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
            if is("vertex") {
                self.polygon.push(words.numbers()?.into());
                self.ended = false;
            } else if is("endloop") || is("endfacet") {
                self.close_polygon()?;
            } else if word.len() >= 8 && word[..8].eq_ignore_ascii_case(b"endsolid")
                || is("end") && has_word(words, 1, "solid")
            {
                self.ended = true;
                return self.close_polygon();
            } else if is("solid") && !has_word(words, 40, "endloop") {
                // The rest is a name, in which "vertex" means nothing.
                self.ended = false;
                break;
            } else if first && !self.polygon.is_empty() && !is("end") {
                return Err(format!("{} is not expected among a facet's vertices", quoted(word)));
            } else if is("end") {
                self.close_polygon()?;
            }
            first = false;
        }
        Ok(())
    }

    fn close_polygon(&mut self) -> Parsed<()> {
        let Self { corners, polygon, triangulator, .. } = self;
        if let count @ 1..3 = polygon.len() {
            return Err(format!("a facet has only {count} of its 3 vertices"));
        }
        limits::POLYGON_CORNERS.check(polygon.len() as u64)?;
        let order = triangulator.triangulate(polygon.len(), |index| polygon[index])?;
        corners.extend(order.iter().map(|&index| polygon[index as usize]));
        polygon.clear();
        Ok(())
    }
}

/// Whether `keyword` is among the next `count` of `words`.
fn has_word(words: Words, count: usize, keyword: &str) -> bool {
    words.take(count).any(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
}
