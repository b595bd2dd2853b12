//! Shadow memory: for each scalar, the last accesses that wrote it and that read it.
//!
//! Most accesses take 32 consecutive elements, one for each lane. A *block* of that size which has seen no other kind
//! needs only the history of lane 0, which makes it 32 to 128 times smaller and quicker to check.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::stamp::Stamp;
use crate::ir::SUBGROUP_SIZE;

/// A buffer's blocks are made this many at a time, when one is first touched.
const PAGE_BLOCKS: usize = 512;

/// The access history of one scalar. Two stamps of each kind are kept, so that at least one is from another invocation
/// than the next access.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub reads: [Stamp; 2],
    pub writes: [Stamp; 2],
}

/// The smallest pieces in which a kernel accesses a region. Both are powers of two, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Granularity {
    pub scalar: u32,
    pub element: u32,
}

impl Granularity {
    /// For a region that is never accessed.
    pub const COARSEST: Self = Self { scalar: 8, element: 16 };
    /// For a buffer that starts inside another, on any word.
    pub const WORD: Self = Self { scalar: 4, element: 4 };

    pub fn finer(self, other: Self) -> Self {
        Self { scalar: self.scalar.min(other.scalar), element: self.element.min(other.element) }
    }

    /// The block that holds a byte, and the place of that byte's cell in it.
    #[inline(always)]
    pub fn locate(self, address: u32) -> (usize, usize) {
        let block = self.element * SUBGROUP_SIZE;
        (
            (address >> block.trailing_zeros()) as usize,
            ((address & (block - 1)) >> self.scalar.trailing_zeros()) as usize,
        )
    }
}

#[derive(Clone)]
pub(super) enum Block {
    /// Every lane has accessed its own element just as lane 0 accessed the first, so one cell describes them all.
    Uniform(Cell),
    /// One cell for each scalar.
    PerScalar(Box<[Cell]>),
}

impl Default for Block {
    fn default() -> Self {
        Self::Uniform(Cell::default())
    }
}

impl Block {
    #[inline(always)]
    pub fn cells(&mut self, grain: Granularity) -> &mut [Cell] {
        if let Self::Uniform(first) = *self {
            *self = Self::PerScalar(spread(first, grain));
        }
        match self {
            Self::PerScalar(cells) => cells,
            Self::Uniform(cell) => std::slice::from_mut(cell),
        }
    }
}

#[inline(never)]
fn spread(first: Cell, grain: Granularity) -> Box<[Cell]> {
    let per_lane = (grain.element / grain.scalar) as usize;
    let cell = |place: usize| {
        let [reads, writes] =
            [first.reads, first.writes].map(|stamps| stamps.map(|stamp| stamp.across(place / per_lane)));
        Cell { reads, writes }
    };
    (0..per_lane * SUBGROUP_SIZE as usize).map(cell).collect()
}

/// The history of a shared variable, which one thread has to itself.
pub(super) struct SharedShadow {
    pub grain: Granularity,
    pub blocks: Vec<Block>,
}

impl SharedShadow {
    pub fn new(size: u32, grain: Granularity) -> Self {
        Self { grain, blocks: vec![Block::default(); grain.locate(size).0 + 1] }
    }
}

/// The history of a buffer.
pub(super) struct BufferShadow {
    pub grain: Granularity,
    pages: Vec<OnceLock<Box<[Mutex<Block>]>>>,
}

impl BufferShadow {
    pub fn new(size: u32, grain: Granularity) -> Self {
        Self { grain, pages: (0..=grain.locate(size).0 / PAGE_BLOCKS).map(|_| OnceLock::new()).collect() }
    }

    #[inline(always)]
    pub fn block(&self, number: usize) -> MutexGuard<'_, Block> {
        let page =
            self.pages[number / PAGE_BLOCKS].get_or_init(|| (0..PAGE_BLOCKS).map(|_| Mutex::default()).collect());
        page[number % PAGE_BLOCKS].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
