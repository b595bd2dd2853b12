//! Sorting what edges leave in each row, in linear time.

use crate::grid::Window;

/// The most entries that a window is likely to need before it is cut into thinner strips: some hundreds of megabytes.
const MAX_ENTRIES: usize = 1 << 23;
/// Ends a list.
const END: u32 = u32::MAX;

/// A linked list for each row of a window, all in one array.
pub struct RowLists<T> {
    heads: Vec<u32>,
    /// Each entry, and the index of the next in its row.
    entries: Vec<(T, u32)>,
}

impl<T> Default for RowLists<T> {
    fn default() -> Self {
        Self { heads: Vec::new(), entries: Vec::new() }
    }
}

impl<T: Copy> RowLists<T> {
    pub fn reset(&mut self, rows: u32) {
        self.heads.clear();
        self.heads.resize(rows as usize, END);
        self.entries.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, row: usize, entry: T) {
        let next = std::mem::replace(&mut self.heads[row], self.entries.len() as u32);
        self.entries.push((entry, next));
    }

    /// Adds to each of `rows` the entry that `next` gives.
    #[inline(always)]
    pub fn push_to_each(&mut self, rows: std::ops::Range<usize>, mut next: impl FnMut() -> T) {
        let mut index = self.entries.len() as u32;
        self.entries.extend(self.heads[rows].iter_mut().map(move |head| {
            index += 1;
            (next(), std::mem::replace(head, index - 1))
        }));
    }

    /// The entries of a row, the latest first.
    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = T> {
        let mut next = self.heads[row];
        std::iter::from_fn(move || {
            let entry;
            (entry, next) = *self.entries.get(next as usize)?;
            Some(entry)
        })
    }
}

/// Cuts a window into strips in which edges that leave about `entries` entries in all stay within a bound on memory.
pub fn affordable_strips(window: Window, entries: f64) -> impl Iterator<Item = Window> {
    let count = (entries / MAX_ENTRIES as f64).ceil().max(1.0);
    window.strips((f64::from(window.height) / count).ceil().max(1.0) as u32)
}
