//! A scene's draws as instanced draw calls. Nothing here touches the device.

use std::ops::Range;

use rastrum_core::{
    AlphaMode, Compare, Draw, DrawList, DrawState, Ordering, Output, Result, Scene, Settings,
    Topology,
};
use wgpu::{Face, FrontFace};

use crate::geometry::{COLOR_ATTRIBUTE, attribute_bytes};
use crate::gpu::unsupported;
use crate::pass::Pass;
use crate::pipelines::PipelineKey;
use crate::states::FixedState;
use crate::targets::TargetShape;

pub struct Call {
    pub key: PipelineKey,
    pub state: DrawState,
    pub primitive: usize,
    /// A shared vertex cannot say which corner it is, so whatever needs that goes without indices.
    pub indexed: bool,
    /// The instances, as places in the draw list.
    pub draws: Range<u32>,
}

impl Call {
    /// The calls of a pass. Only neighbouring draws share one, since order decides ties.
    pub fn all(
        scene: &Scene,
        list: &DrawList,
        shape: TargetShape,
        settings: &Settings,
    ) -> Result<Vec<Self>> {
        let mut order: Vec<u32> = match shape.pass.is_color() {
            true => list.order(settings),
            false => (0..list.draws.len() as u32).collect(),
        };
        order.retain(|&index| list.draws[index as usize].visible);
        let traits = |index: u32| {
            let draw = &list.draws[index as usize];
            (draw.primitive, draw.mirrored, draw.state)
        };
        let call = |run: &[u32]| {
            let draw = &list.draws[run[0] as usize];
            let state = state(list, draw, shape.pass, settings)?;
            let wired = matches!(shape.pass, Pass::Shaded(output) if output.is_lit())
                && settings.wireframe.is_some();
            Ok(Self {
                key: pipeline_key(scene, draw, &state, shape, settings)?,
                state,
                primitive: draw.primitive as usize,
                indexed: !wired && shape.pass != Pass::Shaded(Output::Barycentric),
                draws: run[0]..run[0] + run.len() as u32,
            })
        };
        order.chunk_by(|&a, &b| a + 1 == b && traits(a) == traits(b)).map(call).collect()
    }
}

fn state(list: &DrawList, draw: &Draw, pass: Pass, settings: &Settings) -> Result<DrawState> {
    let mut state = DrawState::OPAQUE;
    if pass.is_count() {
        (state.depth_compare, state.depth_write) = (Compare::Always, false);
    } else if pass.is_color() {
        if list.ordering(draw, settings) == Ordering::Sorted {
            return Err(unsupported(
                "exact transparency: hardware blends in draw order, so use `ordered`",
            ));
        }
        state = *list.state(draw, settings);
    }
    Ok(state)
}

fn pipeline_key(
    scene: &Scene,
    draw: &Draw,
    state: &DrawState,
    shape: TargetShape,
    settings: &Settings,
) -> Result<PipelineKey> {
    match draw.topology {
        Topology::Lines if settings.line_width != 1.0 => {
            return Err(unsupported("a line width other than 1"));
        }
        Topology::Points if settings.point_size != 1.0 => {
            return Err(unsupported("a point size other than 1"));
        }
        Topology::Lines | Topology::Points if settings.conservative => {
            return Err(unsupported("conservative lines and points"));
        }
        _ => {}
    }
    let alpha_mode = scene.materials[draw.material as usize].alpha_mode;
    let mut key = PipelineKey {
        pass: shape.pass,
        topology: draw.topology,
        front_face: if draw.mirrored { FrontFace::Cw } else { FrontFace::Ccw },
        cull_mode: cull_mode(draw, settings),
        masked: settings.materials && matches!(alpha_mode, AlphaMode::Mask { .. }),
        conservative: settings.conservative,
        samples: shape.samples,
        state: FixedState::new(state, shape.depth_format)?,
        attributes: attribute_bytes(&scene.primitives[draw.primitive as usize])
            .map(|bytes| !bytes.is_empty()),
    };
    key.attributes[COLOR_ATTRIBUTE] &= settings.materials;
    if !key.has_surface() {
        key.attributes[1..].fill(false);
    }
    Ok(key)
}

fn cull_mode(draw: &Draw, settings: &Settings) -> Option<Face> {
    let faces = draw.faces(settings.cull);
    let keeps_front = if draw.mirrored { faces.clockwise } else { faces.counter_clockwise };
    let culls = draw.topology == Topology::Triangles && faces.clockwise != faces.counter_clockwise;
    culls.then_some(if keeps_front { Face::Back } else { Face::Front })
}
