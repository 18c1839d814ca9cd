//! Has the light that a job's views share prepared, before they are drawn. Shadow maps and slabs
//! are frames like any other, which are delivered into the light's own memory.

use std::collections::HashMap;

use glam::DVec3;
use rastrum_core::{Camera, Draw, Result, Settings};
use rastrum_gpu::{Buffer, Launch};
use rastrum_kernels::{Kernel, Span};
use rastrum_lighting::{Extent, LightDevice, Memory, MeshBoxes, SharedLight};

use super::encode::GpuSlice;
use super::job::{Drawing, Job};
use crate::frame::{Cost, Ending};
use crate::passes::Images;

impl Drawing<'_> {
    /// Gives the frames of `settings` what they need of `light`.
    pub fn prepare_light(&mut self, light: &mut SharedLight, settings: &Settings) -> Result<()> {
        self.state.shading.shared = None;
        if SharedLight::is_needed(settings) {
            let (own, auto_stops) = (self.state.scene.lights.clone(), self.state.scene.auto_stops);
            let mut drawing = Drawing { state: self.state, role: self.role, cost: Cost::default() };
            self.state.shading.shared =
                Some(light.prepare(&mut drawing, (&own, auto_stops), settings)?);
        }
        Ok(())
    }
}

impl LightDevice for Drawing<'_> {
    fn extent(&self, up: Option<DVec3>, boxes: &mut MeshBoxes) -> Result<Extent> {
        let held = &self.state.scene;
        let instances = self.state.motion.copy_instances(held)?;
        let moved = held.meshes.moved().iter().map(|&index| Ok((index, held.copy_moved(index)?)));
        let moved: HashMap<_, _> = moved.collect::<Result<_>>()?;
        let scene = &*held.scene;
        let primitive = |index| moved.get(&index).unwrap_or(&scene.primitives[index]);
        let placed = |draw: &Draw| Draw {
            world_from_model: instances[draw.instance as usize].world_from_model,
            ..*draw
        };
        let draws: Vec<_> = held.list.draws.iter().map(placed).collect();
        Ok(Extent::of(&draws, &scene.materials, primitive, up, boxes))
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let mut buffer = Buffer::with_role(&self.state.heap, self.role);
        buffer.resize(bytes)?;
        Ok(Box::new(DeviceMemory(buffer)))
    }

    fn launch(&self, kernel: &'static Kernel, blocks: u32, params: &[u8]) -> Result<()> {
        let launch = Launch { params: params.to_vec(), ..Launch::new(kernel, blocks, &()) };
        self.state.heap.device.queue(&[launch])
    }

    fn draw(
        &mut self,
        cameras: &[Camera],
        settings: &Settings,
        targets: &[Span<u32>],
    ) -> Result<()> {
        // SAFETY: the targets are the light's own memory on this device.
        let slice = |target: &Span<u32>| unsafe { GpuSlice::new(target.address(), target.count()) };
        let job = Job {
            targets: &Vec::from_iter(targets.iter().map(slice)),
            ..Job::new(cameras, settings)
        };
        self.pinhole(job, &mut Images::default(), &|_, _| Ok(Ending::default()))
    }
}

struct DeviceMemory(Buffer<u8>);

impl Memory for DeviceMemory {
    fn address(&self) -> u64 {
        self.0.span().address()
    }

    fn write(&mut self, first: usize, bytes: &[u8]) -> Result<()> {
        self.0.write(first, bytes)
    }

    fn read(&self, first: usize, bytes: &mut [u8]) -> Result<()> {
        self.0.read(first, bytes)
    }
}
