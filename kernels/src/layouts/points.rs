//! What `kernels/lighting` is told of one point, and the fits of its lobes. Kernels see them in the
//! generated `lighting/points.cuh`.
//!
//! A number is a `T` here, as on the host it is a vector of several points' numbers.

use rastrum_core::shading::{GGX_EDGE, GGX_LOSS, SHEEN_ALBEDO, polynomial_code};

/// Declares structs whose fields each have 1 or 3 numbers, and a function that gives their twins.
macro_rules! points {
    ($($(#[doc = $doc:literal])+ struct $name:ident {
        $($(#[doc = $field_doc:literal])+ $field:ident: $count:literal,)+
    })+) => {
        $(
            $(#[doc = $doc])+
            #[repr(C)]
            pub struct $name<T> {
                $($(#[doc = $field_doc])+ pub $field: [T; $count],)+
            }
        )+

        fn twins() -> String {
            let mut code = String::new();
            $(
                code += concat!("struct ", stringify!($name), " {\n");
                $(
                    let kind = if $count == 1 { "f32" } else { "float3" };
                    code += &format!("    {kind} {};\n", stringify!($field));
                )+
                let count = size_of::<$name<u8>>();
                code += &format!("}};\nstatic_assert(sizeof({}) == {count} * sizeof(f32));\n", stringify!($name));
            )+
            code
        }
    };
}

points! {
    /// A point of a surface, with its material's inputs after textures. Directions are unit vectors
    /// along the world's axes.
    struct ShadingPoint {
        /// The column of its pixel.
        column: 1,
        /// The row of its pixel.
        row: 1,
        /// From the eye.
        position: 3,
        /// After the normal map, and reversed on a back face.
        normal: 3,
        /// The flat triangle's, on the camera's side. Only the rich shader is given it.
        geometric_normal: 3,
        /// The direction of the camera.
        toward_camera: 3,
        /// Linear RGB.
        base_color: 3,
        /// 0 for a dielectric, 1 for a metal.
        metallic: 1,
        /// Perceptual roughness.
        roughness: 1,
        /// What a dielectric reflects head on. The rich shader works this and the next out for itself.
        facing_reflectance: 1,
        /// What it reflects edge on.
        grazing_reflectance: 1,
        /// What the occlusion map lets through.
        occlusion: 1,
        /// Before the exposure.
        emission: 3,
    }

    /// The geometry that only glTF's extensions need. What a material has no use for may be anything.
    struct ExtensionFrame {
        /// The normal after the clear coat's own map.
        coat_normal: 3,
        /// The unit direction of growing `u`, or 0.
        tangent: 3,
        /// At right angles to that and to the normal before any map.
        bitangent: 3,
        /// `DrawFrame::scale`.
        scale: 1,
    }
}

pub(crate) fn header() -> String {
    let loss = polynomial_code(&GGX_LOSS, ["s", "alpha"], "fmaf");
    let edge = polynomial_code(&GGX_EDGE, ["s", "roughness"], "fmaf");
    let sheen = format!("{SHEEN_ALBEDO:?}").replace('[', "{").replace(']', "}");
    let (rows, columns) = (SHEEN_ALBEDO.len(), SHEEN_ALBEDO[0].len());
    format!(
        "#pragma once\n#include \"common/layouts.cuh\"\n#include \"lighting/varying.cuh\"\n\
         namespace lighting {{\n{}\
         DEVICE f32 ggx_loss(f32 s, f32 alpha) {{ return {loss}; }}\n\
         DEVICE f32 ggx_edge(f32 s, f32 roughness) {{ return {edge}; }}\n\
         #if RICH\n__device__ const float SHEEN_ALBEDO[{rows}][{columns}] = {sheen};\n#endif\n}}\n",
        twins()
    )
}
