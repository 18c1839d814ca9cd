//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rastrum_core::{Error, Result};
use tempfile::{NamedTempFile, TempPath};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes `bytes` to `path`. If that fails or the process dies, what was there stays.
///
/// A symbolic link is followed, and a file that is replaced keeps its permissions.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    stream_atomically(path.as_ref(), |file| file.write_all(bytes.as_ref()))
}

/// Fails as [`write_atomically`] would for a bad path, but leaves everything as it was.
pub fn check_path(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    Destination::open(path).map(drop).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Like [`write_atomically`], for content that `fill` produces piece by piece.
pub(crate) fn stream_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    draft(path, fill)?.map_or(Ok(()), Draft::persist)
}

/// Files that stand or fall together. Dropping it before `complete` leaves all as it was.
///
/// A new file appears at once, so that a long job shows its progress. Replacements wait.
#[derive(Default)]
pub struct Delivery {
    created: Mutex<Vec<PathBuf>>,
    replacements: Mutex<Vec<Draft>>,
}

impl Delivery {
    /// Like [`write_atomically`].
    pub fn add(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        match draft(path.as_ref(), |file| file.write_all(bytes.as_ref()))? {
            Some(draft) if draft.target.exists() => lock(&self.replacements).push(draft),
            Some(draft) => {
                let target = draft.target.clone();
                draft.persist()?;
                lock(&self.created).push(target);
            }
            None => {}
        }
        Ok(())
    }

    /// Keeps the new files and replaces the old ones.
    pub fn complete(&self) -> Result<()> {
        lock(&self.created).clear();
        lock(&self.replacements).drain(..).try_for_each(Draft::persist)
    }

    /// Deletes the replacements that are waiting, for a process that is about to be ended.
    pub fn abandon(&self) {
        lock(&self.replacements).clear();
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        lock(&self.created).iter().for_each(|path| _ = fs::remove_file(path));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A whole file beside its target, which is deleted unless it persists.
struct Draft {
    file: TempPath,
    target: PathBuf,
}

impl Draft {
    fn persist(self) -> Result<()> {
        let Self { file, target } = self;
        file.persist(&target).map_err(|failure| Error::Write { path: target, cause: failure.error })
    }
}

/// A pipe or device has no draft: it gets the content at once.
fn draft(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Option<Draft>> {
    let fill_file = |file: &File| {
        let mut buffered = BufWriter::new(file);
        fill(&mut buffered)?;
        buffered.flush()
    };
    let outcome = Destination::open(path).and_then(|destination| match destination {
        Destination::Stream => fill_file(&File::options().write(true).open(path)?).map(|()| None),
        Destination::File { draft, target } => {
            fill_file(draft.as_file())?;
            Ok(Some(Draft { file: draft.into_temp_path(), target }))
        }
    });
    outcome.map_err(|cause| Error::Write { path: path.into(), cause })
}

enum Destination {
    /// A pipe or device, which renaming would destroy.
    Stream,
    /// A draft beside the file that it will replace.
    File { draft: NamedTempFile, target: PathBuf },
}

impl Destination {
    fn open(path: &Path) -> io::Result<Self> {
        let permissions = match fs::metadata(path) {
            Ok(old) if old.is_dir() => {
                return Err(fault(ErrorKind::IsADirectory, "it is a folder"));
            }
            Ok(old) if !old.is_file() => return Ok(Self::Stream),
            Ok(old) if old.permissions().readonly() => {
                return Err(fault(ErrorKind::PermissionDenied, "the file is read-only"));
            }
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        if path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(fault(ErrorKind::InvalidInput, "it does not name a file"));
        }
        let target = follow_links(path);
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        let draft = create_draft(folder.unwrap_or(Path::new(".")))?;
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set, which is no reason to lose the image.
            let _ = draft.as_file().set_permissions(permissions);
        }
        Ok(Self::File { draft, target })
    }
}

/// Unlike `canonicalize`, this follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { break };
        path.pop();
        path.push(next);
    }
    path
}

/// Creates the file itself, because `tempfile` would make it private and put its name in errors.
fn create_draft(folder: &Path) -> io::Result<NamedTempFile> {
    let draft = tempfile::Builder::new()
        .prefix(".rastrum-")
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path));
    draft.map_err(|error| match error.kind() {
        ErrorKind::NotFound if !folder.exists() => {
            fault(ErrorKind::NotFound, &format!("the folder {} does not exist", folder.display()))
        }
        _ => error,
    })
}

fn fault(kind: ErrorKind, text: &str) -> io::Error {
    io::Error::new(kind, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        write_atomically(&path, "good").unwrap();
        let failure = stream_atomically(&path, |file| {
            file.write_all(&[0; 1 << 16])?;
            Err(io::Error::other("the disk is full"))
        });
        assert!(failure.unwrap_err().to_string().ends_with("kept: the disk is full"));
        check_path(&path).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"good");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn bad_paths_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let fault = |name| check_path(folder.path().join(name)).unwrap_err().to_string();
        assert!(fault("").ends_with("it is a folder"));
        assert!(fault("new/").ends_with("it does not name a file"));
        assert!(fault("missing/a.png").ends_with("missing does not exist"));
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_are_those_of_a_plain_write() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [plain, real, link] = ["plain", "real", "link"].map(|name| folder.path().join(name));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        symlink("real", &link).unwrap();
        write_atomically(&link, "first").unwrap();
        assert_eq!(mode(&real), mode(&plain));
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomically(&link, "second").unwrap();
        assert_eq!((mode(&real), fs::read(&real).unwrap()), (0o640, b"second".to_vec()));
        assert!(link.is_symlink());
    }
}
