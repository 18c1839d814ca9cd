//! Render pipelines, each compiled when a frame first needs it.

use std::collections::HashMap;

use rastrum_core::shading::{
    GGX_EDGE, GGX_LOSS, HUGE_RATIO, MIN_ROUGHNESS, SKY_FLOOR, SKY_HORIZON, SKY_ZENITH,
    polynomial_code,
};
use rastrum_core::{Result, Tonemap, Topology};
use wgpu::{Features, RenderPipeline};

use crate::geometry::{ATTRIBUTES, AttributeSet};
use crate::gpu::Gpu;
use crate::layouts::Layouts;
use crate::pass::Pass;
use crate::states::FixedState;

const SHADERS: &str = concat!(
    include_str!("shaders/bindings.wgsl"),
    include_str!("shaders/vertex.wgsl"),
    include_str!("shaders/surface.wgsl"),
    include_str!("shaders/mask.wgsl"),
    include_str!("shaders/lighting.wgsl"),
    include_str!("shaders/tonemap.wgsl"),
    include_str!("shaders/outputs.wgsl"),
);
const ID_SHADERS: &str = include_str!("shaders/ids.wgsl");

/// Everything that is fixed in a pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub pass: Pass,
    pub topology: Topology,
    pub front_face: wgpu::FrontFace,
    pub cull_mode: Option<wgpu::Face>,
    pub masked: bool,
    pub conservative: bool,
    pub samples: u32,
    pub state: FixedState,
    pub attributes: AttributeSet,
}

impl PipelineKey {
    /// Whether the shaders need a material and all attributes, rather than positions alone.
    pub fn has_surface(&self) -> bool {
        self.masked || !self.pass.keeps_depth()
    }

    /// The attributes that have a vertex buffer slot.
    pub fn slots(&self) -> &[bool] {
        if self.has_surface() { &self.attributes } else { &self.attributes[..1] }
    }

    fn fragment_shader(&self) -> String {
        let name = match (self.pass, self.masked) {
            (Pass::Ids, false) => "bare_id",
            (Pass::Ids, true) => "masked_id",
            (Pass::Depth, false) => "bare_depth",
            (Pass::Depth, true) => "masked_depth",
            (shaded, _) => shaded.name(),
        };
        name.replace('-', "_")
    }
}

pub struct Pipelines {
    pub layouts: Layouts,
    module: wgpu::ShaderModule,
    compiled: HashMap<PipelineKey, RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut source = format!("const MIN_ROUGHNESS = {MIN_ROUGHNESS:?};\n");
        source += &format!("const HUGE_RATIO = {HUGE_RATIO:?};\n");
        for (name, [r, g, b]) in
            [("FLOOR", SKY_FLOOR), ("HORIZON", SKY_HORIZON), ("ZENITH", SKY_ZENITH)]
        {
            source += &format!("const {name} = vec3f({r:?}, {g:?}, {b:?});\n");
        }
        for (name, fit) in [("ggx_loss", &GGX_LOSS[..]), ("ggx_edge", &GGX_EDGE)] {
            let value = polynomial_code(fit, ["x", "y"], "fma");
            source += &format!("fn {name}(x: f32, y: f32) -> f32 {{ return {value}; }}\n");
        }
        for &tonemap in Tonemap::ALL {
            let name = tonemap.name().to_uppercase();
            source += &format!("const TONEMAP_{name} = {}u;\n", tonemap as u32);
        }
        source += SHADERS;
        if gpu.device.features().contains(Features::PRIMITIVE_INDEX) {
            source = format!("enable primitive_index;\n{source}{ID_SHADERS}");
        }
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let layouts = Layouts::new(&gpu.device);
        gpu.check()?;
        Ok(Self { layouts, module, compiled: HashMap::new() })
    }

    pub fn get(&mut self, gpu: &Gpu, key: &PipelineKey) -> Result<RenderPipeline> {
        if let Some(pipeline) = self.compiled.get(key) {
            return Ok(pipeline.clone());
        }
        check_support(gpu, key)?;
        let pipeline = self.compile(&gpu.device, key);
        gpu.check()?;
        Ok(self.compiled.entry(key.clone()).or_insert(pipeline).clone())
    }

    fn compile(&self, device: &wgpu::Device, key: &PipelineKey) -> RenderPipeline {
        let Layouts { draws, view, material, counts } = &self.layouts;
        let groups = [Some(draws), Some(view), Some(material), Some(counts)];
        let group_count = 2 + usize::from(key.has_surface()) + usize::from(key.pass.is_count());
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups[..group_count],
            ..Default::default()
        });
        let constants = [
            ("CORNERS", key.topology.corners() as f64),
            ("MASKED", f64::from(key.masked)),
            ("BLENDED", f64::from(key.state.blend.is_some())),
        ];
        let options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let attributes: Vec<_> = std::iter::zip(0.., ATTRIBUTES)
            .map(|(shader_location, format)| wgpu::VertexAttribute {
                format,
                offset: 0,
                shader_location,
            })
            .collect();
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(key.pass.name()),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(if key.has_surface() { "surface_vertex" } else { "bare_vertex" }),
                compilation_options: options.clone(),
                buffers: &vertex_buffers(key, &attributes),
            },
            primitive: primitive_state(key),
            depth_stencil: Some(key.state.depth_stencil.clone()),
            multisample: wgpu::MultisampleState { count: key.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(&key.fragment_shader()),
                compilation_options: options,
                targets: &[color_target(key)],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn check_support(gpu: &Gpu, key: &PipelineKey) -> Result<()> {
    if key.pass == Pass::Ids {
        gpu.require(Features::PRIMITIVE_INDEX, "id outputs")?;
    }
    if key.conservative {
        gpu.require(Features::CONSERVATIVE_RASTERIZATION, "conservative rasterization")?;
    }
    if key.state.blend.is_some() {
        gpu.require(Features::FLOAT32_BLENDABLE, "blending in f32")?;
    }
    Ok(())
}

/// A stride of 0 makes a constant of an attribute that the mesh lacks.
fn vertex_buffers<'a>(
    key: &PipelineKey,
    attributes: &'a [wgpu::VertexAttribute],
) -> Vec<Option<wgpu::VertexBufferLayout<'a>>> {
    let layout =
        |(&present, attribute): (&bool, &'a wgpu::VertexAttribute)| wgpu::VertexBufferLayout {
            array_stride: if present { attribute.format.size() } else { 0 },
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: std::slice::from_ref(attribute),
        };
    key.slots().iter().zip(attributes).map(layout).map(Some).collect()
}

fn primitive_state(key: &PipelineKey) -> wgpu::PrimitiveState {
    wgpu::PrimitiveState {
        topology: match key.topology {
            Topology::Points => wgpu::PrimitiveTopology::PointList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            _ => wgpu::PrimitiveTopology::TriangleList,
        },
        front_face: key.front_face,
        cull_mode: key.cull_mode,
        conservative: key.conservative,
        ..Default::default()
    }
}

fn color_target(key: &PipelineKey) -> Option<wgpu::ColorTargetState> {
    let FixedState { blend, write_mask, .. } = key.state;
    Some(wgpu::ColorTargetState { format: key.pass.format()?, blend, write_mask })
}
