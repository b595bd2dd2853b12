//! Growing vectors whose size depends on the scene. A failed allocation is an error here, where `Vec` would abort.

use crate::Error;

/// The fallible counterparts of `Vec::reserve` and `Vec::push`.
pub trait TryGrow<T> {
    /// Makes the capacity enough for `extra` more items.
    fn try_grow(&mut self, extra: usize) -> Result<(), Error>;

    fn try_push(&mut self, item: T) -> Result<(), Error>;
}

impl<T> TryGrow<T> for Vec<T> {
    #[inline(always)]
    fn try_grow(&mut self, extra: usize) -> Result<(), Error> {
        if extra <= self.capacity() - self.len() || reallocate(self, extra) { Ok(()) } else { Err(Error::OutOfMemory) }
    }

    #[inline(always)]
    fn try_push(&mut self, item: T) -> Result<(), Error> {
        self.try_grow(1)?;
        self.push(item);
        Ok(())
    }
}

#[cold]
fn reallocate<T>(items: &mut Vec<T>, extra: usize) -> bool {
    items.try_reserve(extra).is_ok()
}
