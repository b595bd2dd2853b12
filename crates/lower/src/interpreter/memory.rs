//! Memory that several threads share, and a subgroup's accesses to it.
//!
//! All of it is atomic words, so a kernel that races gives a wrong result and nothing worse. Relaxed loads and stores
//! cost no more than plain ones.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::code::{Address, Atomic};
use crate::ir::{AtomicOp, Op, Region, Type};
use crate::lanes::{LANES, Row, lanes_of};
use crate::sanitiser::SubgroupAccess;

const WORD: u32 = 4;

/// `size` bytes that start with `bytes`, and are zero after them.
pub(super) fn words_from(bytes: &[u8], size: u32) -> Box<[AtomicU32]> {
    let byte = |at: u32| bytes.get(at as usize).copied().unwrap_or(0);
    let word = |first: u32| u32::from_le_bytes([0, 1, 2, 3].map(|place| byte(first + place)));
    (0..size).step_by(WORD as usize).map(|first| word(first).into()).collect()
}

/// One access by a subgroup.
pub(super) struct Request<'a> {
    pub address: &'a Address,
    /// In bytes, for each lane.
    pub offsets: Row,
    /// The active lanes whose guard holds.
    pub lanes: u32,
    pattern: Pattern,
}

/// The pattern of the lanes' addresses. All but the last have a faster loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    /// All lanes take one word.
    Same,
    /// Each lane takes the word after the last one's.
    Consecutive,
    AllLanes,
    SomeLanes,
}

impl<'a> Request<'a> {
    /// Each lane's copy of a local variable lies `lane_stride` bytes after the last one's.
    #[inline(always)]
    pub(super) fn new(address: &'a Address, rows: &[Row], active: u32, lane_stride: u32) -> Self {
        let mut offsets = Row::from_fn(|lane| address.offset + lane as u32 * lane_stride);
        for &(index, stride) in &address.terms {
            let index = &rows[index];
            for (offset, index) in offsets.0.iter_mut().zip(&index.0) {
                *offset = offset.wrapping_add(index.wrapping_mul(stride));
            }
        }
        let lanes = match address.guard {
            Some(guard) => active & rows[guard].mask(),
            None => active,
        };
        let pattern = match () {
            () if lanes != u32::MAX => Pattern::SomeLanes,
            () if offsets.rises_by(WORD) => Pattern::Consecutive,
            () if offsets.rises_by(0) => Pattern::Same,
            () => Pattern::AllLanes,
        };
        Self { address, offsets, lanes, pattern }
    }

