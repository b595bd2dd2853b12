//! Rasters in, and summaries and tables of statistics out.

use super::labels::{element, to_number};
use crate::buffer::{Dense, Memory};
use crate::error::{Result, argument};
use crate::pickle;
use drypoint::device::Element;
use drypoint::mask::CellValue;
use drypoint::mask::zonal::{Raster, Statistic, Summary, Table};
use pyo3::prelude::*;
use std::collections::BTreeMap;

/// The attributes of `_rasters.Block`.
#[derive(FromPyObject)]
pub struct Block {
    cells: Dense,
    dtype: String,
    pub bands: usize,
    #[pyo3(from_py_with = numbers)]
    nodata: Vec<CellValue>,
    mask: Option<Dense>,
    /// `float32` or `float64`.
    weights: Option<Dense>,
}

fn numbers(objects: &Bound<'_, PyAny>) -> PyResult<Vec<CellValue>> {
    objects.try_iter()?.map(|object| Ok(to_number(&object?)?)).collect()
}

impl Block {
    pub fn raster(&self) -> Result<Raster<'_>> {
        let mut raster = Raster::from_bytes(element(&self.dtype)?, self.cells.elements()?);
        raster = raster.with_bands(self.bands).with_nodata(&self.nodata);
        if let Some(mask) = &self.mask {
            raster = raster.with_mask(mask.elements()?);
        }
        Ok(match &self.weights {
            Some(weights) if weights.element_size() == size_of::<f32>() => {
                raster.with_weights::<f32>(weights.elements()?)
            }
            Some(weights) => raster.with_weights::<f64>(weights.elements()?),
            None => raster,
        })
    }
}

/// A statistic's name, or the share of a quantile.
#[derive(FromPyObject)]
pub enum Wanted {
    Named(String),
    Quantile(f64),
}

pub fn statistics(wanted: &[Wanted]) -> Result<Vec<Statistic>> {
    let statistic = |wanted: &Wanted| match wanted {
        Wanted::Named(name) => name.parse().map_err(argument),
        &Wanted::Quantile(share) => Ok(Statistic::Quantile(share)),
    };
    wanted.iter().map(statistic).collect()
}

/// A flat array of (statistics, bands, zones), and each class with a flat array of its shares.
pub type Columns = (Memory, Vec<(f64, Memory)>);

pub fn columns(table: &Table) -> Columns {
    let flat = |values: &[f64]| Memory::new(values.to_vec(), Element::F64, &[values.len()]);
    (flat(table.values()), table.fractions().iter().map(|(class, shares)| (*class, flat(shares))).collect())
}

/// For each zone that reaches some chunks of a raster, its summary in each of their bands.
#[pyclass(frozen, module = "drypoint._native")]
pub struct Summaries(pub BTreeMap<usize, Vec<Summary>>);

#[pymethods]
impl Summaries {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        py.detach(|| pickle::restore(state).map(Self))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| Ok((pickle::store(&self.0)?,)))
    }

    /// Joins chunks that have the same bands.
    #[staticmethod]
    fn merge(py: Python<'_>, parts: Vec<Py<Self>>) -> Self {
        py.detach(|| {
            let mut all: BTreeMap<usize, Vec<Summary>> = BTreeMap::new();
            for (&zone, part) in parts.iter().flat_map(|part| &part.get().0) {
                let merged = all.entry(zone).or_insert_with(|| vec![Summary::default(); part.len()]);
                merged.iter_mut().zip(part).for_each(|(merged, part)| merged.merge(part.clone()));
            }
            Self(all)
        })
    }

    /// Each of `parts` is the whole of some bands, and comes with their indices.
    #[staticmethod]
    fn tabulate(
        py: Python<'_>,
        parts: Vec<(Py<Self>, Vec<usize>)>,
        wanted: Vec<Wanted>,
        zones: usize,
        bands: usize,
    ) -> Result<Columns> {
        py.detach(|| {
            let mut table = Table::new(&statistics(&wanted)?, zones, bands)?;
            for (part, bands) in &parts {
                for (&zone, summaries) in &part.get().0 {
                    table.record(zone, bands.iter().copied().zip(summaries.iter().cloned()))?;
                }
            }
            Ok(columns(&table))
        })
    }
}
