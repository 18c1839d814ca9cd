//! Times, counts and memory of a frame.

use crate::Sampler;

/// The time that one stage of a frame took.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StageTime {
    /// The stage. Names may change between releases.
    pub name: &'static str,
    /// Milliseconds, summed over all the times that it ran.
    pub ms: f64,
}

impl StageTime {
    /// Says that the stage `name` took `ms`.
    #[doc(hidden)]
    pub fn new(name: &'static str, ms: f64) -> Self {
        Self { name, ms }
    }
}

/// What a frame cost.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// Milliseconds on the device for all views, without upload and read-back.
    pub ms: f64,
    /// The time by stage. Only a profiled frame has it.
    pub stages: Vec<StageTime>,
    /// Named counts of work done and avoided. Only a profiled frame has them, and the names may
    /// change between releases.
    pub counters: Vec<(&'static str, u64)>,
    /// Bytes that the back end holds on its device.
    pub memory_bytes: u64,
    /// The share of `memory_bytes` that is neither scene nor image: queues and tables.
    pub scratch_bytes: u64,
    /// Device allocations made for this frame. A frame like the one before it makes none.
    pub allocations: u32,
    /// The share of `memory_bytes` that is the scene. Only CUDA gives this and those below.
    pub scene_bytes: u64,
    /// The share of `scene_bytes` that only the texture units can read.
    pub texture_unit_bytes: u64,
    /// Bytes of pinned host memory: the part of the scene that does not fit on the device, and
    /// pixels on their way out.
    pub pinned_bytes: u64,
    /// The number of batches that the views were drawn in, so as to fit.
    pub view_batches: u32,
    /// The sampler that was used in place of `Settings::sampler`, whose textures did not fit.
    pub forced_sampler: Option<Sampler>,
    /// A replaced stage that the frame had no use for.
    #[doc(hidden)]
    pub idle_stage: Option<crate::Stage>,
    /// The material extensions that wgpu drew without.
    #[doc(hidden)]
    pub ignored_extensions: Vec<&'static str>,
}

impl FrameStats {
    /// What a user should be told of this frame, on one line, if it is not quite what was asked for.
    pub fn warning(&self) -> Option<String> {
        let reason = "the textures do not fit in device memory";
        let forced =
            self.forced_sampler.map(|name| format!("{reason}, so the {name} sampler is used"));
        let ignored = (!self.ignored_extensions.is_empty()).then(|| {
            format!("the wgpu back end draws without {}", self.ignored_extensions.join(", "))
        });
        forced.or(ignored).or_else(|| {
            let stage = self.idle_stage?;
            Some(format!(
                "your {stage} stage did not run: this pipeline and these settings skip it"
            ))
        })
    }

    /// Counts in one more of the frames that make up this one.
    #[doc(hidden)]
    pub fn add(&mut self, part: Self) {
        self.ms += part.ms;
        self.allocations += part.allocations;
        self.memory_bytes = self.memory_bytes.max(part.memory_bytes);
        self.scratch_bytes = self.scratch_bytes.max(part.scratch_bytes);
        self.scene_bytes = self.scene_bytes.max(part.scene_bytes);
        self.texture_unit_bytes = self.texture_unit_bytes.max(part.texture_unit_bytes);
        self.pinned_bytes = self.pinned_bytes.max(part.pinned_bytes);
        self.view_batches = self.view_batches.max(part.view_batches);
        self.forced_sampler = self.forced_sampler.or(part.forced_sampler);
        self.idle_stage = self.idle_stage.or(part.idle_stage);
        if self.ignored_extensions.is_empty() {
            self.ignored_extensions = part.ignored_extensions;
        }
        for stage in part.stages {
            match self.stages.iter_mut().find(|known| known.name == stage.name) {
                Some(known) => known.ms += stage.ms,
                None => self.stages.push(stage),
            }
        }
        for (name, count) in part.counters {
            match self.counters.iter_mut().find(|known| known.0 == name) {
                Some(known) => known.1 += count,
                None => self.counters.push((name, count)),
            }
        }
    }
}
