//! Folding runs of cells into summaries, a block that fits in the first cache at a time.

use super::Summary;
use super::histogram::Counter;
use super::raster::Source;
use super::summary::Moments;
use crate::Error;
use crate::number::EXACT_INTEGERS;
use crate::scan::Run;
use drypoint_scene::Cancel;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use std::ops::Range;

/// The most cells in a block.
const BLOCK: usize = 1024;
const LANES: usize = 8;

/// One thread's scratch.
pub struct Reducer {
    level: Level,
    cancel: Cancel,
    /// The block's cells, as positions in a band.
    stretches: Vec<Range<usize>>,
    /// How many cells those are.
    count: usize,
    /// These three have an entry for each cell of the block, and room for one more vector.
    coverage: Vec<f64>,
    values: Vec<f64>,
    weights: Vec<f64>,
    counter: Counter,
}

impl Reducer {
    pub fn new(level: Level, cancel: Cancel) -> Self {
        let [coverage, values, weights] = [(); 3].map(|()| vec![0.0; BLOCK + LANES]);
        Self { level, cancel, stretches: Vec::new(), count: 0, coverage, values, weights, counter: Counter::default() }
    }

    /// Adds the cells of `runs` to the summary of each band.
    pub fn add_runs(&mut self, source: &Source, runs: &[Run], summaries: &mut [Summary]) -> Result<(), Error> {
        for run in runs {
            let mut start = source.window.index(run.row, run.column);
            let end = start + run.length as usize;
            while start < end {
                let length = (end - start).min(BLOCK - self.count);
                match self.stretches.last_mut() {
                    Some(last) if last.end == start => last.end += length,
                    _ => self.stretches.push(start..start + length),
                }
                // Whole vectors are stored, and the next run overwrites the excess.
                let places = &mut self.coverage[self.count..self.count + length.next_multiple_of(LANES)];
                places.as_chunks_mut().0.fill([run.coverage; LANES]);
                self.count += length;
                start += length;
                if self.count == BLOCK {
                    self.cancel.check()?;
                    self.add_block(source, summaries)?;
                }
            }
        }
        self.add_block(source, summaries)?;
        summaries.iter_mut().for_each(|summary| summary.histogram.settle());
        Ok(())
    }

    fn add_block(&mut self, source: &Source, summaries: &mut [Summary]) -> Result<(), Error> {
        let (count, plane) = (self.count, source.window.pixel_count());
        // The cells that pad the last vector have no weight.
        let padded = count.next_multiple_of(LANES);
        self.coverage[count..padded].fill(0.0);
        for (band, summary) in summaries.iter_mut().enumerate() {
            source.values.read(self.level, band * plane, &self.stretches, &mut self.values);
            if let Some(mask) = source.mask {
                self.apply_mask(&mask[band * plane..]);
            }
            if let Some(weights) = source.weights.as_ref().filter(|weights| band == 0 || !weights.is_shared) {
                weights.reader.read(self.level, band * plane, &self.stretches, &mut self.weights);
                if let Some(&bad) = self.weights[..count].iter().find(|&&it| it < 0.0 || it == f64::INFINITY) {
                    return Err(Error::Weight(bad));
                }
                self.weights[..padded]
                    .iter_mut()
                    .zip(&self.coverage)
                    .for_each(|(weight, coverage)| *weight *= coverage);
            }
            let weights = if source.weights.is_some() { &self.weights[..padded] } else { &self.coverage[..padded] };
            let values = &self.values[..padded];
            let moments = dispatch!(self.level, s => moments(s, values, weights, source.has_squares));
            summary.moments.merge(moments);
            if source.has_histogram {
                if source.may_round && moments.max.max(-moments.min) >= EXACT_INTEGERS {
                    return Err(Error::LargeClass);
                }
                self.counter.count(values, weights, &mut summary.histogram);
            }
        }
        self.stretches.clear();
        self.count = 0;
        Ok(())
    }

    fn apply_mask(&mut self, mask: &[u8]) {
        let mut done = 0;
        for stretch in &self.stretches {
            for (value, &is_masked) in self.values[done..].iter_mut().zip(&mask[stretch.clone()]) {
                *value = if is_masked == 0 { *value } else { f64::NAN };
            }
            done += stretch.len();
        }
    }
}

/// The moments of the cells whose value is a number and whose weight is above zero.
///
/// If they are wanted, deviations are measured from the block's own mean in a second loop, so a large offset costs no accuracy.
#[inline(always)]
fn moments<S: Simd>(s: S, values: &[f64], weights: &[f64], has_squares: bool) -> Moments {
    let zero = f64x8::splat(s, 0.0);
    let (values, weights) = (values.as_chunks::<LANES>().0, weights.as_chunks::<LANES>().0);
    let (mut weight, mut sum) = (zero, zero);
    let (mut min, mut max) = (f64x8::splat(s, f64::INFINITY), f64x8::splat(s, f64::NEG_INFINITY));
    for (value, share) in values.iter().zip(weights) {
        let (value, share) = (f64x8::from_slice(s, value), f64x8::from_slice(s, share));
        let counts = value.simd_ge(f64::NEG_INFINITY) & share.simd_gt(zero);
        weight += counts.select(share, zero);
        sum += counts.select(value * share, zero);
        min = min.min(counts.select(value, min));
        max = max.max(counts.select(value, max));
    }
    let (weight, sum) = (add_lanes(weight), add_lanes(sum));
    let (mean, mut squares) = (f64x8::splat(s, sum / weight), zero);
    for (value, share) in values.iter().zip(if has_squares { weights } else { &[] }) {
        let (value, share) = (f64x8::from_slice(s, value), f64x8::from_slice(s, share));
        let counts = value.simd_ge(f64::NEG_INFINITY) & share.simd_gt(zero);
        squares += counts.select((value - mean) * (value - mean) * share, zero);
    }
    Moments { weight, sum, squares: add_lanes(squares), min: min.reduce_min(), max: max.reduce_max() }
}

/// Adds in a fixed order, so that the sum does not depend on the processor's vector width.
#[inline(always)]
fn add_lanes<S: Simd>(vector: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = vector.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
