//! Two image files, layer by layer.

use std::collections::HashMap;
use std::iter::repeat;

use rastrum::unstable::image::{Comparison, Figures, Layer, Layers, Plate};
use rastrum::{Error, Result};

use super::finding::Finding;
use super::{Limits, Page};

/// A file's label, and the layers that are to be compared.
type Side<'a> = (&'a str, Vec<&'a Layer>);

/// Compares the `wanted` layers of two labelled files, or all, and shows them.
/// Returns the comparison of each pair of layers too.
pub fn compare(
    name: &str,
    files @ [(_, a), (_, b)]: [(&str, &Layers); 2],
    (wanted, limits): (&[String], &Limits),
    page: &mut Page,
) -> Result<(Finding, Vec<Comparison>)> {
    if let Some(offset) = a.offset_from(b) {
        let finding = Finding::failed(name, offset);
        page.add(|| Ok(finding.entry()))?;
        return Ok((finding, Vec::new()));
    }
    let sides = [choose(files[0], wanted)?, choose(files[1], wanted)?];
    if let ([a], [b]) = (&sides[0].1[..], &sides[1].1[..]) {
        let pictures = [(sides[0].0, &a.picture), (sides[1].0, &b.picture)];
        let (finding, comparison) = page.compare(name, pictures, limits)?;
        return Ok((finding, comparison.into_iter().collect()));
    }
    compare_by_name(name, &sides, limits, page)
}

/// The layers that `--layer` names. A file's only layer needs no name.
fn choose<'a>((label, file): (&'a str, &'a Layers), wanted: &[String]) -> Result<Side<'a>> {
    let all = file.list();
    if wanted.is_empty() || all.len() == 1 {
        return Ok((label, all.iter().collect()));
    }
    if let Some(name) = wanted.iter().find(|&name| all.iter().all(|layer| layer.name != *name)) {
        let names: Vec<&str> = all.iter().map(|layer| layer.name.as_str()).collect();
        let reason = format!("there is no layer {name:?}, only {}", names.join(", "));
        return Err(Error::File { path: label.into(), reason });
    }
    Ok((label, all.iter().filter(|layer| wanted.contains(&layer.name)).collect()))
}

fn compare_by_name(
    name: &str,
    sides: &[Side; 2],
    limits: &Limits,
    page: &mut Page,
) -> Result<(Finding, Vec<Comparison>)> {
    let by_name: [HashMap<_, _>; 2] = sides.each_ref().map(|(_, layers)| {
        layers.iter().map(|layer| (layer.name.as_str(), &layer.picture)).collect()
    });
    let only_in_b = sides[1].1.iter().filter(|layer| !by_name[0].contains_key(&*layer.name));
    let (mut layers, mut compared) = (Vec::new(), Vec::new());
    for Layer { name, .. } in sides[0].1.iter().chain(only_in_b) {
        let missing =
            |side: usize| Finding::failed(name, format!("missing from {}", sides[side].0));
        layers.push(match by_name.each_ref().map(|side| side.get(name.as_str()).copied()) {
            [None, _] => missing(0),
            [_, None] => missing(1),
            [Some(a), Some(b)] => {
                let (finding, comparison) = Finding::of_pictures(name, [a, b], limits);
                compared.extend(comparison.map(|comparison| (name, [a, b], comparison)));
                finding
            }
        });
    }
    let of_all = |sentences: fn(&Finding) -> &Vec<String>| {
        let named =
            layers.iter().flat_map(|layer| sentences(layer).iter().zip(repeat(&layer.name)));
        named.map(|(sentence, layer)| format!("layer {layer}: {sentence}")).collect()
    };
    let (faults, kept) = (of_all(|layer| &layer.faults), of_all(|layer| &layer.kept));
    let figures = layers.iter().filter_map(|layer| layer.figures).reduce(Figures::merge);
    let finding = Finding { layers, kept, ..Finding::new(name, figures, faults) };
    page.add(|| {
        compared.iter().try_fold(finding.entry(), |entry, (layer, [a, b], comparison)| {
            let labels = sides.each_ref().map(|(label, _)| format!("{label}: {layer}"));
            Ok(entry.plate(&Plate::compared([(&labels[0], a), (&labels[1], b)], comparison)?))
        })
    })?;
    Ok((finding, compared.into_iter().map(|(.., comparison)| comparison).collect()))
}
