//! File operations whose errors name the path.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rastrum::unstable::encoding::decode_string;
use rastrum::unstable::image::Format;
use rastrum::{Error, Result};

const MAX_TEXT_BYTES: u64 = 64 << 20;

/// The content of a text file, in any encoding that scene files may have.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes));
    if read.map_err(|cause| Error::Read { path: path.into(), cause })? as u64 == MAX_TEXT_BYTES {
        let reason = format!("the file is over the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::File { path: path.into(), reason });
    }
    Ok(decode_string(&bytes).into())
}

/// The absolute path, with its links as they are.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// In either case.
pub fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|own| known.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

pub fn is_png(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Png))
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|cause| {
        let cause =
            if path.is_file() { std::io::Error::other("it is not a folder") } else { cause };
        Error::Write { path: path.into(), cause }
    })
}

/// Makes the folder that `file` will be in.
pub fn create_parent(file: &Path) -> Result<()> {
    file.parent().map_or(Ok(()), create_folder)
}

/// The first folder that `create_folder` would make.
pub fn outermost_missing(folder: &Path) -> Option<&Path> {
    folder.ancestors().take_while(|part| !part.as_os_str().is_empty() && !part.exists()).last()
}
