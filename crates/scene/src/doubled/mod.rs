//! Faces that a model has twice, once for each side, as SketchUp exports them.
//!
//! Such twins lie at one depth, so rounding would pick between them. They are put in primitives that
//! are `front_only`, and back-face culling then leaves the one that faces the camera.

mod sheets;
mod sieve;
mod split;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use glam::Vec3;
use rastrum_core::animation::RiggedPrimitive;
use rastrum_core::sieve::Suspects;
use rastrum_core::{Primitive, Result, Scene, Topology};
use rayon::prelude::*;
pub use sieve::suspects;

/// Faces are taken as back to back if the cosine between their normals is below this. The 30° allow
/// for a warped quad and its twin that are cut along different diagonals.
pub const BACK_TO_BACK: f32 = -0.866;
/// The most draws that splitting may add, over all instances.
const MAX_ADDED_DRAWS: u64 = 1 << 18;

/// What became of a scene that has doubled faces.
pub struct Separation {
    /// For each primitive that it had, the pieces that it was cut into. None if it stayed whole.
    pub pieces: Vec<Vec<split::Sources>>,
    /// What the user should be told, if some twins stay as they were.
    pub warning: Option<String>,
}

/// Makes the doubled faces of the valid `scene` `front_only`. Ids stay as they are. `None` if it has none.
/// Primitives on a GPU are not searched.
pub fn separate_doubled_faces(scene: &mut Cow<Scene>) -> Result<Option<Separation>> {
    separate_doubled_faces_by(scene, |_| Ok(None))
}

/// The same, but `sieve` may give the [`suspects`] among some primitives of `scene`, to save the time.
pub fn separate_doubled_faces_by(
    scene: &mut Cow<Scene>,
    mut sieve: impl FnMut(&[usize]) -> Result<Option<Suspects>>,
) -> Result<Option<Separation>> {
    // This is done in the pose at rest, so that the same faces are twins at every time.
    let is_posed = scene.rigs.iter().any(|rig| rig.loaded_at.is_some());
    let rest = is_posed.then(|| scene.moment_by(|_| None).ok()).flatten();
    rest.iter().for_each(|rest| scene.to_mut().set_moment(rest));
    let sieved = |group: Vec<usize>| {
        let suspects = if rest.is_none() { sieve(&group)? } else { None };
        Ok((group, suspects))
    };
    let places = places(scene);
    let groups = groups(scene, &places).map(sieved).collect::<Result<_>>()?;
    let separation = DoubledFaces::find(scene, &places, groups).map(|doubled| Separation {
        pieces: doubled.separate(scene.to_mut()),
        warning: doubled.warning(),
    });
    if rest.is_some() {
        let loaded = scene.moment_by(|rig| Some((rig.default_animation, rig.loaded_at?)))?;
        scene.to_mut().set_moment(&loaded);
    }
    Ok(separation)
}

/// The doubled triangles of a scene's double-sided materials.
struct DoubledFaces {
    /// For each primitive, its runs of doubled triangles in order.
    runs: Vec<Vec<Range<u32>>>,
    /// How many are left out, because they are scattered among too many other triangles.
    left_out: usize,
}

impl DoubledFaces {
    /// Searches `groups` of `scene`, which must be valid. `None` if they have no such triangle.
    fn find(
        scene: &Scene,
        places: &[Places],
        groups: Vec<(Vec<usize>, Option<Suspects>)>,
    ) -> Option<Self> {
        let search = |(group, suspects): (Vec<_>, _)| runs_in(&group, suspects, scene);
        let mut found: Vec<_> = groups.into_par_iter().flat_map_iter(search).collect();
        if found.is_empty() {
            return None;
        }
        found.sort_by_key(|(index, run)| (Reverse(run.len()), *index, run.start));
        let mut doubled = Self { runs: vec![Vec::new(); places.len()], left_out: 0 };
        let mut spare_draws = MAX_ADDED_DRAWS;
        for (index, run) in found {
            let count = scene.primitives[index].element_count() as u32;
            let cuts = u64::from(run.start > 0) + u64::from(run.end < count);
            match spare_draws.checked_sub(cuts * places[index].count) {
                Some(spare) => {
                    spare_draws = spare;
                    doubled.runs[index].push(run);
                }
                None => doubled.left_out += run.len(),
            }
        }
        doubled.runs.iter_mut().for_each(|runs| runs.sort_by_key(|run| run.start));
        Some(doubled)
    }

