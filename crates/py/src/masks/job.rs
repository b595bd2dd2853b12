//! Polygons on a grid, and all that can be made of them.

use super::labels::Labels;
use super::polygons::Polygons;
use super::zonal::{self, Block, Columns, Summaries, Wanted};
use crate::buffer::{Dense, Memory};
use crate::device::Device;
use crate::error::Result;
use crate::interrupt;
use crate::tensor::Tensor;
use drypoint::device::Element;
use drypoint::kurbo::{Affine, Rect};
use drypoint::mask::{self, FillRule, Masker, PixelGrid, Rule};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The attributes of `_layout.Layout`. At most one of `bounds`, `transform` and `boxes` is given.
#[derive(FromPyObject)]
pub struct Layout {
    /// Only run lengths can do without.
    size: Option<[u32; 2]>,
    bounds: Option<[f64; 4]>,
    /// In rasterio's order: nine numbers from an `Affine`, or six bare ones, whose order may be mistaken.
    transform: Option<Vec<f64>>,
    boxes: Option<Dense>,
    window: Option<[u32; 4]>,
    is_geographic: bool,
    binary: Option<String>,
    is_even_odd: bool,
    threads: usize,
}

impl Layout {
    /// The whole grid, whatever the window.
    fn grid(&self, polygons: &mask::Polygons) -> Result<PixelGrid> {
        let [width, height] = self.size.ok_or(mask::Error::NoSize)?;
        let (grid, rect) = (PixelGrid::new(width, height)?, |[x0, y0, x1, y1]: [f64; 4]| Rect::new(x0, y0, x1, y1));
        let grid = match (self.bounds, self.transform.as_deref(), &self.boxes) {
            (Some(bounds), ..) => grid.with_bounds(rect(bounds))?,
            (_, Some(&[a, b, c, d, e, f]), _) => grid.with_coefficients([a, b, c, d, e, f])?,
            (_, Some(&[a, b, c, d, e, f, ..]), _) => grid.with_transform(Affine::new([a, d, b, e, c, f]))?,
            (.., Some(boxes)) => {
                // An array that has come from another process may not be aligned.
                let boxes: Vec<[f64; 4]> = bytemuck::pod_collect_to_vec(boxes.elements::<u8>()?);
                grid.with_boxes_for(polygons, boxes.into_iter().map(rect))?
            }
            _ => grid,
        };
        Ok(if self.is_geographic { grid.geographic() } else { grid })
    }

    fn rules(&self) -> Result<(Rule, FillRule)> {
        let rule = self.binary.as_deref().map_or(Ok(Rule::Coverage), str::parse)?;
        Ok((rule, if self.is_even_odd { FillRule::EvenOdd } else { FillRule::NonZero }))
    }
}

/// Each item's run lengths as pycocotools gives them, and any warnings.
#[pyfunction]
pub fn run_lengths<'py>(
    py: Python<'py>,
    polygons: &Polygons,
    layout: Layout,
    as_text: bool,
) -> Result<(Vec<Bound<'py, PyDict>>, Vec<String>)> {
    let (Polygons(features), (rule, fill_rule)) = (polygons, layout.rules()?);
    let grid = layout.size.map(|_| layout.grid(&features.polygons)).transpose()?;
    let is_brief = grid.as_ref().is_some_and(|grid| is_brief(&features.polygons, grid.pixel_count()));
    let (encoded, warnings) = with_masker(py, None, layout.threads, is_brief, |masker| {
        let encoded = features.run_lengths(masker, grid.as_ref(), rule, fill_rule)?;
        let placed = grid.and_then(|grid| features.place(grid, false).ok());
        let encoded: Vec<_> = encoded.iter().map(|it| ([it.height, it.width], it.compress())).collect();
        Ok((encoded, features.warnings(rule.binary(), placed.as_ref())))
    })?;
    let to_dict = |(size, counts): ([u32; 2], String)| {
        let dict = PyDict::new(py);
        dict.set_item(pyo3::intern!(py, "size"), size)?;
        let key = pyo3::intern!(py, "counts");
        if as_text { dict.set_item(key, counts) } else { dict.set_item(key, PyBytes::new(py, counts.as_bytes())) }?;
        Ok(dict)
    };
    Ok((encoded.into_iter().map(to_dict).collect::<PyResult<_>>()?, warnings.iter().map(ToString::to_string).collect()))
}

