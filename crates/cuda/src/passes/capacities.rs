//! How large queues and tables start and may grow. No value here changes an image.

use rastrum_core::rules::MAX_SPAN_IDS;

/// The sizes of a frame's scratch memory. Only tests need anything but the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacities {
    /// Triangles after setup, of 64 bytes.
    pub(crate) triangles: Room,
    /// Triangles that wait to be clipped, of 448 bytes with their pieces.
    pub(crate) clip_jobs: Room,
    /// Entries in the lists of bins, and in those of tiles, of 4 bytes.
    pub(crate) entries: Room,
    /// Transparent layers that wait to be sorted, of 8 bytes. Any more take further walks.
    pub(crate) layers: Room,
    /// The entries in one of `hybrid`'s finest lists, of 4 bytes. Any more are drawn at once.
    pub(crate) list_length: u32,
    /// Fragments that wait for their alpha masks, of 16 bytes. Any more are tested at once.
    pub(crate) masked_fragments: usize,
    /// The most groups, runs or chunks in a part, over all its views.
    pub(crate) part_items: u32,
    /// The most bins in a part, unless one view has more.
    pub(crate) part_bins: u32,
    /// The most matrices for shading, of 64 bytes, unless one camera has more. A frame has one for
    /// each camera and draw, and past this is drawn in batches.
    pub(crate) matrices: usize,
    /// As in `DrawList::in_spans_of`.
    pub(crate) span_ids: u32,
    pub(crate) clustering: Clustering,
    pub(crate) occlusion: Occlusion,
}

/// When `hybrid` builds clusters, if there is room for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clustering {
    /// Once a scene has been drawn a few times, or for a frame of very many views or instances.
    WhenItPays,
    /// For the first frame.
    AtOnce,
    /// Only for a user's stage that reads them.
    Never,
}

/// In how many rounds `hybrid` draws clusters. Each round culls what those before it hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occlusion {
    /// In one, unless there are so many that the cost of more is small beside theirs.
    WhenItPays,
    /// In this many, however small the scene is.
    Rounds(u32),
}

/// The length of a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Room {
    /// What it is now.
    pub length: usize,
    /// What it grows to before a frame is split into parts.
    pub limit: usize,
}

impl Room {
    /// If `demand` does not fit, grows to half as much again, as far as the limit allows.
    pub fn grow_for(&mut self, demand: u64) {
        let demand = demand as usize;
        if demand > self.length {
            self.length = demand.saturating_add(demand / 2).min(self.limit);
        }
    }
}

impl Default for Capacities {
    fn default() -> Self {
        Self {
            triangles: Room { length: 1 << 17, limit: 1 << 22 },
            clip_jobs: Room { length: 1 << 12, limit: 1 << 17 },
            entries: Room { length: 1 << 21, limit: 1 << 25 },
            layers: Room { length: 0, limit: 1 << 25 },
            list_length: 512,
            masked_fragments: 1 << 22,
            part_items: 1 << 19,
            part_bins: 1 << 12,
            matrices: 1 << 24,
            span_ids: MAX_SPAN_IDS,
            clustering: Clustering::WhenItPays,
            occlusion: Occlusion::WhenItPays,
        }
    }
}

impl Capacities {
    /// So small that even a simple frame fills every queue and is drawn in parts.
    pub fn tiny() -> Self {
        Self {
            triangles: Room { length: 1, limit: 100 },
            clip_jobs: Room { length: 1, limit: 20 },
            entries: Room { length: 1, limit: 1000 },
            layers: Room { length: 0, limit: 2000 },
            list_length: 2,
            masked_fragments: 200,
            part_items: 50,
            part_bins: 3,
            matrices: 20,
            span_ids: MAX_SPAN_IDS,
            clustering: Clustering::WhenItPays,
            occlusion: Occlusion::WhenItPays,
        }
    }

    /// The same, with clusters built as `clustering` says.
    pub fn with_clustering(self, clustering: Clustering) -> Self {
        Self { clustering, ..self }
    }

    /// The same, with hidden clusters culled as `occlusion` says. A fixed number of rounds stands
    /// for a very large frame, so small triangles are then drawn as in one too.
    pub fn with_occlusion(self, occlusion: Occlusion) -> Self {
        Self { occlusion, ..self }
    }

    /// The same, with the draws of `DrawList::in_spans_of`.
    pub fn with_span_ids(self, span_ids: u32) -> Self {
        Self { span_ids, ..self }
    }

    /// A quarter of the size, for a device that is short of memory. None if little is left to save.
    pub(crate) fn shrunk(&self) -> Option<Self> {
        let shrink = |room: Room| Room { length: room.length.div_ceil(4), limit: room.limit / 4 };
        (self.triangles.limit > 1 << 12).then(|| Self {
            triangles: shrink(self.triangles),
            clip_jobs: shrink(self.clip_jobs),
            entries: shrink(self.entries),
            layers: shrink(self.layers),
            // Very short lists are slow, so only the first step takes a quarter.
            list_length: self.list_length.div_ceil(2).min(128),
            masked_fragments: self.masked_fragments / 4,
            part_items: self.part_items / 4,
            part_bins: self.part_bins / 4,
            ..*self
        })
    }

    /// Shrunk until one pass with full queues takes about `bytes` or less, or as far as it goes.
    pub(crate) fn within(self, bytes: u64) -> Self {
        // The triangles are about half of all.
        let fits = self.triangles.limit as u64 * 128 <= bytes;
        self.shrunk().filter(|_| !fits).map_or(self, |smaller| smaller.within(bytes))
    }

    /// With every queue at its limit.
    pub(crate) fn grown(self) -> Self {
        let [triangles, clip_jobs, entries, layers] =
            [self.triangles, self.clip_jobs, self.entries, self.layers]
                .map(|room| Room { length: room.limit, ..room });
        Self { triangles, clip_jobs, entries, layers, ..self }
    }
}
