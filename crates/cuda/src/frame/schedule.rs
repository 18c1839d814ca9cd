//! The frame as a list of passes over a list of views.

use std::ops::Range;
use std::sync::Arc;

use rastrum_core::{Camera, Effects, Output, Result, Settings, rules};
use rastrum_gpu::Heap;
use rastrum_kernels::Cells;
use rastrum_kernels::layouts::{SUBPIXEL_BITS, View};

use crate::geometry::DeviceScene;
use crate::passes::{
    BehindPass, Capacities, CountPass, OrderedPass, Pass, PassSpec, ShadePass, opaque_passes,
    ordered,
};

/// The views that a frame rasterizes, in three runs. Each is by camera and then by sample, and is
/// empty if no output is made from it.
pub(crate) struct Views {
    /// Pixel centres, whose keys hold the nearest surface.
    nearest: Range<u32>,
    /// Each sample position, whose keys serve colour that has several samples or depends on order.
    samples: Range<u32>,
    /// Pixel centres without keys, for the fine stages that take all of a pixel's samples at once.
    listed: Range<u32>,
    camera_count: u32,
    /// The draws that each camera has of its own.
    camera_draws: u32,
}

impl Views {
    pub fn new(scene: &DeviceScene, camera_count: u32, settings: &Settings) -> Self {
        let (outputs, is_ordered) = (&settings.outputs, ordered::is_needed(scene, settings));
        let is_sampled = |output: &Output| output.is_color() && (settings.msaa > 1 || is_ordered);
        let is_nearest = |output: &Output| !is_sampled(output) && !output.is_count();
        let has_glass = BehindPass::output(scene, settings).is_some();
        let mut end = 0;
        let mut run = |wanted: bool, samples: u32| {
            let start = end;
            end += u32::from(wanted) * samples * camera_count;
            start..end
        };
        Self {
            nearest: run(has_glass || outputs.is_empty() || outputs.iter().any(is_nearest), 1),
            samples: run(outputs.iter().any(is_sampled), settings.msaa),
            listed: run(is_ordered || outputs.iter().any(|output| output.is_count()), 1),
            camera_count,
            camera_draws: if scene.has_worlds { scene.list.draws.len() as u32 } else { 0 },
        }
    }

    /// How many have keys. They come first.
    pub fn keyed_count(&self) -> usize {
        self.samples.end as usize
    }

    /// How many lie between a camera's first and the next camera's.
    pub fn step(&self) -> u32 {
        self.sample_counts().next().unwrap_or(1)
    }

    /// Their records for the kernels.
    pub fn records(&self, cameras: &[Camera], settings: &Settings) -> Vec<View> {
        let mut views = Vec::new();
        for positions in self.sample_counts().map(rules::sample_positions) {
            for (camera, index) in cameras.iter().zip(0..) {
                let clip_from_world =
                    camera.clip_from_world(settings.size).transpose().to_cols_array();
                let decoder = camera.depth_decoder();
                views.extend(positions.iter().map(|sixteenths| View {
                    clip_from_world,
                    sample_offset: sixteenths.map(|at| i32::from(at) << (SUBPIXEL_BITS - 4)),
                    camera: index,
                    first_draw: index * self.camera_draws,
                    depth_decoder: bytemuck::cast([decoder.numerator, decoder.denominator]),
                }));
            }
        }
        views
    }

    /// The views of one camera in each run that is not empty.
    fn sample_counts(&self) -> impl Iterator<Item = u32> {
        let runs = [&self.nearest, &self.samples, &self.listed].into_iter();
        runs.map(|run| run.len() as u32 / self.camera_count).filter(|&count| count > 0)
    }
}

/// All that a frame's passes are made for. What they read afresh in each frame is left out, so a new
/// background or uniform rebuilds nothing.
#[derive(PartialEq)]
pub(crate) struct Shape {
    camera_count: usize,
    settings: Settings,
    /// Those of the shader, if there is one.
    effects: Option<Effects>,
    has_worlds: bool,
}

impl Shape {
    /// Whether one of its passes may draw in order.
    pub fn is_ordered(&self, scene: &DeviceScene) -> bool {
        self.effects.is_some() || ordered::is_needed(scene, &self.settings)
    }

    pub fn of(scene: &DeviceScene, camera_count: usize, settings: &Settings) -> Self {
        let mut kept = settings.without_uniforms();
        let effects = kept.shader.take().map(|_| Effects::of(settings));
        Self { camera_count, settings: kept, effects, has_worlds: scene.has_worlds }
    }
}

/// The passes of a frame, in the order in which they run.
pub(crate) fn passes(
    heap: &Arc<Heap>,
    scene: &DeviceScene,
    camera_count: u32,
    settings: &Settings,
    capacities: Capacities,
) -> Result<Vec<Box<dyn Pass>>> {
    let passes_of = |draws, outputs| {
        passes_of(heap, scene, (camera_count, capacities), settings, draws, outputs)
    };
    let mut passes =
        passes_of((0..scene.list.draws.len() as u32).collect(), settings.outputs.clone())?;
    if let Some(output) = BehindPass::output(scene, settings) {
        let without_glass = passes_of(BehindPass::draws(scene), vec![output])?;
        passes.insert(0, Box::new(BehindPass::new(heap, output, without_glass)));
    }
    Ok(passes)
}

/// Those that make `outputs`, which are among the frame's, of `draws`.
fn passes_of(
    heap: &Arc<Heap>,
    scene: &DeviceScene,
    (camera_count, capacities): (u32, Capacities),
    settings: &Settings,
    draws: Vec<u32>,
    outputs: Vec<Output>,
) -> Result<Vec<Box<dyn Pass>>> {
    let Views { nearest, samples, listed, .. } = Views::new(scene, camera_count, settings);
    let is_ordered = ordered::is_needed(scene, settings);
    let all_draws = |views: &Range<u32>| PassSpec {
        draws: draws.clone(),
        views: views.clone(),
        samples: views.len() as u32 / camera_count,
        size: settings.size,
        clears: true,
        cells: Cells::of(&settings.experiment),
        capacities,
    };
    let mut passes = Vec::new();
    let opaque_runs = [&nearest].into_iter().chain((!is_ordered).then_some(&samples));
    for views in opaque_runs.filter(|views| !views.is_empty()) {
        passes.extend(opaque_passes(heap, scene, all_draws(views), settings)?);
    }
    let wanted = Output::ALL.iter().filter(|output| outputs.contains(output));
    for &output in wanted.filter(|output| output.is_shaded()) {
        let views = if output.is_color() && !samples.is_empty() { &samples } else { &nearest };
        passes.push(if output.is_color() && is_ordered {
            let target = (output, views.clone());
            Box::new(OrderedPass::new(heap, scene, all_draws(&listed), settings, target)?)
        } else {
            Box::new(ShadePass::new(output, views.clone(), settings))
        });
    }
    if outputs.iter().any(|output| output.is_count()) {
        passes.push(Box::new(CountPass::new(heap, scene, all_draws(&listed), settings)?));
    }
    Ok(passes)
}
