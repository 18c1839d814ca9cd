//! A user's shaders, stages and sizes.

mod shaders;
mod stages;

use rastrum_tests::Suite;

pub fn register(suite: &mut Suite) {
    shaders::register(suite);
    stages::register(suite);
}

/// The text of `examples/`, built in so that a GPU machine needs no checkout.
macro_rules! example {
    ($path:literal) => {
        ($path, include_str!(concat!("../../../examples/", $path)))
    };
}
use example;
