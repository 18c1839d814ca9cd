//! Which output goes to which file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rastrum::unstable::image::{Format, check_writable};
use rastrum::{Error, Image, Output, Result, Settings, Tonemap, WriteOptions};

const VIEW_FIELD: &str = "{view";

/// An output and its path, in which `{view}` or `{view:04}` stands for the view's number.
#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    pub output: Output,
    pub pattern: PathBuf,
}

impl Save {
    pub fn new(output: Output, pattern: PathBuf) -> Self {
        Self { output, pattern }
    }

    pub fn path(&self, view: usize) -> PathBuf {
        self.pattern.to_str().map_or_else(|| self.pattern.clone(), |text| fill(text, view).into())
    }

    /// Fails as `write` would for a bad name or folder, before any time is spent.
    pub fn check(&self, options: &WriteOptions) -> Result<()> {
        let first = self.path(0);
        match self.numbered_folder() {
            // The file's own folder is still to be made, so try its name where that will be.
            Some(folder) => {
                let beside = folder.with_file_name(first.file_name().unwrap_or_default());
                check_writable(beside, self.output, options)
            }
            None => check_writable(first, self.output, options),
        }
    }

    pub fn write(&self, view: usize, image: &Image, options: &WriteOptions) -> Result<()> {
        let path = self.path(view);
        if self.numbered_folder().is_some() {
            crate::files::create_parent(&path)?;
        }
        rastrum::save(path, image, self.output, options)
    }

    /// The outermost folder whose name holds the view's number.
    fn numbered_folder(&self) -> Option<&Path> {
        let is_numbered =
            |folder: &&Path| folder.to_str().is_some_and(|text| fill(text, 0) != text);
        self.pattern.ancestors().skip(1).take_while(is_numbered).last()
    }

    /// Float files hold linear light, which a tone map would spoil.
    fn wants_linear_color(&self) -> bool {
        self.output == Output::Color && !matches!(Format::of(&self.pattern), Ok(Format::Png))
    }
}

impl FromStr for Save {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, path) = (text.split_once('='))
            .ok_or_else(|| Error::Invalid("write NAME=PATH, such as depth=depth.exr".into()))?;
        Ok(Self::new(name.parse()?, path.into()))
    }
}

pub fn help() -> String {
    let names: Vec<&str> = Output::ALL.iter().map(|output| output.name()).collect();
    format!(
        "Save an output as PNG, EXR or NPY; {{view}} or {{view:04}} in the path numbers the views \
         from 0 [names: {}]",
        names.join(", ")
    )
}

/// Fails if one file would be written twice.
pub fn check_distinct(saves: &[Save], view_count: usize) -> Result<()> {
    let mut seen = HashSet::new();
    for save in saves {
        if view_count > 1 && save.path(0) == save.path(1) {
            let reason =
                format!("one file cannot hold {view_count} views: put {{view}} in its name");
            return Err(Error::File { path: save.pattern.clone(), reason });
        }
        for path in (0..view_count).map(|view| save.path(view)) {
            if !seen.insert(std::path::absolute(&path).unwrap_or_else(|_| path.clone())) {
                return Err(Error::File { path, reason: "two outputs would be saved here".into() });
            }
        }
    }
    Ok(())
}

/// The files that one frame's settings can fill.
pub struct Pass {
    pub settings: Settings,
    pub saves: Vec<Save>,
}

impl Pass {
    /// One pass, or two if colour is wanted both tone-mapped and linear.
    pub fn plan(saves: &[Save], settings: &Settings) -> Vec<Self> {
        let any_linear = saves.iter().any(Save::wants_linear_color);
        let (mapped, plain): (Vec<Save>, Vec<Save>) = saves.iter().cloned().partition(|save| {
            let shown = save.output == Output::Color && !save.wants_linear_color();
            settings.tonemap != Tonemap::None && (shown || !any_linear)
        });
        let passes = [(mapped, settings.tonemap), (plain, Tonemap::None)].into_iter();
        (passes.filter(|(saves, _)| !saves.is_empty()))
            .map(|(saves, tonemap)| {
                let mut settings = settings.clone();
                settings.tonemap = tonemap;
                settings.outputs = saves.iter().map(|save| save.output).collect();
                settings.outputs.sort();
                settings.outputs.dedup();
                Self { settings, saves }
            })
            .collect()
    }
}

/// Replaces each `{view}` and `{view:0N}` of `pattern`. Other braces are part of the name.
fn fill(pattern: &str, view: usize) -> String {
    let mut pieces = pattern.split(VIEW_FIELD);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let field = piece.split_once('}').and_then(|(format, rest)| match format {
            "" => Some((0, rest)),
            _ => Some((format.strip_prefix(':')?.trim_end_matches('d').parse::<u8>().ok()?, rest)),
        });
        filled += &match field {
            Some((width, rest)) => format!("{view:0width$}{rest}", width = width.into()),
            None => format!("{VIEW_FIELD}{piece}"),
        };
    }
    filled
}

#[test]
fn views_are_numbered_in_paths() {
    assert_eq!(fill("{view}/a_{view:04}_{view:02d}.png", 7), "7/a_0007_07.png");
    assert_eq!(fill("{viewer} {view {x}.png", 7), "{viewer} {view {x}.png");
}
