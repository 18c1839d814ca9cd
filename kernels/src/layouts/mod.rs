//! The constants and structs that host and kernels share. Kernels see them, under the same
//! names, in the generated `include/layouts.cuh`.

mod frame;
mod shading;
mod surfaces;

pub use frame::*;
pub use shading::*;
pub use surfaces::*;

pub(crate) fn header() -> String {
    let mut header = String::from("#pragma once\n#include \"include/base.cuh\"\n\n");
    frame::write_twins(&mut header);
    surfaces::write_twins(&mut header);
    shading::write_twins(&mut header);
    header
}
