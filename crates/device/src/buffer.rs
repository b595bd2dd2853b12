//! Untyped device memory.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::Place;
use crate::error::{inside, within};
use crate::memory::{Memory, Span};
use crate::queue::Queue;
use crate::zeros::zeros;
use crate::{Device, Error, Result};

/// A range of device memory. Clones and slices share it, and it is freed when the last of them is dropped.
#[derive(Clone)]
pub struct Buffer {
    pub(crate) span: Span,
    pub(crate) device: Device,
}

impl Device {
    /// A buffer of `size` zero bytes.
    pub fn buffer(&self, size: usize) -> Result<Buffer> {
        self.zeroed(size, Place::Device)
    }

    /// A buffer that holds a copy of `data`.
    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.view(self.allocate(size_of_val(data), Place::Device)?, size_of_val(data));
        buffer.write(0, data).map(|()| buffer)
    }

    /// A buffer of `size` zero bytes in page-locked host memory. The device copies to and from it at the speed of the
    /// bus while the host does other work, and [`Buffer::map`] accesses it without a copy.
    pub fn pinned(&self, size: usize) -> Result<Buffer> {
        self.zeroed(size, Place::Pinned)
    }

    fn zeroed(&self, size: usize, place: Place) -> Result<Buffer> {
        let memory = self.allocate(size, place)?;
        self.queue()?.run(|batch| batch.fill(Span::whole(memory.clone()), 0))?;
        Ok(self.view(memory, size))
    }

    pub(crate) fn view(&self, memory: Arc<Memory>, size: usize) -> Buffer {
        Buffer { span: Span { memory, offset: 0, size }, device: self.clone() }
    }

    pub(crate) fn allocate(&self, size: usize, place: Place) -> Result<Arc<Memory>> {
        within("a buffer's size in bytes", size, self.info().limits.buffer_size)?;
        self.reclaiming(size, |queue| queue.allocate(size, place))
    }

    /// Runs `allocate`. If memory runs out, frees the idle pooled memory and tries once more.
    pub(crate) fn reclaiming<T>(&self, bytes: usize, allocate: impl Fn(&mut Queue) -> Result<T>) -> Result<T> {
        let attempt = || allocate(&mut *self.queue()?);
        let outcome = match attempt() {
            Err(Error::OutOfMemory { .. }) => {
                self.workspace().trim();
                self.wait().and_then(|()| attempt())
            }
            outcome => outcome,
        };
        outcome.map_err(|error| match error {
            Error::OutOfMemory { .. } => Error::OutOfMemory { bytes: bytes as u64, memory: self.info().memory },
            other => other,
        })
    }
}

impl Buffer {
    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.span.size
    }

    /// A buffer that shares a range of this one's bytes.
    pub fn slice(&self, bytes: impl RangeBounds<usize>) -> Result<Self> {
        let start = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.size().max(start),
        };
        let size =
            end.checked_sub(start).ok_or_else(|| Error::mismatch("a range's end", format!("{start} or more"), end))?;
        Ok(Self { span: self.part(start, size)?, device: self.device.clone() })
    }

    /// Writes `data` at byte `offset`, after all work submitted so far. A small write never waits for the device.
    pub fn write<T: Pod>(&self, offset: usize, data: &[T]) -> Result<()> {
        self.device.write_span(&self.part(offset, size_of_val(data))?, bytemuck::cast_slice(data))
    }

    /// Reads into `data` from byte `offset`, once the work that writes those bytes has finished.
    pub fn read<T: Pod>(&self, offset: usize, data: &mut [T]) -> Result<()> {
        self.device.read_span(&self.part(offset, size_of_val(data))?, bytemuck::cast_slice_mut(data))
    }

    /// Reads the whole buffer.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let width = size_of::<T>().max(1);
        if !self.size().is_multiple_of(width) {
            return Err(Error::mismatch("the buffer's size", format!("a multiple of {width}"), self.size()));
        }
        let mut data = zeros(self.size() / width)?;
        self.read(0, &mut data).map(|()| data)
    }

    /// Copies a buffer of the same size into this one, on the device. To copy a part, [`slice`](Self::slice) first.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        self.device.once(|commands| commands.copy(source, self))
    }

    /// Waits for the work that uses this buffer, and calls `look` with its bytes. They are the buffer's own if it is
    /// [pinned](Device::pinned), and otherwise may be a copy. Any other use of the buffer during the call may return an
    /// error.
    pub fn map<R>(&self, look: impl FnOnce(&[u8]) -> R) -> Result<R> {
        self.access(false, |bytes| look(bytes))
    }

    /// Like [`map`](Self::map), but what `change` writes is stored in the buffer.
    pub fn map_mut<R>(&self, change: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        self.access(true, change)
    }

    fn access<R>(&self, write_back: bool, visit: impl FnOnce(&mut [u8]) -> R) -> Result<R> {
        if self.span.memory.is_host_visible() {
            let mut lease = self.device.queue_after(self.span.memory.last_use())?.lease(&self.span)?;
            return Ok(visit(lease.bytes()));
        }
        let mut copy = self.to_vec()?;
        let result = visit(&mut copy);
        if write_back {
            self.write(0, &copy)?;
        }
        Ok(result)
    }

    fn part(&self, offset: usize, size: usize) -> Result<Span> {
        inside("bytes", offset, size, self.size()).map(|()| self.span.part(offset, size))
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Buffer({} bytes on {})", self.size(), self.device.info().id)
    }
}
