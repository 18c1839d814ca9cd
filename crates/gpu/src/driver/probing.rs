//! What only the probes of the memory system ask of the driver: attributes, the split between
//! shared memory and L1, constant memory, and unfiltered textures.

use std::ffi::CStr;
use std::{mem, ptr};

use cudarc::driver::sys::{self, CUarray_format, CUdevice_attribute::*, CUresourcetype};
use rastrum_core::{Result, Size};
use rastrum_kernels::Kernel;

use super::Gpu;
use super::status::{check, failure};
use crate::TextureUnits;

/// The attributes that `Gpu::properties` gives, with their names.
const ATTRIBUTES: [(&str, sys::CUdevice_attribute); 17] = [
    ("multiprocessors", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
    ("threads_per_multiprocessor", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    ("registers_per_multiprocessor", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
    ("copy_engines", CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
    ("max_texture_1d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH),
    ("max_texture_linear_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
    ("max_texture_2d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH),
    ("max_texture_2d_height", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT),
    ("max_texture_mipmapped_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH),
    ("max_texture_3d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
    ("max_texture_layers", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS),
    ("memory_bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
    ("constant_memory_bytes", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
    ("shared_per_block_bytes", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    ("shared_per_block_opt_in_bytes", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    ("shared_per_multiprocessor_bytes", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    ("l2_cache_bytes", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
];

const MAKE_TEXTURE: &str = "make a texture";

/// A texture object whose texels are 16 bytes, and the array that it reads if it has one.
pub struct RawTexture<'a> {
    /// What kernels read it by.
    pub handle: u64,
    array: sys::CUarray,
    gpu: &'a Gpu,
}

impl Gpu {
    /// What the driver says of the device, by name.
    pub fn properties(&self) -> Result<Vec<(&'static str, u64)>> {
        let mut properties = Vec::new();
        for (name, attribute) in ATTRIBUTES {
            properties.push((name, self.attribute(attribute)?));
        }
        let (_state, mut free, mut total) = (self.lock()?, 0, 0);
        // SAFETY: both pointers are valid.
        check(unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }, "count its memory")?;
        properties.push(("global_memory_bytes", total as u64));
        properties.push(("global_memory_free_bytes", free as u64));
        Ok(properties)
    }

    /// How many multiprocessors it has.
    pub fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    /// The size of its L2 cache.
    pub fn l2_cache_bytes(&self) -> Result<u64> {
        self.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
    }

    fn attribute(&self, attribute: sys::CUdevice_attribute) -> Result<u64> {
        let value = self.stream.context().attribute(attribute);
        Ok(value.map_err(|error| failure(error, "describe the GPU"))? as u64)
    }

    /// Asks that `kernel` run with `percent` of the most shared memory, and L1 in the rest.
    pub fn prefer_shared(&self, kernel: &'static Kernel, percent: u32) -> Result<()> {
        let carve_out =
            sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
        let function = self.function(kernel)?;
        let mut state = self.lock()?;
        // A recorded graph keeps the old split.
        state.graphs.clear();
        // SAFETY: the function is loaded.
        let status = unsafe { sys::cuFuncSetAttribute(function, carve_out, percent as i32) };
        check(status, "split shared memory and L1")
    }

    /// The address of the `__constant__` variable `name` of `kernel`, to upload to.
    pub fn constant_address(&self, kernel: &'static Kernel, name: &CStr) -> Result<u64> {
        const ACTION: &str = "find constant memory";
        let (function, _state) = (self.function(kernel)?, self.lock()?);
        let (mut module, mut address, mut bytes) = (ptr::null_mut(), 0, 0);
        // SAFETY: the function is loaded, and every pointer is valid.
        unsafe {
            check(sys::cuFuncGetModule(&mut module, function), ACTION)?;
            check(
                sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, module, name.as_ptr()),
                ACTION,
            )?;
        }
        Ok(address)
    }

    fn function(&self, kernel: &'static Kernel) -> Result<sys::CUfunction> {
        let mut state = self.lock()?;
        Ok(state.modules.built_in(kernel)?.function)
    }

    /// A texture for `tex1Dfetch<float4>` over `texels` at `address`.
    pub fn linear_texture(&self, address: u64, texels: usize) -> Result<RawTexture<'_>> {
        let mut resource = resource_of(CUresourcetype::CU_RESOURCE_TYPE_LINEAR);
        resource.res.linear.devPtr = address;
        resource.res.linear.format = CUarray_format::CU_AD_FORMAT_FLOAT;
        resource.res.linear.numChannels = 4;
        resource.res.linear.sizeInBytes = 16 * texels;
        RawTexture { handle: 0, array: ptr::null_mut(), gpu: self }.reading(&resource)
    }

    /// A texture for `tex2D<uint4>` over a copy, in a CUDA array, of the image at `address`.
    pub fn array_texture(&self, address: u64, size: Size) -> Result<RawTexture<'_>> {
        let mut texture = RawTexture { handle: 0, array: ptr::null_mut(), gpu: self };
        let (width, height) = (size.width as usize, size.height as usize);
        let format = CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32;
        let shape = sys::CUDA_ARRAY_DESCRIPTOR {
            Width: width,
            Height: height,
            Format: format,
            NumChannels: 4,
        };
        {
            let _state = self.lock()?;
            // SAFETY: both pointers are valid.
            check(unsafe { sys::cuArrayCreate_v2(&mut texture.array, &shape) }, MAKE_TEXTURE)?;
            // SAFETY: the caller's image has the array's size.
            unsafe { self.copy_to_array(texture.array, address, 16 * width, height) }?;
        }
        let mut resource = resource_of(CUresourcetype::CU_RESOURCE_TYPE_ARRAY);
        resource.res.array.hArray = texture.array;
        texture.reading(&resource)
    }
}

fn resource_of(kind: CUresourcetype) -> sys::CUDA_RESOURCE_DESC {
    // SAFETY: the driver asks for zero in what is not used, and zero is valid in every field.
    sys::CUDA_RESOURCE_DESC { resType: kind, ..unsafe { mem::zeroed() } }
}

impl RawTexture<'_> {
    fn reading(mut self, resource: &sys::CUDA_RESOURCE_DESC) -> Result<Self> {
        let description = sys::CUDA_TEXTURE_DESC {
            addressMode: [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
            flags: sys::CU_TRSF_READ_AS_INTEGER,
            // SAFETY: zero is valid in every field, and means no filtering.
            ..unsafe { mem::zeroed() }
        };
        let status = {
            let _state = self.gpu.lock()?;
            // SAFETY: the resource is live, and the last pointer may be null.
            unsafe { sys::cuTexObjectCreate(&mut self.handle, resource, &description, ptr::null()) }
        };
        check(status, MAKE_TEXTURE).map(|()| self)
    }
}

impl Drop for RawTexture<'_> {
    fn drop(&mut self) {
        if self.handle != 0 {
            self.gpu.destroy_texture(self.handle);
        }
        if let (false, Ok(_state)) = (self.array.is_null(), self.gpu.lock()) {
            // SAFETY: this owns the array, and the copy to it is waited for.
            unsafe {
                sys::cuStreamSynchronize(self.gpu.stream.cu_stream());
                sys::cuArrayDestroy(self.array);
            }
        }
    }
}
