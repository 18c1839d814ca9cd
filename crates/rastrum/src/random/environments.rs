//! A folder of environments, each of which is decoded when a view first draws it.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Environment, Error, Result, load_environment};

/// Decoded pictures are kept up to this many bytes, which is 170 of 1024 × 512.
const KEPT_BYTES: usize = 1 << 30;

/// The HDR and EXR files of a folder, in the order of their names.
pub struct Environments {
    files: Vec<PathBuf>,
    /// One for each file. It is locked while that is decoded, so that only one thread does so.
    decoded: Vec<Mutex<Option<Environment>>>,
    /// The decoded ones with their bytes, oldest first. Draws are even, so none is worth more.
    kept: Mutex<VecDeque<(usize, usize)>>,
    most_bytes: usize,
    hash: OnceLock<String>,
}

impl Environments {
    /// Those in the folder at `path`, or the one file there. Nothing is decoded yet.
    pub fn find(path: &Path) -> Result<Self> {
        let list = || -> io::Result<Vec<PathBuf>> {
            if fs::metadata(path)?.is_file() {
                return Ok(vec![path.into()]);
            }
            let all = path.read_dir()?.map(|entry| Ok(entry?.path()));
            Ok(all
                .collect::<io::Result<Vec<_>>>()?
                .into_iter()
                .filter(|path| is_picture(path))
                .collect())
        };
        let mut files = list().map_err(|cause| Error::Read { path: path.into(), cause })?;
        if files.is_empty() {
            let reason = "the folder holds no .hdr or .exr file".into();
            return Err(Error::File { path: path.into(), reason });
        }
        files.sort();
        let decoded = files.iter().map(|_| Mutex::default()).collect();
        Ok(Self {
            files,
            decoded,
            kept: Mutex::default(),
            most_bytes: KEPT_BYTES,
            hash: OnceLock::new(),
        })
    }

    /// There is at least one.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The name of one of the files, without its folder.
    pub fn name(&self, index: usize) -> String {
        self.files[index].file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// A hash of the files' names and contents. The first call reads them all.
    pub fn content_hash(&self) -> Result<&str> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        let mut all = blake3::Hasher::new();
        for (index, path) in self.files.iter().enumerate() {
            let mut own = blake3::Hasher::new();
            (File::open(path).and_then(|file| own.update_reader(file).map(drop)))
                .map_err(|cause| Error::Read { path: path.clone(), cause })?;
            all.update(self.name(index).as_bytes()).update(own.finalize().as_bytes());
        }
        Ok(self.hash.get_or_init(|| all.finalize().to_string()))
    }

    /// The picture in one of the files.
    pub fn get(&self, index: usize) -> Result<Environment> {
        let mut slot = lock(&self.decoded[index]);
        if let Some(environment) = &*slot {
            return Ok(environment.clone());
        }
        let environment = slot.insert(load_environment(&self.files[index])?).clone();
        drop(slot);
        let mut kept = lock(&self.kept);
        kept.push_back((index, size_of_val(environment.texels())));
        while kept.len() > 1 && kept.iter().map(|it| it.1).sum::<usize>() > self.most_bytes {
            kept.pop_front().inspect(|&(oldest, _)| *lock(&self.decoded[oldest]) = None);
        }
        Ok(environment)
    }
}

fn is_picture(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    (extension == "hdr" || extension == "exr") && !is_hidden && !path.is_dir()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_file_is_decoded_again_only_after_others_have_taken_its_room() {
    let folder = tempfile::tempdir().unwrap();
    let write = |red: u8| {
        let header = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n";
        for name in ["a.hdr", "b.HDR", "c.hdr", "._a.hdr", "notes.txt"] {
            fs::write(folder.path().join(name), [&header[..], &[red, 0, 0, 129]].concat()).unwrap();
        }
    };
    write(128);
    let two_texels = Environments { most_bytes: 24, ..Environments::find(folder.path()).unwrap() };
    assert_eq!(two_texels.files().len(), 3);
    let is_new = |index| two_texels.get(index).unwrap().texels()[0][0] > 1.2;
    assert_eq!([0, 1].map(is_new), [false, false]);
    write(192);
    assert_eq!([0, 1, 2, 1, 0].map(is_new), [false, false, true, false, true]);
}
