//! Reads animations.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use rastrum_core::animation::{Channel, Curve, Elements, Interpolation, Property};

use super::accessor::Data;
use super::schema::{self, Document};
use crate::json::{Blame, Checked, Whole};
use crate::limits;
use crate::text::quoted;

/// The time of the last key. An animation that cannot be read counts as empty until it is played.
pub fn seconds(animation: &schema::Animation, data: &Data) -> f64 {
    let inputs = animation.samplers.iter().filter_map(|curve| data.accessor(curve.input).ok());
    let lasts = inputs.filter_map(|times| Some(times.get(times.count.checked_sub(1)?, [0.0])[0]));
    lasts.map(f64::from).fold(0.0, f64::max)
}

/// Reads each accessor once, however many channels use it.
pub struct Reader<'a> {
    document: &'a Document,
    data: &'a Data<'a>,
    known: HashMap<usize, Elements>,
    bytes: u64,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document, data: &'a Data<'a>) -> Self {
        Self { document, data, known: HashMap::new(), bytes: 0 }
    }

    /// Those of animation `index`. A channel of an extension is left out.
    pub fn channels(&mut self, index: usize) -> Checked<Vec<Channel>> {
        let animation = &self.document.animations[index];
        let channels = animation.channels.iter().map(|json| self.channel(json, animation));
        channels.filter_map(Result::transpose).collect::<Checked<_>>().at("animations", index)
    }

    fn channel(
        &mut self,
        json: &schema::Channel,
        animation: &schema::Animation,
    ) -> Checked<Option<Channel>> {
        let Some(node) = json.target.node else { return Ok(None) };
        node.of(&self.document.nodes, "node")?;
        let property = match json.target.path.as_str() {
            "translation" => Property::Translation,
            "rotation" => Property::Rotation,
            "scale" => Property::Scale,
            "weights" => Property::Weights,
            _ => return Ok(None),
        };
        let curve = self.curve(json.sampler.of(&animation.samplers, "sampler")?)?;
        Ok(Some(Channel { node: node.0, property, curve }))
    }

    fn curve(&mut self, json: &schema::Curve) -> Checked<Curve> {
        let (times, values) = (self.elements(json.input)?, self.elements(json.output)?);
        let interpolation = match json.interpolation.as_str() {
            "" | "LINEAR" => Interpolation::Linear,
            "STEP" => Interpolation::Step,
            "CUBICSPLINE" => Interpolation::Cubic,
            other => return Err(format!("{} is not an interpolation", quoted(other)).into()),
        };
        let curve = Curve { interpolation, times, values };
        if curve.width() == 0 {
            let (Whole(output), keys) = (json.output, self.data.accessor(json.input)?.count);
            return Err(format!("accessor {output} has too few values for {keys} keys").into());
        }
        Ok(curve)
    }

    fn elements(&mut self, index: Whole) -> Checked<Elements> {
        let unknown = match self.known.entry(index.0) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(unknown) => unknown,
        };
        let accessor = self.data.accessor(index)?;
        let components = accessor.layout.width.min(4);
        let bytes = (accessor.count * components * size_of::<f32>()) as u64;
        self.bytes += bytes;
        limits::DECODED_BYTES.check(self.bytes)?;
        limits::check_memory("its keys", bytes)?;
        let numbers = (0..accessor.count)
            .flat_map(|element| accessor.get(element, [0.0; 4]).into_iter().take(components));
        Ok(unknown.insert(Elements { numbers: numbers.collect(), components }).clone())
    }
}
