//! Flow and channels on the host, for the back ends that do not make them themselves. Its twin is
//! `kernels/output/derive.cu`.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, Vec3};
use rastrum_core::{Draw, DrawList};
use rastrum_cuda::SecondState;
use rayon::prelude::*;

use super::projector::Projector;
use crate::renderer::GPU_ARRAYS;
use crate::{BackendKind, Error, Image, Instance, Result, Scene, Source};

/// A scene's elements, and where its second state has them.
pub struct OnHost {
    scene: Arc<Scene>,
    list: DrawList,
    /// By primitive, for those that move.
    second_positions: HashMap<usize, Vec<Vec3>>,
    /// As `SecondState::poses`.
    second_poses: Vec<DAffine3>,
}

/// The element that a pixel shows, and where on it.
struct Spot<'a> {
    draw: &'a Draw,
    /// A line or a point repeats its last.
    vertices: [u32; 3],
    /// Those of corners 1 and 2.
    weights: [f32; 2],
}

impl OnHost {
    pub fn new(
        scene: Arc<Scene>,
        second: Option<SecondState>,
        backend: BackendKind,
    ) -> Result<Self> {
        fn on_host<T: Clone>(array: Source<T>, backend: BackendKind) -> Result<Vec<T>> {
            let Source::Host(items) = array else {
                return Err(Error::Unsupported { backend, what: GPU_ARRAYS.into() });
            };
            Ok(items.into())
        }
        let (mut second_positions, mut second_poses) = (HashMap::new(), Vec::new());
        if let Some(SecondState { moment, vertices, poses }) = second {
            second_positions.extend(moment.into_iter().flat_map(|moment| {
                moment.deformations.iter().map(|deformation| {
                    let mut primitive = scene.primitives[deformation.primitive].clone();
                    moment.deform(deformation, &mut primitive);
                    (deformation.primitive, primitive.positions)
                })
            }));
            for &(primitive, positions) in vertices {
                second_positions.insert(primitive, on_host(positions, backend)?);
            }
            second_poses = on_host(poses, backend)?;
        }
        Ok(Self { list: DrawList::new(&scene)?, scene, second_positions, second_poses })
    }

    /// `sources` are a view's `DerivedOutput::SOURCES`.
    pub fn channel(&self, sources: &[Image; 2], name: &str, target: &mut [f32]) {
        self.fill(sources, target, |Spot { draw, vertices, weights }, pixel| {
            let channels = &self.scene.primitives[draw.primitive as usize].channels;
            let Some(channel) = channels.get(name) else { return };
            let [a, b, c] = vertices.map(|vertex| channel.at(vertex));
            // What the corners agree on stays exact.
            for (value, (a, (b, c))) in pixel.iter_mut().zip(a.iter().zip(b.iter().zip(c))) {
                *value = a + ((b - a) * weights[0] + (c - a) * weights[1]);
            }
        });
    }

    /// `instances` are as the view shows them, and `first_pose` is as in `FlowView`.
    pub fn flow(
        &self,
        sources: &[Image; 2],
        (instances, first_pose): (&[Instance], usize),
        [from, to]: &[Projector; 2],
        target: &mut [f32],
    ) {
        self.fill(sources, target, |spot, pixel| {
            let (primitive, instance) = (spot.draw.primitive as usize, spot.draw.instance as usize);
            let pose = &instances[instance].world_from_model;
            let positions = &self.scene.primitives[primitive].positions;
            let second_pose = self.second_poses.get(first_pose + instance);
            let second_pose = second_pose.filter(|it| !it.is_nan()).unwrap_or(pose);
            let second_positions = self.second_positions.get(&primitive).unwrap_or(positions);
            // Both places are projected, so that what does not move has a flow of exactly 0.
            let start = from.project(pose.transform_point3(spot.position(positions)));
            let end = to.project(second_pose.transform_point3(spot.position(second_positions)));
            let flow = start.zip(end).map_or(DVec2::NAN, |(start, end)| end - start);
            flow.as_vec2().write_to_slice(pixel);
        });
    }

    /// Zeroes `target`, and has `write` fill each pixel that shows a surface.
    fn fill(
        &self,
        [ids, weights]: &[Image; 2],
        target: &mut [f32],
        write: impl Fn(Spot, &mut [f32]) + Sync,
    ) {
        let weights = weights.as_f32().unwrap_or_default().as_chunks::<3>().0;
        let width = target.len() / weights.len();
        target.par_chunks_mut(width).zip(weights).enumerate().for_each(|(at, (pixel, weights))| {
            let id = ids.id_at(at);
            pixel.fill(0.0);
            if id != 0 {
                write(self.spot(id, [weights[1], weights[2]]), pixel);
            }
        });
    }

    fn spot(&self, id: u64, weights: [f32; 2]) -> Spot<'_> {
        let (draw, element) = self.list.element_of(id);
        let (corners, element) = (draw.topology.corners(), element as usize);
        let indices = &self.scene.primitives[draw.primitive as usize].indices[element * corners..];
        let vertices = [0, 1, 2].map(|corner: usize| indices[corner.min(corners - 1)]);
        Spot { draw, vertices, weights }
    }
}

impl Spot<'_> {
    fn position(&self, positions: &[Vec3]) -> DVec3 {
        let [a, b, c] = self.vertices.map(|vertex| positions[vertex as usize].as_dvec3());
        a + ((b - a) * f64::from(self.weights[0]) + (c - a) * f64::from(self.weights[1]))
    }
}
