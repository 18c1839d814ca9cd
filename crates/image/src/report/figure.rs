//! The pictures of an entry. `page.js` adds their controls.

use base64::Engine;
use rastrum_core::{Result, Size};

use super::escape;
use crate::compare::converted_to_meet;
use crate::preview::{ValueRange, rgba_png, unit_byte};
use crate::{Comparison, Content, Picture};

const LISTED_PIXELS: usize = 8;

pub fn single(label: &str, picture: &Picture) -> Result<String> {
    Ok(figure(&layer("a", label, picture.size(), &picture.preview_srgb8())?, ""))
}

pub fn pair(
    [(a_label, a), (b_label, b)]: [(&str, &Picture); 2],
    comparison: &Comparison,
) -> Result<String> {
    if comparison.figures.differing_pixels == 0 {
        return single(&format!("{a_label} = {b_label}"), a);
    }
    let (a, b) = (converted_to_meet(a, b), converted_to_meet(b, a));
    let (size, range) = (a.size(), ValueRange::of(&[&a, &b]));
    let mask = |&error: &f32| if error > 0.0 { [255, 40, 200, 255] } else { [0, 0, 0, 200] };
    let mask: Vec<_> = comparison.errors().iter().flat_map(mask).collect();
    let layers = [
        layer("a", a_label, size, &a.preview_within(range))?,
        layer("b", b_label, size, &b.preview_within(range))?,
        layer("heat", "Error", size, &comparison.heat_map().preview_srgb8())?,
        layer("mask", "Differing pixels", size, &mask)?,
    ];
    let row = |(x, y)| {
        let (a, b) = (values_at(&a, x, y), values_at(&b, x, y));
        format!("<tr><td><button data-pixel>{x},{y}</button></td><td>{a}</td><td>{b}</td></tr>\n")
    };
    let table = format!(
        "<table><tr><th>Largest errors</th><th>{}</th><th>{}</th></tr>\n{}</table>",
        escape(a_label),
        escape(b_label),
        comparison.worst_pixels(LISTED_PIXELS).into_iter().map(row).collect::<String>(),
    );
    Ok(figure(&layers.concat(), &table))
}

fn figure(layers: &str, beside: &str) -> String {
    format!(
        "<figure><div class=\"main\"><div class=\"stage\" tabindex=\"0\">\n{layers}</div></div>\n\
         <aside>{beside}</aside></figure>\n"
    )
}

fn layer(class: &str, label: &str, size: Size, rgba: &[u8]) -> Result<String> {
    let png = base64::engine::general_purpose::STANDARD.encode(rgba_png(size, rgba)?);
    let (Size { width, height }, label) = (size, escape(label));
    Ok(format!(
        "<img class=\"{class}\" alt=\"{label}\" width=\"{width}\" height=\"{height}\" \
         src=\"data:image/png;base64,{png}\">\n"
    ))
}

fn values_at(picture: &Picture, x: u32, y: u32) -> String {
    let image = picture.image();
    let channels = image.channels() as usize;
    let first = (y as usize * image.size().width as usize + x as usize) * channels;
    let text = |index: usize| match (image.as_f32(), image.as_u32()) {
        (Some(values), _) if picture.content() == Content::Srgb => {
            unit_byte(values[index]).to_string()
        }
        (Some(values), _) => format!("{:?}", values[index]),
        (None, ids) => ids.unwrap_or_default()[index].to_string(),
    };
    (first..first + channels).map(text).collect::<Vec<_>>().join(" ")
}
