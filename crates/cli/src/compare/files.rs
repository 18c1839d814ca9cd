//! Comparing image files, and folders of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{self, Format};
use rastrum::{Error, Result};
use serde_json::{Value, json};

use super::Args;
use super::finding::{Finding, Page, Status, figures_text, outcome, tally};
use crate::Outcome;
use crate::console::Console;
use crate::files::create_parent;
use crate::table::Table;

pub fn compare_images(a: &Path, b: &Path, args: &Args, console: Console) -> Result<Outcome> {
    args.check_diff_file()?;
    let (name, mut page) = start(a, b, args)?;
    let finding = compare_pair(&name, [a, b], args.diff.as_deref(), args, &mut page)?;
    let Some(figures) = &finding.figures else {
        return outcome(&[Finding { status: Status::Error, ..finding }]);
    };
    page.write()?;
    let mut table = Table::new(2);
    figures_text(figures).into_iter().for_each(|row| table.row(row));
    let [word, _, faults] = finding.row();
    table.row([word, faults]);
    console.result(&finding, table)?;
    outcome(&[finding])
}

pub fn compare_folders(a: &Path, b: &Path, args: &Args, console: Console) -> Result<Outcome> {
    let (title, mut page) = start(a, b, args)?;
    let (in_a, in_b) = (images_under(a)?, images_under(b)?);
    let heat_maps = in_a.intersection(&in_b).filter_map(|file| heat_map_of(file, args));
    let sides = [(a, &in_a), (b, &in_b)].into_iter();
    (args.guard(heat_maps)?)
        .spare(|| sides.flat_map(|(folder, files)| files.iter().map(|file| folder.join(file))))?;
    let mut findings = Vec::new();
    for file in in_a.union(&in_b) {
        let name = file.display().to_string();
        let lacking = [(a, &in_a), (b, &in_b)].into_iter().find(|(_, has)| !has.contains(file));
        let compared = match lacking {
            Some((folder, _)) => {
                Err(Finding::failed(&name, format!("missing from {}", folder.display())))
            }
            None => compare_in_folders(file, [a, b], args, &mut page)
                .map_err(|error| Finding::error(&name, error)),
        };
        if let Err(unpictured) = &compared {
            page.add(|| Ok(unpictured.entry()))?;
        }
        findings.push(compared.unwrap_or_else(|finding| finding));
    }
    if findings.is_empty() {
        return Err(Error::Invalid(format!("{title}: neither holds a PNG, EXR or NPY file")));
    }
    page.write()?;
    let mut table = Table::new(3);
    findings.iter().for_each(|finding| table.row(finding.row()));
    console.result(&folder_summary(&findings), format!("{table}{}", tally(&findings)))?;
    outcome(&findings)
}

fn start(a: &Path, b: &Path, args: &Args) -> Result<(String, Page)> {
    let title = format!("{} and {}", a.display(), b.display());
    let page = Page::new(args.report.as_deref(), &title)?;
    Ok((title, page))
}

fn compare_in_folders(
    file: &Path,
    [a, b]: [&Path; 2],
    args: &Args,
    page: &mut Page,
) -> Result<Finding> {
    let diff = heat_map_of(file, args);
    diff.as_deref().map(create_parent).transpose()?;
    let name = file.display().to_string();
    compare_pair(&name, [&a.join(file), &b.join(file)], diff.as_deref(), args, page)
}

/// The old extension stays, or a.exr and a.npy would share a heat map.
fn heat_map_of(file: &Path, args: &Args) -> Option<PathBuf> {
    args.diff.as_ref().map(|folder| folder.join(file).with_added_extension("diff.png"))
}

fn compare_pair(
    name: &str,
    paths: [&Path; 2],
    diff: Option<&Path>,
    args: &Args,
    page: &mut Page,
) -> Result<Finding> {
    let (a, b) = (image::read(paths[0])?, image::read(paths[1])?);
    let labels = paths.map(Path::to_string_lossy);
    let pictures = [(&*labels[0], &a), (&*labels[1], &b)];
    let (finding, comparison) = page.compare(name, pictures, &args.limits)?;
    if let (Some(path), Some(comparison)) = (diff, comparison) {
        comparison.heat_map().write_png(path)?;
    }
    Ok(finding)
}

/// The image files at any depth, by their paths from `root`. Links to folders are not followed,
/// as they may form a loop.
fn images_under(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let (mut images, mut folders) = (BTreeSet::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| Error::Read { path: root.join(&folder), cause };
        for entry in root.join(&folder).read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let path = folder.join(entry.file_name());
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if entry.file_type().map_err(unreadable)?.is_dir() {
                folders.push(path);
            } else if Format::of(&path).is_ok() {
                images.insert(path);
            }
        }
    }
    Ok(images)
}

/// The keys of a single comparison, summed or at their worst, and then each file's.
fn folder_summary(findings: &[Finding]) -> Value {
    let figures = || findings.iter().filter_map(|finding| finding.figures);
    json!({
        "status": findings.iter().map(|finding| finding.status).max(),
        "differing_pixels": figures().map(|of| of.differing_pixels).sum::<u64>(),
        "non_finite_pixels": figures().map(|of| of.non_finite_pixels).sum::<u64>(),
        "max_error": figures().map(|of| of.max_error).reduce(f64::max),
        "psnr": figures().filter_map(|of| of.psnr).reduce(f64::min),
        "flip_mean": figures().filter_map(|of| of.flip_mean).reduce(f64::max),
        "files": findings,
    })
}
