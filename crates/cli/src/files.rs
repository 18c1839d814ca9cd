//! File operations whose errors name the path.

use std::path::Path;

use rastrum::{Error, Result};

/// The content of a UTF-8 file, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let unreadable = |cause| Error::Read { path: path.into(), cause };
    let text = std::fs::read_to_string(path).map_err(unreadable)?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|cause| Error::Write { path: path.into(), cause })
}

/// Makes the folder that `file` will be in.
pub fn create_parent(file: &Path) -> Result<()> {
    file.parent().map_or(Ok(()), create_folder)
}
