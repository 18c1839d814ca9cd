//! `--contact-sheet`, made from the folders so that it also shows what earlier runs finished.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{self, Thumbnail, write_contact_sheet};
use rastrum::{Error, Result};
use rayon::prelude::*;

use super::inputs::Asset;
use super::state::{CAMERA_FILE, State, entry_name};
use super::tally::Tally;
use crate::guard::{Places, check_distinct};
use crate::render::Save;

/// A larger job is shown by an even sample of its assets.
const MOST_ASSETS: usize = 1024;
/// A small job shows as many views of each asset as make this many pictures.
const WANTED_PICTURES: usize = 64;

pub fn check(path: &Path, saves: &[Save]) -> Result<()> {
    let reason = if !crate::files::is_png(path) {
        "the name of a contact sheet must end in .png"
    } else if saves.iter().all(|save| save.video().is_some()) {
        "a contact sheet is made of still pictures: save some beside the video"
    } else {
        return Ok(());
    };
    Err(Error::File { path: path.into(), reason: reason.into() })
}

/// Fails if the sheet would replace an image in an asset's folder: one that is there, or one of the
/// `images` that each of `assets` will get.
pub fn check_place(path: &Path, out: &Path, assets: &[Asset], images: &[PathBuf]) -> Result<()> {
    let mut places = Places::default();
    let (sheet, out) = (places.of(path), places.of(out));
    for folder in sheet.ancestors().skip(1) {
        let old =
            State::read(folder)?.unwrap_or_default().outputs.into_iter().map(|(name, _)| name);
        let is_ours = assets
            .iter()
            .any(|asset| folder.parent() == Some(&out) && folder.ends_with(&asset.name));
        let names: BTreeSet<_> =
            old.chain(images.iter().filter(|_| is_ours).map(|it| entry_name(it))).collect();
        let files = names.iter().map(|name| folder.join(name)).chain([sheet.clone()]);
        check_distinct(files, Path::to_owned)?;
    }
    Ok(())
}

pub fn write(path: &Path, out: &Path, assets: &[Asset], tally: &Tally) -> Result<()> {
    let views_each = (WANTED_PICTURES / assets.len().max(1)).max(1);
    let thumbnails = |index: usize| {
        let Asset { name, .. } = &assets[index];
        let folder = out.join(name);
        let views = rastrum::load_cameras(folder.join(CAMERA_FILE)).ok();
        let Some(views) = views.filter(|_| !tally.lacks(index)) else {
            return vec![Thumbnail::new(name.clone(), None)];
        };
        let thumbnail = |view: usize| {
            let caption = if views_each > 1 { format!("{name} {view}") } else { name.clone() };
            Thumbnail::new(caption, image::read(folder.join(&views[view].name)).ok().as_ref())
        };
        spread(views.len(), views_each).map(thumbnail).collect()
    };
    let sheet: Vec<_> = spread(assets.len(), MOST_ASSETS).flat_map_iter(thumbnails).collect();
    write_contact_sheet(path, &sheet)
}

/// At most `most` of the numbers below `count`, each from the middle of an equal share.
fn spread(count: usize, most: usize) -> impl IndexedParallelIterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).into_par_iter().map(move |share| (2 * share + 1) * count / (2 * taken))
}
