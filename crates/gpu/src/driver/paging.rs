//! Paged arrays, by the driver's virtual memory management. Each page is an allocation of its own,
//! which lives as long as it is mapped.

use std::ffi::c_int;

use cudarc::driver::sys;
use rastrum_core::{Error, Result};

use super::status::{check, check_taking};
use super::{Gpu, PAGE_BYTES};
use crate::{Device, Paging};

const PAGE: usize = PAGE_BYTES as usize;
/// CUDA 12.2 is the first to map host memory in this way.
const MIN_DRIVER_VERSION: i32 = 12_020;

/// `CUmemLocation`. The bindings are for CUDA 12.0, whose enums do not name the host.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Location {
    kind: c_int,
    id: c_int,
}

impl Location {
    const DEVICE: c_int = 1;
    /// Anywhere on the host, which takes CUDA 13, and then its first NUMA node.
    const ON_HOST: [Self; 2] = [Self { kind: 2, id: 0 }, Self { kind: 3, id: 0 }];
}

/// `CUmemAllocationProp`.
#[repr(C)]
struct Properties {
    kind: sys::CUmemAllocationType,
    handle_types: c_int,
    location: Location,
    unused: [u64; 2],
}

const _: () = assert!(size_of::<Properties>() == size_of::<sys::CUmemAllocationProp>());

/// The memory of one page.
struct Page(sys::CUmemGenericAllocationHandle);

impl Page {
    fn new(location: Location) -> Result<Self> {
        let kind = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        let (properties, mut handle) =
            (Properties { kind, handle_types: 0, location, unused: [0; 2] }, 0);
        // SAFETY: both pointers are valid, and the properties have the driver's layout.
        let status =
            unsafe { sys::cuMemCreate(&mut handle, PAGE, (&raw const properties).cast(), 0) };
        check_taking(status, "allocate a page", PAGE_BYTES).map(|()| Self(handle))
    }

    fn map(&self, address: u64) -> Result<()> {
        // SAFETY: the driver checks that the address is reserved and not mapped.
        check(unsafe { sys::cuMemMap(address, PAGE, 0, self.0, 0) }, "map a page")
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again. A mapping keeps the memory.
        unsafe { sys::cuMemRelease(self.0) };
    }
}

impl Gpu {
    fn location(&self) -> Location {
        Location { kind: Location::DEVICE, id: self.stream.context().cu_device() }
    }

    /// Where the driver will put pages of the host, if it has been seen to.
    fn host_location(&self) -> Option<Location> {
        *self.host_location.get_or_init(|| {
            let works = |&host: &Location| {
                let tried = self.map_new(PAGE_BYTES, |_| host);
                tried.map(|address| self.free_paged(address, PAGE_BYTES)).is_ok()
            };
            let is_recent = Self::driver_version().is_ok_and(|it| it >= MIN_DRIVER_VERSION);
            Location::ON_HOST.into_iter().filter(|_| is_recent).find(works)
        })
    }

    /// The location of the host's pages or the device's.
    fn side(&self, on_host: bool) -> Location {
        self.host_location().filter(|_| on_host).unwrap_or_else(|| self.location())
    }

    /// New pages for `bytes`, each where `location` says for its offset.
    fn map_new(&self, bytes: u64, location: impl Fn(u64) -> Location) -> Result<u64> {
        let (state, mut address, length) = (self.lock()?, 0, bytes.next_multiple_of(PAGE_BYTES));
        // SAFETY: the pointer is valid.
        let status = unsafe { sys::cuMemAddressReserve(&mut address, length as usize, PAGE, 0, 0) };
        check_taking(status, "reserve addresses", length)?;
        let map = |offset| Page::new(location(offset))?.map(address + offset);
        let mapped = (0..length).step_by(PAGE).try_for_each(map);
        let opened = mapped.and_then(|()| self.allow_access(address, length));
        drop(state);
        opened.map(|()| address).inspect_err(|_| self.free_paged(address, bytes))
    }

    fn allow_access(&self, address: u64, bytes: u64) -> Result<()> {
        let type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        let access = sys::CUmemAccessDesc {
            location: sys::CUmemLocation { type_, id: self.location().id },
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: the pointer is valid, and the driver checks that the range is mapped.
        check(unsafe { sys::cuMemSetAccess(address, bytes as usize, &access, 1) }, "map pages")
    }
}

impl Paging for Gpu {
    fn can_page(&self) -> bool {
        self.host_location().is_some()
    }

    fn allocate_paged(&self, bytes: u64, device_bytes: u64) -> Result<u64> {
        let [device, host] = [false, true].map(|on_host| self.side(on_host));
        self.map_new(bytes, |offset| if offset < device_bytes { device } else { host })
    }

    fn move_page(&self, address: u64, to_host: bool) -> Result<()> {
        let (location, mut content) = (self.side(to_host), vec![0; PAGE]);
        // This also waits for every kernel that reads the page.
        self.download(address, &mut content)?;
        let state = self.lock()?;
        let page = Page::new(location)?;
        // SAFETY: nothing is using the page.
        let moved = check(unsafe { sys::cuMemUnmap(address, PAGE) }, "unmap a page")
            .and_then(|()| page.map(address))
            .and_then(|()| self.allow_access(address, PAGE_BYTES));
        drop((page, state));
        moved.and_then(|()| self.upload(address, &content)).map_err(|error| match error {
            // The content is lost, so this must not pass for a shortage that a fallback can mend.
            Error::OutOfMemory { .. } => {
                Error::Device("CUDA ran out of memory to map a page".into())
            }
            error => error,
        })
    }

    fn free_paged(&self, address: u64, bytes: u64) {
        if let Ok(_state) = self.lock() {
            let length = bytes.next_multiple_of(PAGE_BYTES);
            // SAFETY: the range came from `map_new`, and no upload to it is still under way. Where
            // that failed to map a page, unmapping it only fails.
            unsafe {
                sys::cuStreamSynchronize(self.stream.cu_stream());
                for offset in (0..length).step_by(PAGE) {
                    sys::cuMemUnmap(address + offset, PAGE);
                }
                sys::cuMemAddressFree(address, length as usize);
            }
        }
    }
}
