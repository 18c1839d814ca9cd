//! A user's shaders, stages and sizes.

mod shaders;
mod stages;

use rastrum_gpu::{Gpu, Nvrtc};
use rastrum_tests::{Need, Outcome, Suite, Target};

pub fn register(suite: &mut Suite) {
    shaders::register(suite);
    stages::register(suite);
}

/// As `Suite::test_on`, for a test that needs NVRTC on a GPU.
fn test_on(
    suite: &mut Suite,
    targets: impl IntoIterator<Item = Target>,
    name: &str,
    body: impl Fn(Target) -> Outcome + Clone + Send + 'static,
) {
    suite.test_on(targets, name, move |target| {
        if !target.is_emulated() {
            Gpu::names().map_err(|error| Need::Gpu.lacking(error))?;
            Nvrtc::find().map_err(|error| Need::Nvrtc.lacking(error))?;
        }
        body(target)
    });
}

/// The text of `examples/`, built in so that a GPU machine needs no checkout.
macro_rules! example {
    ($path:literal) => {
        ($path, include_str!(concat!("../../../examples/", $path)))
    };
}
use example;
