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
    /// These three have an entry for each cell of the block. Between blocks, all coverage is 1.
    coverage: Vec<f64>,
    values: Vec<f64>,
    weights: Vec<f64>,
    counter: Counter,
}

impl Reducer {
    pub fn new(level: Level, cancel: Cancel) -> Self {
        let [coverage, values, weights] = [(); 3].map(|()| vec![1.0; BLOCK]);
        Self { level, cancel, stretches: Vec::new(), coverage, values, weights, counter: Counter::default() }
    }

    /// Adds the cells of `runs` to the summary of each band.
    pub fn add_runs(&mut self, source: &Source, runs: &[Run], summaries: &mut [Summary]) -> Result<(), Error> {
        // The runs of a row mostly follow each other, and make one stretch.
        let (mut count, mut stretch) = (0, 0..0);
        for run in runs {
            let mut start = source.window.index(run.row, run.column);
            let end = start + run.length as usize;
            while start < end {
                if start != stretch.end {
                    self.stretches.push(std::mem::replace(&mut stretch, start..start));
                }
                let length = (end - start).min(BLOCK - count);
                // Nearly every run is one cell long or fully covered, and needs no more than this.
                self.coverage[count] = run.coverage;
                if (length > 1) & (run.coverage != 1.0) {
                    self.coverage[count..count + length].fill(run.coverage);
                }
                (count, start, stretch.end) = (count + length, start + length, start + length);
                if count == BLOCK {
                    self.cancel.check()?;
                    self.stretches.push(std::mem::replace(&mut stretch, start..start));
                    self.add_block(source, std::mem::take(&mut count), summaries)?;
                }
            }
        }
        self.stretches.push(stretch);
        self.add_block(source, count, summaries)?;
        summaries.iter_mut().for_each(|summary| summary.histogram.settle());
        Ok(())
    }

    fn add_block(&mut self, source: &Source, count: usize, summaries: &mut [Summary]) -> Result<(), Error> {
        let plane = source.window.pixel_count();
        // The cells that pad the last vector have no weight.
        let padded = count.next_multiple_of(LANES);
        self.coverage[count..padded].fill(0.0);
        let bands = summaries.len();
        for (band, summary) in summaries.iter_mut().enumerate() {
            if band + 1 < bands {
                self.stretches.iter().for_each(|stretch| source.prefetch(band + 1, stretch.clone()));
            }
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
        self.coverage[..padded].fill(1.0);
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
