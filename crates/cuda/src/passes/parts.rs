//! Rule 8: when a queue is full it grows, and past its limit the pass is split into parts.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::Result;
use rastrum_gpu::{Buffer, Heap, Uploads, read_few};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::{Counters, Part};

use super::capacities::Room;

/// Some items in some views.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub views: Range<u32>,
    pub items: Range<u32>,
}

/// A queue, and the counter that says how much a part asked of it.
pub(crate) type Queue<'a> = (&'a mut Room, fn(&Counters) -> u64);

/// A pass as parts that go through the queues one after another. Each view sees its items in order.
pub(crate) struct Parts {
    heap: Arc<Heap>,
    extents: Vec<Extent>,
    /// How often each part goes through the queues, with other items each time.
    pub rounds: u32,
    /// `[round][part]`.
    counters: Buffer<Counters>,
    /// What `fitted` last found in them.
    pub counted: Vec<Counters>,
    clears: bool,
}

impl Parts {
    /// Cuts `whole` into parts of at most `max_views` views and `max_items` items over all views.
    /// If the pass `clears`, each view's first part does.
    pub fn new(
        heap: &Arc<Heap>,
        whole: Extent,
        (max_views, max_items): (u32, u32),
        clears: bool,
    ) -> Self {
        let item_count = whole.items.len().max(1) as u32;
        let view_step = (max_items / item_count).min(max_views).max(1);
        let mut extents = Vec::new();
        for views in cut(&whole.views, (whole.views.len() as u32).div_ceil(view_step)) {
            let item_ranges = cut(&whole.items, item_count.div_ceil(max_items));
            extents.extend(item_ranges.map(|items| Extent { views: views.clone(), items }));
        }
        Self {
            heap: heap.clone(),
            extents,
            rounds: 1,
            counters: Buffer::empty(heap),
            counted: Vec::new(),
            clears,
        }
    }

    /// The greatest `measure` of any part.
    pub fn largest(&self, measure: impl Fn(&Extent) -> usize) -> usize {
        self.extents.iter().map(measure).max().unwrap_or(0)
    }

    /// Those of all parts, since `begin`.
    pub fn counters(&self) -> Span<Counters> {
        self.counters.span()
    }

    /// Zeroes the counters, and returns the parts of the first round.
    pub fn begin(&mut self, uploads: &mut Uploads) -> Result<Vec<(Extent, Part)>> {
        let count = self.rounds as usize * self.extents.len();
        uploads.assign(&mut self.counters, &vec![Counters::zeroed(); count])?;
        Ok(self.in_round(0))
    }

    /// Each part's extent, and its description for the kernels.
    pub fn in_round(&self, round: u32) -> Vec<(Extent, Part)> {
        let describe = |(extent, index): (&Extent, usize)| {
            let part = Part {
                counters: self.counters.slice(index, 1),
                first_view: extent.views.start,
                view_count: extent.views.len() as u32,
                first_item: extent.items.start,
                item_count: extent.items.len() as u32,
                clears: u32::from(self.clears && extent.items.start == 0 && round == 0),
                padding: 0,
            };
            (extent.clone(), part)
        };
        self.extents.iter().zip(round as usize * self.extents.len()..).map(describe).collect()
    }

    /// Returns true if every part fitted. Otherwise grows the queues or splits the parts, so that
    /// the next try gets further.
    pub fn fitted(&mut self, queues: &mut [Queue]) -> Result<bool> {
        self.counted.resize(self.counters.len(), Counters::zeroed());
        read_few(&*self.heap.device, &self.counters, &mut self.counted)?;
        let counters = &self.counted;
        let fits = |counters| queues.iter().all(|(room, of)| of(counters) <= room.length as u64);
        if counters.iter().all(fits) {
            return Ok(true);
        }
        let extents = std::mem::take(&mut self.extents);
        for (index, extent) in extents.iter().cloned().enumerate() {
            let most = |demand: fn(&Counters) -> u64| {
                counters[index..].iter().step_by(extents.len()).map(demand).fold(0, u64::max)
            };
            let shares = |(room, demand): &Queue| most(*demand).div_ceil(room.limit as u64);
            let shares = queues.iter().map(shares).max().unwrap_or(1);
            // Work is seldom even, so cut finer than the totals ask for.
            let pieces =
                if shares > 1 { extent.split(shares.saturating_mul(3) / 2) } else { vec![extent] };
            for (room, demand) in queues.iter_mut() {
                if pieces.len() == 1 {
                    room.limit = room.limit.max(most(*demand) as usize);
                }
                room.grow_for(most(*demand));
            }
            self.extents.extend(pieces);
        }
        Ok(false)
    }
}

impl Extent {
    /// The number of items over all views.
    pub fn size(&self) -> usize {
        self.views.len() * self.items.len()
    }

    /// At most `count` pieces, by view where there are several.
    fn split(self, count: u64) -> Vec<Self> {
        let count = count.min(u32::MAX.into()) as u32;
        if self.views.len() > 1 {
            cut(&self.views, count).map(|views| Self { views, ..self.clone() }).collect()
        } else {
            cut(&self.items, count).map(|items| Self { items, ..self.clone() }).collect()
        }
    }
}

/// `range` in even pieces: `count` if it is long enough, and at least one.
fn cut(range: &Range<u32>, count: u32) -> impl Iterator<Item = Range<u32>> + use<> {
    let (start, length) = (range.start, range.len() as u64);
    let count = u64::from(count).min(length).max(1);
    let bound = move |index: u64| start + (length * index / count) as u32;
    (0..count).map(move |index| bound(index)..bound(index + 1))
}
