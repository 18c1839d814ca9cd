//! What every loader needs: the options, a place for warnings, and the files that a scene names.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rastrum_core::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use crate::{LoadOptions, Missing, MissingKind, Parsed, Progress, limits, text};

/// More than this many warnings are only counted.
const MAX_WARNINGS: usize = 100;
/// Where exporters and asset stores put the files that a model names without a folder.
const USUAL_FOLDERS: [&str; 7] =
    ["textures", "texture", "tex", "images", "maps", "../textures", "../materials/textures"];

/// A path that stands for the scene that is built in, a raked gravel garden. It asks for shadows.
pub const DEMO_SCENE: &str = "builtin:demo";

/// Reads a whole file. Anything else, such as a pipe that might never end, is refused.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    if path.as_os_str() == DEMO_SCENE {
        return Ok(include_bytes!("garden.glb").into());
    }
    let failed = |cause| Error::Read { path: path.into(), cause };
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" };
        return Err(failed(io::Error::other(what)));
    }
    limits::FILE_BYTES.check(metadata.len()).map_err(|reason| failed(io::Error::other(reason)))?;
    fs::read(path).map_err(failed)
}

/// Bytes that a scene holds, or the file that it names for them.
pub enum Source<'a> {
    Bytes(Cow<'a, [u8]>),
    File(PathBuf),
}

/// What is equal for two sources that are the same bytes, however each was named.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Memory { address: usize, length: usize },
    File(PathBuf),
}

impl<'a> Source<'a> {
    fn identity(&self) -> Identity {
        match self {
            Self::Bytes(bytes) => {
                Identity::Memory { address: bytes.as_ptr().addr(), length: bytes.len() }
            }
            Self::File(path) => {
                Identity::File(path.canonicalize().unwrap_or_else(|_| path.clone()))
            }
        }
    }

    pub fn byte_count(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(path) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
        }
    }

    pub fn bytes(&self) -> Parsed<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::File(path) => read_file(path).map(Cow::Owned).map_err(|error| error.to_string()),
        }
    }

    pub fn into_bytes(self) -> Parsed<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::File(_) => Ok(Cow::Owned(self.bytes()?.into_owned())),
        }
    }
}

/// What became of the files that a scene names.
#[derive(Default)]
pub struct Named {
    /// Those to be read, each as it was before that.
    pub read: Vec<(PathBuf, fs::Metadata)>,
    pub unread: Vec<PathBuf>,
    pub missing: Vec<Missing>,
}

impl Named {
    pub fn append(&mut self, other: &mut Self) {
        self.read.append(&mut other.read);
        self.unread.append(&mut other.unread);
        self.missing.append(&mut other.missing);
    }
}

/// Drops the repeats among `sources`. Also returns, for each of them, its place among those kept.
pub fn distinct<'a>(sources: Vec<Source<'a>>) -> (Vec<Source<'a>>, Vec<usize>) {
    let (mut kept, mut known) = (Vec::new(), HashMap::new());
    let place = |source: Source<'a>| {
        *known.entry(source.identity()).or_insert_with(|| {
            kept.push(source);
            kept.len() - 1
        })
    };
    let places = sources.into_iter().map(place).collect();
    (kept, places)
}

