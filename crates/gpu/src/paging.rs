//! Arrays that lie partly on the device and partly in pinned host memory.

use rastrum_core::Result;

/// A paged array has one range of addresses, so kernels need not know where each page is. Its pages
/// are of `Device::page_bytes`.
pub trait Paging {
    /// Whether the other functions may be called.
    fn can_page(&self) -> bool;

    /// Like `Device::allocate`. The first `device_bytes`, which are whole pages, are on the device.
    fn allocate_paged(&self, bytes: u64, device_bytes: u64) -> Result<u64>;

    /// Moves a page to the other side, with its content. Its address stays. If memory runs out,
    /// nothing has changed.
    fn move_page(&self, address: u64, to_host: bool) -> Result<()>;

    /// Gives back what `allocate_paged` returned for `bytes`.
    fn free_paged(&self, address: u64, bytes: u64);
}
