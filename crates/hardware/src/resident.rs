//! A scene on the device, and the draw calls that show it.

use std::ops::Range;
use std::sync::Arc;

use rastrum_core::shading::DrawFrame;
use rastrum_core::{AlphaMode, Draw, DrawList, Result, Scene, Settings, Topology};
use wgpu::{BindGroup, Buffer, BufferUsages, Face, FrontFace};

use crate::geometry::{self, COLOR_ATTRIBUTE, Mesh};
use crate::gpu::Gpu;
use crate::layouts::{DrawRecord, Layouts, pad};
use crate::materials::Materials;
use crate::pass::Pass;
use crate::pipelines::{PipelineKey, Pipelines};

/// One instanced draw call.
pub struct Call {
    key: PipelineKey,
    pipeline: wgpu::RenderPipeline,
    material: Option<BindGroup>,
    primitive: usize,
    draws: Range<u32>,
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

    /// The draw calls of `pass`, with all that they read uploaded. Neighbouring draws of one
    /// primitive share a call, and nothing is reordered.
    pub fn plan(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        pass: Pass,
        settings: &Settings,
    ) -> Result<Vec<Call>> {
        self.materials.prepare(&self.scene, settings);
        let mut calls = Vec::new();
        let mut end = 0;
        let alike = |a: &Draw, b: &Draw| (a.primitive, a.mirrored) == (b.primitive, b.mirrored);
        for run in self.list.draws.chunk_by(alike) {
            let (draw, primitive) = (&run[0], run[0].primitive as usize);
            let key = pipeline_key(&self.scene, draw, pass, settings);
            let indexed = is_indexed(pass);
            let mesh = &mut self.meshes[primitive][usize::from(indexed)];
            mesh.prepare(gpu, &self.scene.primitives[primitive], key.attributes, indexed)?;
            let material = settings.materials.then_some(draw.material);
            let layout = &pipelines.layouts.material;
            let material = (key.has_surface())
                .then(|| self.materials.group(gpu, layout, &self.scene, settings, material))
                .transpose()?;
            let draws = end..end + run.len() as u32;
            end = draws.end;
            calls.push(Call {
                key,
                pipeline: pipelines.get(gpu, key)?,
                material,
                primitive,
                draws,
            });
        }
        Ok(calls)
    }

    /// Records `calls` in a pass that has its view bound.
    pub fn record(&self, pass: &mut wgpu::RenderPass, calls: &[Call]) {
        pass.set_bind_group(0, &self.records_group, &[]);
        for Call { key, pipeline, material, primitive, draws } in calls {
            pass.set_pipeline(pipeline);
            if let Some(material) = material {
                pass.set_bind_group(2, material, &[]);
            }
            let mesh = &self.meshes[*primitive][usize::from(is_indexed(key.pass))];
            mesh.draw(pass, key.slots(), &self.constants, draws.clone());
        }
    }

    pub fn bytes(&self) -> u64 {
        let meshes: u64 = self.meshes.as_flattened().iter().map(Mesh::bytes).sum();
        meshes + self.materials.bytes() + self.records.size()
    }
}

/// A shared vertex cannot say which corner it is, so barycentrics are drawn without indices.
fn is_indexed(pass: Pass) -> bool {
    pass != Pass::Barycentric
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

fn pipeline_key(scene: &Scene, draw: &Draw, pass: Pass, settings: &Settings) -> PipelineKey {
    let alpha_mode = match settings.materials {
        true => scene.materials[draw.material as usize].alpha_mode,
        false => AlphaMode::Opaque,
    };
    let faces = draw.faces(settings.cull);
    let (front_face, kept) = match draw.mirrored {
        false => (FrontFace::Ccw, (faces.counter_clockwise, faces.clockwise)),
        true => (FrontFace::Cw, (faces.clockwise, faces.counter_clockwise)),
    };
    let cull_mode = match kept {
        (true, true) => None,
        (true, false) => Some(Face::Back),
        (false, _) => Some(Face::Front),
    };
    let mut key = PipelineKey {
        pass,
        topology: draw.topology,
        front_face,
        cull_mode: cull_mode.filter(|_| draw.topology == Topology::Triangles),
        masked: matches!(alpha_mode, AlphaMode::Mask { .. }),
        blended: alpha_mode == AlphaMode::Blend && pass.is_color(),
        attributes: geometry::attribute_bytes(&scene.primitives[draw.primitive as usize])
            .map(|bytes| !bytes.is_empty()),
    };
    key.attributes[COLOR_ATTRIBUTE] &= settings.materials;
    if !key.has_surface() {
        key.attributes[1..].fill(false);
    }
    key
}
