//! Sorts chains of lines into bands. Lines are never copied or split: each band lists runs of consecutive lines.

use crate::Error;
use crate::budget::Meter;
use crate::fallible::TryGrow;
use crate::outline::Chain;
use crate::simd::*;
use std::ops::Range;

/// The height of a band: each row is one lane.
pub const ROWS: usize = LANES;

/// Consecutive lines of one shape that touch a band; line `i` joins points `i` and `i + 1`. It may have none.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: u32,
    pub end: u32,
    /// The chain's tag, and in the lowest bit whether it is reversed.
    key: u32,
}

impl Run {
    /// These `lines` of `chain`.
    pub fn new(lines: Range<usize>, chain: &Chain) -> Self {
        Self { first: lines.start as u32, end: lines.end as u32, key: chain.tag << 1 | u32::from(chain.is_reversed) }
    }

    #[inline(always)]
    pub fn tag(self) -> u32 {
        self.key >> 1
    }

    #[inline(always)]
    pub fn is_reversed(self) -> bool {
        self.key & 1 == 1
    }
}

/// For each band, its runs in the order of their shapes.
#[derive(Default)]
pub struct Bins(Vec<Vec<Run>>);

impl Bins {
    pub fn reset(&mut self, bands: usize) {
        at_least(&mut self.0, bands).iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub fn band(&self, band: usize) -> &[Run] {
        &self.0[band]
    }

    /// The bytes allocated, including unused capacity.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|runs| runs.capacity() * size_of::<Run>()).sum()
    }

    /// Adds a run with no lines to each of `bands`.
    #[inline(always)]
    pub fn mark(&mut self, tag: u32, bands: Range<usize>, meter: &mut Meter<'_>) -> Result<(), Error> {
        meter.add(bands.len() * size_of::<Run>())?;
        for bin in &mut self.0[bands] {
            bin.try_push(Run { first: 0, end: 0, key: tag << 1 })?;
        }
        Ok(())
    }

    /// Adds the lines of `chain` to those of `bands` that they touch. A chain with no points is added to them all.
    ///
    /// Scalar work happens only where the chain crosses into another band; the crossing line is in the runs of both.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        s: S,
        chain: &Chain,
        ys: &[f32],
        bands: Range<usize>,
        meter: &mut Meter<'_>,
    ) -> Result<(), Error> {
        if chain.points.is_empty() {
            return self.mark(chain.tag, bands, meter);
        }
        let (key, bins) = (Run::new(0..0, chain).key, &mut self.0[bands.clone()]);
        let lines = chain.points.start as usize..chain.points.end as usize - 1;
        let (shift, below) = (1.0 - bands.start as f32, bins.len() as f32 + 1.0);
        let (mut first, mut band) = (chain.points.start, -1);
        for at in lines.clone().step_by(LANES) {
            let (from, to) = (bands_of(load(s, ys, at), shift, below), bands_of(load(s, ys, at + 1), shift, below));
            let mut crossings = (from.simd_ne(to) & first_lanes(s, lines.end - at)).to_bitmask();
            let (to, mut runs) = (to.to_array(), 0);
            band = from[0];
            while crossings != 0 {
                let lane = crossings.trailing_zeros() as usize % LANES;
                crossings &= crossings - 1;
                let (line, step) = ((at + lane) as u32, if to[lane] > band { 1 } else { -1 });
                while band != to[lane] {
                    if let Some(bin) = bins.get_mut(band as usize) {
                        bin.try_push(Run { first, end: line + 1, key })?;
                    }
                    (first, band, runs) = (line, band + step, runs + 1);
                }
            }
            meter.add(runs * size_of::<Run>())?;
        }
        if let Some(bin) = bins.get_mut(band as usize) {
            bin.try_push(Run { first, end: lines.end as u32, key })?;
        }
        Ok(())
    }
}

/// The band of each y. Returns -1 above the first band, and the band count below the last; `get_mut` turns both away.
#[inline(always)]
fn bands_of<S: Simd>(y: Floats<S>, shift: f32, below: f32) -> Ints<S> {
    y.mul_add(1.0 / ROWS as f32, shift).max_precise(0.0).min(below).to_int::<Ints<S>>() - 1
}