#[pyclass(frozen, module = "drypoint._native")]
pub struct MaskJob {
    polygons: Py<Polygons>,
    whole: PixelGrid,
    /// The part of the whole that is made.
    grid: PixelGrid,
    rule: Rule,
    fill_rule: FillRule,
    threads: usize,
}

#[pymethods]
impl MaskJob {
    /// `is_merged` says that the items share one mask.
    #[new]
    fn new(polygons: Py<Polygons>, layout: Layout, is_merged: bool) -> Result<Self> {
        let features = &polygons.get().0;
        let whole = features.place(layout.grid(&features.polygons)?, is_merged)?;
        let [left, top, width, height] = layout.window.unwrap_or([0, 0, whole.width(), whole.height()]);
        let (grid, (rule, fill_rule)) = (whole.part(left, top, width, height)?, layout.rules()?);
        let made = Self { polygons, whole, grid, rule, fill_rule, threads: layout.threads };
        made.job().check()?;
        Ok(made)
    }

    fn warnings(&self) -> Vec<String> {
        self.polygons.get().0.warnings(self.rule, Some(&self.whole)).iter().map(ToString::to_string).collect()
    }

    /// An (N, 4) array of the left, top, right and bottom of the pixels that each item may have. It may be all zeros.
    fn extents(&self) -> Result<Memory> {
        let job = self.job();
        let extent = |item| Ok(job.extent(item)?.unwrap_or_default());
        let extents = (0..job.polygons.len()).map(extent).collect::<Result<Vec<[u32; 4]>>>()?;
        Ok(Memory::new(extents, Element::U32, &[job.polygons.len(), 4]))
    }

    /// Writes a stack of elements of one byte or of four, over whatever `out` holds.
    fn overwrite(&self, py: Python<'_>, mut out: Dense, device: Option<&Device>) -> Result<()> {
        self.run(py, device, |masker, job| {
            Ok(match out.element_size() {
                1 => masker.stack_into::<u8>(job, out.elements_mut()?),
                _ => masker.stack_into::<f32>(job, out.elements_mut()?),
            }?)
        })
    }

    /// Writes a stack or a union onto zeros of one byte or of four.
    fn cover(&self, py: Python<'_>, is_stack: bool, mut out: Dense, device: Option<&Device>) -> Result<()> {
        self.run(py, device, |masker, job| {
            Ok(match (is_stack, out.element_size()) {
                (true, 1) => masker.stack_onto_zeros::<u8>(job, out.elements_mut()?),
                (true, _) => masker.stack_onto_zeros::<f32>(job, out.elements_mut()?),
                (false, 1) => masker.union_onto_zeros::<u8>(job, out.elements_mut()?),
                (false, _) => masker.union_onto_zeros::<f32>(job, out.elements_mut()?),
            }?)
        })
    }

    fn cover_on_device(&self, py: Python<'_>, is_stack: bool, element_size: usize, device: &Device) -> Result<Tensor> {
        let make = match (is_stack, element_size) {
            (true, 1) => Masker::stack_tensor::<u8>,
            (true, _) => Masker::stack_tensor::<f32>,
            (false, 1) => Masker::union_tensor::<u8>,
            (false, _) => Masker::union_tensor::<f32>,
        };
        self.run(py, Some(device), |masker, job| Ok(make(masker, job)?.into()))
    }

    fn burn(&self, py: Python<'_>, labels: &Labels, mut out: Dense, device: Option<&Device>) -> Result<()> {
        self.run(py, device, |masker, job| Ok(labels.0.burn(masker, job, out.elements_mut()?)?))
    }

