//! Which channels of an EXR belong together.

use std::collections::BTreeMap;

use exr::prelude::{AnyChannel, FlatSamples};

use super::{COPY_NAME, LONE_NAMES};

pub type Channel = AnyChannel<FlatSamples>;

/// The channels of one picture, in order.
pub struct Group<'a> {
    /// What its channels' names have before the last dot, or else those names.
    pub name: String,
    pub channels: Vec<&'a Channel>,
    /// Whether the channels are named as colours.
    pub is_color: bool,
}

impl Group<'_> {
    pub fn holds_integers(&self) -> bool {
        self.channels.iter().all(|channel| is_integer(channel))
    }
}

/// Puts each channel into one group, except for a `Y` that repeats the only other channel.
pub fn group(all: &[Channel]) -> Vec<Group<'_>> {
    // Compositors put a layer's name in front, as in "ViewLayer.Combined.R".
    let mut layers = BTreeMap::<String, Vec<(String, &Channel)>>::new();
    for channel in without_copy(all) {
        let name = channel.name.to_string();
        let (layer, own) = name.rsplit_once('.').unwrap_or(("", &name));
        layers.entry(layer.into()).or_default().push((own.into(), channel));
    }
    layers.into_iter().flat_map(|(layer, channels)| split(&layer, channels)).collect()
}

fn without_copy(all: &[Channel]) -> &[Channel] {
    let [copy, lone] = all else { return all };
    let value = |channel: &Channel, index| match channel.sample_data.value_by_flat_index(index) {
        exr::prelude::Sample::U32(id) => f64::from(id).to_bits(),
        float => f64::from(float.to_f32()).to_bits(),
    };
    let repeats = copy.name == *COPY_NAME
        && LONE_NAMES.iter().any(|name| lone.name == **name)
        && (0..lone.sample_data.len()).all(|index| value(copy, index) == value(lone, index));
    if repeats { &all[1..] } else { all }
}

/// A layer's colour, and then each other channel alone. Without colour, a few channels of one type
/// are a vector.
fn split<'a>(layer: &str, mut rest: Vec<(String, &'a Channel)>) -> Vec<Group<'a>> {
    let named = |own: &str| if layer.is_empty() { own } else { layer }.to_owned();
    let mut groups = Vec::new();
    for (letters, is_color) in [("RGBA", true), ("RGB", true), ("RG", false), ("YA", true)] {
        let find = |letter| rest.iter().find(|(own, _)| own.chars().eq([letter])).map(|it| it.1);
        if let Some(channels) = letters.chars().map(find).collect::<Option<Vec<_>>>()
            && have_one_type(&channels)
        {
            rest.retain(|(_, channel)| channels.iter().all(|taken| taken.name != channel.name));
            let name = named(if is_color { "color" } else { letters });
            groups.push(Group { name, channels, is_color });
            break;
        }
    }
    let (names, channels): (Vec<String>, Vec<&Channel>) = rest.into_iter().unzip();
    if groups.is_empty() && channels.len() <= 4 && have_one_type(&channels) {
        return vec![Group { name: named(&names.concat()), channels, is_color: false }];
    }
    groups.extend(channels.into_iter().map(|channel| Group {
        name: channel.name.to_string(),
        channels: vec![channel],
        is_color: false,
    }));
    groups
}

fn have_one_type(channels: &[&Channel]) -> bool {
    channels.iter().all(|channel| is_integer(channel) == is_integer(channels[0]))
}

fn is_integer(channel: &Channel) -> bool {
    matches!(channel.sample_data, FlatSamples::U32(_))
}
