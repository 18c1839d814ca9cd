//! A scratch folder in which to run the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rastrum::unstable::image;
use rastrum::{BackendKind, Image, Size};
use rastrum_tests::{Need, Outcome};
use serde_json::Value;
use tempfile::TempDir;

/// A square of two triangles from -1 to 1 in x and y, facing +z.
pub const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3\nf 1 3 4\n";

/// A view in which the square takes the middle 8x8 pixels.
pub const HEAD_ON: &str = "--size 16x16 --eye 0,0,5 --target 0,0,0 --ortho 4";

/// It starts with `square.obj` in it.
pub struct Sandbox(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("square.obj", SQUARE);
        sandbox
    }

    /// With a copy of the repository's folder `name`.
    pub fn with_project_folder(name: &str) -> Self {
        let sandbox = Self::new();
        sandbox.copy_in(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name),
            name.as_ref(),
        );
        sandbox
    }

    pub fn copy_in(&self, from: &Path, to: &Path) {
        if from.is_file() {
            return self.write(to, fs::read(from).unwrap());
        }
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            self.copy_in(&entry.path(), &to.join(entry.file_name()));
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes `m.obj`, `m.mtl` and the texture `m.png` into `folder`.
    pub fn write_textured(&self, folder: &str) {
        let faces = "vt 0 0\nvt 1 0\nvt 1 1\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nf 1/1 2/2 3/3\n";
        self.write(format!("{folder}/m.obj"), format!("mtllib m.mtl\nusemtl m\n{faces}"));
        self.write(format!("{folder}/m.mtl"), "newmtl m\nmap_Kd m.png\n");
        self.write_picture(&format!("{folder}/m.png"));
    }

    /// A red PNG of 4x4.
    pub fn write_picture(&self, name: &str) {
        self.write(name, "");
        let red = [[200, 0, 0, 255]; 16];
        image::write_srgb8_png(self.path(name), Size::new(4, 4), red.as_flattened()).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> Image {
        image::read(self.path(name)).unwrap().image().clone()
    }

    /// The names in the folder itself, sorted.
    pub fn listing(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap().map(Result::unwrap);
        let mut names: Vec<_> =
            entries.map(|entry| entry.file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// `rastrum` with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rastrum"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::from(&mut self.command(line))
    }
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "it printed:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Exit code 2, no result, and one line that holds `cause`.
    #[track_caller]
    pub fn fails_with(self, cause: &str) {
        let Self { stdout, stderr, .. } = self.exits(2);
        let is_clear = stderr.starts_with("error: ") && stderr.contains(cause);
        assert!(is_clear && stderr.lines().count() == 1, "wanted {cause:?}, got:\n{stderr}");
        assert_eq!(stdout, "");
    }
}

/// Skips the test unless `backend` opens on this machine.
pub fn require(backend: BackendKind) -> Outcome {
    let need = if backend == BackendKind::Cuda { Need::Gpu } else { Need::Adapter };
    let ran =
        Sandbox::new().run(&format!("render square.obj --size 1x1 -o a.png --backend {backend}"));
    match ran.stderr.split_once("is not available: ") {
        Some((_, reason)) => Err(need.lacking(reason.trim())),
        None => Ok(()),
    }
}

/// Registers functions that cannot be skipped as tests of their own names.
macro_rules! tests {
    ($suite:expr, $($test:ident),+ $(,)?) => {
        $($suite.test(stringify!($test), || {
            $test();
            Ok(())
        });)+
    };
}
pub(crate) use tests;
