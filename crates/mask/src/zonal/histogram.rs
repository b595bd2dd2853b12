//! The weight of each distinct value under a zone, for quantiles and classes.

use serde::{Deserialize, Serialize};

/// Weights that differ by less than this share of the total differ by rounding alone, and count as equal.
const TIE: f64 = 1e-12;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bin {
    pub value: f64,
    pub weight: f64,
}

/// Bins that have been added since it last settled are in any order, and may repeat a value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Histogram {
    bins: Vec<Bin>,
    /// How many bins there were when they were last in order.
    settled: usize,
}

impl Histogram {
    pub fn merge(&mut self, other: Self) {
        self.bins.extend(other.bins);
        // Settling only when the size has doubled keeps many merges from taking quadratic time.
        if self.bins.len() > 2 * self.settled {
            self.settle();
        }
    }

    /// Leaves one bin for each value, in rising order.
    pub fn settle(&mut self) {
        if self.bins.len() == self.settled {
            return;
        }
        self.bins.sort_by(|a, b| a.value.total_cmp(&b.value));
        self.bins.dedup_by(|next, kept| {
            let is_same = next.value == kept.value;
            if is_same {
                kept.weight += next.weight;
            }
            is_same
        });
        self.settled = self.bins.len();
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    pub fn total(&self) -> f64 {
        self.bins.iter().map(|bin| bin.weight).sum()
    }

    /// The least value that has at least this share of the weight at or below it. It must have settled.
    pub fn quantile(&self, share: f64) -> f64 {
        let (needed, mut below) = (self.total() * (share - TIE), 0.0);
        let found = self.bins.iter().find(|bin| {
            below += bin.weight;
            below >= needed && share < 1.0
        });
        found.or(self.bins.last()).map_or(f64::NAN, |bin| bin.value)
    }

    /// The value with the most weight; the least one, if several tie. It must have settled.
    pub fn majority(&self) -> f64 {
        let needed = self.bins.iter().map(|bin| bin.weight).fold(0.0, f64::max) - TIE * self.total();
        self.bins.iter().find(|bin| bin.weight >= needed).map_or(f64::NAN, |bin| bin.value)
    }
}

/// Adds blocks of cells to histograms. Small whole numbers, as classes mostly are, are first totalled in a table.
#[derive(Default)]
pub struct Counter {
    /// The weight of each value that `u16` holds. All are zero between blocks.
    table: Vec<f64>,
    seen: Vec<u16>,
}

impl Counter {
    /// Adds the cells whose value is a number and whose weight is above zero.
    pub fn count(&mut self, values: &[f64], weights: &[f64], histogram: &mut Histogram) {
        self.table.resize(1 << u16::BITS, 0.0);
        for (&value, &weight) in values.iter().zip(weights).filter(|&(value, &weight)| !value.is_nan() && weight > 0.0)
        {
            let class = value as u16;
            if f64::from(class) == value {
                let total = &mut self.table[usize::from(class)];
                if *total == 0.0 {
                    self.seen.push(class);
                }
                *total += weight;
            } else {
                histogram.bins.push(Bin { value, weight });
            }
        }
        let bin = |class: u16| Bin { value: class.into(), weight: std::mem::take(&mut self.table[usize::from(class)]) };
        histogram.bins.extend(self.seen.drain(..).map(bin));
    }
}
