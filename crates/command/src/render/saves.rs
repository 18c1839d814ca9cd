//! Which output goes to which file.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use rastrum::unstable::image::{
    Format, VideoFormat, check_derived_format, check_format, check_path,
};
use rastrum::{
    CalibratedCamera, DerivedOutput, Error, Output, Result, SaveOptions, Settings, Tonemap,
};

use super::content::Content;
use crate::files::{create_parent, outermost_missing};

const VIEW_FIELD: &str = "{view";
const FRAME_FIELD: &str = "{frame";
const NAME_FIELD: &str = "{name}";
const PICTURE_EXTENSIONS: [&str; 9] =
    ["jpg", "jpeg", "png", "tif", "tiff", "bmp", "webp", "exr", "npy"];

/// An output and its path, in which `{view}` or `{view:04}` stands for the view's number, and
/// `{name}` for its name. With a range of times, `{frame}` is the time's number.
#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    pub content: Content,
    pub pattern: PathBuf,
    /// A view that has none goes by its number.
    pub names: Arc<[String]>,
    /// How many times each camera is drawn at, if there is a range of them.
    pub frames: Option<usize>,
    /// What `{view}` stands for, if that is not the camera's place.
    pub numbers: Arc<[usize]>,
    /// Whether it is part of a BOP scene, whose folders are made and whose colour has no alpha.
    pub is_bop: bool,
    /// Whether views in a row have one file, which makes a WebP an animated one.
    pub is_shared: bool,
}

impl Save {
    pub fn new(output: Output, pattern: PathBuf) -> Self {
        Self::of(Content::Drawn(output), pattern)
    }

    fn of(content: Content, pattern: PathBuf) -> Self {
        let (names, frames, numbers, is_bop, is_shared) = Default::default();
        Self { content, pattern, names, frames, numbers, is_bop, is_shared }
    }

    pub fn is(&self, output: Output) -> bool {
        self.content == Content::Drawn(output)
    }

    pub fn is_flow(&self) -> bool {
        self.content == Content::Derived(DerivedOutput::Flow)
    }

    /// One whose views are in `files`, which all have one extension.
    pub fn of_files(name: &str, files: &[String]) -> Result<Self> {
        fn split(file: &str) -> (&str, &str) {
            file.split_at(file.rfind('.').unwrap_or(file.len()))
        }
        let ending = files.first().map_or("", |file| split(file).1);
        let names = files.iter().map(|file| split(file).0.to_owned()).collect();
        let mut save =
            Self { names, ..Self::of(name.parse()?, format!("{NAME_FIELD}{ending}").into()) };
        save.set_view_count(files.len());
        Ok(save)
    }

    /// The file of one of a shot's views. A camera's frames are views in a row, and views in a row
    /// may share a video.
    pub fn path(&self, view: usize) -> PathBuf {
        let Some(pattern) = self.pattern.to_str() else { return self.pattern.clone() };
        let numbered = self.numbered(pattern, view);
        let view = view / self.frames.unwrap_or(1);
        let name = self.names.get(view).filter(|name| !name.is_empty());
        numbered.replace(NAME_FIELD, name.unwrap_or(&view.to_string())).into()
    }

    fn numbered(&self, text: &str, view: usize) -> String {
        match self.frames {
            Some(frames) => {
                fill(&fill(text, VIEW_FIELD, view / frames), FRAME_FIELD, view % frames)
            }
            None => fill(text, VIEW_FIELD, self.numbers.get(view).copied().unwrap_or(view)),
        }
    }

    pub fn video(&self) -> Option<VideoFormat> {
        VideoFormat::of(&self.pattern).filter(|&it| it != VideoFormat::WebP || self.is_shared)
    }

    pub fn set_view_count(&mut self, count: usize) {
        self.is_shared = count > 1 && self.path(0) == self.path(1);
    }

    pub fn is_jpeg(&self) -> bool {
        matches!(Format::of(&self.pattern), Ok(Format::Jpeg))
    }

    /// Whether its files hold colour as 8-bit sRGB, and not as linear light.
    pub fn is_srgb8(&self) -> bool {
        self.video().is_some() || Format::of(&self.pattern).is_ok_and(Format::is_srgb8)
    }

    /// The part of [`Self::check`] that does not look at the disk.
    pub fn check_format(&self, options: &SaveOptions) -> Result<()> {
        let output = match &self.content {
            Content::Drawn(output) => *output,
            Content::Derived(derived) => return check_derived_format(&self.pattern, derived),
        };
        match (self.video(), Format::of(&self.pattern)) {
            (Some(video), _) => video.check(&self.pattern, output),
            (None, Err(Error::File { path, reason })) => {
                Err(Error::File { path, reason: reason + ", or in .gif, .apng or .mp4 for video" })
            }
            _ => check_format(&self.pattern, output, options),
        }
    }

    /// Fails as writing would for a bad name or folder, before any time is spent.
    pub fn check(&self, options: &SaveOptions) -> Result<()> {
        self.check_format(options)?;
        self.check_place()
    }

    /// The part of [`Self::check`] that looks at the disk.
    pub fn check_place(&self) -> Result<()> {
        let first = self.path(0);
        match self.numbered_folder() {
            // The file's own folder is still to be made, so try its name where that will be.
            Some(folder) => {
                let beside = folder.with_file_name(first.file_name().unwrap_or_default());
                check_path(beside)
            }
            None => check_path(first),
        }
    }

