//! Poses a file's nodes, and keeps what is needed to pose them again.

use glam::DAffine3;
use rastrum_core::animation::{
    Animation, AnimationInfo, Hierarchy, NodePose, Placement, Property, Rig,
};

use super::accessor::Data;
use super::animation::Reader;
use super::nodes::{Tree, pose_at_rest};
use super::schema::Document;
use crate::json::Checked;

/// The nodes in the pose that is loaded, and the rig as far as it is known.
pub struct Rigging {
    /// It has no animations if none is to be kept, and then gains no parts.
    pub rig: Rig,
    /// Each node's pose.
    pub poses: Vec<NodePose>,
    /// Each node's link in `Rig::skeleton`.
    pub links: Vec<usize>,
    /// For each node, whether an animation changes its weights.
    pub morphs: Vec<bool>,
    /// For each node, whether an animation changes its transform.
    transforms: Vec<bool>,
}

/// A node that is drawn, under one of its parents.
#[derive(Clone, Copy)]
pub struct Visit {
    pub node: usize,
    /// Its place in `Rig::visits`.
    pub link: usize,
    pub world: DAffine3,
    /// The nearest node, from this one up, whose transform an animation that is kept can change.
    pub mover: Option<usize>,
}

impl Rigging {
    /// `chosen` is the animation to take the pose from, and the time in it. `kept` describes all
    /// the file's animations, or none.
    pub fn new<'a>(
        document: &'a Document,
        tree: &Tree,
        data: &'a Data<'a>,
        chosen: Option<(usize, f64)>,
        kept: &[AnimationInfo],
    ) -> Checked<Self> {
        let mut rig = Rig { placements: vec![Placement::default()], ..Rig::default() };
        let mut poses: Vec<_> = document.nodes.iter().map(pose_at_rest).collect();
        if !kept.is_empty() {
            rig.nodes = poses.clone();
        }
        let mut reader = Reader::new(document, data);
        if let Some((index, seconds)) = chosen {
            reader.channels(index)?.iter().for_each(|channel| channel.apply(seconds, &mut poses));
            (rig.default_animation, rig.loaded_at) = (index, Some(seconds));
        }
        let (mut morphs, mut transforms) = (vec![false; poses.len()], vec![false; poses.len()]);
        for (index, info) in kept.iter().cloned().enumerate() {
            let channels = reader.channels(index).map_err(|fault| fault.to_string());
            for channel in channels.iter().flatten() {
                let is_morph = channel.property == Property::Weights;
                (if is_morph { &mut morphs } else { &mut transforms })[channel.node] = true;
            }
            rig.animations.push(Animation { info, channels });
        }
        let links;
        (rig.skeleton, links) = tree.skeleton();
        Ok(Self { rig, poses, links, morphs, transforms })
    }

    pub fn is_kept(&self) -> bool {
        !self.rig.animations.is_empty()
    }

    /// Makes `drawn` the nodes that are drawn, and places them.
    pub fn visit(&mut self, drawn: Hierarchy) -> Vec<Visit> {
        let worlds = drawn.worlds(&self.poses);
        let movers =
            drawn.inherit(None, |above, node| self.transforms[node].then_some(node).or(above));
        let visits = (drawn.0.iter().enumerate())
            .map(|(link, at)| Visit {
                node: at.node,
                link,
                world: worlds[link],
                mover: movers[link],
            })
            .collect();
        self.rig.visits = drawn;
        visits
    }

    /// The rig, if it is kept, of a model with that many instances.
    pub fn finish(mut self, instance_count: usize) -> Option<Rig> {
        if self.rig.skins.is_empty() {
            self.rig.skeleton = Hierarchy::default();
        }
        self.is_kept().then_some(Rig { instance_count, ..self.rig })
    }
}
