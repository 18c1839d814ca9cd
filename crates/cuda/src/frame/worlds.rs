//! Many worlds in one frame. A kernel gives each camera its own draws, instances and lights, and
//! the meshes, materials and textures stay shared.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DAffine3;
use rastrum_core::Result;
use rastrum_gpu::{Buffer, Heap, Launch, read_few};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, PLACE_WORLDS, Span};

use crate::geometry::{DeviceScene, Item, Source, Worlds, pose, unsound};

/// The worlds of the frames to come, and the buffers that outlast them.
pub(crate) struct DeviceWorlds {
    /// `None` while frames show the scene as it is.
    arrays: Option<WorldArrays>,
    /// The place of a frame's first camera among the views of all worlds.
    pub first_view: usize,
    /// One for each of `arrays`, in case it comes from the host.
    uploaded: [Buffer<u8>; 7],
    parts: Buffer<ObjectPart>,
    /// What `parts` holds.
    parts_for: Vec<(u32, DAffine3)>,
    fault: Buffer<u32>,
    draws: Buffer<DrawRecord>,
    surface_draws: Buffer<SurfaceDraw>,
    tints: Buffer<Float4>,
    instances: Buffer<SurfaceInstance>,
    lights: Buffer<ShadeLight>,
}

impl DeviceWorlds {
    /// The most bytes of tables that a camera needs.
    pub fn camera_bytes(scene: &DeviceScene) -> usize {
        let draw = size_of::<DrawRecord>() + size_of::<SurfaceDraw>() + size_of::<Float4>();
        scene.list.draws.len() * draw
            + scene.scene.instances.len() * size_of::<SurfaceInstance>()
            + scene.lights.len() * size_of::<ShadeLight>()
    }

    pub fn new(heap: &Arc<Heap>) -> Self {
        Self {
            arrays: None,
            first_view: 0,
            uploaded: std::array::from_fn(|_| Buffer::empty(heap)),
            parts: Buffer::empty(heap),
            parts_for: Vec::new(),
            fault: Buffer::empty(heap),
            draws: Buffer::empty(heap),
            surface_draws: Buffer::empty(heap),
            tints: Buffer::empty(heap),
            instances: Buffer::empty(heap),
            lights: Buffer::empty(heap),
        }
    }

    /// `worlds` must have been checked. `parts` has each instance's object, and its pose within that.
    pub fn begin(
        &mut self,
        worlds: &Worlds,
        [slots, views_per_world]: [usize; 2],
        parts: &[(u32, DAffine3)],
    ) -> Result<()> {
        fn layout<T: Item>(
            array: Option<Source<T>>,
            buffer: &mut Buffer<u8>,
        ) -> Result<StridedArray> {
            array.map_or(Ok(Zeroable::zeroed()), |array| Ok(array.on_device(buffer)?.layout()))
        }
        if self.parts_for != parts {
            let record = |(object, within): &(u32, DAffine3)| ObjectPart {
                pose: pose(within),
                object: *object,
                padding: 0,
            };
            self.parts_for.clear();
            self.parts.assign(&Vec::from_iter(parts.iter().map(record)))?;
            self.parts_for.extend(parts);
        }
        self.fault.assign(&[NO_FAULT])?;
        let [objects, poses, visible, tints, positions, directions, colors] = &mut self.uploaded;
        self.arrays = Some(WorldArrays {
            objects: layout(worlds.objects, objects)?,
            poses: layout(worlds.poses, poses)?,
            visible: layout(worlds.visible, visible)?,
            tints: layout(worlds.tints, tints)?,
            light_positions: layout(worlds.light_positions, positions)?,
            light_directions: layout(worlds.light_directions, directions)?,
            light_tints: layout(worlds.light_tints, colors)?,
            slots: slots as u32,
            views_per_world: views_per_world as u32,
        });
        Ok(())
    }

    /// If the frames were `waited` for, this fails where a pose was not sound.
    pub fn end(&mut self, waited: bool) -> Result<()> {
        let (arrays, mut found) = (self.arrays.take(), [NO_FAULT]);
        self.first_view = 0;
        let Some(arrays) = arrays.filter(|arrays| waited && arrays.poses.address != 0) else {
            return Ok(());
        };
        read_few(&*self.fault.heap().device, &self.fault, &mut found)?;
        match found {
            [NO_FAULT] => Ok(()),
            [slot] => Err(unsound("poses", slot as usize, arrays.slots as usize)),
        }
    }

    /// Lets go of what grows with the number of cameras.
    pub fn release(&mut self) {
        let heap = &self.parts.heap().clone();
        (self.draws, self.surface_draws) = (Buffer::empty(heap), Buffer::empty(heap));
        (self.tints, self.instances) = (Buffer::empty(heap), Buffer::empty(heap));
        self.lights = Buffer::empty(heap);
    }

    /// Whether each camera has lights of its own.
    pub fn has_lights(&self) -> bool {
        self.arrays.is_some_and(|it| {
            [it.light_positions, it.light_directions, it.light_tints]
                .iter()
                .any(|it| it.address != 0)
        })
    }

    /// Queues the making of the tables of the frame's `cameras`, and has `uniforms` read them.
    /// Returns their draws.
    pub fn place(
        &mut self,
        scene: &DeviceScene,
        cameras: std::ops::Range<usize>,
        uniforms: &mut ShadeUniforms,
    ) -> Result<Span<DrawRecord>> {
        let Some(arrays) = self.arrays else { return Ok(scene.draws.span()) };
        let (surfaces, count) = (&mut uniforms.surfaces, cameras.len());
        let lights =
            if self.has_lights() { uniforms.illumination.more_lights } else { Span::zeroed() };
        let own = WorldTables {
            draws: scene.draws.span(),
            surface_draws: surfaces.draws,
            tints: surfaces.tints,
            instances: surfaces.instances,
            lights,
        };
        let is_tinted = own.tints.count() > 0 || arrays.tints.address != 0;
        let instances = if arrays.poses.address != 0 { own.instances.count() } else { 0 };
        self.draws.resize(count * own.draws.count())?;
        self.surface_draws.resize(count * own.surface_draws.count())?;
        self.tints.resize(if is_tinted { self.surface_draws.len() } else { 0 })?;
        self.instances.resize(count * instances)?;
        self.lights.resize(count * lights.count())?;
        let camera_threads = own.draws.count().max(instances).max(lights.count());
        let params = PlaceWorldsParams {
            arrays,
            parts: self.parts.span(),
            scene: own,
            cameras: WorldTables {
                draws: self.draws.span(),
                surface_draws: self.surface_draws.span(),
                tints: self.tints.span(),
                instances: self.instances.span(),
                lights: self.lights.span(),
            },
            fault: self.fault.span(),
            first_view: (self.first_view + cameras.start) as u32,
            camera_count: count as u32,
            camera_threads: camera_threads as u32,
            padding: 0,
        };
        let blocks = (count * camera_threads).div_ceil(ARRAY_THREADS as usize) as u32;
        if blocks > 0 {
            // It is kept out of the frame's graph, as the user's arrays may lie elsewhere each time.
            self.parts.heap().device.queue(&[Launch::new(PLACE_WORLDS, blocks, &params)])?;
        }
        (surfaces.draws, surfaces.tints) = (self.surface_draws.span(), self.tints.span());
        surfaces.camera_draws = own.surface_draws.count() as u32;
        if instances > 0 {
            (surfaces.instances, surfaces.camera_instances) =
                (self.instances.span(), instances as u32);
        }
        if lights.count() > 0 {
            uniforms.illumination.more_lights = self.lights.slice(0, lights.count());
        }
        Ok(self.draws.span())
    }
}
