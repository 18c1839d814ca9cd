//! Mipmapped arrays and texture objects.

use std::{mem, ptr};

use cudarc::driver::sys::{self, CUaddress_mode, CUfilter_mode, CUmemorytype, CUmipmappedArray};
use rastrum_core::shading::Encoding;
use rastrum_core::{Result, Size, Texture, TextureFilter, Wrap};

use super::Gpu;
use super::status::{check, check_taking};
use crate::heap::Shape;
use crate::{TextureUnits, UnitSampler};

const ACTION: &str = "make a texture";
/// Above the last level of the largest texture.
const EVERY_LEVEL: f32 = 16.0;

impl TextureUnits for Gpu {
    fn create_array(&self, size: Size) -> Result<u64> {
        let _state = self.lock()?;
        let description = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: size.width as usize,
            Height: size.height as usize,
            Depth: 0,
            Format: sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: 4,
            Flags: 0,
        };
        let (mut array, levels) = (ptr::null_mut(), size.width.max(size.height).ilog2() + 1);
        // SAFETY: both pointers are valid.
        let status = unsafe { sys::cuMipmappedArrayCreate(&mut array, &description, levels) };
        check_taking(status, ACTION, Shape::Array(size).bytes()).map(|()| array as u64)
    }

    fn fill_array(&self, array: u64, levels: &[&Texture]) -> Result<()> {
        let (_state, array) = (self.lock()?, array as CUmipmappedArray);
        levels.iter().zip(0..).try_for_each(|(level, index)| self.fill(array, index, level))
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
    fn fill(&self, array: CUmipmappedArray, index: u32, level: &Texture) -> Result<()> {
        let mut destination = ptr::null_mut();
        // SAFETY: the array has this level.
        check(unsafe { sys::cuMipmappedArrayGetLevel(&mut destination, array, index) }, ACTION)?;
        let (row_bytes, rows) = (4 * level.size.width as usize, level.size.height as usize);
        let copy = sys::CUDA_MEMCPY2D {
            srcHost: level.texels.as_ptr().cast(),
            ..copy_to_array(destination, row_bytes, rows)
        };
        // SAFETY: the sizes agree, and the driver has staged pageable memory when the call returns.
        check(unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.stream.cu_stream()) }, ACTION)
    }
}

/// A copy of packed rows from the host that fills `array`, but for its source.
pub(super) fn copy_to_array(
    array: sys::CUarray,
    row_bytes: usize,
    rows: usize,
) -> sys::CUDA_MEMCPY2D {
    sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: CUmemorytype::CU_MEMORYTYPE_HOST,
        srcHost: ptr::null(),
        srcDevice: 0,
        srcArray: ptr::null_mut(),
        srcPitch: row_bytes,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
        dstHost: ptr::null_mut(),
        dstDevice: 0,
        dstArray: array,
        dstPitch: 0,
        WidthInBytes: row_bytes,
        Height: rows,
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
