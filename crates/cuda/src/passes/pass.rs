//! What the passes of a frame have in common.

use std::ops::Range;
use std::sync::Arc;

use rastrum_core::shading::is_rich;
use rastrum_core::{
    Camera, ColorOutput, Output, OutputSource, Result, Sampler, Settings, Shading, Size, Stage,
    Tonemap,
};
use rastrum_gpu::{Heap, Launch, Uploads};
use rastrum_kernels::layouts::{Counters, Frame, ShadeUniforms};
use rastrum_kernels::{Cells, Kernel, Span};

use super::capacities::Capacities;
use super::images::Images;
use crate::geometry::DeviceScene;

/// The fewest pixels in a view, for each triangle of the scene, at which planes pay.
const PIXELS_FOR_PLANES: usize = 4;

/// What a pass is to draw.
#[derive(Clone, Debug)]
pub(crate) struct PassSpec {
    /// Indices into the scene's draws, in the order in which to draw them.
    pub draws: Vec<u32>,
    /// Indices into the frame's views.
    pub views: Range<u32>,
    /// How many of them in a row are the samples of one camera.
    pub samples: u32,
    pub size: Size,
    /// Whether it starts from the background, or from what the keys hold.
    pub clears: bool,
    pub cells: Cells,
    pub capacities: Capacities,
}

impl PassSpec {
    /// The columns and rows of cells whose side is 2^`shift` pixels.
    pub fn grid(&self, shift: i32) -> [u32; 2] {
        [self.size.width, self.size.height].map(|side| side.div_ceil(1 << shift))
    }

    /// The most views and items in a part.
    pub fn part_limits(&self) -> (u32, u32) {
        // Capacities count bins of the default size. Smaller ones take more memory for their area.
        let [columns, rows] = self.grid(self.cells.bin_shift.min(Cells::default().bin_shift));
        (self.capacities.part_bins / (columns * rows), self.capacities.part_items)
    }
}

/// The frame's launches, as passes add to them.
pub(crate) struct Recording<'a> {
    pub heap: &'a Arc<Heap>,
    pub scene: &'a DeviceScene,
    /// They differ from those that the passes were made for only as `frame::schedule::Shape` allows.
    pub settings: &'a Settings,
    pub cameras: &'a [Camera],
    pub frame: Frame,
    pub uniforms: ShadeUniforms,
    pub images: &'a Images,
    /// Whether the kernels are to count their work.
    pub keeps_tally: bool,
    /// They arrive before the first launch.
    pub uploads: Uploads,
    pub launches: Vec<Launch>,
    pub picking: Option<Picking>,
}

/// The few samples of a frame's one view that a lens will read.
pub(crate) struct Picking {
    /// It finds them from the keys at pixel centres. None once it is recorded.
    pub launch: Option<Launch>,
    /// As `LensParams::picks`.
    pub picks: Span<u32>,
    /// Whether colour is read at them too, and not filtered.
    pub covers_colors: bool,
}

impl Recording<'_> {
    /// The uniforms with which a shader gives the colour output `output`.
    pub fn uniforms_for(&self, output: Output) -> ShadeUniforms {
        let OutputSource::Color(output) = output.source() else { return self.uniforms };
        match output {
            ColorOutput::Color => self.uniforms,
            ColorOutput::LinearColor => {
                ShadeUniforms { tonemap: Tonemap::None as u16, ..self.uniforms }
            }
            ColorOutput::Albedo => {
                ShadeUniforms { lit: 0, is_albedo: 1, wireframe_reach: 0.0, ..self.uniforms }
            }
        }
    }

    /// Whether the frame needs the kernels that test alpha masks and keep the tally.
    pub fn is_full(&self) -> bool {
        self.keeps_tally || self.scene.has_masks
    }

    /// Whether `output` needs the kernels that have the rich shader.
    pub fn is_rich(&self, output: Output) -> bool {
        output.is_lit() && is_rich(self.scene.has_extensions, self.settings)
    }

    /// Whether triangles are set up once for many pixels of `output`. That rounds in its own way, so
    /// it is only for the built-in shader through the texture units. It does not pay for tiny triangles.
    pub fn shades_from_planes(&self, output: Output) -> bool {
        let Settings { shading, sampler, shader, experiment, .. } = self.settings;
        let triangles = self.scene.list.id_count as usize;
        output.is_lit()
            && triangles <= self.settings.size.pixel_count() / PIXELS_FOR_PLANES
            && (*shading, *sampler) == (Shading::Pbr, Sampler::Hardware)
            && shader.is_none()
            && ![Stage::Shade, Stage::Ordered].iter().any(|it| experiment.stages.contains_key(it))
    }

    /// Has the samples picked, unless that is done. The keys at pixel centres must be finished.
    pub fn pick(&mut self) {
        self.launches.extend(self.picking.as_mut().and_then(|picking| picking.launch.take()));
    }

    /// Adds a launch of exactly `blocks` blocks.
    pub fn launch(&mut self, kernel: &'static Kernel, blocks: u32, params: &impl bytemuck::Pod) {
        self.launches.push(Launch::new(kernel, blocks, params).starting_early());
    }

    /// Adds a launch of a kernel that loops over its work. It gets `waves` times the blocks that
    /// fill the device, or `useful_blocks` if that is less.
    pub fn launch_looping(
        &mut self,
        kernel: &'static Kernel,
        (waves, useful_blocks): (u32, usize),
        params: &impl bytemuck::Pod,
    ) -> Result<()> {
        let blocks = waves * self.heap.device.resident_blocks(kernel)?;
        self.launch(kernel, useful_blocks.min(blocks as usize) as u32, params);
        Ok(())
    }
}

/// Entries in the queues of `hybrid`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    pub triangles: u64,
    pub clip_jobs: u64,
}

/// What a full queue means for a pass.
pub(crate) enum Overflow {
    /// It has no queue.
    Impossible,
    /// The rescue kernel can finish it on the device.
    Rescued { views: Range<u32>, counters: Span<Counters>, room: Demand, drops_masks: bool },
    /// The host must grow the queue and draw it again.
    NeedsHost,
}

/// Some draws in some views, with the queues that they need. It is kept from frame to frame.
pub(crate) trait Pass: Send {
    /// Readies the queues and adds the launches.
    fn record(&mut self, recording: &mut Recording) -> Result<()>;

    /// After a run, returns true if everything fitted. If not, makes room for the next try.
    fn fitted(&mut self) -> Result<bool>;

    /// What must happen if one of its queues is full. It is known once it has been recorded.
    fn overflow(&self) -> Overflow {
        Overflow::NeedsHost
    }

    /// What its last run asked of the queues of `hybrid`.
    fn demand(&self) -> Demand {
        Demand::default()
    }

    /// Grows the queues of `hybrid` ahead of such a demand.
    fn expect(&mut self, _demand: Demand) {}
}
