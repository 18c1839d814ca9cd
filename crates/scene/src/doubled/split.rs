//! Cuts a primitive where its triangles change between doubled and single.

use std::ops::Range;

use glam::Vec3;
use rastrum_core::Primitive;

use super::sieve::Facing;
use super::triangle;
use crate::mesh::{Welder, area_vector, gather, gather_channels};

/// For each vertex of a piece, the vertex of the whole, and whether its normal was reversed.
pub type Sources = Vec<(u32, bool)>;

/// Joins the rising elements `doubled` into runs. Slivers go along, as they are not worth a cut.
pub fn runs(primitive: &Primitive, doubled: impl Iterator<Item = u32>) -> Vec<Range<u32>> {
    let are_slivers =
        |mut gap: Range<u32>| gap.all(|at| Facing::of(triangle(primitive, at)).is_sliver());
    let mut runs: Vec<Range<u32>> = Vec::new();
    for element in doubled {
        match runs.last_mut() {
            Some(run) if are_slivers(run.end..element) => run.end = element + 1,
            None if are_slivers(0..element) => runs.push(0..element + 1),
            _ => runs.push(element..element + 1),
        }
    }
    let count = primitive.element_count() as u32;
    if let Some(run) = runs.last_mut().filter(|run| are_slivers(run.end..count)) {
        run.end = count;
    }
    runs
}

/// Appends the triangles of `primitive` to `pieces` in order, with each of `runs` as one piece.
/// Returns the sources of each piece, or none if it stays whole.
pub fn append_pieces(
    mut primitive: Primitive,
    runs: &[Range<u32>],
    pieces: &mut Vec<Primitive>,
) -> Vec<Sources> {
    let all = 0..primitive.element_count() as u32;
    let is_whole = runs.first() == Some(&all);
    if runs.is_empty() || is_whole && !all.clone().any(|at| has_reversed_normals(&primitive, at)) {
        primitive.front_only |= is_whole;
        pieces.push(primitive);
        return Vec::new();
    }
    let (mut welder, mut done) = (Welder::new(primitive.positions.len()), 0);
    let mut sources = Vec::new();
    let mut add = |elements: Range<u32>, doubled| {
        if !elements.is_empty() {
            let (piece, vertices) = piece(&primitive, elements, doubled, &mut welder);
            pieces.push(piece);
            sources.push(vertices);
        }
    };
    for run in runs {
        add(done..run.start, false);
        add(run.clone(), true);
        done = run.end;
    }
    add(done..all.end, false);
    sources
}

/// Twins often share their vertices, whose normals then point out of the back of one of them.
fn has_reversed_normals(primitive: &Primitive, element: u32) -> bool {
    let corners: [u32; 3] = primitive.indices.as_chunks().0[element as usize];
    let sum: Vec3 = corners.iter().filter_map(|&at| primitive.normals.get(at as usize)).sum();
    let points = triangle(primitive, element);
    area_vector(3, |corner| points[corner].into()).dot(sum.into()) < 0.0
}

fn piece(
    whole: &Primitive,
    elements: Range<u32>,
    doubled: bool,
    welder: &mut Welder<bool>,
) -> (Primitive, Sources) {
    let mut indices = Vec::with_capacity(3 * elements.len());
    for element in elements {
        let reversed = doubled && has_reversed_normals(whole, element);
        let corners: [u32; 3] = whole.indices.as_chunks().0[element as usize];
        indices.extend(corners.map(|corner| welder.vertex(corner, reversed)));
    }
    let vertices = welder.finish();
    let sources = || vertices.iter().map(|&(source, _)| source);
    let mut piece = Primitive::triangles(gather(&whole.positions, sources()), indices);
    (piece.material, piece.origin, piece.front_only) = (whole.material, whole.origin, doubled);
    piece.name.clone_from(&whole.name);
    piece.normals = gather(&whole.normals, sources());
    piece.tangents = gather(&whole.tangents, sources());
    piece.uvs = whole.uvs.each_ref().map(|uvs| gather(uvs, sources()));
    piece.colors = gather(&whole.colors, sources());
    piece.channels = gather_channels(whole, sources());
    // The whole frame turns round, as it does when a back face is shaded.
    for (index, _) in vertices.iter().enumerate().filter(|(_, (_, reversed))| *reversed) {
        piece.normals[index] *= -1.0;
        if let Some(tangent) = piece.tangents.get_mut(index) {
            *tangent = tangent.map(|lane| -lane);
        }
    }
    (piece, vertices)
}
