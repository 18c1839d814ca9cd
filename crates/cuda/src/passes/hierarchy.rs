//! The boxes above clusters: one for each group, and one for each node, which is an instance or a
//! piece of a large one. They are in model space, so instances of one mesh share them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rastrum_core::{DrawList, Result};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{HYBRID_BOXES, Span};

use crate::geometry::Clusters;

pub(super) struct Hierarchy {
    pub nodes: Buffer<CullNode>,
    pub groups: Boxes,
    pub of_nodes: Boxes,
    /// Each node's first group.
    starts: Vec<u32>,
    /// The `Clusters::refits` for which the boxes were fitted.
    fitted_for: Option<u64>,
}

/// The boxes of one level, and what each holds of the level below.
pub(super) struct Boxes {
    pub boxes: Buffer<CullBox>,
    contents: Buffer<Run>,
}

impl Hierarchy {
    pub fn new(heap: &Arc<Heap>, list: &DrawList, groups: &[Group]) -> Result<Self> {
        let instance = |group: &Group| list.draws[group.draw as usize].instance;
        let instances = groups.chunk_by(|one, next| instance(one) == instance(next));
        let first_clusters: Vec<_> = groups.iter().map(|group| group.first_cluster).collect();
        let (mut nodes, mut of_groups, mut of_nodes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut known, mut first_group) = (HashMap::new(), 0);
        for members in instances.flat_map(|all| all.chunks(NODE_GROUPS as usize)) {
            let count = members.len() as u32;
            let shape = &first_clusters[first_group as usize..][..members.len()];
            let index = *known.entry(shape).or_insert_with(|| {
                of_nodes.push(Run { start: of_groups.len() as u32, count });
                let clusters =
                    |it: &Group| Run { start: it.first_cluster, count: it.cluster_count };
                of_groups.extend(members.iter().map(clusters));
                of_nodes.len() - 1
            });
            let (draw, first_box) = (members[0].draw, of_nodes[index].start);
            let own_box = index as u32;
            nodes.push(CullNode { draw, first_group, first_box, group_count: count, own_box });
            first_group += count;
        }
        Ok(Self {
            nodes: Buffer::from_slice(heap, &nodes)?,
            groups: Boxes::new(heap, &of_groups)?,
            of_nodes: Boxes::new(heap, &of_nodes)?,
            starts: nodes.iter().map(|node| node.first_group).collect(),
            fitted_for: None,
        })
    }

    /// The nodes that hold `groups`, which must not be empty.
    pub fn nodes_of(&self, groups: &Range<u32>) -> Range<u32> {
        let up_to = |end: u32| self.starts.partition_point(|&start| start < end) as u32;
        up_to(groups.start + 1) - 1..up_to(groups.end)
    }

    /// Fits the boxes, unless no cluster has moved since the last time.
    pub fn follow(&mut self, clusters: &Clusters) -> Result<()> {
        if self.fitted_for != Some(clusters.refits) {
            let launches = [
                self.groups.fit(clusters, Span::zeroed()),
                self.of_nodes.fit(clusters, self.groups.boxes.span()),
            ];
            self.nodes.heap().device.queue(&launches)?;
            self.fitted_for = Some(clusters.refits);
        }
        Ok(())
    }
}

impl Boxes {
    fn new(heap: &Arc<Heap>, contents: &[Run]) -> Result<Self> {
        let mut boxes = Buffer::empty(heap);
        boxes.resize(contents.len())?;
        Ok(Self { boxes, contents: Buffer::from_slice(heap, contents)? })
    }

    fn fit(&self, clusters: &Clusters, inner: Span<CullBox>) -> Launch {
        let params = BoxesParams {
            contents: self.contents.span(),
            boxes: self.boxes.span(),
            inner,
            clusters: clusters.clusters.span(),
            bounds: clusters.bounds.span(),
        };
        Launch::new(HYBRID_BOXES, (self.boxes.len() as u32).div_ceil(CULL_THREADS / 32), &params)
    }
}
