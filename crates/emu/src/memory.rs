//! Global memory: poisoned host allocations between guard zones.

use std::collections::BTreeMap;
use std::slice;

use rastrum_core::{Error, Result};

/// Fills fresh memory. It is a NaN as a float and far out of range as an index or a count.
pub const POISON: u32 = 0x7ff5_a5a5;

const ALIGNMENT: usize = 256;
const GUARD: [u8; 1024] = [0xb7; 1024];
/// The emulated device's memory, which keeps a runaway test from exhausting the host's.
const CAPACITY_BYTES: usize = 4 << 30;

/// Every live allocation, by address.
#[derive(Default)]
pub struct Memory(BTreeMap<u64, Allocation>);

struct Allocation {
    storage: Vec<u8>,
    start: usize,
    bytes: usize,
}

impl Memory {
    /// Takes `bytes` of poison.
    pub fn allocate(&mut self, bytes: usize) -> Result<u64> {
        if bytes == 0 {
            return Err(Error::Device("emulator: an allocation of 0 bytes".into()));
        }
        if bytes > CAPACITY_BYTES - self.0.values().map(|used| used.bytes).sum::<usize>() {
            return Err(Error::OutOfMemory { bytes: bytes as u64 });
        }
        let mut storage = vec![GUARD[0]; bytes + ALIGNMENT + 2 * GUARD.len()];
        let base = storage.as_mut_ptr().expose_provenance();
        let address = (base + GUARD.len()).next_multiple_of(ALIGNMENT);
        let start = address - base;
        poison(&mut storage[start..][..bytes]);
        self.0.insert(address as u64, Allocation { storage, start, bytes });
        Ok(address as u64)
    }

    /// Gives an allocation back, poisoned for any kernel that still reads it.
    pub fn free(&mut self, address: u64) {
        let mut freed = self.0.remove(&address).expect("only live allocations are freed");
        poison(&mut freed.storage);
        std::hint::black_box(&freed.storage);
    }

    /// The `bytes` at `address`, if they lie within one allocation.
    pub fn range(&mut self, address: u64, bytes: usize) -> Result<&mut [u8]> {
        let within = self.0.range_mut(..=address).next_back().and_then(|(base, allocation)| {
            let content = &mut allocation.storage[allocation.start..][..allocation.bytes];
            content.get_mut((address - base) as usize..)?.get_mut(..bytes)
        });
        within.ok_or_else(|| {
            Error::Device(format!("emulator: a copy of {bytes} bytes is outside every allocation"))
        })
    }

    /// Fails if something wrote just outside an allocation.
    pub fn check_guards(&self) -> Result<(), String> {
        for Allocation { storage, start, bytes } in self.0.values() {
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
unsafe extern "C" fn rastrum_emulator_poison(data: *mut u8, bytes: usize) {
    // SAFETY: the shim passes the address and size of a variable.
    poison(unsafe { slice::from_raw_parts_mut(data, bytes) });
}
