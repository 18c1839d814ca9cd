//! What `kernels/lighting` reads, on a GPU and on the host.

use rastrum_core::{Tonemap, shading};

use crate::Float4;

shared! {
    /// How many lights are in constant memory. Any more are in global memory.
    const CONSTANT_LIGHTS: u32 = 16;
    /// The most lights for which the plain shader has no loop: as many as the studio has.
    const FEW_LIGHTS: u32 = 3;
    /// The least perceptual roughness.
    const MIN_ROUGHNESS: f32 = shading::MIN_ROUGHNESS;
    /// The environment's radiance from below.
    const SKY_FLOOR: [f32; 3] = shading::SKY_FLOOR;
    /// The environment's radiance from just above the horizon.
    const SKY_HORIZON: [f32; 3] = shading::SKY_HORIZON;
    /// The environment's radiance from overhead.
    const SKY_ZENITH: [f32; 3] = shading::SKY_ZENITH;
    /// How many `TONEMAP_` values there are.
    const TONEMAPS: u32 = Tonemap::ALL.len() as u32;

    structs {
        /// A place in the world as the sum of two f32 vectors, for subtracting without f64.
        struct WorldPoint {
            /// The nearest f32 values.
            coarse: [f32; 3],
            /// What they leave.
            fine: [f32; 3],
        }

        /// A `ShadingLight`.
        struct ShadeLight align(16) {
            /// The unit direction against its rays, or against a spot's axis.
            toward: [f32; 3],
            /// Whether it has a position.
            positioned: u32,
            /// Linear colour × intensity.
            intensity: [f32; 3],
            /// Added to the square of GGX's alpha.
            softness: f32,
            /// Where it is.
            position: WorldPoint,
            /// The scale and offset that take the cosine from the axis to a spot's fade.
            cone: [f32; 2],
            /// 1 / range², or 0.
            inverse_range_squared: f32,
            /// Unused.
            padding: [u32; 3],
        }

        /// A `ViewFrame`.
        struct ShadeView align(16) {
            /// Takes clip coordinates to eye space, by rows.
            eye_from_clip: [Float4; 3],
            /// Takes a world normal to the axes of the `normal` output, by rows.
            output_from_world: [Float4; 3],
            /// Takes a pixel's column and row, and 1, to a vector toward the camera, by rows.
            toward_camera: [Float4; 3],
            /// The origin of eye space.
            eye: WorldPoint,
            /// How far its own lights lie after `more_lights`, in a frame of worlds. Otherwise 0.
            first_light: u32,
            /// Whether the camera is orthographic.
            orthographic: u32,
        }

        /// The like-named fields of a `Material`, which glTF's extensions add.
        struct ExtensionFactors align(16) {
            /// Tints a dielectric's reflection.
            specular_color: [f32; 3],
            /// That reflection's strength.
            specular: f32,
            /// The sheen's colour.
            sheen_color: [f32; 3],
            /// Its roughness.
            sheen_roughness: f32,
            /// The logarithm of the light that a volume takes away in a unit of distance.
            absorption: [f32; 3],
            /// The volume's depth.
            thickness: f32,
            /// The index of refraction.
            ior: f32,
            /// The share of light that passes through.
            transmission: f32,
            /// The coat's strength.
            clearcoat: f32,
            /// Its roughness.
            clearcoat_roughness: f32,
            /// The thin film's strength.
            iridescence: f32,
            /// Its index of refraction.
            iridescence_ior: f32,
            /// Its least and greatest thickness.
            iridescence_thickness: [f32; 2],
            /// How far highlights stretch.
            anisotropy: f32,
            /// The cosine and sine of `anisotropy_rotation`.
            anisotropy_turn: [f32; 2],
            /// Scales the x and y of the coat's normal map.
            clearcoat_normal_scale: f32,
        }
    }
}
