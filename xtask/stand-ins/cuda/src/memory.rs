//! The address space that the host and the devices share, and the pools that hand out its parts.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ptr::NonNull;

use crate::Fault;

/// Fills memory that nothing has written.
pub const POISON: u8 = 0xa5;
pub const DEVICE_BYTES: usize = 4 << 30;
/// What the driver promises of an allocation's address.
const ALIGNMENT: usize = 256;
/// No process can map this address, so a host that follows a device pointer crashes.
const FIRST_DEVICE_ADDRESS: u64 = 1 << 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Device,
    Pinned,
    /// The handle of a pool.
    Pool(usize),
}

pub struct Allocation {
    start: NonNull<u8>,
    pub size: usize,
    pub device: usize,
    pub source: Source,
    /// False until its stream has reached the call that allocated it.
    pub is_ready: bool,
}

// SAFETY: it owns its bytes, and the driver's lock guards it.
unsafe impl Send for Allocation {}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, ALIGNMENT).expect("the size fits the device")
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `Memory::allocate` made it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), layout(self.size)) }
    }
}

#[derive(Default)]
pub struct Memory {
    pub allocations: BTreeMap<u64, Allocation>,
    /// Addresses are never used twice, so a stale one is always caught.
    used_addresses: u64,
}

impl Memory {
    /// The address of `size` new bytes, which is not zero; `None` if the device is full.
    pub fn allocate(&mut self, size: usize, device: usize, source: Source) -> Option<u64> {
        let used: usize = self.allocations.values().filter(|it| it.device == device).map(|it| it.size).sum();
        if size == 0 || size > DEVICE_BYTES - used {
            return None;
        }
        // SAFETY: the size is above zero, and the new block has that many bytes.
        let start = unsafe { NonNull::new(alloc::alloc(layout(size))).inspect(|it| it.write_bytes(POISON, size)) }?;
        let address = match source {
            Source::Pinned => start.as_ptr().expose_provenance() as u64,
            _ => FIRST_DEVICE_ADDRESS + self.used_addresses,
        };
        self.used_addresses += (size.next_multiple_of(ALIGNMENT) + ALIGNMENT) as u64;
        let is_ready = !matches!(source, Source::Pool(_));
        self.allocations.insert(address, Allocation { start, size, device, source, is_ready });
        Some(address)
    }

    /// The allocation that holds `address`, and the offset in it.
    pub fn find(&self, address: u64) -> Option<(&Allocation, usize)> {
        let (first, allocation) = self.allocations.range(..=address).next_back()?;
        Some((allocation, (address - first) as usize)).filter(|&(_, offset)| offset < allocation.size)
    }

    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        match self.find(address) {
            Some((allocation, _)) if !allocation.is_ready => {
                Err(format!("{address:#x} is used before its stream has allocated it"))
            }
            // SAFETY: the range lies in the allocation, which the borrow of `self` keeps alive.
            Some((allocation, offset)) if size <= allocation.size - offset => unsafe {
                Ok(std::slice::from_raw_parts_mut(allocation.start.as_ptr().add(offset), size))
            },
            _ => Err(format!("{size} bytes at {address:#x} lie in no allocation")),
        }
    }
}

/// A pool's accounts, in bytes. At each synchronisation it gives back unused memory until what it holds in all, used
/// or not, is within its threshold.
#[derive(Default)]
pub struct Pool {
    pub used: usize,
    pub reserved: usize,
    pub threshold: usize,
}

impl Pool {
    /// Returns whether the pool had to ask the system for more.
    pub fn take(&mut self, size: usize) -> bool {
        self.used += size;
        let grows = self.used > self.reserved;
        self.reserved = self.reserved.max(self.used);
        grows
    }

    pub fn trim(&mut self) {
        self.reserved = self.reserved.min(self.threshold.max(self.used));
    }
}
