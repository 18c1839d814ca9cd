//! All the pictures of one file. Only an EXR can hold several.

use std::fmt;

use rastrum_core::Size;

use crate::picture::Picture;

/// One picture of a file.
#[derive(Clone, Debug)]
pub struct Layer {
    /// No other layer of the file has it.
    pub name: String,
    /// Its values.
    pub picture: Picture,
}

/// A rectangle in an EXR's pixel coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub x: i32,
    pub y: i32,
    pub size: Size,
}

impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at {},{}", self.size, self.x, self.y)
    }
}

/// One or more pictures of one size.
#[derive(Clone, Debug)]
pub struct Layers {
    list: Vec<Layer>,
    /// What the pictures cover, and the part of that which is meant to be shown.
    windows: [Window; 2],
}

impl Layers {
    pub(crate) fn new(list: Vec<Layer>, windows: [Window; 2]) -> Option<Self> {
        (!list.is_empty()).then_some(Self { list, windows })
    }

    /// The layers, in the file's order.
    pub fn list(&self) -> &[Layer] {
        &self.list
    }

    /// The first layer of colour, or else the first.
    pub fn into_main(mut self) -> Picture {
        let color = self.list.iter().position(|layer| layer.picture.content().is_color());
        self.list.swap_remove(color.unwrap_or(0)).picture
    }

    /// Why the pixels of two files do not lie on each other, unless their size alone says so.
    pub fn offset_from(&self, other: &Self) -> Option<String> {
        let is_plain = |[data, shown]: [Window; 2]| data == shown && (data.x, data.y) == (0, 0);
        let windows = [self.windows, other.windows];
        let [a, b] = windows.map(|[data, shown]| format!("{data} (showing {shown})"));
        let agree = self.windows == other.windows || windows.into_iter().all(is_plain);
        (!agree).then(|| format!("the windows differ: {a} and {b}"))
    }
}

impl From<Picture> for Layers {
    fn from(picture: Picture) -> Self {
        let name = if picture.content().is_color() { "color" } else { "values" }.into();
        let window = Window { x: 0, y: 0, size: picture.size() };
        Self { list: vec![Layer { name, picture }], windows: [window; 2] }
    }
}