    /// Makes them `front_only` in the scene that they were found in. Ids stay as they are, but a
    /// primitive that also has other triangles becomes several. Returns the pieces of each
    /// primitive, which are none if it stays whole.
    fn separate(&self, scene: &mut Scene) -> Vec<Vec<split::Sources>> {
        let (mut starts, mut sources) = (vec![0], Vec::new());
        for (primitive, runs) in std::mem::take(&mut scene.primitives).into_iter().zip(&self.runs) {
            sources.push(split::append_pieces(primitive, runs, &mut scene.primitives));
            starts.push(scene.primitives.len() as u32);
        }
        for instance in &mut scene.instances {
            let Range { start, end } = instance.primitives;
            instance.primitives = starts[start as usize]..starts[end as usize];
        }
        for rig in &mut scene.rigs {
            for whole in std::mem::take(&mut rig.primitives) {
                let (first, pieces) = (starts[whole.index] as usize, &sources[whole.index]);
                let mut deformers: Vec<_> = pieces
                    .iter()
                    .map(|vertices| whole.deformer.gathered(vertices).into())
                    .collect();
                deformers.extend(pieces.is_empty().then(|| whole.deformer.clone()));
                for (index, deformer) in (first..).zip(deformers) {
                    rig.primitives.push(RiggedPrimitive { index, deformer, ..whole.clone() });
                }
            }
        }
        sources
    }

    fn warning(&self) -> Option<String> {
        let cause = "doubled triangles are too scattered to separate, so either side may show";
        (self.left_out > 0).then(|| format!("{} {cause}", self.left_out))
    }
}

/// Where the instances put a primitive. Only primitives that always stand together can be twins.
#[derive(Clone, Copy, Default)]
struct Places {
    /// The sum of the transforms' hashes.
    hash: u64,
    count: u64,
}

fn places(scene: &Scene) -> Vec<Places> {
    let mut places = vec![Places::default(); scene.primitives.len() + 1];
    let add = |to: &mut Places, hash: u64, count: u64| {
        (to.hash, to.count) = (to.hash.wrapping_add(hash), to.count.wrapping_add(count));
    };
    // Differences, so that an instance costs the same however many primitives it has.
    for (instance, body) in scene.instances.iter().zip(bodies(scene)) {
        let numbers = instance.world_from_model.to_cols_array();
        let hash = numbers.iter().fold(body, |hash, number| mix(hash ^ (number + 0.0).to_bits()));
        add(&mut places[instance.primitives.start as usize], hash, 1);
        add(&mut places[instance.primitives.end as usize], hash.wrapping_neg(), u64::MAX);
    }
    for index in 1..places.len() {
        let Places { hash, count } = places[index - 1];
        add(&mut places[index], hash, count);
    }
    places.pop();
    places
}

/// A hash for each instance. Those that an animation can move apart have different ones.
fn bodies(scene: &Scene) -> Vec<u64> {
    let mut bodies = vec![1; scene.instances.len()];
    for (number, rig) in (1..).zip(&scene.rigs) {
        for (first, ..) in rig.copies() {
            for rigged in &rig.instances {
                let body = mix(mix(number) ^ rigged.body as u64);
                bodies[first + rigged.first..][..rigged.copies.len()].fill(body);
            }
        }
    }
    bodies
}

/// The sets of primitives that stand together, and of which some show their backs.
fn groups(scene: &Scene, places: &[Places]) -> impl Iterator<Item = Vec<usize>> {
    let mut groups: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, primitive) in scene.primitives.iter().enumerate() {
        let is_readable = primitive.topology == Topology::Triangles && !primitive.is_on_gpu();
        if is_readable && places[index].count > 0 {
            groups.entry(places[index].hash).or_default().push(index);
        }
    }
    groups.into_values().filter(|group| group.iter().any(|&index| shows_backs(scene, index)))
}

fn shows_backs(scene: &Scene, primitive: usize) -> bool {
    let primitive = &scene.primitives[primitive];
    scene.materials[primitive.material as usize].double_sided && !primitive.front_only
}

/// The runs of doubled triangles among the primitives `group`, each with its primitive.
fn runs_in(group: &[usize], sieved: Option<Suspects>, scene: &Scene) -> Vec<(usize, Range<u32>)> {
    let parts: Vec<&Primitive> = group.iter().map(|&index| &scene.primitives[index]).collect();
    let mut suspects = sieved.unwrap_or_else(|| suspects(&parts));
    let corners = |&(part, element): &(u32, u32)| triangle(parts[part as usize], element);
    let mut doubled = sheets::doubled(suspects.iter().map(corners)).into_iter();
    suspects.retain(|&(part, _)| {
        doubled.next() == Some(true) && shows_backs(scene, group[part as usize])
    });
    let of_part = |triangles: &[(u32, u32)]| {
        let part = triangles[0].0 as usize;
        let runs = split::runs(parts[part], triangles.iter().map(|&(_, element)| element));
        runs.into_iter().map(move |run| (group[part], run))
    };
    suspects.chunk_by(|a, b| a.0 == b.0).flat_map(of_part).collect()
}

#[inline]
fn triangle(primitive: &Primitive, element: u32) -> [Vec3; 3] {
    let [a, b, c] = primitive.indices.as_chunks().0[element as usize];
    let positions = &primitive.positions;
    [positions[a as usize], positions[b as usize], positions[c as usize]]
}

/// Spreads each bit over the whole word.
#[inline]
fn mix(word: u64) -> u64 {
    let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
