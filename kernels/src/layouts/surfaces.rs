//! The tables that lead from an id to a surface and its material.

use rastrum_core::Slot;

use super::{ExtensionFactors, ShaderInputs};
use crate::{Float4, Span};

shared! {
    /// In `SurfaceDraw::flags`: clockwise is the front.
    const SURFACE_MIRRORED: u8 = 1;
    /// In `SurfaceDraw::flags`: the elements are triangles.
    const SURFACE_TRIANGLES: u8 = 2;
    /// In `SurfaceDraw::flags`: the vertices have normals.
    const SURFACE_NORMALS: u8 = 4;
    /// In `SurfaceDraw::flags`: the vertices have the row of the normal and `v`.
    const SURFACE_SECOND_ROW: u8 = 8;

    /// In `SurfaceMaterial::flags`: lights shine on it.
    const MATERIAL_LIT: u32 = 1;
    /// In `SurfaceMaterial::flags`: it has an alpha mask.
    const MATERIAL_MASKED: u32 = 2;
    /// In `SurfaceMaterial::flags`: its alpha is not always 1.
    const MATERIAL_BLENDED: u32 = 4;
    /// In `SurfaceMaterial::flags`: vertex colours multiply its base colour.
    const MATERIAL_VERTEX_COLORS: u32 = 8;
    /// In `SurfaceMaterial::flags`, shifted left by a texture's place: that texture is read.
    const MATERIAL_TEXTURE: u32 = 1 << 8;
    /// Likewise for the core slots: it is read through one texture object, by the first coordinates as they are.
    const MATERIAL_PLAIN_TEXTURE: u32 = MATERIAL_TEXTURE << Slot::COUNT;
    /// The texture slots of glTF without extensions. They come first.
    const CORE_SLOTS: u32 = Slot::CORE_COUNT as u32;
    /// The slots after those.
    const EXTENSION_SLOTS: u32 = Slot::COUNT as u32 - CORE_SLOTS;

    /// A coordinate outside 0 to 1 finds the picture again.
    const WRAP_REPEAT: u8 = 0;
    /// A coordinate outside 0 to 1 finds the picture mirrored.
    const WRAP_MIRROR: u8 = 1;
    /// A coordinate outside 0 to 1 finds the nearest edge.
    const WRAP_CLAMP: u8 = 2;

    /// Red, green and blue are the bytes / 255.
    const TEXELS_LINEAR: u8 = 0;
    /// They are bytes under the sRGB curve.
    const TEXELS_SRGB: u8 = 1;
    /// They are floats, four to a texel, from the word that the last of the table names.
    const TEXELS_FLOAT: u8 = 2;
    /// The words at the start of `MaterialTexture::texels` that say where each mip level starts.
    const MIP_TABLE_WORDS: u32 = 16;

    structs {
        /// What shading needs of a draw.
        ///
        /// A vertex is a run of rows: the position with `u`, then the normal with `v`, then those
        /// named here. A row number of 0 means that the attribute is absent.
        struct SurfaceDraw align(16) {
            /// Added to an id, with wrapping, it gives the index into `Surfaces::corners`.
            element_offset: u32,
            /// An index into `Surfaces::materials`.
            material: u32,
            /// An index into `Surfaces::instances`.
            instance: u32,
            /// `SURFACE_` bits.
            flags: u8,
            /// The row of the tangent and its sign.
            tangent_row: u8,
            /// The row of the colour.
            color_row: u8,
            /// The row of the second texture coordinates.
            second_uv_row: u8,
        }

        /// Where an element's vertices start. A line or point repeats its last.
        struct CornerRows {
            /// Indices into `Surfaces::vertex_rows`.
            rows: [u32; 3],
        }

        /// How an instance's directions reach the world: 3×3 matrices, by rows.
        struct SurfaceInstance align(16) {
            /// For normals.
            normal_matrix: [Float4; 3],
            /// For tangents and edges. The first row's fourth number is `DrawFrame::scale`.
            tangent_matrix: [Float4; 3],
        }

        /// How a material reads one texture.
        struct MaterialTexture align(16) {
            /// Texture objects for minifying and magnifying, or 0 to filter in software.
            units: [u64; 2],
            /// For the software sampler: the table of levels, then each level's RGBA bytes.
            texels: Span<u32>,
            /// The columns of the transform of the coordinates.
            transform: [[f32; 2]; 3],
            /// The width and height of the first level.
            size: [u32; 2],
            /// The last level that is read.
            last_level: u32,
            /// Which texture coordinates are read, 0 or 1.
            uv_set: u32,
            /// Whether `transform` is other than the identity.
            transformed: u8,
            /// A `TEXELS_` value.
            format: u8,
            /// `WRAP_` values along u and v.
            wrap: [u8; 2],
            /// Whether texels are interpolated where they are smaller than a pixel.
            minify_linear: u8,
            /// Whether texels are interpolated where they are larger than a pixel.
            magnify_linear: u8,
            /// Whether levels are interpolated.
            mipmap_linear: u8,
            /// Whether a long footprint gets several probes.
            anisotropic: u8,
        }

        /// A `Material`.
        struct SurfaceMaterial align(16) {
            /// RGBA with straight alpha.
            base_color: Float4,
            /// Emitted light.
            emissive: [f32; 3],
            /// Scales the normal map's x and y.
            normal_scale: f32,
            /// 0 for a dielectric, 1 for a metal.
            metallic: f32,
            /// Perceptual roughness.
            roughness: f32,
            /// How much of the occlusion applies.
            occlusion_strength: f32,
            /// `MATERIAL_` bits.
            flags: u32,
            /// The least alpha that a mask keeps.
            cutoff: f32,
            /// An index into `ShadeUniforms::extensions`.
            extensions: u32,
            /// `Material::reflectance`.
            reflectance: [f32; 2],
            /// By slot.
            textures: [MaterialTexture; CORE_SLOTS as usize],
        }

        /// The rest of a `Material` that uses glTF's extensions.
        struct SurfaceExtensions align(16) {
            /// What the textures multiply.
            factors: ExtensionFactors,
            /// By slot, after the core ones.
            textures: [MaterialTexture; EXTENSION_SLOTS as usize],
        }

        /// A projection × view × model matrix.
        struct SurfaceMatrix align(16) {
            /// Rows.
            rows: [Float4; 4],
        }

        /// What a key shows, in a scene whose ids take more than 32 bits.
        struct Winner align(16) {
            /// The id in the scene.
            wide_id: u64,
            /// The id within its span.
            id: u32,
            /// An index into `Frame::draws`.
            draw: u32,
        }

        /// Every surface of a scene.
        struct Surfaces {
            /// For each multiple of 2^`chunk_shift`, the draw that holds that id; then the last draw.
            chunk_draws: Span<u32>,
            /// Where keys have been settled, an id is 1 + an index into these. Otherwise none.
            winners: Span<Winner>,
            /// Each draw's last id.
            last_ids: Span<u32>,
            /// The draws, in order of id.
            draws: Span<SurfaceDraw>,
            /// The elements of each primitive, in their own order.
            corners: Span<CornerRows>,
            /// The vertices.
            vertex_rows: Span<Float4>,
            /// The instances.
            instances: Span<SurfaceInstance>,
            /// One for each of `draws`, or none if all are white.
            tints: Span<Float4>,
            /// The materials.
            materials: Span<SurfaceMaterial>,
            /// The linear value of each sRGB byte.
            srgb_to_linear: Span<f32>,
            /// By camera, then by draw.
            clip_from_model: Span<SurfaceMatrix>,
            /// One element under a user's shader, and otherwise none.
            shader: Span<ShaderInputs>,
            /// The guard band along x and y.
            guard_band: [f32; 2],
            /// Half the image's width and height, in sub-pixels.
            half_viewport: [f32; 2],
            /// See `chunk_draws`.
            chunk_shift: u32,
            /// 0 where every draw is in the first material, and otherwise all ones.
            material_mask: u32,
            /// In a frame of worlds, each camera has this many `draws` of its own. Otherwise 0.
            camera_draws: u32,
            /// The same for `instances`.
            camera_instances: u32,
            /// Unused.
            padding: [u32; 2],
        }
    }
}

const _: () = assert!(MATERIAL_PLAIN_TEXTURE.leading_zeros() + 1 >= CORE_SLOTS, "the flags fit");
