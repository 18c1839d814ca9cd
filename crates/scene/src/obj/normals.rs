//! The normals that an OBJ file leaves to its reader.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use rastrum_core::Topology;

use super::parse::{ABSENT, Corner, Element, Obj};
use crate::doubled::BACK_TO_BACK;
use crate::mesh::{self, position_bits};

/// How many of the faces on an edge are compared, which keeps the time linear.
const MOST_ON_EDGE: usize = 16;

/// Gives a normal to each face corner that has no usable one: its face's, or the area-weighted
/// mean over its smoothing group. A run that is flat all over needs none.
pub fn make_missing(obj: &mut Obj, positions: &[Vec3]) {
    let Obj { runs, elements, corners, normals, .. } = obj;
    let given = normals.len();
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    let usable = |corner: &Corner| {
        normals.get(corner[2] as usize).is_some_and(|&normal| normal != Vec3::ZERO)
    };
    let (mut shared, mut smoothed) = (HashMap::new(), Vec::new());
    let mut sums: Vec<DVec3> = Vec::new();
    for run in runs.iter().filter(|run| run.topology == Topology::Triangles) {
        let faces = &elements[run.elements.clone()];
        let all_corners = faces[0].range().start..faces[faces.len() - 1].range().end;
        if faces.iter().all(|face| face.smoothing_group == 0)
            && !corners[all_corners.clone()].iter().any(usable)
        {
            corners[all_corners].iter_mut().for_each(|corner| corner[2] = ABSENT);
            continue;
        }
        for face in faces {
            let corners = &mut corners[face.range()];
            if corners.iter().all(usable) {
                continue;
            }
            let (area, mut flat) = (area(corners, positions), None);
            for corner in corners.iter_mut().filter(|corner| !usable(corner)) {
                let new_sum = || {
                    sums.push(DVec3::ZERO);
                    sums.len() - 1
                };
                let sum = match face.smoothing_group {
                    0 => *flat.get_or_insert_with(new_sum),
                    group => *shared.entry((corner[0], group)).or_insert_with(new_sum),
                };
                sums[sum] += area;
                corner[2] = (given + sum) as u32;
            }
            smoothed.extend((face.smoothing_group != 0 && area != DVec3::ZERO).then_some(face));
        }
    }
    let mut wedges = outvoted_wedges(&smoothed, corners, positions, given, &sums);
    wedges.sort_by_key(|wedge| (wedge.sum, wedge.from));
    for star in wedges.chunk_by(|a, b| a.sum == b.sum) {
        for fan in fans(star) {
            fan.iter().for_each(|wedge| corners[wedge.corner][2] = (given + sums.len()) as u32);
            sums.push(fan.iter().map(|wedge| wedge.area).sum());
        }
    }
    normals.extend(sums.iter().map(|sum| sum.normalize_or(DVec3::Z).as_vec3()));
}

fn area(corners: &[Corner], positions: &[Vec3]) -> DVec3 {
    let area = mesh::area_vector(corners.len(), |i| positions[corners[i][0] as usize].into());
    if area.is_finite() { area } else { DVec3::ZERO }
}

/// A face's share of a smooth vertex.
struct Wedge {
    /// An index into `Obj::corners`.
    corner: usize,
    sum: usize,
    /// The positions of the corners before and after it.
    from: [u32; 3],
    to: [u32; 3],
    area: DVec3,
}

/// All wedges at the vertices whose sum does not point out of the front of one of their faces. That is
/// so wherever a face is doubled. Sum `i` is normal `given + i`.
fn outvoted_wedges(
    faces: &[&Element],
    corners: &[Corner],
    positions: &[Vec3],
    given: usize,
    sums: &[DVec3],
) -> Vec<Wedge> {
    let sum_of = |corner: &Corner| (corner[2] as usize).checked_sub(given);
    let mut outvoted = vec![false; sums.len()];
    for face in faces {
        let area = area(&corners[face.range()], positions);
        for sum in corners[face.range()].iter().filter_map(sum_of) {
            outvoted[sum] |= sums[sum].dot(area) <= 1e-9 * area.length_squared();
        }
    }
    let mut wedges = Vec::new();
    for face in faces {
        let (own, mut known_area) = (&corners[face.range()], None);
        let position = |i: usize| position_bits(positions[own[i % own.len()][0] as usize]);
        for (i, corner) in own.iter().enumerate() {
            wedges.extend(sum_of(corner).filter(|&sum| outvoted[sum]).map(|sum| Wedge {
                corner: face.range().start + i,
                sum,
                from: position(i + own.len() - 1),
                to: position(i + 1),
                area: *known_area.get_or_insert_with(|| area(own, positions)),
            }));
        }
    }
    wedges
}

/// Parts the wedges of one vertex, sorted by `from`, into the sides of the surfaces that meet there.
/// Across an edge, each is joined to the one that continues it most smoothly, and never to its twin.
fn fans(star: &[Wedge]) -> Vec<Vec<&Wedge>> {
    let mut joins = Vec::new();
    for (i, wedge) in star.iter().enumerate() {
        let first = star.partition_point(|other| other.from < wedge.to);
        let across = (first..star.len()).take_while(|&j| star[j].from == wedge.to);
        let join = |j: usize| (wedge.area.normalize().dot(star[j].area.normalize()), i, j);
        joins.extend(across.take(MOST_ON_EDGE).map(join));
    }
    joins.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut next, mut is_joined) = (vec![None; star.len()], vec![false; star.len()]);
    for (cosine, i, j) in joins {
        if cosine > BACK_TO_BACK.into() && next[i].is_none() && !is_joined[j] {
            (next[i], is_joined[j]) = (Some(j), true);
        }
    }
    // Open fans are followed from their first wedge. The rest go all the way round.
    let starts = (0..star.len()).filter(|&i| !is_joined[i]).chain(0..star.len());
    let mut unused: Vec<_> = star.iter().map(Some).collect();
    let fan = |start: usize| -> Vec<_> {
        std::iter::successors(Some(start), |&i| next[i]).map_while(|i| unused[i].take()).collect()
    };
    starts.map(fan).filter(|fan| !fan.is_empty()).collect()
}
