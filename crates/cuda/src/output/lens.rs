//! Takes a distorted view's pixels from the faces that cover its lens.

use std::array::from_fn;
use std::sync::{Arc, Weak};

use bytemuck::Zeroable;
use rastrum_core::lens::{Face, LensMap, SEARCH_ORDER};
use rastrum_core::{Camera, Effects, NormalSpace, Output, Result, Settings};
use rastrum_gpu::{Buffer, Heap, Launch, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, LENS, Span};

use crate::frame::Batch;
use crate::geometry::by_rows;
use crate::passes::{Images, Picking};

/// A lens on the device, and the images of its last view.
pub(super) struct Lens {
    pub images: Images,
    map: Weak<LensMap>,
    rays: Buffer<Position>,
    picks: Buffer<u32>,
}

impl Lens {
    pub fn new(heap: &Arc<Heap>, role: Role) -> Self {
        Self {
            images: Images::default(),
            map: Weak::new(),
            rays: Buffer::with_role(heap, role),
            picks: Buffer::with_role(heap, role),
        }
    }

    pub fn prepare(&mut self, map: &Arc<LensMap>) -> Result<()> {
        if self.map.as_ptr() != Arc::as_ptr(map) {
            self.map = Weak::new();
            self.rays.assign(bytemuck::cast_slice(&map.rays))?;
            self.map = Arc::downgrade(map);
        }
        self.picks.resize(self.rays.len())
    }

    /// Finds the samples that the pixels take from `face`, and the outputs that need no image of it.
    pub fn picking(
        &self,
        view: (&Camera, &Settings),
        share: (&Face, bool),
        batch: &Batch,
    ) -> Result<Picking> {
        let source = |output: Output| {
            let has_image = output.is_shaded() || output.is_count();
            (!has_image || output == Output::Barycentric).then_some(Span::new(0, 0))
        };
        let params = LensParams { is_picking: 1, ..self.params(view, share, batch, source)? };
        let (launch, covers_colors) = (Some(self.launch(&params)), !filters_colors(view.1));
        Ok(Picking { launch, picks: self.picks.span(), covers_colors })
    }

    /// The launch that then reads the face's images, if it has any. They are in `batch`, but for the
    /// colours that `resolved` has.
    pub fn gather(
        &self,
        view: (&Camera, &Settings),
        share: (&Face, bool),
        (batch, resolved): (&Batch, &Images),
    ) -> Result<Option<Launch>> {
        let source = |output| resolved.get(output).or(batch.images.get(output));
        let params = self.params(view, share, batch, source)?;
        Ok((params.output_count > 0).then(|| self.launch(&params)))
    }

    fn launch(&self, params: &LensParams) -> Launch {
        Launch::new(LENS, (self.rays.len() as u32).div_ceil(LENS_THREADS), params)
    }

    /// For the outputs that have a `source`. The view's first face `writes_blanks`.
    fn params(
        &self,
        (camera, settings): (&Camera, &Settings),
        (face, writes_blanks): (&Face, bool),
        batch: &Batch,
        source: impl Fn(Output) -> Option<Span<u32>>,
    ) -> Result<LensParams> {
        let (clip, effects) = (camera.clip_from_view(settings.size), Effects::of(settings));

        let mut params = LensParams {
            background: Float4(settings.background),
            frame: batch.frame,
            object_ids: batch.scene.object_ids.span(),
            meshes: batch.scene.meshes.shapes()?,
            corner_counts: batch.scene.corner_counts()?,
            rays: self.rays.span(),
            picks: self.picks.span(),
            view_from_world: by_rows(&camera.view_from_world),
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
            filters_colors: filters_colors(settings).into(),
            turns_normals: (settings.normal_space == NormalSpace::Camera).into(),
            ..Zeroable::zeroed()
        };
        let made = self
            .images
            .iter()
            .filter_map(|(output, target)| Some((output, source(output)?, target)));
        for (slot, (output, source, target)) in params.outputs.iter_mut().zip(made) {
            *slot = LensOutput {
                source,
                target,
                output: output as u32,
                channels: output.words(batch.scene.list.is_wide()) as u32,
                is_color: output.is_color().into(),
                padding: 0,
            };
            params.output_count += 1;
        }
        Ok(params)
    }
}

fn filters_colors(settings: &Settings) -> bool {
    settings.msaa * settings.ssaa > 1
}