/// The state of one call of `load`.
pub struct Context<'a> {
    pub options: &'a LoadOptions,
    /// The file being read. The names in it are relative to its folder.
    pub path: PathBuf,
    pub files: Named,
    /// What `LoadOptions::channels` could have named.
    pub channel_names: BTreeSet<String>,
    pub progress: Progress,
    /// The real path of the folder that no file may lie outside, if there is one.
    fence: Option<PathBuf>,
    /// Each folder's entries by their folded names, so that a folder is listed only once.
    listings: HashMap<PathBuf, HashMap<String, OsString>>,
    warnings: Vec<String>,
    warned: HashSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(path: &Path, options: &'a LoadOptions) -> Result<Self> {
        let fence = options.confine.then(|| folder_of(path).canonicalize()).transpose();
        let fence = fence.map_err(|cause| Error::Read { path: path.into(), cause })?;
        Ok(Self::within(fence, path, options))
    }

    fn within(fence: Option<PathBuf>, path: &Path, options: &'a LoadOptions) -> Self {
        let (files, channel_names, progress, listings, warnings, warned) = Default::default();
        let path = path.into();
        Self { options, path, files, channel_names, progress, fence, listings, warnings, warned }
    }

    /// The context for a file that the current one places. It stays within the same fence.
    pub fn nested<'b>(&self, path: &Path, options: &'b LoadOptions) -> Context<'b> {
        let progress = self.progress.clone();
        Context { progress, ..Context::within(self.fence.clone(), path, options) }
    }

    /// Records `warning`, once however often it comes.
    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = text::one_line(&warning.into());
        if self.warned.insert(warning.clone()) && self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        if self.warned.len() > MAX_WARNINGS {
            self.warnings.push(format!("and {} more warnings", self.warned.len() - MAX_WARNINGS));
        }
        self.warnings
    }

    /// Records that a drawn surface lacks what the file calls `name`.
    pub fn miss(&mut self, kind: MissingKind, name: &str) {
        self.files.missing.push(Missing { kind, name: name.into() });
    }

    /// Records a file that `referrer` names, whether or not it will be read.
    pub fn mention(&mut self, referrer: &Path, name: &str) {
        let found = self.search(referrer, name);
        self.files.unread.extend(found);
    }

    /// Finds the file that the current file calls `name`.
    pub fn find(&mut self, name: &str) -> Parsed<PathBuf> {
        self.find_beside(&self.path.clone(), name)
    }

    /// Finds the file that `referrer` calls `name`, in order to read it.
    pub fn find_beside(&mut self, referrer: &Path, name: &str) -> Parsed<PathBuf> {
        let path = self.search(referrer, name)?;
        self.files.read.extend(path.metadata().map(|metadata| (path.clone(), metadata)));
        Ok(path)
    }

    /// Names come from other machines, so this forgives backslashes, letter case and leading
    /// folders that do not exist here.
    fn search(&mut self, referrer: &Path, name: &str) -> Parsed<PathBuf> {
        let mut fault = "was not found";
        let slashed = name.replace('\\', "/");
        let local = slashed.strip_prefix("file://").unwrap_or(&slashed);
        if is_url(name) {
            return Err(format!("{} is a URL, and none is ever fetched", text::quoted(name)));
        }
        let folder = folder_of(referrer);
        let parts: Vec<&str> = local.split('/').filter(|part| !part.is_empty()).collect();
        let last = &parts[parts.len().saturating_sub(1)..];
        // On Windows, merely asking after //host/share would contact that host.
        let as_written = (!local.starts_with("//")).then(|| folder.join(local));
        let tails = (parts.len().saturating_sub(32)..parts.len()).map(|at| parts[at..].to_vec());
        let usual = USUAL_FOLDERS.iter().map(|to| to.split('/').chain(last.to_vec()).collect());
        let mut guesses = tails.chain(usual);
        let mut candidate = as_written;
        loop {
            match candidate.filter(|path| path.is_file()) {
                Some(path) if self.allows(&path) => return Ok(path),
                Some(_) => fault = "lies outside the scene's folder",
                None => {}
            }
            let Some(guess) = guesses.next() else { break };
            candidate = self.walk(folder, &guess);
        }
        Err(format!("{} {fault}", text::quoted(name)))
    }

    fn allows(&self, path: &Path) -> bool {
        (self.fence.as_ref())
            .is_none_or(|fence| path.canonicalize().is_ok_and(|real| real.starts_with(fence)))
    }

    /// Follows `parts` from `folder`, taking a near match wherever there is no exact one.
    fn walk(&mut self, folder: &Path, parts: &[&str]) -> Option<PathBuf> {
        parts.iter().try_fold(folder.to_owned(), |folder, part| {
            let exact = folder.join(part);
            if exact.exists() {
                return Some(exact);
            }
            let listing = self.listings.entry(folder.clone()).or_insert_with(|| list(&folder));
            Some(folder.join(listing.get(&fold(part))?))
        })
    }
}

/// A scheme has at least two letters, so `C://art` is a folder on a drive.
fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| {
        let is_scheme = scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        scheme.len() > 1 && is_scheme && scheme != "file"
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn list(folder: &Path) -> HashMap<String, OsString> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    // Of names that fold alike, the same one must win on every machine.
    names.sort();
    names
        .into_iter()
        .map(|name| (fold(&text::decode_string(name.as_encoded_bytes())), name))
        .collect()
}

/// Removes the differences that Windows and macOS ignore in a name.
fn fold(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}
