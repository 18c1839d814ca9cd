//! Keeps a command from writing over a file that it reads, or two things to one file.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use rastrum::{Error, Result};

use crate::files::absolute;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The files that a command will write. It names them all first, and then its inputs.
#[derive(Clone, Default)]
pub struct Guard {
    /// Those that are there already, which are the only ones that can be inputs.
    replaced: HashMap<FileId, PathBuf>,
}

impl Guard {
    /// Fails if two of `outputs` are one file.
    pub fn new(outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let (mut guard, mut places) = (Self::default(), Places::default());
        check_distinct(outputs, |path| {
            let place = places.of(path);
            let Ok(metadata) = fs::metadata(path).or_else(|_| fs::metadata(&place)) else {
                return FileId::Place(place);
            };
            let id = FileId::new(path, &metadata);
            guard.replaced.extend(metadata.is_file().then(|| (id.clone(), path.into())));
            id
        })?;
        Ok(guard)
    }

    /// Fails if one of the inputs is an output. Finding them may take a load, so `inputs` is called
    /// only if something would be replaced.
    pub fn spare<Paths>(&self, inputs: impl FnOnce() -> Paths) -> Result<()>
    where
        Paths: IntoIterator<Item: AsRef<Path>>,
    {
        if self.replaced.is_empty() {
            return Ok(());
        }
        inputs().into_iter().try_for_each(|input| {
            let output = FileId::of(input.as_ref()).and_then(|id| self.replaced.get(&id));
            output.map_or(Ok(()), |output| Err(is_an_input(output, input.as_ref())))
        })
    }
}

/// The same check the other way round, for inputs that many sets of outputs are held against.
#[derive(Clone)]
pub struct Spared(HashMap<FileId, PathBuf>);

impl Spared {
    pub fn new(inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(inputs.into_iter().filter_map(|path| Some((FileId::of(&path)?, path))).collect())
    }

    pub fn check(&self, output: &Path) -> Result<()> {
        let input = FileId::of(output).and_then(|id| self.0.get(&id));
        input.map_or(Ok(()), |input| Err(is_an_input(output, input)))
    }
}

fn is_an_input(output: &Path, input: &Path) -> Error {
    let alias = if input == output { String::new() } else { format!(" ({})", input.display()) };
    let reason = format!("it is an input{alias}, so it cannot be an output");
    Error::File { path: output.into(), reason }
}

/// Fails if two of `outputs` have the same `key`.
pub fn check_distinct<Key: Eq + Hash>(
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    mut key: impl FnMut(&Path) -> Key,
) -> Result<()> {
    let mut seen = HashSet::new();
    let twice = outputs.into_iter().find(|path| !seen.insert(key(path.as_ref())));
    twice.map_or(Ok(()), |path| {
        let reason = "two outputs would be saved here".into();
        Err(Error::File { path: path.as_ref().into(), reason })
    })
}

/// The same for all names of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum FileId {
    #[cfg(unix)]
    Inode(u64, u64),
    Place(PathBuf),
}

impl FileId {
    fn of(path: &Path) -> Option<Self> {
        Some(Self::new(path, &fs::metadata(path).ok()?))
    }

    #[cfg(unix)]
    fn new(_: &Path, metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self::Inode(metadata.dev(), metadata.ino())
    }

    #[cfg(not(unix))]
    fn new(path: &Path, _: &Metadata) -> Self {
        Self::Place(Places::default().of(path))
    }
}

/// Says where paths lead through links and `..`, whether or not anything is there yet. There may be
/// a million, so the disk is asked once for each folder.
#[derive(Default)]
pub struct Places(HashMap<PathBuf, PathBuf>);

impl Places {
    pub fn of(&mut self, path: &Path) -> PathBuf {
        self.follow(&absolute(path), &mut { MAX_LINKS })
    }

    fn follow(&mut self, path: &Path, links_left: &mut usize) -> PathBuf {
        let Some(parent) = path.parent() else { return path.into() };
        let mut folder = self.0.get(parent).cloned().unwrap_or_else(|| {
            let folder = self.follow(parent, links_left);
            self.0.insert(parent.into(), folder.clone());
            folder
        });
        let Some(name) = path.file_name() else {
            folder.pop();
            return folder;
        };
        match fs::read_link(folder.join(name)) {
            Ok(target) if *links_left > 0 => {
                *links_left -= 1;
                self.follow(&folder.join(target), links_left)
            }
            _ => folder.join(name),
        }
    }
}
