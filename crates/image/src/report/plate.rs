//! The pictures of an entry, with their numbers. `page.js` adds the controls.

use base64::prelude::{BASE64_STANDARD, Engine};
use rastrum_core::{Result, Size};

use super::values::Values;
use super::{escape, legend};
use crate::compare::converted_to_meet;
use crate::compare::heat::ErrorScale;
use crate::preview::{ValueRange, heat_color, rgba_png};
use crate::{Comparison, Content, Picture};

const LISTED_PIXELS: usize = 8;

/// One picture, or two with their differences.
pub struct Plate {
    size: Size,
    labels: Vec<String>,
    images: String,
    legends: String,
    readings: String,
    lists: String,
}

impl Plate {
    /// One labelled picture.
    pub fn single(label: &str, picture: &Picture) -> Result<Self> {
        let mut plate = Self::empty(picture.size(), &[label]);
        plate.add_image("a", label, &picture.preview_srgb8())?;
        Ok(plate.values(quantity(picture), &[picture]))
    }

    /// Like [`Self::pair`], but two pictures that hold the same are shown once.
    pub fn compared(
        pair @ [(a_label, a), (b_label, b)]: [(&str, &Picture); 2],
        comparison: &Comparison,
    ) -> Result<Self> {
        match a == b {
            true => Self::single(&format!("{a_label} = {b_label}"), a),
            false => Self::pair(pair, comparison),
        }
    }

    /// Two labelled pictures under a wipe, with the heat maps and largest errors of their `comparison`.
    pub fn pair(
        [(a_label, a), (b_label, b)]: [(&str, &Picture); 2],
        comparison: &Comparison,
    ) -> Result<Self> {
        let mut plate = Self::empty(a.size(), &[a_label, b_label]);
        let met = [converted_to_meet(a, b), converted_to_meet(b, a)];
        let range = ValueRange::of(&[&met[0], &met[1]]);
        plate.add_image("a", a_label, &met[0].preview_within(range))?;
        plate.add_image("b", b_label, &met[1].preview_within(range))?;
        plate.add_image("heat", "Error", &comparison.heat_map().preview_srgb8())?;
        let has_non_finite = comparison.figures.non_finite_pixels > 0;
        plate.legends = legend::errors(&ErrorScale::of(comparison.content()), has_non_finite);
        if let Some(flip) = comparison.flip_map() {
            let colors: Vec<_> = flip.iter().flat_map(|&error| heat_color(error)).collect();
            plate.add_image("flip", "FLIP", &colors)?;
            plate.legends += &legend::flip();
        }
        // A PNG's bytes are shown as the ids that they were taken for.
        let is_ids = comparison.content() == Content::Ids;
        let shown = if is_ids { [&*met[0], &*met[1]] } else { [a, b] };
        let values = shown.map(Values::of);
        let worst = comparison.worst_pixels(LISTED_PIXELS).into_iter();
        let rows = worst.map(|(x, y)| ([x, y], values.iter().map(|of| of.text(x, y)).collect()));
        let differing = comparison.errors().iter().map(|&error| error > 0.0);
        let plate = plate.mask("Differing pixels", differing)?.values(quantity(shown[0]), &shown);
        Ok(plate.list("Largest errors", &[a_label, b_label], rows))
    }

    /// Adds a row to the numbers under the zoom, with one of `pictures` for each label.
    #[must_use]
    pub fn values(mut self, quantity: &str, pictures: &[&Picture]) -> Self {
        let cells: String = pictures.iter().map(|picture| Values::of(picture).cell()).collect();
        self.readings += &format!("<tr><th>{}</th>{cells}</tr>\n", escape(quantity));
        self
    }

    /// Adds a view in which the `marked` pixels, row by row, stand out.
    pub fn mask(mut self, label: &str, marked: impl Iterator<Item = bool>) -> Result<Self> {
        let color = |is_marked| if is_marked { [255, 40, 200, 255] } else { [0, 0, 0, 200] };
        self.add_image("mask", label, &marked.flat_map(color).collect::<Vec<u8>>())?;
        Ok(self)
    }

    /// Adds a table of pixels that the zoom can go to, above any earlier one, unless it is empty.
    #[must_use]
    pub fn list(
        mut self,
        title: &str,
        columns: &[&str],
        rows: impl Iterator<Item = ([u32; 2], Vec<String>)>,
    ) -> Self {
        let row = |([x, y], cells): ([u32; 2], Vec<String>)| {
            let cells = tagged("td", &cells);
            format!("<tr><td><button data-pixel>{x},{y}</button></td>{cells}</tr>\n")
        };
        let (rows, columns) = (rows.map(row).collect::<String>(), tagged("th", columns));
        if !rows.is_empty() {
            let head = format!("<thead><tr><th>{}</th>{columns}</tr></thead>", escape(title));
            let table = format!("<div class=\"list\"><table>{head}\n{rows}</table></div>\n");
            self.lists.insert_str(0, &table);
        }
        self
    }

    pub(super) fn to_html(&self) -> String {
        let Self { size: Size { width, height }, labels, images, legends, readings, lists } = self;
        format!(
            "<figure style=\"--width:{width};--height:{height}\"><div class=\"main\">\n\
             <div class=\"sides\">{}</div><div class=\"stages\"><div class=\"stage\" tabindex=\"0\">\n\
             {images}</div></div>{legends}</div>\n\
             <aside><table class=\"readings\"><tr><th></th>{}</tr>\n{readings}</table></aside>\n\
             {lists}</figure>\n",
            tagged("span", labels),
            tagged("th", labels),
        )
    }

    fn empty(size: Size, labels: &[&str]) -> Self {
        let (images, legends, readings, lists) = Default::default();
        let labels = labels.iter().map(|&label| label.into()).collect();
        Self { size, labels, images, legends, readings, lists }
    }

    fn add_image(&mut self, class: &str, label: &str, rgba: &[u8]) -> Result<()> {
        let (png, label) = (BASE64_STANDARD.encode(rgba_png(self.size, rgba)?), escape(label));
        self.images += &format!(
            "<img class=\"{class}\" alt=\"{label}\" src=\"data:image/png;base64,{png}\">\n"
        );
        Ok(())
    }
}

fn quantity(picture: &Picture) -> &'static str {
    match picture.content() {
        Content::Srgb | Content::Linear => "Colour",
        Content::Data => "Value",
        Content::Ids => "Id",
    }
}

/// Each of `texts` in an element of its own.
fn tagged(tag: &str, texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text.as_ref()))).collect()
}