    /// Makes the folders on the way to `view`'s file, if they are numbered.
    pub fn create_folders(&self, view: usize) -> Result<()> {
        self.numbered_folder().map_or(Ok(()), |_| create_parent(&self.path(view)))
    }

    /// The outermost part of the pattern that may stand for a folder which is to be made.
    fn numbered_folder(&self) -> Option<&Path> {
        let varies = |part: &&Path| {
            let text = part.to_str().unwrap_or_default();
            text.contains(NAME_FIELD) || (*part != self.pattern && self.numbered(text, 0) != text)
        };
        let lacking = self.is_bop.then(|| outermost_missing(self.pattern.parent()?)).flatten();
        lacking.or(self.pattern.ancestors().filter(varies).last())
    }

    /// What is drawn if it holds `output`. Float files hold linear light, which a tone map would spoil.
    pub fn drawn_output(&self, output: Output, settings: &Settings) -> Output {
        let is_mapped = output == Output::Color && settings.tonemap != Tonemap::None;
        if is_mapped && !self.is_srgb8() { Output::LinearColor } else { output }
    }
}

impl FromStr for Save {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, path) = (text.split_once('='))
            .ok_or_else(|| Error::Invalid("write NAME=PATH, such as depth=depth.exr".into()))?;
        Ok(Self::of(name.parse()?, path.into()))
    }
}

/// The names of the views' pictures without their extensions, and unable to leave a folder.
pub fn view_names(views: &[CalibratedCamera]) -> Arc<[String]> {
    let sanitized = |view: &CalibratedCamera| {
        let is_picture = |ending: &str| PICTURE_EXTENSIONS.contains(&&*ending.to_lowercase());
        let split = view.name.rsplit_once('.').filter(|(_, ending)| is_picture(ending));
        let parts = split.map_or(&*view.name, |(stem, _)| stem).split(['/', '\\', ':']);
        parts.filter(|part| !["", ".", ".."].contains(part)).collect::<Vec<_>>().join("/")
    };
    views.iter().map(sanitized).collect()
}

pub fn help() -> String {
    format!(
        "Save an output as PNG, EXR or NPY, or colour as JPEG, WebP, GIF, APNG or MP4; {{view}} or \
         {{view:04}} in the path numbers the views from 0, {{frame}} numbers the times, and \
         {{name}} is the name of a view of --cameras [names: {}]",
        DerivedOutput::all_names()
    )
}

/// Every file of `saves`. Fails for a pattern that cannot tell the views apart.
pub fn all_paths(saves: &[Save], view_count: usize) -> Result<impl Iterator<Item = PathBuf>> {
    for save in saves.iter().filter(|save| save.video().is_none()) {
        let frames = save.frames.unwrap_or(1);
        for (next, count, field) in [(1, frames, "frame"), (frames, view_count / frames, "view")] {
            if count > 1 && save.path(0) == save.path(next) {
                let reason =
                    format!("one file cannot hold {count} {field}s: put {{{field}}} in its name");
                return Err(Error::File { path: save.pattern.clone(), reason });
            }
        }
    }
    Ok(saves.iter().flat_map(move |save| {
        let is_video = save.video().is_some();
        let is_new =
            move |&view: &usize| !(is_video && view > 0 && save.path(view) == save.path(view - 1));
        (0..view_count).filter(is_new).map(|view| save.path(view))
    }))
}

/// Those of `saves` that are not derived, each after its output.
pub fn drawn(saves: &[Save]) -> impl Iterator<Item = (Output, &Save)> {
    saves.iter().filter_map(|save| Some((save.content.drawn()?, save)))
}

/// The settings of the one frame that fills all of `saves`, but for the derived ones.
pub fn frame_settings(saves: &[Save], settings: &Settings) -> Settings {
    let mut frame = settings.clone();
    frame.outputs =
        drawn(saves).map(|(output, save)| save.drawn_output(output, settings)).collect();
    frame.outputs.sort();
    frame.outputs.dedup();
    frame
}

/// Replaces each `field` of `pattern`, as in `{view}` and `{view:0N}`. Other braces are part of the name.
fn fill(pattern: &str, field: &str, number: usize) -> String {
    let mut pieces = pattern.split(field);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let format = piece.split_once('}').and_then(|(format, rest)| match format {
            "" => Some((0, rest)),
            _ => Some((format.strip_prefix(':')?.trim_end_matches('d').parse::<u8>().ok()?, rest)),
        });
        filled += &match format {
            Some((width, rest)) => format!("{number:0width$}{rest}", width = width.into()),
            None => format!("{field}{piece}"),
        };
    }
    filled
}

#[test]
fn views_are_numbered_in_paths() {
    assert_eq!(fill("{view}/a_{view:04}_{view:02d}.png", VIEW_FIELD, 7), "7/a_0007_07.png");
    assert_eq!(fill("{viewer} {view {x}.png", VIEW_FIELD, 7), "{viewer} {view {x}.png");
}

#[test]
fn a_views_name_cannot_leave_the_folder() {
    let camera = rastrum::Viewpoint::default().cameras(None, rastrum::Size::new(1, 1)).unwrap()[0];
    let views = ["./left/1.5.JPG", "../../{view}", "C:\\a.b", "/"]
        .map(|name| CalibratedCamera::new(name, camera, rastrum::Size::new(1, 1)));
    let save = Save { names: view_names(&views), ..Save::new(Output::Color, "{name}.png".into()) };
    let expected = ["left/1.5.png", "{view}.png", "C/a.b.png", "3.png"].map(Path::new);
    assert_eq!([0, 1, 2, 3].map(|view| save.path(view)), expected);
}
