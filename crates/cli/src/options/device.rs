//! Which back end and device to use.

use clap::builder::TypedValueParser;
use rastrum::{BackendKind, Renderer, RendererOptions, Result};

use super::values::{byte_count, one_of};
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
    /// The most GPU memory that the CUDA back end may hold, such as 512MB or 2GiB
    #[arg(long, value_name = "SIZE", value_parser = byte_count)]
    memory_limit: Option<u64>,
}

impl DeviceArgs {
    pub fn open(&self, backend: BackendChoice) -> Result<Renderer> {
        let mut options = RendererOptions::default();
        options.backend = backend.0;
        options.device = self.device;
        options.memory_limit = self.memory_limit;
        Renderer::open(&options)
    }

    pub fn open_each(&self, backends: &[BackendChoice]) -> Result<Vec<Renderer>> {
        backends.iter().map(|&backend| self.open(backend)).collect()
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
