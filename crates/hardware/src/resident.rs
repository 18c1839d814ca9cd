//! A scene on the device, and the draw calls that show it.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::shading::DrawFrame;
use rastrum_core::{Draw, Edit, MeshArray, MovableScene, Result, Scene, Settings};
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
    pub scene: MovableScene,
    records: Buffer,
    records_group: BindGroup,
    /// For each primitive, without and with indices.
    meshes: Vec<[Mesh; 2]>,
    constants: Vec<Buffer>,
    materials: Materials,
}

impl ResidentScene {
    pub fn new(gpu: &Gpu, layouts: &Layouts, scene: Arc<Scene>) -> Result<Self> {
        let scene = MovableScene::new(scene)?;
        let list = &scene.list;
        list.check_narrow("the wgpu back end")?;
        let limit =
            gpu.device.limits().max_storage_buffer_binding_size / size_of::<DrawRecord>() as u64;
        gpu.check_limit("draws", list.draws.len() as u64, limit)?;
        let records: Vec<_> = list.draws.iter().map(record).collect();
        let records = gpu.upload("draws", &records, BufferUsages::STORAGE)?;
        Ok(Self {
            records_group: gpu.bind(&layouts.draws, [records.as_entire_binding()]),
            records,
            meshes: scene.original.primitives.iter().map(|_| Default::default()).collect(),
            constants: geometry::constant_attributes(gpu)?,
            materials: Materials::default(),
            scene,
        })
    }

    pub fn set_vertices(
        &mut self,
        gpu: &Gpu,
        primitive: usize,
        positions: &[Vec3],
        normals: Option<&[Vec3]>,
    ) {
        self.scene.set_vertices(primitive, positions, normals);
        self.rewrite_vertices(gpu, primitive, MeshArray::Positions);
        normals.inspect(|_| self.rewrite_vertices(gpu, primitive, MeshArray::Normals));
    }

    pub fn set_poses(&mut self, gpu: &Gpu, first: usize, poses: &[DAffine3]) {
        self.scene.set_poses(first, poses);
        self.rewrite_records(gpu, first, poses.len());
    }

    pub fn set_moment(&mut self, gpu: &Gpu, moment: &Moment) {
        self.scene.set_moment(moment);
        for (first, poses) in &moment.poses {
            self.rewrite_records(gpu, *first, poses.len());
        }
        for deformation in &moment.deformations {
            for (attribute, _) in &deformation.deformer.rest {
                self.rewrite_vertices(gpu, deformation.primitive, *attribute);
            }
        }
    }

    pub fn edit(&mut self, gpu: &Gpu, edit: Edit) {
        self.scene.edit(edit);
        if let Edit::Tints { first, tints } = edit {
            self.rewrite_records(gpu, first, tints.len());
        }
        self.materials.forget(edit);
    }

    fn rewrite_vertices(&self, gpu: &Gpu, primitive: usize, attribute: MeshArray) {
        for mesh in &self.meshes[primitive] {
            mesh.rewrite(gpu, self.scene.primitive(primitive), attribute);
        }
    }

    /// Those of the draws of `count` instances from `first` on.
    fn rewrite_records(&self, gpu: &Gpu, first: usize, count: usize) {
        let range = self.scene.list.draws_of(first, count);
        let offset = (range.start * size_of::<DrawRecord>()) as u64;
        let records: Vec<_> = self.scene.list.draws[range].iter().map(record).collect();
        gpu.queue.write_buffer(&self.records, offset, bytemuck::cast_slice(&records));
    }

    /// The draw calls of a pass. This uploads and compiles whatever they lack.
    pub fn plan(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        shape: TargetShape,
        settings: &Settings,
    ) -> Result<Vec<ReadyCall>> {
        let scene = &*self.scene.original;
        self.materials.prepare(scene, settings);
        let make_ready = |call: Call| {
            let pipeline = pipelines.get(gpu, &call.key)?;
            let primitive = self.scene.primitive(call.primitive);
            let mesh = &mut self.meshes[call.primitive][usize::from(call.indexed)];
            mesh.prepare(gpu, primitive, call.key.attributes, call.indexed)?;
            let (layout, key) =
                (&pipelines.layouts.material, settings.materials.then_some(primitive.material));
            let bind = || self.materials.group(gpu, layout, scene, settings, key);
            let material = call.key.has_surface().then(bind).transpose()?;
            Ok(ReadyCall { call, pipeline, material })
        };
        Call::all(scene, &self.scene.list, shape, settings)?.into_iter().map(make_ready).collect()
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
        tint: draw.tint,
        first_id: draw.first_id,
        handedness: if draw.mirrored { -1.0 } else { 1.0 },
        padding: [0; 3],
    }
}
