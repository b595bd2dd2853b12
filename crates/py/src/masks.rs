//! Polygons, and their masks.

use crate::buffer::{Dense, Memory};
use crate::device::Device;
use crate::error::Result;
use crate::pickle;
use crate::tensor::Tensor;
use drypoint::device::Element;
use drypoint::kurbo::{Affine, Rect};
use drypoint::mask::features::{self, Features};
use drypoint::mask::{self, FillRule, Grid, Job, Masker, Rule};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::cell::RefCell;

#[pyclass(frozen, module = "drypoint._native")]
pub struct Polygons(mask::Polygons);

#[pymethods]
impl Polygons {
    #[new]
    fn restore(py: Python<'_>, state: &[u8]) -> Result<Self> {
        py.detach(|| pickle::restore(state).map(Self))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        py.detach(|| Ok((pickle::store(&self.0)?,)))
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: &[u8]) -> Result<Self> {
        py.detach(|| Ok(Self(Features::decode(text)?.polygons)))
    }

    #[staticmethod]
    fn from_ragged(py: Python<'_>, points: Dense, offsets: Vec<Dense>) -> Result<Self> {
        let offsets = offsets.iter().map(Dense::elements).collect::<Result<Vec<_>>>()?;
        let points = points.elements()?;
        py.detach(|| Ok(Self(mask::Polygons::from_ragged(points, &offsets)?)))
    }

    /// `convert` turns any item into a dictionary of plain values, or a dense (N, 2) array of `float64`.
    #[staticmethod]
    fn from_items(items: &Bound<'_, PyAny>, convert: &Bound<'_, PyAny>) -> Result<Self> {
        let mut features = Features::default();
        for (index, item) in items.try_iter()?.enumerate() {
            let item = item?;
            if add(&mut features, &item)?.is_err() {
                let added = add(&mut features, &convert.call1((index, item))?)?;
                added.map_err(|cause| features::Error::Feature { index, cause })?;
            }
        }
        Ok(Self(features.polygons))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn select(&self, items: Vec<usize>) -> Self {
        Self(self.0.select(items))
    }

    fn bounds(&self) -> Memory {
        let corners = |item| self.0.bounds(item).map_or([f64::NAN; 4], |it| [it.x0, it.y0, it.x1, it.y1]);
        Memory::new((0..self.0.len()).map(corners).collect(), Element::F64, &[self.0.len(), 4])
    }
}

/// The inner error says why the item cannot be read in its present form.
fn add(features: &mut Features, item: &Bound<'_, PyAny>) -> Result<std::result::Result<(), String>> {
    if item.is_instance_of::<PyDict>() {
        return match pythonize::depythonize(item) {
            Ok(record) => Ok(Ok(features.push(record)?)),
            Err(cause) => Ok(Err(cause.to_string())),
        };
    }
    match item.extract::<Dense>().ok().as_ref().and_then(Dense::points) {
        Some(points) => Ok(Ok(features.polygons.push(points.iter().map(|&[x, y]| (x, y)))?)),
        None => Ok(Err("it is not a ring".into())),
    }
}

#[pyclass(frozen, module = "drypoint._native")]
pub struct MaskJob {
    polygons: Py<Polygons>,
    grid: Grid,
    rule: Rule,
    fill_rule: FillRule,
    threads: usize,
}

/// Where the polygons lie on the grid. At most one of the first three is given.
#[derive(FromPyObject)]
struct Placement(Option<[f64; 4]>, Option<[f64; 6]>, Option<Dense>, Option<[u32; 4]>);

#[pymethods]
impl MaskJob {
    #[new]
    fn new(
        polygons: Py<Polygons>,
        size: [u32; 2],
        placement: Placement,
        binary: Option<&str>,
        is_even_odd: bool,
        threads: usize,
    ) -> Result<Self> {
        let (grid, Placement(bounds, transform, boxes, window)) = (Grid::new(size[0], size[1])?, placement);
        let rect = |[x0, y0, x1, y1]: [f64; 4]| Rect::new(x0, y0, x1, y1);
        let grid = match (bounds, transform, boxes) {
            (Some(bounds), ..) => grid.with_bounds(rect(bounds))?,
            (_, Some([a, b, c, d, e, f]), _) => grid.with_transform(Affine::new([a, d, b, e, c, f]))?,
            (.., Some(boxes)) => {
                // An item that covers nothing has no box of its own, and needs none.
                let all = &polygons.get().0;
                let is_void = |item| item < all.len() && all.bounds(item).is_none_or(|bounds| bounds.is_zero_area());
                let place = |(item, &area)| Some(rect(area)).filter(|it| it.area() > 0.0 || !is_void(item));
                let boxes = boxes.elements()?.iter().enumerate().map(place);
                grid.with_boxes(boxes.map(|area| area.unwrap_or(Rect::new(0.0, 0.0, 1.0, 1.0))))?
            }
            _ => grid,
        };
        let grid =
            if let Some([left, top, width, height]) = window { grid.part(left, top, width, height)? } else { grid };
        let rule = binary.map_or(Ok(Rule::Coverage), str::parse)?;
        let fill_rule = if is_even_odd { FillRule::EvenOdd } else { FillRule::NonZero };
        let made = Self { polygons, grid, rule, fill_rule, threads };
        made.job().check()?;
        Ok(made)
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

    /// Copies values as they are, so only their size matters.
    fn label(&self, py: Python<'_>, values: Dense, mut out: Dense, device: Option<&Device>) -> Result<()> {
        self.run(py, device, |masker, job| {
            Ok(match out.element_size() {
                1 => masker.label::<u8>(job, values.elements()?, out.elements_mut()?),
                2 => masker.label::<u16>(job, values.elements()?, out.elements_mut()?),
                4 => masker.label::<u32>(job, values.elements()?, out.elements_mut()?),
                _ => masker.label::<u64>(job, values.elements()?, out.elements_mut()?),
            }?)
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
    fn job(&self) -> Job<'_> {
        Job { polygons: &self.polygons.get().0, grid: &self.grid, rule: self.rule, fill_rule: self.fill_rule }
    }

    /// Calls `work` without the GIL, with the device's masker or else this thread's own.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        device: Option<&Device>,
        work: impl FnOnce(&mut Masker, &Job) -> Result<T> + Send,
    ) -> Result<T> {
        thread_local!(static MASKER: RefCell<Option<Masker>> = const { RefCell::new(None) });
        let work = |masker: &mut Masker| {
            masker.set_threads(self.threads);
            work(masker, &self.job())
        };
        py.detach(|| match device {
            Some(device) => device.with_masker(work),
            None => {
                let mut masker = MASKER.take().unwrap_or_default();
                let outcome = work(&mut masker);
                MASKER.set(Some(masker));
                outcome
            }
        })
    }
}
