//! Mipmapped arrays and texture objects.

use std::{mem, ptr};

use cudarc::driver::sys::{self, CUaddress_mode, CUfilter_mode, CUmemorytype, CUmipmappedArray};
use rastrum_core::shading::{Encoding, mip_sizes};
use rastrum_core::{Result, TextureFilter, Wrap};

use super::Gpu;
use super::status::{check, check_taking};
use crate::heap::Shape;
use crate::{ArrayShape, TextureUnits, UnitSampler};

const ACTION: &str = "make a texture";
/// Above the last level of the largest texture.
const EVERY_LEVEL: f32 = 16.0;

impl TextureUnits for Gpu {
    fn create_array(&self, shape: ArrayShape) -> Result<u64> {
        let (_state, size) = (self.lock()?, shape.size);
        let description = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: size.width as usize,
            Height: size.height as usize,
            Depth: 0,
            Format: match shape.has_floats {
                true => sys::CUarray_format::CU_AD_FORMAT_FLOAT,
                false => sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            },
            NumChannels: 4,
            Flags: 0,
        };
        let (mut array, levels) = (ptr::null_mut(), size.width.max(size.height).ilog2() + 1);
        // SAFETY: both pointers are valid.
        let status = unsafe { sys::cuMipmappedArrayCreate(&mut array, &description, levels) };
        check_taking(status, ACTION, Shape::Array(shape).bytes()).map(|()| array as u64)
    }

    fn fill_array(&self, array: u64, shape: ArrayShape, mut address: u64) -> Result<()> {
        let (_state, array) = (self.lock()?, array as CUmipmappedArray);
        for (size, index) in mip_sizes(shape.size).zip(0..) {
            let mut level = ptr::null_mut();
            // SAFETY: the array has this level.
            check(unsafe { sys::cuMipmappedArrayGetLevel(&mut level, array, index) }, ACTION)?;
            let (row_bytes, rows) =
                (shape.texel_bytes() * size.width as usize, size.height as usize);
            // SAFETY: the level has this size, and the caller's memory holds every level.
            unsafe { self.copy_to_array(level, address, row_bytes, rows) }?;
            address += (row_bytes * rows) as u64;
        }
        Ok(())
    }

    fn destroy_array(&self, array: u64) {
        if let Ok(_state) = self.lock() {
            // SAFETY: the handle came from `create_array`, and no copy to it is still under way.
            unsafe {
                sys::cuStreamSynchronize(self.stream.cu_stream());
                sys::cuMipmappedArrayDestroy(array as CUmipmappedArray);
            }
        }
    }

    fn create_texture(&self, array: u64, sampler: UnitSampler) -> Result<u64> {
        let (_state, mut texture) = (self.lock()?, 0);
        // SAFETY: the driver asks for zero in what is not used, and zero is valid in every field.
        let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { mem::zeroed() };
        resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        resource.res.mipmap.hMipmappedArray = array as CUmipmappedArray;
        let description = describe(sampler);
        // SAFETY: the array is live, and the last pointer may be null.
        let status =
            unsafe { sys::cuTexObjectCreate(&mut texture, &resource, &description, ptr::null()) };
        check(status, ACTION).map(|()| texture)
    }

    fn destroy_texture(&self, texture: u64) {
        if let Ok(_state) = self.lock() {
            // SAFETY: the handle came from `create_texture`, and what reads it is waited for.
            unsafe {
                sys::cuStreamSynchronize(self.stream.cu_stream());
                sys::cuTexObjectDestroy(texture);
            }
        }
    }
}

impl Gpu {
    /// Queues a copy of packed rows from `address`. It is a 3D copy, as a 2D one on the device may
    /// refuse a pitch that `cuMemAllocPitch` did not give.
    ///
    /// # Safety
    /// The stream must be locked, and `array` and the memory must both hold that many rows.
    pub(super) unsafe fn copy_to_array(
        &self,
        array: sys::CUarray,
        address: u64,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()> {
        let copy = sys::CUDA_MEMCPY3D {
            srcXInBytes: 0,
            srcY: 0,
            srcZ: 0,
            srcLOD: 0,
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcHost: ptr::null(),
            srcDevice: address,
            srcArray: ptr::null_mut(),
            reserved0: ptr::null_mut(),
            srcPitch: row_bytes,
            srcHeight: rows,
            dstXInBytes: 0,
            dstY: 0,
            dstZ: 0,
            dstLOD: 0,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
            dstHost: ptr::null_mut(),
            dstDevice: 0,
            dstArray: array,
            reserved1: ptr::null_mut(),
            dstPitch: 0,
            dstHeight: 0,
            WidthInBytes: row_bytes,
            Height: rows,
            Depth: 1,
        };
        // SAFETY: the caller has seen to the sizes.
        check(unsafe { sys::cuMemcpy3DAsync_v2(&copy, self.stream.cu_stream()) }, ACTION)
    }
}

fn describe(sampler: UnitSampler) -> sys::CUDA_TEXTURE_DESC {
    let [u, v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        Wrap::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        _ => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
    });
    let mode = |filter| match filter {
        TextureFilter::Nearest => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        _ => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    };
    let srgb = if sampler.encoding == Encoding::Srgb { sys::CU_TRSF_SRGB } else { 0 };
    sys::CUDA_TEXTURE_DESC {
        addressMode: [u, v, v],
        filterMode: mode(sampler.filter),
        flags: sys::CU_TRSF_NORMALIZED_COORDINATES
            | sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION
            | srgb,
        maxAnisotropy: sampler.max_anisotropy,
        mipmapFilterMode: mode(sampler.mipmap.unwrap_or(TextureFilter::Nearest)),
        mipmapLevelBias: 0.0,
        minMipmapLevelClamp: 0.0,
        maxMipmapLevelClamp: sampler.mipmap.map_or(0.0, |_| EVERY_LEVEL),
        borderColor: [0.0; 4],
        reserved: [0; 12],
    }
}
