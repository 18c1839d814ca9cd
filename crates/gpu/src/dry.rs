//! A device that holds nothing and runs nothing, on which a frame shows what memory it needs.

use rastrum_core::Result;
use rastrum_kernels::Kernel;

use crate::{Device, Launch, Paging, TextureUnits, UnitSampler};

/// The blocks that fill a large GPU. More blocks need slightly larger tables.
const RESIDENT_BLOCKS: u32 = 1024;
/// Serves as every address and handle.
const NOWHERE: u64 = 256;

/// A [`Device`] for counting memory. Its images are all zero, and its queues never fill.
pub struct DryDevice {
    /// As `Device::page_bytes`.
    pub page_bytes: u64,
}

impl Default for DryDevice {
    /// One that counts as a GPU does.
    fn default() -> Self {
        Self { page_bytes: crate::driver::PAGE_BYTES }
    }
}

impl Device for DryDevice {
    fn name(&self) -> String {
        "no device".into()
    }

    fn resident_blocks(&self, _: &'static Kernel) -> Result<u32> {
        Ok(RESIDENT_BLOCKS)
    }

    fn page_bytes(&self) -> u64 {
        self.page_bytes
    }

    fn free_bytes(&self) -> Result<u64> {
        Ok(1 << 50)
    }

    fn allocate(&self, _: usize) -> Result<u64> {
        Ok(NOWHERE)
    }

    fn free(&self, _: u64) {}

    fn allocate_mapped(&self, _: usize) -> Result<u64> {
        Ok(NOWHERE)
    }

    fn free_mapped(&self, _: u64) {}

    fn upload(&self, _: u64, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn download(&self, _: u64, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(0);
        Ok(())
    }

    fn queue(&self, _: &[Launch]) -> Result<()> {
        Ok(())
    }

    fn start(&self, _: &[Launch]) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<f64> {
        Ok(0.0)
    }

    fn run_timed(&self, launches: &[Launch]) -> Result<Vec<f64>> {
        Ok(vec![0.0; launches.len()])
    }
}

impl Paging for DryDevice {
    fn can_page(&self) -> bool {
        true
    }

    fn allocate_paged(&self, _: u64, _: u64) -> Result<u64> {
        Ok(NOWHERE)
    }

    fn move_page(&self, _: u64, _: bool) -> Result<()> {
        Ok(())
    }

    fn free_paged(&self, _: u64, _: u64) {}
}

impl TextureUnits for DryDevice {
    fn create_array(&self, _: crate::ArrayShape) -> Result<u64> {
        Ok(NOWHERE)
    }

    fn fill_array(&self, _: u64, _: crate::ArrayShape, _: u64) -> Result<()> {
        Ok(())
    }

    fn destroy_array(&self, _: u64) {}

    fn create_texture(&self, _: u64, _: UnitSampler) -> Result<u64> {
        Ok(NOWHERE)
    }

    fn destroy_texture(&self, _: u64) {}
}