    fn areas(&self, py: Python<'_>) -> Result<Memory> {
        let areas = self.run(py, None, |masker, job| Ok(masker.areas(job)?))?;
        let shape = [areas.len()];
        Ok(Memory::new(areas, Element::F64, &shape))
    }

    fn zonal(&self, py: Python<'_>, block: Block, wanted: Vec<Wanted>) -> Result<Columns> {
        let (raster, statistics) = (block.raster()?, zonal::statistics(&wanted)?);
        self.run_on_bands(py, None, block.bands, |masker, job| {
            Ok(zonal::columns(&masker.zonal(job, &raster, &statistics)?))
        })
    }

    fn summarise(&self, py: Python<'_>, block: Block, wanted: Vec<Wanted>) -> Result<Summaries> {
        let (raster, statistics) = (block.raster()?, zonal::statistics(&wanted)?);
        self.run_on_bands(py, None, block.bands, |masker, job| {
            let mut zones = BTreeMap::new();
            masker.summarise(job, &raster, &statistics, |zone, summaries| {
                zones.insert(zone, summaries);
                Ok(())
            })?;
            Ok(Summaries(zones))
        })
    }

    /// Offsets, cells and coverage.
    fn sparse(&self, py: Python<'_>) -> Result<(Memory, Memory, Memory)> {
        let mask::Sparse { offsets, cells, coverage } = self.run(py, None, |masker, job| Ok(masker.sparse(job)?))?;
        let (ends, count) = ([offsets.len()], [cells.len()]);
        Ok((
            Memory::new(offsets, Element::I64, &ends),
            Memory::new(cells, Element::I64, &count),
            Memory::new(coverage, Element::F32, &count),
        ))
    }
}

impl MaskJob {
    fn job(&self) -> mask::MaskJob<'_> {
        mask::MaskJob {
            polygons: &self.polygons.get().0.polygons,
            grid: &self.grid,
            rule: self.rule,
            fill_rule: self.fill_rule,
        }
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        device: Option<&Device>,
        work: impl FnOnce(&mut Masker, &mask::MaskJob) -> Result<T> + Send,
    ) -> Result<T> {
        self.run_on_bands(py, device, 1, work)
    }

    fn run_on_bands<T: Send>(
        &self,
        py: Python<'_>,
        device: Option<&Device>,
        bands: usize,
        work: impl FnOnce(&mut Masker, &mask::MaskJob) -> Result<T> + Send,
    ) -> Result<T> {
        let job = self.job();
        let is_brief = is_brief(job.polygons, job.grid.pixel_count().saturating_mul(bands));
        with_masker(py, device, self.threads, is_brief, |masker| work(masker, &job))
    }
}

/// Whether work on `values` values for each item will end before anybody would press Ctrl-C.
fn is_brief(polygons: &mask::Polygons, values: usize) -> bool {
    const FEW_POINTS: usize = 50_000;
    const FEW_VALUES: usize = 1 << 26;
    polygons.point_count() <= FEW_POINTS && values.saturating_mul(polygons.len()) <= FEW_VALUES
}

/// Calls `work` without the GIL, with the device's masker or else this thread's own. Ctrl-C stops it.
fn with_masker<T: Send>(
    py: Python<'_>,
    device: Option<&Device>,
    threads: usize,
    is_brief: bool,
    work: impl FnOnce(&mut Masker) -> Result<T> + Send,
) -> Result<T> {
    thread_local!(static MASKER: RefCell<Option<Masker>> = const { RefCell::new(None) });
    let mut own = MASKER.take().unwrap_or_default();
    let outcome = interrupt::run(py, is_brief, |cancel| {
        let work = |masker: &mut Masker| {
            masker.set_threads(threads);
            masker.set_cancel(cancel.clone());
            work(masker)
        };
        match device {
            Some(device) => device.with_masker(work),
            None => work(&mut own),
        }
    });
    MASKER.set(Some(own));
    outcome
}
