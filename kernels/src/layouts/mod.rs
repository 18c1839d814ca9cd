//! The constants and structs that host and kernels share. Kernels see them, under the same
//! names, in the generated `common/layouts.cuh`.

mod arrays;
mod behind;
mod clusters;
mod copies;
mod deform;
mod derive;
pub mod diff;
mod frame;
mod geometry;
mod illumination;
mod light_kernels;
mod lighting;
mod mipmap;
mod ordered;
mod output;
pub mod points;
mod probe;
mod resolve;
mod rounds;
mod settle;
mod shader;
mod shading;
mod surfaces;
mod thin;
mod worlds;

use rastrum_core::Slot;

pub use arrays::*;
pub use behind::*;
pub use clusters::*;
pub use copies::*;
pub use deform::*;
pub use derive::*;
pub use frame::*;
pub use geometry::*;
pub use illumination::*;
pub use light_kernels::*;
pub use lighting::*;
pub use mipmap::*;
pub use ordered::*;
pub use output::*;
pub use probe::*;
pub use resolve::*;
pub use rounds::*;
pub use settle::*;
pub use shader::*;
pub use shading::*;
pub use surfaces::*;
pub use thin::*;
pub use worlds::*;
mod hybrid;
mod tiled;

pub use hybrid::*;
pub use tiled::*;

pub(crate) fn header() -> String {
    let mut header = String::from(
        "#pragma once\n#include \"common/base.cuh\"\n#include \"common/options.cuh\"\n\n\
         struct ShaderInputs;\n",
    );
    for output in rastrum_core::Output::ALL {
        let name = output.name().to_uppercase().replace('-', "_");
        header += &format!("constexpr u32 OUTPUT_{name} = {};\n", *output as u32);
    }
    for tonemap in rastrum_core::Tonemap::ALL {
        let name = tonemap.name().to_uppercase();
        header += &format!("constexpr u32 TONEMAP_{name} = {};\n", *tonemap as u32);
    }
    let slots = Slot::ALL.map(|slot| match slot {
        Slot::Normal => "NORMAL_MAP".into(),
        _ => slot.name().trim_end_matches("_texture").to_uppercase(),
    });
    header += &format!("enum TextureSlot {{ {} }};\n", slots.join(", "));
    lighting::write_twins(&mut header);
    illumination::write_twins(&mut header);
    light_kernels::write_twins(&mut header);
    behind::write_twins(&mut header);
    surfaces::write_twins(&mut header);
    copies::write_twins(&mut header);
    frame::write_twins(&mut header);
    settle::write_twins(&mut header);
    shading::write_twins(&mut header);
    mipmap::write_twins(&mut header);
    shader::write_twins(&mut header);
    resolve::write_twins(&mut header);
    probe::write_twins(&mut header);
    clusters::write_twins(&mut header);
    hybrid::write_twins(&mut header);
    tiled::write_twins(&mut header);
    thin::write_twins(&mut header);
    rounds::write_twins(&mut header);
    deform::write_twins(&mut header);
    geometry::write_twins(&mut header);
    arrays::write_twins(&mut header);
    worlds::write_twins(&mut header);
    output::write_twins(&mut header);
    derive::write_twins(&mut header);
    ordered::write_twins(&mut header);
    header
}
