//! Collects a tile's fragments, so that they are shaded a full vector at a time.

use pulp::{Simd, WithSimd};
use rastrum_core::Draw;

use super::quantity::Quantity;
use super::scene_view::SceneView;
use super::shader::DrawShader;
use super::surface::Surface;
use super::weights::Purpose;
use crate::raster::DepthTile;
use crate::simd::{Floats, Integers, dispatch};
use crate::tiles::{BLOCK_COLUMNS, BLOCK_SIDE, BLOCKS, LANES, LaneMask, Lanes, Origin};

/// Fragments that wait to be shaded. Neighbours in it share a vector if they are of one draw.
pub struct ShadingQueue<'a> {
    source: SceneView<'a>,
    last_draw: Option<DrawShader<'a>>,
    ids: Vec<u32>,
    /// Each one's pixel, as `block * LANES + lane`.
    places: Vec<u32>,
    /// The ids, places and values of those that were last shaded.
    shaded: (Vec<u32>, Vec<u32>, Vec<[f32; 4]>),
}

/// A fragment that has been through a [`ShadingQueue`].
#[derive(Clone, Copy)]
pub struct Shaded {
    pub id: u32,
    pub block: usize,
    pub lane: usize,
    pub value: [f32; 4],
}

impl<'a> ShadingQueue<'a> {
    pub fn new(source: SceneView<'a>) -> Self {
        Self {
            source,
            last_draw: None,
            ids: Vec::new(),
            places: Vec::new(),
            shaded: Default::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Adds the fragments of `ids` in some lanes of a block.
    #[inline(always)]
    pub fn push(&mut self, block: usize, lanes: LaneMask, ids: &Lanes<u32>) {
        let place = |lane: usize| (block * LANES + lane) as u32;
        if lanes == LaneMask::ALL {
            self.ids.extend_from_slice(ids);
            self.places.extend_from_slice(&std::array::from_fn::<_, LANES, _>(place));
            return;
        }
        for lane in lanes {
            self.ids.push(ids[lane]);
            self.places.push(place(lane));
        }
    }

    /// Adds each surface that is nearest at a sample, once for a pixel and grouped by draw.
    #[inline(always)]
    pub fn push_nearest(&mut self, planes: &[DepthTile]) {
        let mut waiting = Vec::with_capacity(BLOCKS);
        for block in 0..BLOCKS {
            for (sample, plane) in planes.iter().enumerate() {
                let ids = &plane[block].id;
                let mut lanes = LaneMask::such_that(|lane| ids[lane] != 0);
                for earlier in &planes[..sample] {
                    lanes =
                        lanes & LaneMask::such_that(|lane| ids[lane] != earlier[block].id[lane]);
                }
                waiting.extend(lanes.into_iter().next().map(|_| (block, ids, lanes)));
            }
        }
        for first in 0..waiting.len() {
            while let (_, ids, lanes) = waiting[first]
                && let Some(lane) = lanes.into_iter().next()
            {
                let draw = self.source.draw_of(ids[lane]);
                for (block, ids, lanes) in &mut waiting[first..] {
                    let own = *lanes & LaneMask::such_that(|lane| holds(draw, ids[lane]));
                    self.push(*block, own, ids);
                    *lanes = *lanes & !own;
                }
            }
        }
    }

    /// Empties the queue, whose tile is at `origin`, and returns its fragments in order.
    #[inline(always)]
    pub fn shade(
        &mut self,
        origin: Origin,
        quantity: Quantity,
    ) -> impl ExactSizeIterator<Item = Shaded> {
        let (ids, places, _) = &mut self.shaded;
        ids.clear();
        places.clear();
        std::mem::swap(ids, &mut self.ids);
        std::mem::swap(places, &mut self.places);
        if !ids.is_empty() {
            self.fill_values(origin, quantity);
        }
        let (ids, places, values) = &self.shaded;
        ids.iter().zip(places).zip(values).map(|((&id, &place), &value)| {
            let (block, lane) = (place as usize / LANES % BLOCKS, place as usize % LANES);
            Shaded { id, block, lane, value }
        })
    }

    /// Callers share this one copy of the shading code.
    #[inline(never)]
    fn fill_values(&mut self, origin: Origin, quantity: Quantity) {
        // The last vector of a run is written whole.
        let (ids, _, values) = &mut self.shaded;
        values.resize(values.len().max(ids.len() + LANES), [0.0; 4]);
        dispatch(FillValues { queue: self, origin, quantity });
    }
}

#[inline(always)]
fn holds(draw: &Draw, id: u32) -> bool {
    id.wrapping_sub(draw.first_id) < draw.element_count
}

/// How many of the first `ids` are of `draw`, up to a vector's worth.
#[inline(always)]
fn run_length<S: Simd>(draw: &Draw, ids: &[u32]) -> usize {
    match ids.get(..S::U32_LANES) {
        Some(ids) if ids.iter().fold(true, |all, &id| all & holds(draw, id)) => S::U32_LANES,
        _ => ids.iter().take_while(|&&id| holds(draw, id)).count(),
    }
}

struct FillValues<'q, 'a> {
    queue: &'q mut ShadingQueue<'a>,
    origin: Origin,
    quantity: Quantity,
}

impl WithSimd for FillValues<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let ShadingQueue { source, last_draw, shaded: (ids, places, values), .. } = self.queue;
        let purpose =
            if self.quantity == Quantity::Mask { Purpose::Mask } else { Purpose::Shading };
        let mut start = 0;
        while let Some(&first_id) = ids.get(start) {
            let shader = match last_draw {
                Some(known) if holds(known.draw, first_id) => known,
                _ => last_draw.insert(DrawShader::new(source.shader, source.draw_of(first_id))),
            };
            let count = run_length::<S>(shader.draw, &ids[start..]);
            let pixels = pixels(self.origin, Integers::load(simd, &places[start..][..count]));
            let surface = Surface::new(shader, &ids[start..][..count], pixels, purpose);
            surface.value(self.quantity).store(&mut values[start..]);
            start += count;
        }
    }
}

/// The image coordinates of `places`, whose bits are a lane's column and row and then a block's.
#[inline(always)]
fn pixels<S: Simd>(origin: Origin, places: Integers<S>) -> Floats<S, 2> {
    let (side, columns) = (BLOCK_SIDE.ilog2(), BLOCK_COLUMNS.ilog2());
    let x = places.field(2 * side, columns) * BLOCK_SIDE as u32 + places.field(0, side);
    let y = places.field(2 * side + columns, 8) * BLOCK_SIDE as u32 + places.field(side, side);
    Floats::from_components([x.to_floats(), y.to_floats()]) + [origin.x as f32, origin.y as f32]
}
