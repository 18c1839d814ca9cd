//! What a machine may lack, and when lacking it is a failure.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use crate::{Outcome, Stop};

/// Something without which a test is skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// An NVIDIA GPU and its driver.
    Gpu,
    /// The NVRTC library.
    Nvrtc,
    /// An adapter that wgpu can draw on.
    Adapter,
    /// Xvfb, xdotool and xclip.
    Desktop,
    /// The files under `RASTRUM_TEST_DATA`.
    Data,
}

impl Need {
    /// Skips the test because this is lacking: `.map_err(|error| Need::Adapter.lacking(error))?`.
    pub fn lacking(self, reason: impl fmt::Display) -> Stop {
        Stop::Lacks(self, reason.to_string())
    }

    /// Whether a skip must be a failure. `RASTRUM_REQUIRE` lists such needs. Without it, `CI=true`
    /// requires all but a GPU and those that `RASTRUM_OPTIONAL` lists.
    pub(crate) fn is_required(self) -> bool {
        let is_in = |names: String| names.split(',').any(|name| name.trim() == self.to_string());
        let is_optional = self == Self::Gpu || env::var("RASTRUM_OPTIONAL").is_ok_and(is_in);
        let is_ci = env::var("CI").is_ok_and(|value| value == "true");
        env::var("RASTRUM_REQUIRE").map_or(is_ci && !is_optional, is_in)
    }
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gpu => "gpu",
            Self::Nvrtc => "nvrtc",
            Self::Adapter => "adapter",
            Self::Desktop => "desktop",
            Self::Data => "data",
        })
    }
}

/// The file or folder `relative` under `RASTRUM_TEST_DATA`, which defaults to `shared` beside the
/// repository. Skips the test if it is not there.
pub fn test_data(relative: impl AsRef<Path>) -> Outcome<PathBuf> {
    // Cargo runs tests in their package's folder, so a relative path is taken from the root.
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent");
    let root = env::var_os("RASTRUM_TEST_DATA").unwrap_or_else(|| "../shared".into());
    let path = repository.join(root).join(relative);
    if !path.exists() {
        return Err(Need::Data.lacking(format!("{} is missing", path.display())));
    }
    Ok(path)
}
