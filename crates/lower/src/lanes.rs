//! A register's values in the 32 lanes of a subgroup, and operations on all of them at once.

use fearless_simd::{Level, Simd, dispatch};

use crate::ir::{Evaluator, Lane, Op, SUBGROUP_SIZE, Type};

pub(crate) const LANES: usize = SUBGROUP_SIZE as usize;

/// One 32-bit word for each lane. A boolean is 0 or 1. A 64-bit value takes two rows, with the low words first.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Row(pub [u32; LANES]);

impl Row {
    #[inline(always)]
    pub fn splat(word: u32) -> Self {
        Self([word; LANES])
    }

    /// Unlike `std::array::from_fn`, this is always inlined, so it is compiled for its caller's instruction set.
    #[inline(always)]
    pub fn from_fn(word: impl Fn(usize) -> u32) -> Self {
        let mut row = Self::default();
        for (lane, slot) in row.0.iter_mut().enumerate() {
            *slot = word(lane);
        }
        row
    }

    /// All ones in the lanes of `mask`, and zero in the rest.
    #[inline(always)]
    pub fn of_mask(mask: u32) -> Self {
        Self::from_fn(|lane| if mask & (1 << lane) != 0 { u32::MAX } else { 0 })
    }

    /// The lanes in which this boolean holds. Inactive lanes may hold any word.
    #[inline(always)]
    pub fn mask(&self) -> u32 {
        union(|lane| (self.0[lane] & 1) << lane)
    }

    /// Whether each lane's word is `step` more than the one before.
    #[inline(always)]
    pub fn rises_by(&self, step: u32) -> bool {
        union(|lane| self.0[lane] ^ self.0[0].wrapping_add(lane as u32 * step)) == 0
    }

    /// Takes `new` in the lanes that are `active`.
    #[inline(always)]
    pub fn blend(&mut self, new: &Self, active: &Self) {
        for lane in 0..LANES {
            self.0[lane] = (new.0[lane] & active.0[lane]) | (self.0[lane] & !active.0[lane]);
        }
    }
}

/// The bits that are set in any lane's word. Unlike `fold` it is always inlined, into the caller's instruction set.
#[inline(always)]
pub(crate) fn union(word: impl Fn(usize) -> u32) -> u32 {
    let mut bits = 0;
    for lane in 0..LANES {
        bits |= word(lane);
    }
    bits
}

/// The lanes of a mask, in order.
#[inline(always)]
pub(crate) fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// An operation with its operand and result rows fixed. It is called with a subgroup's registers and its active lanes.
pub(crate) type Computation = Box<dyn Fn(&mut [Row], &Row) + Send + Sync>;

pub(crate) fn computation(level: Level, op: Op, ty: Type, result: usize, operands: [usize; 3]) -> Computation {
    dispatch!(level, simd => op.evaluate(ty, AllLanes { simd, result, operands }))
}

/// Turns an operation into a loop over the lanes, which the compiler vectorises for the instruction set `S`.
#[derive(Clone, Copy)]
struct AllLanes<S> {
    simd: S,
    result: usize,
    operands: [usize; 3],
}

impl<S: Simd> Evaluator for AllLanes<S> {
    type Output = Computation;

    fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Computation {
        Box::new(move |rows, active| {
            self.simd.vectorize(
                #[inline(always)]
                || {
                    let [a, b, c] = self.operands;
                    let (a, b, c) = (reader::<A>(rows, a), reader::<B>(rows, b), reader::<C>(rows, c));
                    let (mut low, mut high) = (Row::default(), Row::default());
                    for lane in 0..LANES {
                        let bits = function(read(a, lane), read(b, lane), read(c, lane)).pack();
                        (low.0[lane], high.0[lane]) = (bits as u32, (bits >> 32) as u32);
                    }
                    rows[self.result].blend(&low, active);
                    if R::WIDE {
                        rows[self.result + 1].blend(&high, active);
                    }
                },
            );
        })
    }
}

/// The rows of an operand's low and high words. They are the same row unless it is wide.
#[inline(always)]
fn reader<T: Lane>(rows: &[Row], row: usize) -> [&Row; 2] {
    [&rows[row], &rows[row + usize::from(T::WIDE)]]
}

#[inline(always)]
fn read<T: Lane>([low, high]: [&Row; 2], lane: usize) -> T {
    T::unpack(u64::from(low.0[lane]) | if T::WIDE { u64::from(high.0[lane]) << 32 } else { 0 })
}
