//! How often each colour of an image occurs, in bounded memory.

use drypoint_scene::Rgba8;
use rustc_hash::FxHashMap;

/// With more colours than this, neighbouring ones share a bin.
const MAX_BINS: usize = 1 << 17;

/// A run of one colour is smooth if it is longer than this, or this close to the run on its left.
const FLAT_RUN: u64 = 8;
const GENTLE_STEP: u8 = 2;

/// One colour, or several that differ only in their low bits.
#[derive(Clone, Copy)]
pub(super) struct Bin {
    /// One of its colours: the one that has more than half of its pixels, if any has.
    pub color: Rgba8,
    /// Its pixels.
    pub count: u64,
    /// Those of them that lie in flat or gently shaded areas, and not on edges.
    pub smooth: u64,
    /// The lead of `color` in Boyer and Moore's majority vote.
    lead: u64,
}

/// The bins of an image, in the order in which they were first seen.
#[derive(Default)]
pub(super) struct Histogram {
    bins: Vec<Bin>,
    places: FxHashMap<u64, u32>,
    /// How many low bits of each channel are left out of a bin's key.
    ignored_bits: u32,
}

impl Histogram {
    pub fn add(&mut self, pixels: &[Rgba8]) {
        let mut left = Rgba8::default();
        for run in pixels.chunk_by(|a, b| a == b) {
            let (color, count) = (run[0], run.len() as u64);
            let is_smooth =
                count > FLAT_RUN || color.iter().zip(left).all(|(own, left)| own.abs_diff(left) <= GENTLE_STEP);
            self.merge(Bin { color, count, smooth: if is_smooth { count } else { 0 }, lead: count });
            left = color;
            while self.bins.len() > MAX_BINS {
                self.ignored_bits += 1;
                self.places.clear();
                std::mem::take(&mut self.bins).into_iter().for_each(|bin| self.merge(bin));
            }
        }
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    /// The place among the [`bins`](Self::bins) of a colour that has been added.
    pub fn bin_of(&self, color: Rgba8) -> usize {
        self.places[&self.key(color)] as usize
    }

    /// Transparent and opaque colours never share a bin with those that are nearly so.
    fn key(&self, color: Rgba8) -> u64 {
        let coarse = u32::from_le_bytes(color.map(|channel| channel >> self.ignored_bits));
        (u64::from(coarse) << 1) | u64::from(matches!(color[3], 0 | u8::MAX))
    }

    fn merge(&mut self, new: Bin) {
        let next = self.bins.len() as u32;
        let place = *self.places.entry(self.key(new.color)).or_insert(next);
        let Some(bin) = self.bins.get_mut(place as usize) else { return self.bins.push(new) };
        bin.count += new.count;
        bin.smooth += new.smooth;
        if bin.color == new.color {
            bin.lead += new.lead;
        } else {
            bin.color = if new.lead > bin.lead { new.color } else { bin.color };
            bin.lead = bin.lead.abs_diff(new.lead);
        }
    }
}
