//! What the colours of a figure mean.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rastrum_core::Image;
use rastrum_core::inspect::Aspect;

use super::Layer;
use super::palette::{ROUTES, Rgba};
use crate::preview::{ValueRange, grey_of, heat_color, id_color};

/// More colours than this cannot be told apart.
const MOST_KEYS: usize = 12;

/// A title over a scale or a list of colours.
#[derive(Clone, Debug)]
pub struct Legend {
    pub(super) title: String,
    pub(super) scale: Option<Scale>,
    pub(super) keys: Vec<(Rgba, String)>,
}

/// Colours and labels by their place, from 0 to 1.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    pub color: fn(f32) -> Rgba,
    pub marks: Vec<(f32, String)>,
}

impl Legend {
    /// For `layer` as it was painted. `hottest` is a heat map's, and `image` is its output.
    pub fn new(layer: Layer, hottest: Option<u32>, image: Option<&Image>) -> Self {
        let name = layer.name();
        match (layer, hottest, image) {
            (_, Some(hottest), _) => Self::heat(name, hottest),
            (Layer::Pipeline(Aspect::Route), ..) => {
                let keys = ROUTES.map(|(_, name, color)| (color, name.into())).into();
                Self { keys, ..Self::titled(name) }
            }
            (Layer::Pipeline(_), ..) => Self::titled(&format!("{name}, a colour for each")),
            (_, _, Some(image)) if image.channels() == 1 => match image.as_u32() {
                Some(ids) => Self::ids(name, ids),
                None => Self::greys(name, image.as_f32().unwrap_or_default()),
            },
            _ => Self::titled(name),
        }
    }

    /// For a heat map whose hot end is `hottest`.
    pub fn heat(title: &str, hottest: u32) -> Self {
        let marks = heat_marks(hottest).map(|(place, count)| (place, count.to_string())).collect();
        Self { scale: Some(Scale { color: heat_color, marks }), ..Self::titled(title) }
    }

    fn titled(title: &str) -> Self {
        Self { title: title.into(), scale: None, keys: Vec::new() }
    }

    fn ids(name: &str, ids: &[u32]) -> Self {
        let mut areas = BTreeMap::<u32, usize>::new();
        for run in ids.chunk_by(|a, b| a == b).filter(|run| run[0] != 0) {
            *areas.entry(run[0]).or_default() += run.len();
        }
        let mut listed: Vec<u32> = areas.keys().copied().collect();
        listed.sort_by_key(|id| Reverse(areas[id]));
        listed.truncate(MOST_KEYS);
        listed.sort_unstable();
        let title = match areas.len() {
            ..=MOST_KEYS => format!("{name} id"),
            count => format!("{name} id: the {MOST_KEYS} largest of {count}"),
        };
        let keys = listed.into_iter().map(|id| (id_color(id), id.to_string())).collect();
        Self { title, scale: None, keys }
    }

    fn greys(name: &str, values: &[f32]) -> Self {
        let ValueRange { low, high } = ValueRange::of_values(values);
        let places = if high > low { &[0.0, 0.5, 1.0][..] } else { &[0.0] };
        let mark = |&place: &f32| (place, four_digits(low + (high - low) * place));
        let scale = Scale { color: grey_of, marks: places.iter().map(mark).collect() };
        Self { scale: (low <= high).then_some(scale), ..Self::titled(name) }
    }
}

/// The counts that are marked on a heat map's scale, after their places from 0 to 1.
pub fn heat_marks(hottest: u32) -> impl Iterator<Item = (f32, u32)> {
    let middle = Some(hottest / 4).filter(|&count| count > 0);
    let counts = [0].into_iter().chain(middle).chain([hottest]);
    counts.map(move |count| (super::palette::heat_share(count, hottest), count))
}

fn four_digits(value: f32) -> String {
    format!("{value:.3e}").parse().unwrap_or(value).to_string()
}

#[test]
fn the_ids_that_cover_most_are_listed() {
    let ids: Vec<u32> = (0..=20).flat_map(|id| vec![id; 30 - id as usize / 2 * 2]).collect();
    let legend = Legend::ids("triangle", &ids);
    assert_eq!(legend.title, "triangle id: the 12 largest of 20");
    assert_eq!(legend.keys, Vec::from_iter((1..=12).map(|id| (id_color(id), id.to_string()))));
}

#[test]
fn a_scale_of_depth_leaves_out_the_background() {
    let marks = Legend::greys("depth", &[0.0, 2.0, 3.23456]).scale.unwrap().marks;
    assert_eq!(marks, [(0.0, "2".into()), (0.5, "2.617".into()), (1.0, "3.235".into())]);
    assert!(Legend::greys("depth", &[0.0]).scale.is_none());
}
