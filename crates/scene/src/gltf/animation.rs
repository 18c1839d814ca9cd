//! Moves nodes to where an animation has them at one time.

use glam::{DQuat, DVec3, DVec4};

use super::accessor::{Accessor, Data};
use super::nodes::Pose;
use super::schema::{Animation, Curve};
use crate::json::{Checked, Whole};
use crate::text::quoted;

/// The time of the last key. An animation that cannot be read counts as empty until it is played.
pub fn seconds(animation: &Animation, data: &Data) -> f64 {
    let inputs = animation.samplers.iter().filter_map(|curve| data.accessor(curve.input).ok());
    inputs.filter_map(|times| Some(time_of(times, times.count.checked_sub(1)?))).fold(0.0, f64::max)
}

pub fn apply(animation: &Animation, time: f64, poses: &mut [Pose], data: &Data) -> Checked<()> {
    for channel in &animation.channels {
        let Some(node) = channel.target.node else { continue };
        node.of(poses, "node")?;
        let pose = &mut poses[node.0];
        let sample =
            || Sample::new(channel.sampler.of(&animation.samplers, "sampler")?, time, data);
        match channel.target.path.as_str() {
            "translation" => pose.translation = sample()?.vector(),
            "scale" => pose.scale = sample()?.vector(),
            "rotation" => pose.rotation = sample()?.rotation(),
            "weights" => {
                pose.weights = Some(sample()?.weights());
                continue;
            }
            _ => continue,
        }
        pose.matrix = None;
    }
    Ok(())
}

fn time_of(times: &Accessor, key: usize) -> f64 {
    times.get(key, [0.0])[0].into()
}

/// The two keys of a curve around a time.
struct Sample<'a> {
    values: &'a Accessor<'a>,
    cubic: bool,
    /// Elements in one value: the number of morph targets, or 1.
    width: usize,
    keys: [usize; 2],
    /// The seconds between the keys, and the share of them that has passed.
    span: f64,
    fraction: f64,
}

impl<'a> Sample<'a> {
    fn new(curve: &Curve, time: f64, data: &'a Data) -> Checked<Self> {
        let (times, values) = (data.accessor(curve.input)?, data.accessor(curve.output)?);
        let (cubic, step) = match curve.interpolation.as_str() {
            "" | "LINEAR" => (false, false),
            "STEP" => (false, true),
            "CUBICSPLINE" => (true, false),
            other => return Err(format!("{} is not an interpolation", quoted(other)).into()),
        };
        let width = values.count.checked_div(times.count * if cubic { 3 } else { 1 }).unwrap_or(0);
        if width == 0 {
            let Whole(output) = curve.output;
            return Err(
                format!("accessor {output} has too few values for {} keys", times.count).into()
            );
        }
        // Keys are f32, so a time typed as a key's must be rounded likewise to reach it.
        let time = f64::from(time as f32);
        let passed = keys_until(times, time);
        let keys = [passed.saturating_sub(1), passed.min(times.count - 1)];
        let [start, end] = keys.map(|key| time_of(times, key));
        let fraction = if step || end <= start { 0.0 } else { (time - start) / (end - start) };
        Ok(Self { values, cubic, width, keys, span: end - start, fraction })
    }

    /// `part` is 0 for the in-tangent of a cubic key, 1 for its value and 2 for its out-tangent.
    fn element(&self, key: usize, part: usize, lane: usize) -> DVec4 {
        let value = if self.cubic { 3 * key + part } else { key };
        self.values.get(value * self.width + lane, [0.0; 4]).map(f64::from).into()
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

/// How many keys lie at or before `time`.
fn keys_until(times: &Accessor, time: f64) -> usize {
    let (mut low, mut high) = (0, times.count);
    while low < high {
        let middle = low.midpoint(high);
        if time_of(times, middle) <= time { low = middle + 1 } else { high = middle }
    }
    low
}

/// A quaternion that is of length 1 but for rounding is used as written, as other readers use it.
/// Quantised and hand-written ones can be further off.
pub fn unit_rotation(xyzw: DVec4) -> DQuat {
    let rounded = (xyzw.length_squared() - 1.0).abs() < 1e-5;
    DQuat::from_vec4(if rounded { xyzw } else { xyzw.normalize_or(DVec4::W) })
}
