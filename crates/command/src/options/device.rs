//! Which back end and device to use.

use std::sync::{Arc, Once};
use std::time::Duration;

use clap::builder::TypedValueParser;
use rastrum::unstable::{Gpu, on_device};
use rastrum::{BackendKind, FrameStats, Renderer, RendererOptions, Result};
use rastrum_emu::Emulator;

use super::values::{byte_count, finite, one_of, seconds};
use crate::console;

/// A back end, or with none, `auto`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BackendChoice(pub Option<BackendKind>);

impl BackendChoice {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        use BackendKind::{Cpu, Cuda, Wgpu};
        let name = |choice: Option<BackendKind>| choice.map_or("auto", BackendKind::name);
        one_of(&[None, Some(Cuda), Some(Cpu), Some(Wgpu)], name).map(Self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// The CUDA device or wgpu adapter, by the number that `doctor` shows
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// The most GPU memory that CUDA may hold, such as 512MB or 2GiB [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = byte_count)]
    memory_limit: Option<u64>,
    /// The most host memory that CUDA may pin, for what does not fit on the GPU; 0 allows none
    #[arg(long, value_name = "SIZE", value_parser = byte_count_or_zero)]
    host_memory_limit: Option<u64>,
    /// How long CUDA may run a frame before a kernel is taken to be hung [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Run the CUDA kernels slowly on the CPU, to try a shader or stage; needs a C++ compiler
    #[arg(long, conflicts_with = "device")]
    emulate: bool,
}

impl DeviceArgs {
    /// The words that choose the same device again.
    #[cfg(feature = "viewer")]
    pub fn words(&self) -> Vec<String> {
        let device = self.device.map(|number| format!("--device={number}"));
        device.into_iter().chain(self.emulate.then(|| "--emulate".into())).collect()
    }

    pub fn open(&self, backend: BackendChoice) -> Result<Renderer> {
        if self.emulate && matches!(backend.0, None | Some(BackendKind::Cuda)) {
            rastrum_emu::exit_on_fault();
            let emulator =
                Emulator::new(0).with_time_limit(self.timeout.unwrap_or(Gpu::DEFAULT_TIMEOUT));
            return on_device(Arc::new(emulator), &self.options(backend));
        }
        let renderer = Renderer::open(&self.options(backend))?;
        if renderer.fallback_reason().is_some() {
            super::idle::warn_without_cuda();
        }
        Ok(renderer)
    }

    pub fn options(&self, backend: BackendChoice) -> RendererOptions {
        let mut options = RendererOptions::default();
        options.backend = backend.0;
        options.device = self.device;
        options.memory_limit = self.memory_limit;
        options.host_memory_limit = self.host_memory_limit;
        options.timeout = self.timeout;
        options
    }

    pub fn has_memory_limit(&self) -> bool {
        self.memory_limit.or(self.host_memory_limit).is_some()
    }

    /// The options for each of `count` renderers that share the memory limits.
    pub fn shared_by(&self, count: usize) -> Self {
        let [memory_limit, host_memory_limit] = [self.memory_limit, self.host_memory_limit]
            .map(|limit| limit.map(|bytes| bytes / count as u64));
        Self { memory_limit, host_memory_limit, ..self.clone() }
    }

    pub fn open_each(&self, backends: &[BackendChoice]) -> Result<Vec<Renderer>> {
        backends.iter().map(|&backend| self.open(backend)).collect()
    }
}

fn byte_count_or_zero(text: &str) -> Result<u64, &'static str> {
    let is_zero = finite(text.trim_end_matches(char::is_alphabetic)) == Ok(0.0);
    if is_zero { Ok(0) } else { byte_count(text) }
}

/// Passes on the first warning that any frame has.
pub fn warn_of(stats: &FrameStats) {
    static WARNED: Once = Once::new();
    if let Some(warning) = stats.warning() {
        WARNED.call_once(|| console::warn(warning));
    }
}

/// Says what `auto` chose.
pub fn announce(choice: BackendChoice, renderer: &Renderer) {
    if choice.0.is_none() {
        let device = renderer.device();
        let why = renderer.fallback_reason().map_or("", |_| "; `rastrum doctor` says why not cuda");
        console::note(format_args!(
            "using the {} back end on {}{why}",
            device.backend, device.name
        ));
    }
}
