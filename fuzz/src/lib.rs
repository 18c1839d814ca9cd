//! What the fuzz targets share.

mod numbers;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rastrum_core::{DrawList, Error, Result};
use rastrum_scene::{LoadOptions, LoadedScene, load_bytes};
use tempfile::TempDir;

pub use numbers::mutate_text;

/// The only folder that an input can name files in. It holds models, a picture and an environment.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let folder = TempDir::new().expect("a temporary folder");
        let files: [(&str, &[u8]); 4] = [
            ("a.tga", &[0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 8, 0, 128]),
            ("a.hdr", b"#?RADIANCE\n\n-Y 1 +X 2\n\x80\x80\x80\x80\x80\x80\x80\x81"),
            ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"),
            ("a.gltf", include_bytes!("../seeds/gltf/everything.gltf")),
        ];
        for (name, bytes) in files {
            std::fs::write(folder.path().join(name), bytes).expect("a writable folder");
        }
        folder
    });
    FOLDER.path()
}

/// Writes the file `name` into that folder.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, bytes).expect("a writable folder");
    path
}

/// Loads `bytes` as the scene file `name` and plays it. If it names a material variant, or the
/// channel `_HEAT` or `heat`, those are asked for.
pub fn load(name: &str, bytes: &[u8]) {
    let has = |word: &[u8]| !split(bytes, word).1.is_empty();
    let mut options = LoadOptions::default();
    (options.confine, options.time) = (true, Some(0.4));
    options.variant = has(b"variants").then(|| "0".into());
    options
        .channels
        .extend(["_HEAT", "heat"].map(String::from).into_iter().filter(|it| has(it.as_bytes())));
    check(load_bytes(bytes, folder().join(name), &options).map(
        |LoadedScene { mut scene, .. }| {
            for (index, seconds) in [(0, -1.0), (0, 0.9), (1, 1e9)] {
                // An animation that is absent or faulty is an error, which is no fault of the parser.
                if scene.set_time(Some(&index.to_string()), seconds).is_ok() {
                    scene.validate().expect("a scene stays valid as it plays");
                }
            }
            DrawList::new(&scene).expect("a loaded scene can be drawn");
        },
    ));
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
