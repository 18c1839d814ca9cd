//! `--figure`: what the viewer shows, saved with a legend.

use std::path::Path;
use std::str::FromStr;

use rastrum::unstable::dissect;
use rastrum::unstable::image::figure::{self, Layer, Legend};
use rastrum::{Error, Renderer, Result};

use super::{Recipe, Save};
use crate::files::{has_extension, is_png};
use crate::options::Shot;

#[derive(Clone)]
pub struct Figure {
    layer: Layer,
    pub save: Save,
}

impl FromStr for Figure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let form = "write NAME=FILE.png or NAME=FILE.svg, such as overdraw=heat.png";
        let is_known = |path: &Path| is_png(path) || is_svg(path);
        let parts = text.split_once('=').filter(|(_, path)| is_known(path.as_ref()));
        let (name, path) = parts.ok_or_else(|| Error::Invalid(form.into()))?;
        let layer: Layer = name.parse()?;
        Ok(Self { layer, save: Save::new(layer.output(), path.into()) })
    }
}

impl Figure {
    /// The content of the file for `view`. The renderer must hold the scene of `shot`.
    pub fn draw(
        &self,
        renderer: &mut Renderer,
        (recipe, shot): (&Recipe, &Shot),
        view: usize,
    ) -> Result<Vec<u8>> {
        let (mut settings, output) = (shot.settings.clone(), self.layer.output());
        let (size, distortion) = shot.optics_of(view);
        recipe.vary(shot, view, renderer, &mut settings)?;
        (settings.size, settings.outputs) = (size, vec![output]);
        shot.draw(renderer, view..view + 1, &settings)?;
        let image = renderer.read(output, 0)?;
        let mut painted = figure::output(&image, output)?;
        if let Layer::Pipeline(aspect) = self.layer {
            if distortion.is_some() {
                let word = self.layer.word();
                return Err(Error::Invalid(format!("a distorted view has no figure of {word}")));
            }
            let values = dissect(renderer, &shot.cameras[view], &settings, aspect)?;
            painted = figure::aspect(&values, aspect, &painted);
        }
        let legend = Legend::new(self.layer, painted.hottest, Some(&image));
        let page = figure::Figure::new(size, &painted.pixels, &legend);
        if is_svg(&self.save.pattern) { page.svg() } else { page.png() }
    }
}

pub fn help() -> String {
    let names: Vec<String> = Layer::all().into_iter().map(Layer::word).collect();
    format!(
        "Save a picture to look at, with a legend, as PNG or SVG; the path is as for --save \
         [names: {}]",
        names.join(", ")
    )
}

fn is_svg(path: &Path) -> bool {
    has_extension(path, &["svg"])
}
