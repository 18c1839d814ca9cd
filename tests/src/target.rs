//! The ways to draw a frame that must all give the same ids and depth.

use std::fmt;
use std::sync::{Arc, LazyLock};

use rastrum_core::{Backend, Output, Pipeline, Settings, Size};
use rastrum_cuda::{Capacities, Clustering, CudaBackend, Occlusion};
use rastrum_gpu::{Device, Gpu};

use crate::{Need, Outcome};

/// What a [`Target`] runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// The CPU back end.
    Cpu,
    /// The CUDA back end on the emulator.
    Emulator,
    /// The CUDA back end on a GPU.
    Gpu,
}

/// One software rasterizer, named like `cpu`, `emu-tiled` or `gpu-hybrid-tiny`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// What it runs on.
    pub processor: Processor,
    /// The CUDA pipeline.
    pub pipeline: Pipeline,
    /// Whether its queues start so small that almost any frame fills them.
    pub tiny_queues: bool,
    /// Whether it draws clusters or plain indices. Tests do not leave that to the frame count.
    pub clustering: Clustering,
    /// Whether `hybrid` culls what is hidden, which it would not do in a scene as small as a test's.
    pub occlusion: Occlusion,
}

impl Target {
    /// The CPU back end.
    pub const CPU: Self = Self::new(Processor::Cpu, Pipeline::Hybrid);
    /// Both pipelines on the emulator.
    pub const EMULATED: [Self; 2] = Self::pipelines(Processor::Emulator);
    /// Both pipelines on a GPU.
    pub const GPU: [Self; 2] = Self::pipelines(Processor::Gpu);
    /// `hybrid` without clusters, on the emulator and on a GPU.
    pub const INDEXED: [Self; 2] = [
        Self { clustering: Clustering::Never, ..Self::EMULATED[1] },
        Self { clustering: Clustering::Never, ..Self::GPU[1] },
    ];
    /// `tiled` without clusters, and so without its sieve, on the emulator and on a GPU.
    pub const UNSIEVED: [Self; 2] = [
        Self { clustering: Clustering::Never, ..Self::EMULATED[0] },
        Self { clustering: Clustering::Never, ..Self::GPU[0] },
    ];
    /// `hybrid` in three rounds, on the emulator and on a GPU.
    pub const IN_ROUNDS: [Self; 2] = [
        Self { occlusion: Occlusion::Rounds(3), ..Self::EMULATED[1] },
        Self { occlusion: Occlusion::Rounds(3), ..Self::GPU[1] },
    ];

    const fn new(processor: Processor, pipeline: Pipeline) -> Self {
        let (clustering, occlusion) = (Clustering::AtOnce, Occlusion::WhenItPays);
        Self { processor, pipeline, tiny_queues: false, clustering, occlusion }
    }

    const fn pipelines(processor: Processor) -> [Self; 2] {
        [Self::new(processor, Pipeline::Tiled), Self::new(processor, Pipeline::Hybrid)]
    }

    /// Both pipelines, on the emulator and on a GPU.
    pub fn cuda() -> impl Iterator<Item = Self> {
        Self::EMULATED.into_iter().chain(Self::GPU)
    }

    /// The CPU back end and [`Target::cuda`].
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::CPU].into_iter().chain(Self::cuda())
    }

    /// [`Target::all`], and each CUDA target again with tiny queues.
    pub fn all_with_tiny_queues() -> impl Iterator<Item = Self> {
        Self::all().chain(Self::cuda().map(|target| Self { tiny_queues: true, ..target }))
    }

    /// [`Target::all_with_tiny_queues`], [`Target::INDEXED`] with both sizes of queue,
    /// [`Target::UNSIEVED`] and [`Target::IN_ROUNDS`].
    pub fn every_variant() -> impl Iterator<Item = Self> {
        let tiny = Self::INDEXED.map(|target| Self { tiny_queues: true, ..target });
        Self::all_with_tiny_queues()
            .chain(Self::INDEXED)
            .chain(tiny)
            .chain(Self::UNSIEVED)
            .chain(Self::IN_ROUNDS)
    }

    /// Whether kernels run on fibers, which calls for a small frame.
    pub fn is_emulated(self) -> bool {
        self.processor == Processor::Emulator
    }

    /// A fresh back end, or a skip. An emulator takes its order of execution from `seed`.
    pub fn open(self, seed: u64) -> Outcome<Box<dyn Backend>> {
        Ok(match self.processor {
            Processor::Cpu => Box::new(rastrum_cpu::CpuBackend::new()),
            _ => Box::new(self.open_cuda(seed)?),
        })
    }

    /// Like [`Target::open`], for a test of what only the CUDA back end offers.
    pub fn open_cuda(self, seed: u64) -> Outcome<CudaBackend> {
        Ok(CudaBackend::on_device(self.device(seed)?, self.capacities())?)
    }

    /// What its CUDA back end is opened with.
    pub fn capacities(self) -> Capacities {
        let capacities = if self.tiny_queues { Capacities::tiny() } else { Capacities::default() };
        capacities.with_clustering(self.clustering).with_occlusion(self.occlusion)
    }

    /// The emulator or the GPU itself, or a skip.
    pub fn device(self, seed: u64) -> Outcome<Arc<dyn Device>> {
        Ok(match self.processor {
            Processor::Cpu => return Err("the CPU is no CUDA device".into()),
            Processor::Emulator => Arc::new(rastrum_emu::Emulator::new(seed)),
            Processor::Gpu => shared_gpu()?,
        })
    }

    /// Settings for this target's pipeline that ask for triangle ids and raw depth.
    pub fn settings(self, size: Size) -> Settings {
        let mut settings = Settings::default();
        settings.size = size;
        settings.pipeline = self.pipeline;
        settings.outputs = vec![Output::Triangle, Output::RawDepth];
        settings
    }
}

/// The first GPU. Tests share it, so that each kernel is loaded once.
fn shared_gpu() -> Outcome<Arc<Gpu>> {
    static GPU: LazyLock<Outcome<Arc<Gpu>>> = LazyLock::new(|| {
        Gpu::names().map_err(|error| Need::Gpu.lacking(error))?;
        Ok(Arc::new(Gpu::open(0).map_err(|error| Need::Gpu.lacking(error))?))
    });
    GPU.clone()
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let queues = if self.tiny_queues { "-tiny" } else { "" };
        let form = match (self.clustering, self.occlusion) {
            (Clustering::Never, Occlusion::Rounds(_)) => "-indexed-rounds",
            (Clustering::Never, _) => "-indexed",
            (_, Occlusion::Rounds(_)) => "-rounds",
            _ => "",
        };
        match self.processor {
            Processor::Cpu => formatter.write_str("cpu"),
            Processor::Emulator => write!(formatter, "emu-{}{form}{queues}", self.pipeline),
            Processor::Gpu => write!(formatter, "gpu-{}{form}{queues}", self.pipeline),
        }
    }
}
