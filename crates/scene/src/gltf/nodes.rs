//! The node tree: its checks, its transforms and its draw order.

use glam::{DAffine3, DMat4, DVec3, DVec4};
use rastrum_core::animation::{Hierarchy, Link, NodePose, unit_rotation};

use super::schema::Node;
use crate::json::{Blame, Checked, Whole};
use crate::limits;

pub fn pose_at_rest(node: &Node) -> NodePose {
    let matrix = node.matrix.map(|values| DAffine3::from_mat4(DMat4::from_cols_array(&values)));
    NodePose {
        // Some exporters write an identity matrix beside the real transform.
        matrix: matrix.filter(|&matrix| matrix != DAffine3::IDENTITY),
        translation: node.translation.map_or(DVec3::ZERO, DVec3::from),
        rotation: unit_rotation(node.rotation.map_or(DVec4::W, DVec4::from)),
        scale: node.scale.map_or(DVec3::ONE, DVec3::from),
        weights: node.weights.clone(),
    }
}

/// Nodes that are known to hold no cycle. A node with several parents is drawn under each.
pub struct Tree<'a> {
    nodes: &'a [Node],
    /// Every node, parents before their children.
    order: Vec<usize>,
    /// The nodes that have no parent.
    pub roots: Vec<Whole>,
}

impl<'a> Tree<'a> {
    pub fn new(nodes: &'a [Node]) -> Checked<Self> {
        let mut waiting_parents = vec![0usize; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for child in &node.children {
                child.of(nodes, "node").at("nodes", index)?;
                waiting_parents[child.0] += 1;
            }
        }
        let mut order: Vec<usize> = (0..nodes.len()).filter(|&i| waiting_parents[i] == 0).collect();
        let roots = order.iter().copied().map(Whole).collect();
        let (mut depths, mut done) = (vec![1; nodes.len()], 0);
        while let Some(&parent) = order.get(done) {
            limits::NODE_DEPTH.check(depths[parent]).at("nodes", parent)?;
            for &Whole(child) in &nodes[parent].children {
                depths[child] = depths[child].max(depths[parent] + 1);
                waiting_parents[child] -= 1;
                order.extend((waiting_parents[child] == 0).then_some(child));
            }
            done += 1;
        }
        if let Some(node) = node_on_cycle(nodes, &waiting_parents) {
            return Err("it is its own ancestor: the nodes form a cycle").at("nodes", node);
        }
        Ok(Self { nodes, order, roots })
    }

    /// Every node once, whichever scene it is in, and each node's link.
    pub fn skeleton(&self) -> (Hierarchy, Vec<usize>) {
        let (mut parents, mut links) = (vec![None; self.nodes.len()], vec![0; self.nodes.len()]);
        for (link, &node) in self.order.iter().enumerate() {
            links[node] = link;
            self.nodes[node].children.iter().for_each(|child| parents[child.0] = Some(link));
        }
        let skeleton = self.order.iter().map(|&node| Link { node, parent: parents[node] });
        (Hierarchy(skeleton.collect()), links)
    }

    /// The visible nodes under `roots`, depth first.
    pub fn walk(&self, roots: &[Whole]) -> Checked<Hierarchy> {
        let roots = self.true_roots(roots)?;
        let mut stack: Vec<_> =
            roots.iter().rev().map(|&node| Link { node, parent: None }).collect();
        let mut visits = Vec::new();
        while let Some(link) = stack.pop() {
            let (node, parent) = (&self.nodes[link.node], Some(visits.len()));
            if node.extensions.visibility.visible != Some(false) {
                visits.push(link);
                stack.extend(node.children.iter().rev().map(|at| Link { node: at.0, parent }));
            }
        }
        Ok(Hierarchy(visits))
    }

    /// Drops the `listed` nodes that lie under other listed ones, as when an exporter lists every
    /// node, and refuses a tree that shared nodes multiply beyond the limit.
    fn true_roots(&self, listed: &[Whole]) -> Checked<Vec<usize>> {
        let mut is_root = vec![false; self.nodes.len()];
        for root in listed {
            root.of(self.nodes, "node")?;
            is_root[root.0] = true;
        }
        let (mut paths, mut total) = (vec![0u64; self.nodes.len()], 0);
        for &node in &self.order {
            is_root[node] &= paths[node] == 0;
            let count = paths[node] + u64::from(is_root[node]);
            total += count;
            limits::NODES.check(total).at("nodes", node)?;
            self.nodes[node].children.iter().for_each(|child| paths[child.0] += count);
        }
        // Shared nodes multiply, and each visit holds two transforms and may become an instance.
        let visit_bytes = 2 * size_of::<DAffine3>() + size_of::<rastrum_core::Instance>();
        limits::check_memory("the nodes", total * visit_bytes as u64)?;
        Ok(listed
            .iter()
            .map(|root| root.0)
            .filter(|&root| std::mem::take(&mut is_root[root]))
            .collect())
    }
}

/// Nodes that still wait for a parent lie on a cycle or below one. Climbing long enough ends on it.
fn node_on_cycle(nodes: &[Node], waiting_parents: &[usize]) -> Option<usize> {
    let stuck = || (0..nodes.len()).filter(|&node| waiting_parents[node] > 0);
    let start = stuck().next()?;
    let mut parents = vec![0; nodes.len()];
    for parent in stuck() {
        nodes[parent].children.iter().for_each(|child| parents[child.0] = parent);
    }
    Some(stuck().fold(start, |node, _| parents[node]))
}
