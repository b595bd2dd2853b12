//! Statistics, and the table that holds them for every band and zone.

use super::Summary;
use crate::Error;
use crate::precision::MAX_CLASSES;

/// A statistic to compute for each zone. A cell's weight is its coverage, times its entry in the raster's weights if
/// there are any.
///
/// For a zone in which no cell has a value, the count and the sum are 0 and the other statistics are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// The total weight of the cells that have a value: with no weights, their covered area in cells.
    Count,
    /// The sum of each value times its weight.
    Sum,
    /// The weighted mean: the sum divided by the count.
    Mean,
    /// The least value of any cell that has weight.
    Min,
    /// The greatest value of any cell that has weight.
    Max,
    /// The weighted standard deviation of the population.
    Std,
    /// The least value that has at least this share of the weight at or below it: NumPy's `inverted_cdf`.
    Quantile(f64),
    /// The value with the most weight; the least one, if several tie.
    Majority,
    /// The share of the weight that each value has: see [`Table::fractions`]. In [`Table::values`] it is the number of
    /// distinct values.
    Fractions,
}

/// Reads a name in lower case, such as `mean`; `median` is the quantile of one half.
impl std::str::FromStr for Statistic {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "count" => Self::Count,
            "sum" => Self::Sum,
            "mean" => Self::Mean,
            "min" => Self::Min,
            "max" => Self::Max,
            "std" => Self::Std,
            "median" => Self::Quantile(0.5),
            "majority" => Self::Majority,
            "fractions" => Self::Fractions,
            _ => return Err(Error::Statistic(name.into())),
        })
    }
}

impl Statistic {
    pub(super) fn needs_histogram(self) -> bool {
        matches!(self, Self::Quantile(_) | Self::Majority | Self::Fractions)
    }

    fn of(self, Summary { moments, histogram }: &Summary) -> f64 {
        match self {
            Self::Count | Self::Sum | Self::Fractions if moments.weight == 0.0 => 0.0,
            _ if moments.weight == 0.0 => f64::NAN,
            Self::Count => moments.weight,
            Self::Sum => moments.sum,
            Self::Mean => moments.mean(),
            Self::Min => moments.min,
            Self::Max => moments.max,
            Self::Std => moments.variance().sqrt(),
            Self::Quantile(share) => histogram.quantile(share),
            Self::Majority => histogram.majority(),
            Self::Fractions => histogram.bins().len() as f64,
        }
    }
}

/// Statistics for every band and zone.
#[derive(Clone, Debug)]
pub struct Table {
    statistics: Vec<Statistic>,
    zones: usize,
    /// The number of bands times the number of zones.
    entries: usize,
    values: Vec<f64>,
    /// Each class that has been seen, in rising order, with its share in each band and zone.
    fractions: Vec<(f64, Vec<f64>)>,
    /// The shares of a class that no zone has: 0, or NaN where there are no values at all.
    no_shares: Vec<f64>,
}

impl Table {
    /// A table in which no zone has any cell yet.
    pub fn new(statistics: &[Statistic], zones: usize, bands: usize) -> Result<Self, Error> {
        for statistic in statistics {
            if let &Statistic::Quantile(share) = statistic
                && !(0.0..=1.0).contains(&share)
            {
                return Err(Error::Quantile(share));
            }
        }
        let entries = zones.saturating_mul(bands);
        let mut values = with_room(entries.saturating_mul(statistics.len()))?;
        for statistic in statistics {
            values.resize(values.len() + entries, statistic.of(&Summary::default()));
        }
        let no_shares = if statistics.contains(&Statistic::Fractions) { vec![f64::NAN; entries] } else { Vec::new() };
        Ok(Self { statistics: statistics.to_vec(), zones, entries, values, fractions: Vec::new(), no_shares })
    }

    /// Records a zone's complete summaries for some bands, each with its band's index. Panics if the zone or a band is
    /// out of range.
    pub fn record(&mut self, zone: usize, summaries: impl IntoIterator<Item = (usize, Summary)>) -> Result<(), Error> {
        for (band, mut summary) in summaries {
            summary.histogram.settle();
            let entry = band * self.zones + zone;
            for (statistic, values) in self.statistics.iter().zip(self.values.chunks_exact_mut(self.entries)) {
                values[entry] = statistic.of(&summary);
            }
            if !self.no_shares.is_empty() && summary.moments.weight > 0.0 {
                self.record_fractions(entry, &summary)?;
            }
        }
        Ok(())
    }

    fn record_fractions(&mut self, entry: usize, Summary { histogram, .. }: &Summary) -> Result<(), Error> {
        if histogram.bins().len() > MAX_CLASSES {
            return Err(Error::ManyClasses);
        }
        self.no_shares[entry] = 0.0;
        self.fractions.iter_mut().for_each(|(_, shares)| shares[entry] = 0.0);
        let total = histogram.total();
        for bin in histogram.bins() {
            let position = self.fractions.partition_point(|&(class, _)| class < bin.value);
            if self.fractions.get(position).is_none_or(|&(class, _)| class != bin.value) {
                if self.fractions.len() == MAX_CLASSES {
                    return Err(Error::ManyClasses);
                }
                let mut shares = with_room(self.entries)?;
                shares.extend_from_slice(&self.no_shares);
                self.fractions.insert(position, (bin.value, shares));
            }
            self.fractions[position].1[entry] = bin.weight / total;
        }
        Ok(())
    }

    /// An array of the shape (statistics, bands, zones).
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Each value that lies under any zone, in rising order, with its shares as an array of the shape (bands, zones).
    /// There are none unless [`Statistic::Fractions`] was asked for.
    pub fn fractions(&self) -> &[(f64, Vec<f64>)] {
        &self.fractions
    }
}

fn with_room(count: usize) -> Result<Vec<f64>, Error> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).map_err(|_| Error::Memory(count as u128 * size_of::<f64>() as u128))?;
    Ok(values)
}