    #[inline(always)]
    pub(super) fn for_sanitiser(&self) -> SubgroupAccess<'_> {
        let Address { region, site, is_atomic, width, .. } = *self.address;
        SubgroupAccess { region, site, is_atomic, width, offsets: &self.offsets, lanes: self.lanes }
    }

    /// Reads the scalar at `place` in the access into `out`, which is two rows if it is wide.
    #[inline(always)]
    pub(super) fn load(&self, words: &[AtomicU32], place: u32, out: &mut [Row], active: &Row) {
        let width = self.address.width;
        for (half, out) in (0..width.div_ceil(WORD)).zip(out) {
            let mut row = self.gather(words, place * width + half * WORD);
            if width < WORD {
                let shift = |lane: usize| self.offsets.0[lane].wrapping_add(place * width) % WORD * 8;
                row = Row::from_fn(|lane| row.0[lane] >> shift(lane) & low_bytes(width));
            }
            out.blend(&row, active);
        }
    }

    /// The word that holds the byte `skip` bytes past each lane's offset; zero for the lanes that take no part.
    #[inline(always)]
    fn gather(&self, words: &[AtomicU32], skip: u32) -> Row {
        let place = |lane: usize| ((self.offsets.0[lane] + skip) / WORD) as usize;
        let mut row = Row::default();
        match self.pattern {
            Pattern::Same => row = Row::splat(words[place(0)].load(Relaxed)),
            Pattern::Consecutive => {
                for (out, word) in row.0.iter_mut().zip(&words[place(0)..][..LANES]) {
                    *out = word.load(Relaxed);
                }
            }
            Pattern::AllLanes => {
                for (lane, out) in row.0.iter_mut().enumerate() {
                    *out = words[place(lane)].load(Relaxed);
                }
            }
            Pattern::SomeLanes => {
                for lane in lanes_of(self.lanes) {
                    row.0[lane] = words[place(lane)].load(Relaxed);
                }
            }
        }
        row
    }

    /// Writes the scalar at `place` in the access from `values`, which is two rows if it is wide.
    pub(super) fn store(&self, words: &[AtomicU32], place: u32, values: &[Row]) {
        let width = self.address.width;
        for (half, values) in (0..width.div_ceil(WORD)).zip(values) {
            let offset = |lane: usize| self.offsets.0[lane] + place * width + half * WORD;
            let word = |lane: usize| &words[(offset(lane) / WORD) as usize];
            if width < WORD {
                // Flipping only its own bits leaves the word's other bytes to other threads.
                for lane in lanes_of(self.lanes) {
                    let shift = offset(lane) % WORD * 8;
                    let change = (word(lane).load(Relaxed) ^ values.0[lane] << shift) & low_bytes(width) << shift;
                    word(lane).fetch_xor(change, Relaxed);
                }
            } else if self.pattern == Pattern::Consecutive {
                let run = &words[(offset(0) / WORD) as usize..][..LANES];
                run.iter().zip(values.0).for_each(|(word, value)| word.store(value, Relaxed));
            } else {
                lanes_of(self.lanes).for_each(|lane| word(lane).store(values.0[lane], Relaxed));
            }
        }
    }

    /// Returns the old values' low and high words.
    pub(super) fn atomic(&self, words: &[AtomicU32], atomic: &Atomic, rows: &[Row]) -> [Row; 2] {
        let (mut old, is_wide) = ([Row::default(); 2], self.address.width > WORD);
        let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        for lane in lanes_of(self.lanes) {
            let operand = |row: usize| join(rows[row].0[lane], if is_wide { rows[row + 1].0[lane] } else { 0 });
            let value = operand(atomic.value);
            let update = |old: u64| match (atomic.op, atomic.ty) {
                (AtomicOp::Combine(Op::Add), Type::U32) => old + value,
                (AtomicOp::Combine(op), ty) => op.evaluate(ty, [old, value, 0]),
                (AtomicOp::CompareExchange(_), _) if old != operand(atomic.expected) => old,
                _ => value,
            };
            let at = &words[(self.offsets.0[lane] / WORD) as usize..];
            if is_wide {
                (old[0].0[lane], old[1].0[lane]) = (at[0].load(Relaxed), at[1].load(Relaxed));
                let new = update(join(old[0].0[lane], old[1].0[lane]));
                at[0].store(new as u32, Relaxed);
                at[1].store((new >> 32) as u32, Relaxed);
            } else if matches!(self.address.region, Region::Buffer(_)) {
                old[0].0[lane] = at[0].update(SeqCst, Relaxed, |old| update(old.into()) as u32);
            } else {
                old[0].0[lane] = at[0].load(Relaxed);
                at[0].store(update(old[0].0[lane].into()) as u32, Relaxed);
            }
        }
        old
    }

    /// A 64-bit atomic access spans two words, so it must hold this lock.
    #[inline(always)]
    pub(super) fn lock_if_wide(&self) -> Option<MutexGuard<'static, ()>> {
        static WIDE_ATOMICS: Mutex<()> = Mutex::new(());
        let needs_lock = self.address.is_atomic && self.address.width > WORD;
        needs_lock.then(|| WIDE_ATOMICS.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn low_bytes(count: u32) -> u32 {
    u32::MAX >> (u32::BITS - count * 8)
}
