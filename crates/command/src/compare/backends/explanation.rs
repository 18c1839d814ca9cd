//! Why a picture differs from its reference, judged by the rasterization rules. The picture may
//! come from any renderer, so the CPU back end says which triangle belongs at each pixel.

use std::collections::BTreeMap;
use std::fmt;

use rastrum::unstable::image::{Comparison, Entry, Picture, Plate};
use rastrum::{BackendKind, Output, Renderer, Result};
use rastrum_causes::causes::{Cause, Inspector};
use rastrum_causes::levels::{Levels, around, excess};
use rastrum_causes::rendering::{Rgba, steps_apart};
use rastrum_causes::survey::{DECODING_STEPS, DifferingPixel, LISTED_IN_PAGE};
use serde::Serialize;

use crate::compare::finding::with_figure;
use crate::console::grouped;
use crate::options::Shot;

#[derive(Serialize)]
pub struct Explanation {
    causes: BTreeMap<Cause, u64>,
    /// The first pixels of each cause, the unexplained before the others.
    listed: Vec<DifferingPixel>,
}

/// What the rules say of one view.
pub struct Judge {
    shot: Shot,
    renderer: Renderer,
    ids: Vec<u32>,
}

impl Judge {
    /// There is none for a view that the rules do not describe: through a lens, or by a shader.
    pub fn new(shot: &Shot, view: usize) -> Result<Option<Self>> {
        let ((size, None), None) = (shot.optics_of(view), &shot.settings.shader) else {
            return Ok(None);
        };
        let mut settings = shot.settings.clone();
        (settings.size, settings.outputs) = (size, vec![Output::Triangle]);
        settings.experiment = Default::default();
        let shot = Shot::new(shot.scene.clone(), vec![shot.cameras[view]], settings);
        let mut renderer = Renderer::on(BackendKind::Cpu)?;
        renderer.set_scene(shot.scene.clone())?;
        renderer.draw(&shot.cameras, &shot.settings)?;
        let ids = renderer.read(Output::Triangle, 0)?.as_u32().unwrap_or_default().into();
        Ok(Some(Self { shot, renderer, ids }))
    }

    /// Explains the `comparison` of a reference and a picture of `output`. `shown` has the
    /// triangle ids that came with the picture, if any did.
    pub fn explain(
        &mut self,
        output: Output,
        (pair, comparison): ([&Picture; 2], &Comparison),
        shown: Option<&[u32]>,
    ) -> Result<Option<Explanation>> {
        let Self { shot, renderer, ids } = self;
        if pair[0].size() != shot.settings.size {
            return Ok(None);
        }
        let (inspector, width) = (Inspector::new(shot.subject())?, shot.settings.size.width);
        let colors = output.is_color().then(|| pair.map(colors_of));
        let has_textures = shot.settings.materials && !shot.scene.textures.is_empty();
        let levels = colors.is_some() && has_textures;
        let levels = levels.then(|| Levels::new(renderer, shot.subject())).transpose()?;
        let reference_ids = pair[0].ids().filter(|_| output == Output::Triangle);
        let expected = reference_ids.as_ref().unwrap_or(ids);
        let shown = shown.filter(|shown| shown.len() == expected.len());

        // With more samples than the centre, a pixel of the background may show some of a surface.
        let has_one_sample = colors.is_none() || shot.settings.msaa * shot.settings.ssaa == 1;
        let is_empty = |index: usize| has_one_sample && expected[index] == 0;

        let mut explanation = Explanation { causes: BTreeMap::new(), listed: Vec::new() };
        for (x, y) in comparison.differing() {
            let (pixel, index) = ([x, y], (y * width + x) as usize);
            let colors = colors.as_ref().map(|[a, b]| [a[index], b[index]]);
            if colors.is_some_and(|[a, b]| excess(a, b) == 0) {
                continue;
            }
            let dispute = match shown {
                Some(shown) => Some([expected[index], shown[index]])
                    .filter(|[a, b]| a != b)
                    .map(|ids| (ids, inspector.cause(ids, pixel))),
                None => likely_dispute(&inspector, expected, pixel),
            };
            let (ids, cause) = dispute.unwrap_or_else(|| {
                let cause = match colors {
                    _ if output.is_integer() || is_empty(index) => Cause::Unexplained,
                    Some(colors) => cause_of_color(levels.as_ref(), colors, pixel),
                    None => Cause::Interpolation,
                };
                ([expected[index]; 2], cause)
            });
            explanation.add(DifferingPixel { x, y, ids, cause });
        }
        explanation.listed.sort_by_key(|pixel| pixel.cause != Cause::Unexplained);
        Ok(Some(explanation).filter(|it| !it.causes.is_empty()))
    }
}

fn colors_of(picture: &Picture) -> Vec<Rgba> {
    picture.preview_srgb8().as_chunks().0.into()
}

/// A triangle from beside `pixel`, or the background, that rounding could have put there.
fn likely_dispute(
    inspector: &Inspector,
    ids: &[u32],
    pixel @ [x, y]: [u32; 2],
) -> Option<([u32; 2], Cause)> {
    let size = inspector.shot.settings.size;
    let own = ids[(y * size.width + x) as usize];
    let others = around(pixel, size).map(|index| ids[index]).filter(|&id| id != own);
    let mut causes = others.map(|other| ([own, other], inspector.cause([own, other], pixel)));
    causes.find(|(_, cause)| !matches!(cause, Cause::Unexplained | Cause::Shading))
}

fn cause_of_color(levels: Option<&Levels>, [a, b]: [Rgba; 2], pixel: [u32; 2]) -> Cause {
    match levels.map_or(0, |levels| levels.effect(pixel)) {
        effect @ 2.. if steps_apart(a, b) <= effect.saturating_add(DECODING_STEPS) => {
            Cause::TextureFiltering
        }
        _ => Cause::Shading,
    }
}

impl Explanation {
    fn add(&mut self, pixel: DifferingPixel) {
        let count = self.causes.entry(pixel.cause).or_default();
        *count += 1;
        self.listed.extend((*count <= LISTED_IN_PAGE).then_some(pixel));
    }

    /// Adds the counts to `entry`, and the pixels to its `plate`.
    pub fn show(&self, entry: Entry, plate: Plate) -> Entry {
        let row =
            |(cause, &count): (&Cause, _)| [format!("cause: {}", cause.label()), grouped(count)];
        let rows = self.listed.iter().map(|&DifferingPixel { x, y, ids: [a, b], cause }| {
            let ids = if a == b { a.to_string() } else { format!("{a} and {b}") };
            ([x, y], vec![ids, cause.label().into()])
        });
        let title = format!("Pixel (up to {LISTED_IN_PAGE} of each cause)");
        let plate = plate.list(&title, &["Ids", "Cause"], rows);
        self.causes.iter().map(row).fold(entry, with_figure).plate(&plate)
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(&cause, &count): (&Cause, &u64)| {
            let first = self.listed.iter().find(|pixel| pixel.cause == cause);
            let place = first.map_or(String::new(), |it| format!(", first at {},{}", it.x, it.y));
            format!("{} ({}{place})", cause.label(), grouped(count))
        };
        let causes: Vec<String> = self.causes.iter().map(describe).collect();
        write!(formatter, "by the rules: {}", causes.join(", "))
    }
}
