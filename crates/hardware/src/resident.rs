//! A scene on the device, and the draw calls that show it.

use std::sync::Arc;

use rastrum_core::shading::DrawFrame;
use rastrum_core::{Draw, DrawList, Result, Scene, Settings};
use wgpu::{BindGroup, Buffer, BufferUsages};

use crate::call::Call;
use crate::geometry::{self, Mesh};
use crate::gpu::Gpu;
use crate::layouts::{DrawRecord, Layouts, pad};
use crate::materials::Materials;
use crate::pipelines::Pipelines;
use crate::states::set_references;
use crate::targets::TargetShape;

/// A call with all that it reads on the device.
pub struct ReadyCall {
    call: Call,
    pipeline: wgpu::RenderPipeline,
    material: Option<BindGroup>,
}

pub struct ResidentScene {
    pub scene: Arc<Scene>,
    pub list: DrawList,
    records: Buffer,
    records_group: BindGroup,
    /// For each primitive, without and with indices.
    meshes: Vec<[Mesh; 2]>,
    constants: Vec<Buffer>,
    materials: Materials,
}

impl ResidentScene {
    pub fn new(gpu: &Gpu, layouts: &Layouts, scene: Arc<Scene>) -> Result<Self> {
        let list = DrawList::new(&scene)?;
        let limit =
            gpu.device.limits().max_storage_buffer_binding_size / size_of::<DrawRecord>() as u64;
        gpu.check_limit("draws", list.draws.len() as u64, limit)?;
        let records: Vec<_> = list.draws.iter().map(record).collect();
        let records = gpu.upload("draws", &records, BufferUsages::STORAGE)?;
        Ok(Self {
            records_group: gpu.bind(&layouts.draws, [records.as_entire_binding()]),
            records,
            meshes: scene.primitives.iter().map(|_| Default::default()).collect(),
            constants: geometry::constant_attributes(gpu)?,
            materials: Materials::default(),
            scene,
            list,
        })
    }

    /// The draw calls of a pass. This uploads and compiles whatever they lack.
    pub fn plan(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        shape: TargetShape,
        settings: &Settings,
    ) -> Result<Vec<ReadyCall>> {
        self.materials.prepare(&self.scene, settings);
        let make_ready = |call: Call| {
            let pipeline = pipelines.get(gpu, &call.key)?;
            let primitive = &self.scene.primitives[call.primitive];
            let mesh = &mut self.meshes[call.primitive][usize::from(call.indexed)];
            mesh.prepare(gpu, primitive, call.key.attributes, call.indexed)?;
            let (layout, key) =
                (&pipelines.layouts.material, settings.materials.then_some(primitive.material));
            let bind = || self.materials.group(gpu, layout, &self.scene, settings, key);
            let material = call.key.has_surface().then(bind).transpose()?;
            Ok(ReadyCall { call, pipeline, material })
        };
        Call::all(&self.scene, &self.list, shape, settings)?.into_iter().map(make_ready).collect()
    }

    /// Records `calls` in a pass that has its view bound.
    pub fn record(&self, pass: &mut wgpu::RenderPass, calls: &[ReadyCall]) {
        pass.set_bind_group(0, &self.records_group, &[]);
        for ReadyCall { call, pipeline, material } in calls {
            pass.set_pipeline(pipeline);
            set_references(pass, &call.state);
            if let Some(material) = material {
                pass.set_bind_group(2, material, &[]);
            }
            let mesh = &self.meshes[call.primitive][usize::from(call.indexed)];
            mesh.draw(pass, call.key.slots(), &self.constants, call.draws.clone());
        }
    }

    pub fn bytes(&self) -> u64 {
        let meshes: u64 = self.meshes.as_flattened().iter().map(Mesh::bytes).sum();
        meshes + self.materials.bytes() + self.records.size()
    }
}

fn record(draw: &Draw) -> DrawRecord {
    let frame = DrawFrame::new(&draw.world_from_model);
    DrawRecord {
        normal_matrix: pad(frame.normal_matrix),
        tangent_matrix: pad(frame.tangent_matrix),
        first_id: draw.first_id,
        handedness: if draw.mirrored { -1.0 } else { 1.0 },
        padding: [0; 2],
    }
}
