//! Finding adapters and opening one.

use std::sync::mpsc;
use std::time::Duration;

use rastrum_core::{BackendKind, Error, Result};
use wgpu::{Adapter, AdapterInfo, DeviceType, Features};

use crate::gpu::Gpu;

const START_LIMIT: Duration = Duration::from_secs(60);

/// Each is enabled where the adapter has it. A frame that needs a missing one is refused.
const OPTIONAL_FEATURES: Features = Features::PRIMITIVE_INDEX
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::FLOAT32_BLENDABLE)
    .union(Features::DEPTH32FLOAT_STENCIL8)
    .union(Features::CONSERVATIVE_RASTERIZATION)
    .union(Features::VULKAN_EXTERNAL_MEMORY_FD);

/// The names of all adapters, in the order that `open` numbers them.
pub fn names() -> Result<Vec<String>> {
    within_limit(|| {
        Ok(best_first(&instance()).iter().map(|adapter| describe(&adapter.get_info())).collect())
    })
}

/// Opens adapter `index`, or the best one.
pub fn open(index: Option<usize>) -> Result<Gpu> {
    within_limit(move || start(choose(best_first(&instance()), index.unwrap_or(0))?))
}

pub fn start(adapter: Adapter) -> Result<Gpu> {
    let name = describe(&adapter.get_info());
    let request = adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() & OPTIONAL_FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    });
    let (device, queue) = pollster::block_on(request)
        .map_err(|error| unavailable(format!("{name} did not open: {error}")))?;
    Ok(Gpu::new(adapter, device, queue, name))
}

pub fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Debug builds would otherwise time the validation layers.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

pub fn best_first(instance: &wgpu::Instance) -> Vec<Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

pub fn choose(adapters: Vec<Adapter>, index: usize) -> Result<Adapter> {
    let count = adapters.len();
    adapters.into_iter().nth(index).ok_or_else(|| {
        unavailable(match count {
            0 => "no graphics adapter was found; install the Vulkan loader and a driver \
                  (on Debian, libvulkan1 with the GPU's driver or mesa-vulkan-drivers)"
                .into(),
            _ => format!("there is no adapter {index}: they are numbered 0 to {}", count - 1),
        })
    })
}

fn describe(info: &AdapterInfo) -> String {
    let software = if info.device_type == DeviceType::Cpu { ", a software adapter" } else { "" };
    format!("{} on {:?}{software}", info.name, info.backend)
}

/// Drivers can block while they start, and only a thread of its own lets the caller give up.
fn within_limit<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || drop(sender.send(work())));
    receiver.recv_timeout(START_LIMIT).map_err(|error| {
        unavailable(match error {
            mpsc::RecvTimeoutError::Timeout => {
                format!("the graphics driver did not start within {} s", START_LIMIT.as_secs())
            }
            mpsc::RecvTimeoutError::Disconnected => "the graphics driver failed to start".into(),
        })
    })?
}

fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: BackendKind::Wgpu, reason }
}
