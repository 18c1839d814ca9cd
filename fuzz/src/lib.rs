//! What the fuzz targets share.

use std::path::Path;
use std::sync::LazyLock;

use rastrum_core::{Error, Result};
use rastrum_scene::{LoadOptions, load_bytes};
use tempfile::TempDir;

/// The only folder that an input can name files in. It holds a model and a picture.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let folder = TempDir::new().expect("a temporary folder");
        let picture =
            [&[0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 8, 0][..], &[128]].concat();
        std::fs::write(folder.path().join("a.tga"), picture).expect("a picture");
        let model = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
        std::fs::write(folder.path().join("a.obj"), model).expect("a model");
        folder
    });
    FOLDER.path()
}

/// Loads `bytes` as the scene file `name`.
pub fn load(name: &str, bytes: &[u8]) {
    let mut options = LoadOptions::default();
    (options.confine, options.time) = (true, Some(0.4));
    check(load_bytes(bytes, folder().join(name), &options));
}

/// Any input may be refused, but in one line that blames a file.
pub fn check<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        assert!(matches!(error, Error::File { .. }), "{error}");
        assert!(!error.to_string().contains(['\n', '\r']), "{error}");
    }
}

/// Cuts `bytes` in two where `mark` first begins, so that one input can stand for two files.
pub fn split<'a>(bytes: &'a [u8], mark: &[u8]) -> (&'a [u8], &'a [u8]) {
    let at = bytes.windows(mark.len()).position(|window| window == mark);
    bytes.split_at(at.unwrap_or(bytes.len()))
}
