//! The light that all views of a scene share.

use super::{CONSTANT_LIGHTS, ShadeLight, WorldPoint};
use crate::{Float4, Span};

shared! {
    /// Prefiltered levels of an environment: a sharp one, and GGX's alpha from 1/64 to 1.
    const ENVIRONMENT_LEVELS: u32 = 8;
    /// The most zones: a scene's detailed part, and the whole.
    const MAX_ZONES: u32 = 2;
    /// The greatest value in `SurfelGrid::clearance`.
    const MAX_CLEARANCE: u32 = 12;

    structs {
        /// An octahedral map, whose texels lie on the corners of its cells.
        struct EnvironmentLevel {
            /// Its first texel.
            start: u32,
            /// Cells along a side.
            side: u32,
        }

        /// What a patch, a part of the environment that counts as one direction, weighs. Each word
        /// holds the upper halves of two f32 values, as shading is bound by the bytes that it loads.
        struct PatchWeights align(8) {
            /// Of its mean radiance × its solid angle.
            red_green: u32,
            /// The blue of that, and the solid angle.
            blue_area: u32,
        }

        /// A direction, and the axes of a map that is drawn from there, whose rows are level.
        struct ShadowAxes align(16) {
            /// The x and z of the level unit vector under it.
            heading: [f32; 2],
            /// The cosine and sine of its height over that.
            elevation: [f32; 2],
        }

        /// Where the maps of parallel rays lie, for one zone.
        struct ShadowZone align(16) {
            /// Their middle.
            center: [f32; 3],
            /// 1 / the width of a texel.
            texels_per_unit: f32,
            /// The raw depth of that width.
            depth_per_texel: f32,
            /// Unused.
            padding: [u32; 3],
        }

        /// An environment without its suns.
        struct EnvironmentMaps align(16) {
            /// Takes a direction to the picture's axes, by rows.
            from_world: [Float4; 3],
            /// Those of all levels, or none where the sky's closed form is used.
            texels: Span<Float4>,
            /// The directions of its patches, which cover the sphere.
            patch_axes: Span<ShadowAxes>,
            /// One for each of those.
            patch_weights: Span<PatchWeights>,
            /// From sharp to rough.
            levels: [EnvironmentLevel; ENVIRONMENT_LEVELS as usize],
            /// What its radiance is multiplied by.
            strength: f32,
            /// Unused.
            padding: [u32; 3],
        }

        /// Takes an offset from a light to a map's column × w, row × w and w.
        struct ShadowMap align(16) {
            /// Rows.
            rows: [Float4; 3],
        }

        /// The shadow maps of one light, or of the environment's patches.
        struct ShadowSet align(16) {
            /// For parallel rays, finest first.
            zones: [ShadowZone; MAX_ZONES as usize],
            /// For parallel rays. Each zone has a map for each.
            axes: Span<ShadowAxes>,
            /// For a light with a position: narrow ones, and perhaps a cube's +x, -x, +y, -y, +z and -z.
            maps: Span<ShadowMap>,
            /// Each map's raw depths.
            depths: Span<f32>,
            /// How many of `zones` there are, or of narrow maps.
            zone_count: u32,
            /// Texels along a map's side.
            side: u32,
            /// The width of a texel at a distance of 1, in each narrow map and then in the cube.
            texel: [f32; MAX_ZONES as usize + 1],
            /// The light's position.
            center: [f32; 3],
            /// The near plane of `maps`.
            near: f32,
            /// Unused.
            padding: [u32; 3],
        }

        /// The first surface that one sees on entering a grid's cell through one of its faces.
        struct Surfel align(16) {
            /// Where it is.
            position: [f32; 3],
            /// Tells it from the others, whatever its place in the list.
            seed: u32,
            /// Its unit normal.
            normal: [f32; 3],
            /// The share of the environment that the shadow maps hide from it.
            blocked: f32,
            /// The share of light that it reflects.
            albedo: [f32; 3],
            /// What it emits.
            emission: [f32; 3],
            /// That, and what it reflects of the lights and the environment.
            direct: [f32; 3],
            /// Unused.
            padding: [u32; 3],
        }

        /// The light at a surfel after some bounces.
        struct SurfelLight align(16) {
            /// What leaves it.
            radiance: [f32; 3],
            /// The share of its rays that hit a surfel.
            hit_share: f32,
            /// The mean radiance along its rays, counting a miss as 0.
            gathered: [f32; 3],
            /// Unused.
            padding: u32,
        }

        /// Cubic cells over a zone, with x running fastest.
        struct SurfelGrid {
            /// Six for each cell, by the side that they face: 1 + a surfel's index, or 0.
            faces: Span<u32>,
            /// For each cell, how many steps along any or all axes lead to one with a surfel.
            clearance: Span<u8>,
            /// The lowest corner.
            corner: [f32; 3],
            /// 1 / the side of a cell.
            inverse_cell: f32,
            /// Cells along each axis.
            size: [u32; 3],
            /// The side of a cell.
            cell: f32,
        }

        /// The light that surfaces give each other.
        struct Bounce {
            /// Finest first.
            grids: [SurfelGrid; MAX_ZONES as usize],
            /// Those of all grids.
            surfels: Span<Surfel>,
            /// One for each surfel.
            light: Span<SurfelLight>,
            /// 0 if light does not bounce.
            grid_count: u32,
            /// The most rays that follow a fragment's glossy lobe.
            glossy_rays: u32,
        }

        /// All light that does not depend on the camera. It is zero under the plain sky.
        struct LightCache align(16) {
            /// The light from far away.
            environment: EnvironmentMaps,
            /// One direction for each of its patches.
            environment_shadows: ShadowSet,
            /// One for each of the frame's lights, or none.
            light_shadows: Span<ShadowSet>,
            /// Its radiance is that before the exposure.
            bounce: Bounce,
            /// From which the places in all of these are measured.
            origin: WorldPoint,
        }

        /// The light of a frame, which all its views share. On the host its spans hold host addresses.
        struct Illumination align(16) {
            /// The first lights.
            lights: [ShadeLight; CONSTANT_LIGHTS as usize],
            /// The lights after those.
            more_lights: Span<ShadeLight>,
            /// What has been prepared of it.
            cache: LightCache,
            /// The unit direction toward the zenith.
            up: [f32; 3],
            /// What emission is multiplied by. The lights hold it already.
            exposure: f32,
            /// What the sky is multiplied by, the exposure included.
            sky_strength: f32,
            /// How many of `lights` there are.
            light_count: u32,
            /// Whether the frame has at most `FEW_LIGHTS`, all directional and all among `lights`.
            few_directional: u32,
            /// Unused.
            padding: u32,
        }
    }
}
