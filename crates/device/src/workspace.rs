//! A pool for short-lived memory.
//!
//! The pool holds every block that it has made, and a block that nothing else holds is idle. Work runs in order, so an
//! idle block can be handed out again even while the device is still using it.

use std::hash::Hash;
use std::sync::Arc;

use crate::backend::{Image, Place};
use crate::element::byte_size;
use crate::pool::{Pool, Pools, is_idle};
use crate::sync::lock;
use crate::{Buffer, Device, Dimension, Element, Result, Tensor, TextureFormat};

const SMALLEST_BLOCK: usize = 256;
/// Sizes between one power of two and the next: a block wastes at most an eighth.
const SIZES_PER_OCTAVE: usize = 8;
/// Idle blocks are freed rather than added to, once they take this share of the device's memory.
const IDLE_SHARE: u64 = 4;
/// The memory size assumed for a device that does not report one.
const DEFAULT_MEMORY: u64 = 4 << 30;

/// A device's pool for short-lived memory, so that a steady loop allocates nothing. Memory returns to it on drop.
#[derive(Clone, Copy, Debug)]
pub struct Workspace<'a>(&'a Device);

impl Device {
    /// The pool for short-lived memory.
    pub fn workspace(&self) -> Workspace<'_> {
        Workspace(self)
    }
}

impl Workspace<'_> {
    /// An uninitialised buffer of `size` bytes.
    pub fn buffer(self, size: usize) -> Result<Buffer> {
        let step = size.checked_next_power_of_two().map_or(1, |power| power / 2 / SIZES_PER_OCTAVE).max(SMALLEST_BLOCK);
        let fits = |&rounded: &usize| rounded as u64 <= self.0.info().limits.buffer_size;
        let rounded = size.checked_next_multiple_of(step).filter(fits).unwrap_or(size);
        let memory =
            self.take(|pools| &mut pools.buffers, rounded, rounded, || self.0.allocate(rounded, Place::Device))?;
        Ok(self.0.view(memory, size))
    }

    /// An uninitialised tensor.
    pub fn tensor(self, element: Element, shape: &[usize]) -> Result<Tensor> {
        Tensor::new(self.buffer(byte_size(element, shape))?, element, shape)
    }

    pub(crate) fn image(self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Arc<Image>> {
        let key = (format.stored(), dimension, size);
        self.take(|pools| &mut pools.images, key, format.bytes(size), || self.0.image(format, dimension, size))
    }

    /// How many times it has had to allocate.
    pub fn allocations(self) -> u64 {
        lock(&self.0.0.pools).allocations
    }

    /// The bytes in the pool that are not in use.
    pub fn idle_bytes(self) -> u64 {
        let pools = lock(&self.0.0.pools);
        let sizes =
            pools.buffers.idle().map(|memory| memory.size).chain(pools.images.idle().map(|image| image.bytes()));
        sizes.sum::<usize>() as u64
    }

    /// Frees the memory in the pool that is not in use.
    pub fn trim(self) {
        let mut pools = lock(&self.0.0.pools);
        pools.buffers.trim();
        pools.images.trim();
    }

    fn take<Key: Hash + Eq, Block>(
        self,
        pool: fn(&mut Pools) -> &mut Pool<Key, Block>,
        key: Key,
        bytes: usize,
        allocate: impl FnOnce() -> Result<Arc<Block>>,
    ) -> Result<Arc<Block>> {
        let most_idle = self.0.info().memory.unwrap_or(DEFAULT_MEMORY) / IDLE_SHARE;
        let mut pools = lock(&self.0.0.pools);
        if let Some(block) = pool(&mut pools).0.get(&key).and_then(|blocks| blocks.iter().find(|block| is_idle(block)))
        {
            return Ok(block.clone());
        }
        pools.unchecked = pools.unchecked.saturating_add(bytes as u64);
        let is_due = pools.unchecked > most_idle / IDLE_SHARE;
        if is_due {
            pools.unchecked = 0;
        }
        drop(pools);
        if is_due && self.idle_bytes() > most_idle {
            self.trim();
        }
        let block = allocate()?;
        let mut pools = lock(&self.0.0.pools);
        pools.allocations += 1;
        pool(&mut pools).0.entry(key).or_default().push(block.clone());
        Ok(block)
    }
}
