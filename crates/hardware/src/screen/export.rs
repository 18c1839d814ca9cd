//! A Vulkan buffer whose memory another API can import.

use std::fs::File;
use std::os::fd::FromRawFd;

use ash::vk;
use rastrum_core::inspect::SharedMemory;
use rastrum_core::{Error, Result};
use wgpu::hal::vulkan as hal;

const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

/// A buffer of `bytes` to copy from, and its memory.
pub fn buffer(device: &wgpu::Device, bytes: u64) -> Result<(wgpu::Buffer, SharedMemory)> {
    // SAFETY: nothing that wgpu owns is destroyed through this handle.
    let vulkan = unsafe { device.as_hal::<hal::Api>() }
        .filter(|_| device.features().contains(wgpu::Features::VULKAN_EXTERNAL_MEMORY_FD))
        .ok_or_else(|| {
            Error::Device("the window's adapter lacks VK_KHR_external_memory_fd".into())
        })?;
    let mut objects =
        Objects { vulkan: &vulkan, buffer: vk::Buffer::null(), memory: vk::DeviceMemory::null() };
    let allocated = objects.create(bytes)?;
    let shared =
        SharedMemory { file: objects.export()?, bytes: allocated, device_uuid: uuid(&vulkan) };
    let (buffer, memory) =
        (std::mem::take(&mut objects.buffer), std::mem::take(&mut objects.memory));
    let usage = wgpu::BufferUsages::COPY_SRC;
    let descriptor = wgpu::BufferDescriptor {
        label: Some("a shared frame"),
        size: bytes,
        usage,
        mapped_at_creation: false,
    };
    // SAFETY: both were made on this device as `descriptor` says, and wgpu now owns them alone.
    let buffer = unsafe {
        let raw = hal::Buffer::from_raw_managed(buffer, memory, 0, allocated);
        device.create_buffer_from_hal::<hal::Api>(raw, &descriptor)
    };
    Ok((buffer, shared))
}

/// Destroys what it still holds when it is dropped.
struct Objects<'a> {
    vulkan: &'a hal::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Objects<'_> {
    /// Returns the size of the allocation.
    fn create(&mut self, bytes: u64) -> Result<u64> {
        let device = self.vulkan.raw_device();
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE);
        let buffer =
            vk::BufferCreateInfo::default().size(bytes).usage(vk::BufferUsageFlags::TRANSFER_SRC);
        // SAFETY: the description is valid, and the device has the extension that it names.
        let needs = unsafe {
            self.buffer = device
                .create_buffer(&buffer.push_next(&mut external), None)
                .map_err(failed("vkCreateBuffer"))?;
            device.get_buffer_memory_requirements(self.buffer)
        };
        let mut exported = vk::ExportMemoryAllocateInfo::default().handle_types(HANDLE);
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(self.buffer);
        let memory = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(self.local_memory_type(needs.memory_type_bits)?)
            .push_next(&mut exported)
            .push_next(&mut dedicated);
        // SAFETY: the memory has the size and type that the buffer asked for.
        unsafe {
            self.memory =
                device.allocate_memory(&memory, None).map_err(failed("vkAllocateMemory"))?;
            device
                .bind_buffer_memory(self.buffer, self.memory, 0)
                .map_err(failed("vkBindBufferMemory"))?;
        }
        Ok(needs.size)
    }

    fn local_memory_type(&self, allowed: u32) -> Result<u32> {
        let instance = self.vulkan.shared_instance().raw_instance();
        // SAFETY: the physical device belongs to this instance.
        let memory = unsafe {
            instance.get_physical_device_memory_properties(self.vulkan.raw_physical_device())
        };
        let is_local = |index: u32| {
            memory.memory_types[index as usize]
                .property_flags
                .contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        };
        (0..memory.memory_type_count)
            .find(|&index| allowed >> index & 1 == 1 && is_local(index))
            .ok_or_else(|| Error::Device("Vulkan has no device memory to share".into()))
    }

    fn export(&self) -> Result<File> {
        let instance = self.vulkan.shared_instance().raw_instance();
        let functions =
            ash::khr::external_memory_fd::Device::new(instance, self.vulkan.raw_device());
        let request = vk::MemoryGetFdInfoKHR::default().memory(self.memory).handle_type(HANDLE);
        // SAFETY: the memory was allocated for this handle type, and the descriptor is a new one.
        unsafe {
            Ok(File::from_raw_fd(
                functions.get_memory_fd(&request).map_err(failed("vkGetMemoryFdKHR"))?,
            ))
        }
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        // SAFETY: each is null, which is allowed, or was never used by the device.
        unsafe {
            self.vulkan.raw_device().destroy_buffer(self.buffer, None);
            self.vulkan.raw_device().free_memory(self.memory, None);
        }
    }
}

fn uuid(vulkan: &hal::Device) -> [u8; 16] {
    let mut identity = vk::PhysicalDeviceIDProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
    let instance = vulkan.shared_instance().raw_instance();
    // SAFETY: the physical device belongs to this instance.
    unsafe {
        instance.get_physical_device_properties2(vulkan.raw_physical_device(), &mut properties)
    };
    identity.device_uuid
}

fn failed(function: &str) -> impl Fn(vk::Result) -> Error {
    move |status| Error::Device(format!("{function} gave {status:?}"))
}
