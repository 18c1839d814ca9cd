//! Many worlds in one frame: each camera gets its own copy of the tables of draws and lights.

use super::{DrawRecord, Pose, ShadeLight, StridedArray, SurfaceDraw, SurfaceInstance};
use crate::{Float4, Span};

shared! {
    structs {
        /// An instance's place in its object.
        struct ObjectPart {
            /// From its model to the object's space.
            pose: Pose,
            /// The object's place in the scene.
            object: u32,
            /// Unused.
            padding: u32,
        }

        /// What differs between worlds, by world and then by slot or light. An array that is not
        /// given has the address 0.
        struct WorldArrays {
            /// Which object each slot holds.
            objects: StridedArray,
            /// From each slot's object to the world.
            poses: StridedArray,
            /// Whether it is drawn.
            visible: StridedArray,
            /// Its tint.
            tints: StridedArray,
            /// Where each light is.
            light_positions: StridedArray,
            /// The way that its light travels.
            light_directions: StridedArray,
            /// What its intensity is multiplied by.
            light_tints: StridedArray,
            /// The slots in a world.
            slots: u32,
            /// The views of a world.
            views_per_world: u32,
        }

        /// The tables that a camera reads. Any but the first is empty in a frame that does not need it.
        struct WorldTables {
            /// One for each draw.
            draws: Span<DrawRecord>,
            /// Likewise.
            surface_draws: Span<SurfaceDraw>,
            /// Likewise.
            tints: Span<Float4>,
            /// One for each instance.
            instances: Span<SurfaceInstance>,
            /// One for each light.
            lights: Span<ShadeLight>,
        }

        /// The parameters of the kernel that makes each camera's tables.
        struct PlaceWorldsParams {
            /// The user's.
            arrays: WorldArrays,
            /// One for each instance.
            parts: Span<ObjectPart>,
            /// The scene's.
            scene: WorldTables,
            /// Those of the cameras, end to end.
            cameras: WorldTables,
            /// One element: the first pose that is not a finite affine transform.
            fault: Span<u32>,
            /// The first camera's place among the views of all worlds.
            first_view: u32,
            /// The number of cameras.
            camera_count: u32,
            /// The threads for each: as many as the longest of the scene's tables.
            camera_threads: u32,
            /// Unused.
            padding: u32,
        }
    }
}
