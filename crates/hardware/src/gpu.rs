//! An open device, with errors as values and a limit on every wait.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use bytemuck::NoUninit;
use rastrum_core::{BackendKind, Error, Result, Size};
use wgpu::{Buffer, BufferUsages, DeviceType, TextureFormat, TextureUsages};

const HARDWARE_WAIT_LIMIT: Duration = Duration::from_secs(60);
const SOFTWARE_WAIT_LIMIT: Duration = Duration::from_secs(600);

/// The first error that wgpu reported since the last check.
type Fault = Arc<Mutex<Option<String>>>;

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub name: String,
    pub wait_limit: Duration,
    fault: Fault,
    hung: AtomicBool,
    allocations: AtomicU32,
}

impl Gpu {
    pub fn new(
        adapter: wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
        name: String,
    ) -> Self {
        let fault = Fault::default();
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            record(
                &on_error,
                &match error {
                    wgpu::Error::OutOfMemory { .. } => "out of device memory".into(),
                    other => other.to_string(),
                },
            );
        }));
        device.set_device_lost_callback(move |_, why| record(&on_loss, &format!("lost: {why}")));
        let software = adapter.get_info().device_type == DeviceType::Cpu;
        let wait_limit = if software { SOFTWARE_WAIT_LIMIT } else { HARDWARE_WAIT_LIMIT };
        let (hung, allocations) = Default::default();
        Self { adapter, device, queue, name, wait_limit, fault, hung, allocations }
    }

    /// Fails with what wgpu has reported since the last call.
    pub fn check(&self) -> Result<()> {
        if self.hung.load(Ordering::Relaxed) {
            let limit = self.wait_limit.as_secs_f64();
            return Err(self.failure(format!("the work did not finish within {limit} s")));
        }
        let fault = self.fault.lock().unwrap_or_else(PoisonError::into_inner).take();
        fault.map_or(Ok(()), |fault| Err(self.failure(fault)))
    }

    /// Runs `commands` and waits for them.
    pub fn run(&self, commands: wgpu::CommandEncoder) -> Result<()> {
        let commands = commands.finish();
        self.check()?;
        self.queue.submit([commands]);
        self.wait()
    }

    /// Finishes the uploads made so far, which frees their staging memory.
    pub fn flush(&self) -> Result<()> {
        self.run(self.encoder())
    }

    fn wait(&self) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: None, timeout: Some(self.wait_limit) };
        if self.device.poll(wait).is_err() && !self.hung.swap(true, Ordering::Relaxed) {
            // Dropping the last handle would wait for the device without a limit.
            std::mem::forget((self.device.clone(), self.queue.clone()));
        }
        self.check()
    }

    /// Shows `consume` the content of a mappable buffer.
    pub fn read<T>(&self, buffer: &Buffer, consume: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.wait()?;
        let mapped = receiver
            .recv_timeout(self.wait_limit)
            .ok()
            .and_then(|_| buffer.get_mapped_range(..).ok());
        let value = consume(&mapped.ok_or_else(|| self.failure("a read-back failed".into()))?);
        buffer.unmap();
        Ok(value)
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// A buffer of zeroes. `what` names it in errors.
    pub fn buffer(&self, what: &str, bytes: u64, usage: BufferUsages) -> Result<Buffer> {
        self.check_limit(&format!("bytes of {what}"), bytes, self.device.limits().max_buffer_size)?;
        self.allocations.fetch_add(1, Ordering::Relaxed);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(what),
            size: bytes,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }

    /// A buffer that holds `values`.
    pub fn upload<T: NoUninit>(
        &self,
        what: &str,
        values: &[T],
        usage: BufferUsages,
    ) -> Result<Buffer> {
        let buffer = self.buffer(what, size_of_val(values).max(size_of::<T>()) as u64, usage)?;
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        Ok(buffer)
    }

    pub fn texture(&self, what: &str, shape: TextureShape) -> Result<wgpu::Texture> {
        let TextureShape { size: Size { width, height }, format, levels, samples, usage } = shape;
        let limit = self.device.limits().max_texture_dimension_2d;
        self.check_limit(
            &format!("pixels on a side of {what}"),
            width.max(height).into(),
            limit.into(),
        )?;
        self.allocations.fetch_add(1, Ordering::Relaxed);
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(what),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: levels,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        });
        self.check().map(|()| texture)
    }

    /// Binds `resources` to the bindings 0, 1, 2…
    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = std::iter::zip(0.., resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.device.create_bind_group(&descriptor)
    }

    /// The number of buffers and textures made since the last call.
    pub fn take_allocation_count(&self) -> u32 {
        self.allocations.swap(0, Ordering::Relaxed)
    }

    pub fn format_flags(&self, format: TextureFormat) -> wgpu::TextureFormatFeatureFlags {
        let features = self.device.features();
        match features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
            true => self.adapter.get_texture_format_features(format).flags,
            false => format.guaranteed_format_features(features).flags,
        }
    }

    /// Refuses `what` unless the adapter has `feature`.
    pub fn require(&self, feature: wgpu::Features, what: &str) -> Result<()> {
        if self.device.features().contains(feature) { Ok(()) } else { Err(self.lacks(what)) }
    }

    pub fn lacks(&self, what: &str) -> Error {
        unsupported(format!("{what} with {}", self.name))
    }

    pub fn check_limit(&self, counted: &str, value: u64, limit: u64) -> Result<()> {
        Error::check_limit(&format!("for this adapter, the number of {counted}"), value, limit)
    }

    fn failure(&self, cause: String) -> Error {
        Error::Device(format!("{}: {cause}", self.name))
    }
}

#[derive(Clone, Copy)]
pub struct TextureShape {
    pub size: Size,
    pub format: TextureFormat,
    pub levels: u32,
    pub samples: u32,
    pub usage: TextureUsages,
}

/// The memory that `texture` needs, without the driver's padding.
pub fn texture_bytes(texture: &wgpu::Texture) -> u64 {
    let level = |level| texture.size().mip_level_size(level, texture.dimension());
    let bytes = (0..texture.mip_level_count())
        .map(|index| texture.format().theoretical_memory_footprint(level(index)));
    bytes.sum::<u64>() * u64::from(texture.sample_count())
}

pub fn unsupported(what: impl Into<String>) -> Error {
    Error::Unsupported { backend: BackendKind::Wgpu, what: what.into() }
}

fn record(fault: &Fault, message: &str) {
    let one_line = || message.split_whitespace().collect::<Vec<_>>().join(" ");
    fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(one_line);
}
