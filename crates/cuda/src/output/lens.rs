//! Takes a distorted view's pixels from the faces that cover its lens.

use std::array::from_fn;
use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use rastrum_core::lens::{Face, LensMap, SEARCH_ORDER};
use rastrum_core::{Camera, Effects, NormalSpace, Result, Settings};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, LENS, Span};

use crate::frame::Batch;
use crate::geometry::DeviceScene;
use crate::passes::Images;

/// A lens on the device, and the images of its last view.
pub(super) struct Lens {
    pub images: Images,
    map: Weak<LensMap>,
    rays: Buffer<Position>,
    corner_counts: Buffer<u32>,
}

impl Lens {
    pub fn new(heap: &Arc<Heap>, role: Role) -> Self {
        let (rays, corner_counts) = (Buffer::with_role(heap, role), Buffer::with_role(heap, role));
        Self { images: Images::default(), map: Weak::new(), rays, corner_counts }
    }

    pub fn prepare(&mut self, map: &Arc<LensMap>, scene: &DeviceScene) -> Result<()> {
        if self.map.as_ptr() != Arc::as_ptr(map) {
            self.map = Weak::new();
            self.rays.assign(bytemuck::cast_slice(&map.rays))?;
            self.map = Arc::downgrade(map);
        }
        let counts = scene.list.draws.iter().map(|draw| draw.topology.corners() as u32);
        self.corner_counts.assign(&Vec::from_iter(counts))
    }

    /// The launch that takes the share of `face`. The face is in `batch`, but for the colours that
    /// `resolved` has. The view's first launch `writes_blanks`.
    pub fn launch(
        &self,
        (camera, settings): (&Camera, &Settings),
        (face, writes_blanks): (&Face, bool),
        (batch, resolved): (&Batch, &Images),
    ) -> Result<Launch> {
        let (clip, effects) = (camera.clip_from_view(settings.size), Effects::of(settings));
        let pose = camera.view_from_world.to_cols_array_2d();
        let mut params = LensParams {
            background: Float4(settings.background),
            frame: batch.frame,
            object_ids: batch.scene.object_ids.span(),
            meshes: batch.scene.meshes.shapes()?,
            corner_counts: self.corner_counts.span(),
            rays: self.rays.span(),
            view_from_world: from_fn(|index| pose[index % 4][index / 4]),
            scale: face.scale.into(),
            offset: face.offset.into(),
            depth_encoder: [clip.w_axis.z, clip.z_axis.z],
            face_from_view: face.face_from_view.transpose().to_cols_array_2d(),
            search_order: from_fn(|row| {
                from_fn(|at| SEARCH_ORDER[row * LENS_SIDE as usize + at].into())
            }),
            side: face.side.map_or(-1, |side| side as i32),
            writes_blanks: writes_blanks.into(),
            meets_triangles: (!effects.moves_vertices && !effects.writes_depth).into(),
            filters_colors: (settings.msaa * settings.ssaa > 1).into(),
            turns_normals: (settings.normal_space == NormalSpace::Camera).into(),
            ..Zeroable::zeroed()
        };
        for (slot, (output, target)) in params.outputs.iter_mut().zip(self.images.iter()) {
            *slot = LensOutput {
                source: resolved
                    .get(output)
                    .or(batch.images.get(output))
                    .unwrap_or(Span::new(0, 0)),
                target,
                output: output as u32,
                channels: output.channels(),
                is_color: output.is_color().into(),
                padding: 0,
            };
            params.output_count += 1;
        }
        Ok(Launch::new(LENS, (self.rays.len() as u32).div_ceil(LENS_THREADS), &params))
    }
}
