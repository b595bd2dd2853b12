//! Allocations, pools, copies and fills.

use std::ffi::c_int;

use super::{Failure, INVALID_VALUE, OUT_OF_MEMORY, give, require};
use crate::driver::{Driver, Object, object};
use crate::memory::{Pool, Source};
use crate::stream::Operation;

const ALLOCATION_TYPE_PINNED: u32 = 1;
const LOCATION_TYPE_DEVICE: u32 = 1;
const POOL_RELEASE_THRESHOLD: u32 = 4;
const POINTER_DEVICE_ORDINAL: u32 = 9;

/// `CUmemPoolProps`
#[repr(C)]
struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    location: c_int,
    security_attributes: usize,
    reserved: [u8; 64],
}

fn allocate(driver: &mut Driver, size: usize, source: Source) -> Result<u64, Failure> {
    require(size > 0, "the size is zero")?;
    driver.memory.allocate(size, driver.current()?, source).ok_or(OUT_OF_MEMORY)
}

fn source_of(driver: &Driver, address: u64) -> Result<Source, Failure> {
    Ok(driver.memory.allocations.get(&address).ok_or(format!("{address:#x} is not allocated"))?.source)
}

/// Frees at once. The reference does not promise to wait for work that uses the memory, so such work then faults.
fn free(driver: &mut Driver, address: u64, source: Source) -> Result<(), Failure> {
    driver.current()?;
    require(source_of(driver, address)? == source, "another function allocated the memory")?;
    Ok(driver.free(address)?)
}

fn enqueue(driver: &mut Driver, stream: usize, operation: Operation) -> Result<(), Failure> {
    let stream = driver.stream(stream)?;
    driver.enqueue(stream, operation);
    Ok(())
}

export! {
    fn cuMemAlloc_v2(driver, address: *mut u64, size: usize) {
        give(address, allocate(driver, size, Source::Device)?)
    }

    fn cuMemFree_v2(driver, address: u64) {
        free(driver, address, Source::Device)
    }

    fn cuMemHostAlloc(driver, address: *mut u64, size: usize, _flags: u32) {
        give(address, allocate(driver, size, Source::Pinned)?)
    }

    fn cuMemFreeHost(driver, address: u64) {
        free(driver, address, Source::Pinned)
    }

    fn cuMemHostGetDevicePointer_v2(driver, address: *mut u64, host: u64, flags: u32) {
        driver.current()?;
        require(source_of(driver, host)? == Source::Pinned && flags == 0, "it takes pinned memory and no flags")?;
        give(address, host)
    }

    fn cuMemPoolCreate(driver, pool: *mut usize, properties: *const PoolProperties) {
        let asked = &*properties;
        let kinds = (asked.allocation_type, asked.handle_types, asked.location_type);
        require(kinds == (ALLOCATION_TYPE_PINNED, 0, LOCATION_TYPE_DEVICE), "this kind of pool is not modelled")?;
        require(asked.location as usize == driver.current()?, "the pool is for another device")?;
        require(asked.security_attributes == 0 && asked.reserved == [0; 64], "reserved fields must be zero")?;
        give(pool, driver.add(Object::Pool(Pool::default()))?)
    }

    fn cuMemPoolDestroy(driver, pool: usize) {
        object!(driver, Pool, pool)?;
        Ok(driver.remove(pool)?)
    }

    fn cuMemPoolSetAttribute(driver, pool: usize, attribute: u32, value: *const u64) {
        require(attribute == POOL_RELEASE_THRESHOLD, "this attribute is not modelled")?;
        object!(driver, Pool, pool)?.threshold = *value as usize;
        Ok(())
    }

    fn cuMemAllocFromPoolAsync(driver, address: *mut u64, size: usize, pool: usize, stream: usize) {
        let allocated = allocate(driver, size, Source::Pool(pool))?;
        let has_grown = object!(driver, Pool, pool)?.take(size);
        *driver.counts.entry("pool growth").or_default() += u64::from(has_grown);
        enqueue(driver, stream, Operation::Allocate(allocated))?;
        give(address, allocated)
    }

    fn cuMemFreeAsync(driver, address: u64, stream: usize) {
        require(source_of(driver, address)? != Source::Pinned, "the memory is the host's")?;
        enqueue(driver, stream, Operation::Free(address))
    }

    fn cuMemcpyAsync(driver, to: u64, from: u64, size: usize, stream: usize) {
        enqueue(driver, stream, Operation::Copy { to, from, size })
    }

    fn cuMemsetD32Async(driver, to: u64, word: u32, count: usize, stream: usize) {
        enqueue(driver, stream, Operation::Fill { to, word, count })
    }

    fn cuPointerGetAttribute(driver, value: *mut c_int, attribute: u32, address: u64) {
        require(attribute == POINTER_DEVICE_ORDINAL, "this attribute is not modelled")?;
        give(value, driver.memory.find(address).ok_or(INVALID_VALUE)?.0.device as c_int)
    }
}
