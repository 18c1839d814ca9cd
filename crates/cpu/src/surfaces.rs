//! The way from an id to something that can be shaded.

use rastrum_core::{Draw, DrawList, Scene};

use crate::setup::{ClipFromModel, View};
use crate::shade::{DrawShader, Surface, ViewShader};

/// Surfaces that are remembered, so that neighbouring pixels share their setup.
const CACHE_SIZE: usize = 32;

/// One view of a scene, ready to be shaded.
#[derive(Clone, Copy)]
pub struct SceneView<'a> {
    pub scene: &'a Scene,
    pub draws: &'a DrawList,
    pub view: &'a View,
    pub shader: &'a ViewShader<'a>,
    /// Whether each draw has an alpha mask. It is empty if none has.
    pub masked: &'a [bool],
}

impl SceneView<'_> {
    #[inline(always)]
    pub fn is_masked(&self, draw: u32) -> bool {
        self.masked.get(draw as usize) == Some(&true)
    }
}

/// A thread's recent surfaces.
pub struct Surfaces<'a> {
    source: SceneView<'a>,
    draw: Option<(&'a Draw, DrawShader<'a>, ClipFromModel)>,
    /// The id in each slot, or 0, and its place in `surfaces`.
    slots: [(u32, u8); CACHE_SIZE],
    surfaces: Vec<Surface<'a>>,
}

impl<'a> Surfaces<'a> {
    pub fn new(source: SceneView<'a>) -> Self {
        Self { source, draw: None, slots: [(0, 0); _], surfaces: Vec::new() }
    }

    /// The surface of `id`, which is not 0.
    #[inline(always)]
    pub fn get(&mut self, id: u32) -> &Surface<'a> {
        let slot = id as usize % CACHE_SIZE;
        if self.slots[slot].0 != id {
            self.fill(slot, id);
        }
        &self.surfaces[usize::from(self.slots[slot].1)]
    }

    fn fill(&mut self, slot: usize, id: u32) {
        let surface = crate::simd::vectorized(
            #[inline(always)]
            || self.set_up(id),
        );
        if self.slots[slot].0 == 0 {
            self.slots[slot] = (id, self.surfaces.len() as u8);
            self.surfaces.push(surface);
        } else {
            self.slots[slot].0 = id;
            self.surfaces[usize::from(self.slots[slot].1)] = surface;
        }
    }

    #[inline(always)]
    fn set_up(&mut self, id: u32) -> Surface<'a> {
        let SceneView { scene, draws, view, shader, .. } = self.source;
        let (draw, shader, matrix) = match &mut self.draw {
            Some(known) if id.wrapping_sub(known.0.first_id) < known.0.element_count => known,
            stale => {
                let draw = &draws.draws[draws.index_of(id)];
                let matrix = ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
                stale.insert((draw, shader.draw(draw), matrix))
            }
        };
        let primitive = &scene.primitives[draw.primitive as usize];
        let (element, corner_count) = (id - draw.first_id, draw.topology.corners());
        let indices = &primitive.indices[element as usize * corner_count..][..corner_count];
        let [a, b, c] = [0, 1, 2]
            .map(|corner| primitive.positions[indices[corner.min(corner_count - 1)] as usize]);
        shader.surface(element, [matrix.apply(a), matrix.apply(b), matrix.apply(c)])
    }
}
