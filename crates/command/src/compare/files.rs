//! Comparing image files, and folders of them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{self, Comparison, Format};
use rastrum::{Error, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::finding::{Finding, Status, figures_text, outcome, tally};
use super::{Args, Limits, Page, junit, layers};
use crate::Outcome;
use crate::console::{self, Console};
use crate::files::{create_parent, has_extension};
use crate::table::Table;

/// Images that cannot be decoded. In a folder they pass only if their bytes are equal.
const OTHER_IMAGES: [&str; 14] = [
    "avif", "bmp", "gif", "hdr", "jpeg", "jpg", "npz", "pfm", "pgm", "ppm", "tga", "tif", "tiff",
    "webp",
];

pub fn compare_images(a: &Path, b: &Path, args: &Args, console: Console) -> Result<Outcome> {
    args.check_diff_file()?;
    let (name, mut page) = start(a, b, args)?;
    let rules = (&args.layer[..], &args.limits);
    let mut finding = compare_pair(&name, [a, b], args.diff.as_deref(), rules, &mut page)?;
    if finding.is_mismatch {
        finding.status = Status::Error;
    }
    junit::write(args.junit.as_deref(), &name, std::slice::from_ref(&finding))?;
    if finding.is_mismatch {
        return outcome(&[finding]);
    }
    page.write()?;
    let mut table = Table::new(2);
    finding.figures.iter().flat_map(figures_text).for_each(|row| table.row(row));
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
    for rule in &args.limits_for {
        if !in_a.union(&in_b).any(|file| rule.matches(file)) {
            console::warn(format_args!("no image matches --limits-for {}", rule.pattern));
        }
    }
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
    junit::write(args.junit.as_deref(), &title, &findings)?;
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
    let (name, paths) = (file.display().to_string(), [a.join(file), b.join(file)]);
    if Format::of(file).is_err() {
        return compare_bytes(&name, &paths, page);
    }
    let diff = heat_map_of(file, args);
    diff.as_deref().map(create_parent).transpose()?;
    let rules = (&args.layer[..], args.limits_of(file));
    compare_pair(&name, [&paths[0], &paths[1]], diff.as_deref(), rules, page)
}

fn compare_bytes(name: &str, [a, b]: &[PathBuf; 2], page: &mut Page) -> Result<Finding> {
    let read =
        |path: &Path| std::fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause });
    let fault = "the files differ, and only PNG, JPEG, WebP, EXR and NPY can be measured";
    let faults = (read(a)? != read(b)?).then(|| fault.into());
    let finding = Finding::new(name, None, faults.into_iter().collect());
    page.add(|| Ok(finding.entry()))?;
    Ok(finding)
}

/// The old extension stays, or a.exr and a.npy would share a heat map.
fn heat_map_of(file: &Path, args: &Args) -> Option<PathBuf> {
    args.diff.as_ref().map(|folder| folder.join(file).with_added_extension("diff.png"))
}

fn compare_pair(
    name: &str,
    paths: [&Path; 2],
    diff: Option<&Path>,
    rules: (&[String], &Limits),
    page: &mut Page,
) -> Result<Finding> {
    let (a, b) = (image::read_layers(paths[0])?, image::read_layers(paths[1])?);
    let labels = paths.map(Path::to_string_lossy);
    let files = [(&*labels[0], &a), (&*labels[1], &b)];
    let (finding, comparisons) = layers::compare(name, files, rules, page)?;
    if let Some(path) = diff
        && let Some(heat_map) = Comparison::joint_heat_map(&comparisons)
    {
        heat_map.write_png(path)?;
    }
    Ok(finding)
}

/// The image files at any depth and through links, by their paths from `root`.
fn images_under(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let walk = WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()));
    let mut images = BTreeSet::new();
    for entry in walk {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() || !is_image(entry.path()) => continue,
            Ok(entry) => entry.into_path(),
            // What a loop leads to is listed already.
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => match error.path().unwrap_or(root).to_owned() {
                // A broken link with no extension may stand for a folder. Reading it will fail.
                link if link.is_symlink() && !link.exists() => {
                    let is_hidden = link.file_name().is_some_and(is_hidden);
                    if is_hidden || (link.extension().is_some() && !is_image(&link)) {
                        continue;
                    }
                    link
                }
                path => return Err(Error::Read { path, cause: error.into() }),
            },
        };
        images.insert(path.strip_prefix(root).unwrap_or(&path).to_owned());
    }
    Ok(images)
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_image(path: &Path) -> bool {
    Format::of(path).is_ok() || has_extension(path, &OTHER_IMAGES)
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
