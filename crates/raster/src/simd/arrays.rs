//! Growable arrays that are padded so that whole vectors can be loaded and stored past their end.

use super::{Floats, LANES};
use crate::Error;
use crate::fallible::TryGrow;
use fearless_simd::prelude::*;

/// An array is lengthened this many bytes beyond what is needed, so that it need not grow for every entry.
const SPARE_BYTES: usize = 1024;

/// `N` parallel arrays. They never shrink, so a steady loop does not allocate.
pub struct Arrays<const N: usize> {
    arrays: [Vec<f32>; N],
    /// The number of entries in use. The values beyond are unspecified.
    pub len: usize,
}

impl<const N: usize> Default for Arrays<N> {
    fn default() -> Self {
        Self { arrays: std::array::from_fn(|_| Vec::new()), len: 0 }
    }
}

impl<const N: usize> Arrays<N> {
    /// The arrays, with room for `extra` more entries and two vectors after those.
    #[inline(always)]
    pub fn reserve(&mut self, extra: usize) -> [&mut [f32]; N] {
        let room = self.len + extra + 2 * LANES;
        if room > self.arrays[0].len() {
            self.arrays.iter_mut().for_each(|array| grow(array, room));
        }
        // Equal lengths let one bounds check serve all the arrays.
        // Here and in `get`, `each_mut` and `map` would be calls that are not inlined.
        let mut slices: [&mut [f32]; N] = std::array::from_fn(|_| Default::default());
        for (slice, array) in slices.iter_mut().zip(&mut self.arrays) {
            *slice = &mut array[..room];
        }
        slices
    }

    /// Like [`Self::reserve`], but returns an error if the memory cannot be allocated.
    #[inline(always)]
    pub fn try_reserve(&mut self, extra: usize) -> Result<[&mut [f32]; N], Error> {
        if self.len + extra + 2 * LANES > self.arrays[0].len() {
            self.allocate(self.len + extra)?;
        }
        Ok(self.reserve(extra))
    }

    /// Allocates enough that [`Self::reserve`] need not for up to `len` entries.
    #[cold]
    pub fn allocate(&mut self, len: usize) -> Result<(), Error> {
        self.arrays.iter_mut().try_for_each(|array| allocate_for(array, len + 2 * LANES))
    }

    /// The arrays, with as much room as the last [`Self::reserve`] gave.
    #[inline(always)]
    pub fn get(&self) -> [&[f32]; N] {
        let room = self.arrays[0].len();
        let mut slices: [&[f32]; N] = [&[]; N];
        for (slice, array) in slices.iter_mut().zip(&self.arrays) {
            *slice = &array[..room];
        }
        slices
    }
}

/// The first `len` entries of `items`, which grows to hold them.
#[inline(always)]
pub fn at_least<T: Clone + Default>(items: &mut Vec<T>, len: usize) -> &mut [T] {
    if items.len() < len {
        grow(items, len);
    }
    &mut items[..len]
}

/// Allocates enough that [`at_least`] need not for up to `len` entries.
pub fn allocate_for<T>(items: &mut Vec<T>, len: usize) -> Result<(), Error> {
    items.try_grow((len + SPARE_BYTES / size_of::<T>()).saturating_sub(items.len()))
}

#[cold]
fn grow<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    // The capacity doubles, but memory is touched only a little ahead of its use.
    items.resize(len + SPARE_BYTES / size_of::<T>(), T::default());
}

#[inline(always)]
pub fn load<S: Simd>(s: S, array: &[f32], at: usize) -> Floats<S> {
    Floats::from_slice(s, &array[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd, const N: usize>(arrays: &mut [&mut [f32]; N], at: usize, vectors: [Floats<S>; N]) {
    // Here and elsewhere, arrays of vectors are walked by reference: their owning iterator is copied through memory.
    for (array, vector) in arrays.iter_mut().zip(&vectors) {
        vector.store_slice(&mut array[at..at + LANES]);
    }
}
