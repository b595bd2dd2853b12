//! What is known of a zone's values in one band.

use super::histogram::Histogram;
use serde::{Deserialize, Serialize};

/// The values of one band under a zone, or under a piece of one, reduced to what statistics need.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub(super) moments: Moments,
    /// Empty unless a statistic needs it.
    pub(super) histogram: Histogram,
}

impl Summary {
    /// Adds the summary of other cells of the same zone and band.
    pub fn merge(&mut self, other: Self) {
        self.moments.merge(other.moments);
        self.histogram.merge(other.histogram);
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moments {
    /// If this is zero there are no cells, and the rest means nothing.
    pub weight: f64,
    /// The weighted sum of the values.
    pub sum: f64,
    /// The weighted sum of their squared distances from their mean, if a statistic needs it.
    pub squares: f64,
    pub min: f64,
    pub max: f64,
}

impl Moments {
    /// Rounding could take the quotient just outside the values, so that a constant raster's mean was not that value.
    pub fn mean(&self) -> f64 {
        let mean = self.sum / self.weight;
        if mean.is_nan() { mean } else { mean.max(self.min).min(self.max) }
    }

    pub fn variance(&self) -> f64 {
        if self.min == self.max && self.min.is_finite() { 0.0 } else { self.squares / self.weight }
    }

    /// Chan, Golub and LeVeque's rule for the variance of two sets together.
    pub fn merge(&mut self, other: Self) {
        if self.weight == 0.0 {
            *self = other;
        } else if other.weight > 0.0 {
            let (weight, gap) = (self.weight + other.weight, other.mean() - self.mean());
            *self = Self {
                weight,
                sum: self.sum + other.sum,
                squares: self.squares + other.squares + gap * gap * self.weight * (other.weight / weight),
                min: self.min.min(other.min),
                max: self.max.max(other.max),
            };
        }
    }
}
