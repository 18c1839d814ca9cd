//! Key frames, and the value between them at one time.

use std::sync::Arc;

use glam::{DQuat, DVec3, DVec4};

use super::nodes::{NodePose, unit_rotation};

/// One of a file's animations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AnimationInfo {
    /// Its name, which may be empty.
    pub name: String,
    /// The time of its last key.
    pub seconds: f64,
}

impl AnimationInfo {
    /// Describes the animation `name`.
    #[doc(hidden)]
    pub fn new(name: String, seconds: f64) -> Self {
        Self { name, seconds }
    }
}

/// An animation with its keys.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Animation {
    /// Its name and length.
    pub info: AnimationInfo,
    /// What it moves, or why that could not be read. The fault counts only if it is played.
    pub channels: Result<Vec<Channel>, String>,
}

/// One property of one node over time.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Channel {
    /// The node's index.
    pub node: usize,
    /// What changes.
    pub property: Property,
    /// How it changes.
    pub curve: Curve,
}

/// What a channel changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Property {
    /// `NodePose::translation`.
    Translation,
    /// `NodePose::rotation`.
    Rotation,
    /// `NodePose::scale`.
    Scale,
    /// `NodePose::weights`.
    Weights,
}

/// What lies between two keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Interpolation {
    /// The earlier one.
    Step,
    /// A straight line, or an arc for a rotation.
    Linear,
    /// A Hermite spline. Each key has an in-tangent, a value and an out-tangent.
    Cubic,
}

/// Vectors of 1 to 4 numbers, which many curves may share.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Elements {
    /// The vectors, end to end.
    pub numbers: Arc<[f32]>,
    /// The numbers in each.
    pub components: usize,
}

/// Values at key times.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Curve {
    /// What lies between the keys.
    pub interpolation: Interpolation,
    /// In seconds.
    pub times: Elements,
    /// As many for each key.
    pub values: Elements,
}

impl Elements {
    fn count(&self) -> usize {
        self.numbers.len() / self.components
    }

    fn get(&self, index: usize) -> DVec4 {
        let numbers = &self.numbers[index * self.components..][..self.components];
        DVec4::from_array(std::array::from_fn(|lane| numbers.get(lane).map_or(0.0, |&n| n.into())))
    }
}

impl Channel {
    /// Gives its node, among `poses`, the value at `seconds`. Its curve's width must not be 0.
    pub fn apply(&self, seconds: f64, poses: &mut [NodePose]) {
        let (pose, sample) = (&mut poses[self.node], Sample::new(&self.curve, seconds));
        match self.property {
            Property::Translation => pose.translation = sample.vector(),
            Property::Rotation => pose.rotation = sample.rotation(),
            Property::Scale => pose.scale = sample.vector(),
            Property::Weights => return pose.weights = Some(sample.weights()),
        }
        pose.matrix = None;
    }
}

impl Curve {
    /// The elements in one value: the number of morph targets, or 1. It is 0 if there are too few.
    pub fn width(&self) -> usize {
        let parts = if self.interpolation == Interpolation::Cubic { 3 } else { 1 };
        self.values.count().checked_div(self.times.count() * parts).unwrap_or(0)
    }

    /// How many keys lie at or before `seconds`.
    fn keys_until(&self, seconds: f64) -> usize {
        let (mut low, mut high) = (0, self.times.count());
        while low < high {
            let middle = low.midpoint(high);
            if self.times.get(middle).x <= seconds { low = middle + 1 } else { high = middle }
        }
        low
    }
}

/// The two keys of a curve around a time.
struct Sample<'a> {
    values: &'a Elements,
    cubic: bool,
    width: usize,
    keys: [usize; 2],
    /// The seconds between the keys, and the share of them that has passed.
    span: f64,
    fraction: f64,
}

impl<'a> Sample<'a> {
    fn new(curve: &'a Curve, seconds: f64) -> Self {
        // Keys are f32, so a time typed as a key's must be rounded likewise to reach it.
        let time = f64::from(seconds as f32);
        let passed = curve.keys_until(time);
        let keys = [passed.saturating_sub(1), passed.min(curve.times.count() - 1)];
        let [start, end] = keys.map(|key| curve.times.get(key).x);
        let holds = curve.interpolation == Interpolation::Step || end <= start;
        Self {
            values: &curve.values,
            cubic: curve.interpolation == Interpolation::Cubic,
            width: curve.width(),
            keys,
            span: end - start,
            fraction: if holds { 0.0 } else { (time - start) / (end - start) },
        }
    }

    /// `part` is 0 for the in-tangent of a cubic key, 1 for its value and 2 for its out-tangent.
    fn element(&self, key: usize, part: usize, lane: usize) -> DVec4 {
        let value = if self.cubic { 3 * key + part } else { key };
        self.values.get(value * self.width + lane)
    }

    fn interpolate(&self, lane: usize) -> DVec4 {
        let ([before, after], t) = (self.keys, self.fraction);
        let (from, to) = (self.element(before, 1, lane), self.element(after, 1, lane));
        if !self.cubic {
            return from.lerp(to, t);
        }
        let (leaving, arriving) = (self.element(before, 2, lane), self.element(after, 0, lane));
        let tangents = (leaving * (1.0 - t) - arriving * t) * t * (1.0 - t) * self.span;
        from.lerp(to, t * t * (3.0 - 2.0 * t)) + tangents
    }

    fn vector(&self) -> DVec3 {
        self.interpolate(0).truncate()
    }

    fn weights(&self) -> Vec<f32> {
        (0..self.width).map(|lane| self.interpolate(lane).x as f32).collect()
    }

    fn rotation(&self) -> DQuat {
        if self.cubic {
            return unit_rotation(self.interpolate(0));
        }
        let [from, to] = self.keys.map(|key| unit_rotation(self.element(key, 1, 0)));
        from.slerp(to, self.fraction)
    }
}
