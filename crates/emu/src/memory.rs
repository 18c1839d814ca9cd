//! Global memory: poisoned host allocations between guard zones.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::slice;

use rastrum_core::{Error, Result};

/// Fills fresh memory. It is a NaN as a float and far out of range as an index or a count.
pub const POISON: u32 = 0x7ff5_a5a5;

/// Small, so that small scenes meet limits as large ones do on a GPU.
pub const PAGE_BYTES: usize = 4096;

const ALIGNMENT: usize = 256;
const GUARD: [u8; 1024] = [0xb7; 1024];
/// The emulated device's memory and the host's, which keeps a runaway test from exhausting the
/// real one.
const CAPACITY_BYTES: usize = 4 << 30;

/// Where an allocation is. Kernels reach both alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Device,
    Host,
}

/// Every live allocation, by address, and the bytes that are free in each place.
pub struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    /// The pages of allocations on the host that count as being on the device.
    device_pages: BTreeSet<u64>,
    pub free_bytes: [usize; 2],
}

struct Allocation {
    storage: Vec<u8>,
    start: usize,
    bytes: usize,
    place: Place,
}

impl Default for Memory {
    fn default() -> Self {
        let (allocations, device_pages) = Default::default();
        Self { allocations, device_pages, free_bytes: [CAPACITY_BYTES; 2] }
    }
}

impl Memory {
    /// Counts `bytes` as taken.
    pub fn reserve(&mut self, bytes: usize, place: Place) -> Result<()> {
        let free = &mut self.free_bytes[place as usize];
        *free = free.checked_sub(bytes).ok_or(Error::OutOfMemory { bytes: bytes as u64 })?;
        Ok(())
    }

    /// Takes `bytes` of poison.
    pub fn allocate(&mut self, bytes: usize, place: Place) -> Result<u64> {
        if bytes == 0 {
            return Err(Error::Device("emulator: an allocation of 0 bytes".into()));
        }
        self.reserve(bytes, place)?;
        let mut storage = vec![GUARD[0]; bytes + ALIGNMENT + 2 * GUARD.len()];
        let base = storage.as_mut_ptr().expose_provenance();
        let address = (base + GUARD.len()).next_multiple_of(ALIGNMENT);
        let start = address - base;
        poison(&mut storage[start..][..bytes]);
        self.allocations.insert(address as u64, Allocation { storage, start, bytes, place });
        Ok(address as u64)
    }

    /// Gives an allocation back, poisoned for any kernel that still reads it.
    pub fn free(&mut self, address: u64, place: Place) {
        let mut freed = self.allocations.remove(&address).expect("only live allocations are freed");
        assert_eq!(freed.place, place, "memory is freed as it was taken");
        self.free_bytes[place as usize] += freed.bytes;
        poison(&mut freed.storage);
        std::hint::black_box(&freed.storage);
    }

    /// As `Paging::move_page`.
    pub fn move_page(&mut self, address: u64, to_host: bool) -> Result<()> {
        self.range(address, 1)?;
        assert_eq!(self.device_pages.contains(&address), to_host, "a page changes sides");
        if to_host {
            self.free_pages(address..address + 1);
        } else {
            self.reserve(PAGE_BYTES, Place::Device)?;
            self.device_pages.insert(address);
        }
        Ok(())
    }

    /// Takes the pages that start in `range` off the device.
    pub fn free_pages(&mut self, range: Range<u64>) {
        for page in Vec::from_iter(self.device_pages.range(range).copied()) {
            self.device_pages.remove(&page);
            self.free_bytes[Place::Device as usize] += PAGE_BYTES;
        }
    }

    /// The `bytes` at `address`, if they lie within one allocation.
    pub fn range(&mut self, address: u64, bytes: usize) -> Result<&mut [u8]> {
        let within =
            self.allocations.range_mut(..=address).next_back().and_then(|(base, allocation)| {
                let content = &mut allocation.storage[allocation.start..][..allocation.bytes];
                content.get_mut((address - base) as usize..)?.get_mut(..bytes)
            });
        within.ok_or_else(|| {
            Error::Device(format!("emulator: a copy of {bytes} bytes is outside every allocation"))
        })
    }

    /// Fails if something wrote just outside an allocation.
    pub fn check_guards(&self) -> Result<(), String> {
        for Allocation { storage, start, bytes, .. } in self.allocations.values() {
            for (side, at) in [("before", start - GUARD.len()), ("after", start + bytes)] {
                if !storage[at..].starts_with(&GUARD) {
                    return Err(format!("it wrote {side} an allocation of {bytes} bytes"));
                }
            }
        }
        Ok(())
    }
}

fn poison(bytes: &mut [u8]) {
    let (words, rest) = bytes.as_chunks_mut();
    words.fill(POISON.to_le_bytes());
    rest.copy_from_slice(&POISON.to_le_bytes()[..rest.len()]);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rastrum_emulator_poison(data: *mut u8, bytes: usize) {
    // SAFETY: the shim passes the address and size of a variable.
    poison(unsafe { slice::from_raw_parts_mut(data, bytes) });
}
