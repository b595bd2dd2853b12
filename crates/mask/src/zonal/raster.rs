//! A raster of any type, and reading stretches of it as `f64`.

use super::Statistic;
use crate::Error;
use crate::grid::Window;
use crate::number::{CellValue, Scalar, with_scalar};
use bytemuck::Pod;
use drypoint_codecs::npy::Dtype;
use fearless_simd::{Level, dispatch};
use std::ops::Range;

/// A type that the cells of a [`Raster`] may have.
pub trait Cell: Pod {
    /// Its name.
    const ELEMENT: Dtype;
}

macro_rules! cells {
    ($($type:ty: $element:ident),*) => {$(
        impl Cell for $type {
            const ELEMENT: Dtype = Dtype::$element;
        }
    )*};
}

cells!(u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64, f32: F32, f64: F64);

/// The values of a raster on a job's grid, stored band by band and row by row. A cell that is NaN has no value.
#[derive(Clone, Copy, Debug)]
pub struct Raster<'a> {
    element: Dtype,
    bytes: &'a [u8],
    pub(super) bands: usize,
    nodata: &'a [CellValue],
    mask: Option<&'a [u8]>,
    weights: Option<(Dtype, &'a [u8])>,
}

impl<'a> Raster<'a> {
    /// One band of these cells.
    pub fn new<T: Cell>(cells: &'a [T]) -> Self {
        Self::from_bytes(T::ELEMENT, bytemuck::cast_slice(cells))
    }

    /// Like [`Self::new`], from aligned bytes in the machine's order.
    pub fn from_bytes(element: Dtype, bytes: &'a [u8]) -> Self {
        Self { element, bytes, bands: 1, nodata: &[], mask: None, weights: None }
    }

    /// Sets the number of bands, or time steps, that the cells are divided into.
    pub fn with_bands(self, bands: usize) -> Self {
        Self { bands, ..self }
    }

    /// Sets the values that mean "no data". If the raster holds floats, these are first rounded to its type.
    pub fn with_nodata(self, nodata: &'a [CellValue]) -> Self {
        Self { nodata, ..self }
    }

    /// A cell whose byte here is not zero has no value, as in NumPy's masked arrays.
    pub fn with_mask(self, mask: &'a [u8]) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// Multiplies each cell's coverage by its weight. There is one band of weights, or one for each band. A cell whose
    /// weight is 0 or NaN is left out.
    pub fn with_weights<T: Cell>(self, weights: &'a [T]) -> Self {
        Self { weights: Some((T::ELEMENT, bytemuck::cast_slice(weights))), ..self }
    }

    /// Checks the sizes of the arrays against the grid's.
    pub(super) fn open(&self, window: Window, statistics: &[Statistic]) -> Result<Source<'a>, Error> {
        let plane = window.pixel_count();
        let check = |what, bytes: &[u8], bands: usize, size: usize| {
            let needed = bands as u128 * plane as u128 * size as u128;
            if bytes.len() as u128 == needed {
                Ok(())
            } else {
                Err(Error::RasterSize { what, found: bytes.len(), needed })
            }
        };
        check("raster", self.bytes, self.bands, self.element.size())?;
        self.mask.map_or(Ok(()), |mask| check("mask", mask, self.bands, 1))?;
        let mut weights = None;
        if let Some((element, bytes)) = self.weights {
            let is_shared = bytes.len() / element.size() == plane;
            check("array of weights", bytes, if is_shared { 1 } else { self.bands }, element.size())?;
            weights = Some(Weights { reader: reader(element, bytes, &[])?, is_shared });
        }
        let values = reader(self.element, self.bytes, self.nodata)?;
        let has_squares = statistics.contains(&Statistic::Std);
        let has_histogram = statistics.iter().any(|statistic| statistic.needs_histogram());
        let may_round = matches!(self.element, Dtype::I64 | Dtype::U64);
        Ok(Source {
            window,
            bytes: self.bytes,
            cell_bytes: self.element.size(),
            values,
            mask: self.mask,
            weights,
            has_squares,
            has_histogram,
            may_round,
        })
    }
}

/// A raster that has been checked, ready to be read.
pub struct Source<'a> {
    pub window: Window,
    bytes: &'a [u8],
    cell_bytes: usize,
    pub values: Box<dyn Reader + 'a>,
    pub mask: Option<&'a [u8]>,
    pub weights: Option<Weights<'a>>,
    /// What the statistics need a summary to hold.
    pub has_squares: bool,
    pub has_histogram: bool,
    /// Whether distinct values may become one as `f64`.
    pub may_round: bool,
}

impl Source<'_> {
    /// Starts to bring some cells of a band into the cache. A zone's rows lie too far apart for the processor to guess.
    #[inline]
    pub fn prefetch(&self, band: usize, cells: Range<usize>) {
        /// The bytes of a line of the cache.
        const LINE: usize = 64;

        let first = band * self.window.pixel_count();
        let (start, end) = ((first + cells.start) * self.cell_bytes, (first + cells.end) * self.cell_bytes);
        (start..end + LINE - 1).step_by(LINE).for_each(|at| drypoint_raster::prefetch(self.bytes, at));
    }

    /// Prefetches a window of the first band, if the cache will hold it, while its zone's runs are being found.
    pub fn prefetch_window(&self, window: Window) {
        const MOST_BYTES: usize = 1 << 18;

        if window.pixel_count() * self.cell_bytes <= MOST_BYTES {
            for first in (window.top..window.bottom()).map(|row| self.window.index(row, window.left)) {
                self.prefetch(0, first..first + window.width as usize);
            }
        }
    }
}

pub struct Weights<'a> {
    pub reader: Box<dyn Reader + 'a>,
    /// Whether one band serves for all.
    pub is_shared: bool,
}

/// An array whose type is hidden, so that only this small loop is compiled for each type.
pub trait Reader: Sync {
    /// Fills `values` with the cells in `stretches`, counted from the cell `first`. Nodata becomes NaN.
    fn read(&self, level: Level, first: usize, stretches: &[Range<usize>], values: &mut [f64]);
}

fn reader<'a>(element: Dtype, bytes: &'a [u8], nodata: &[CellValue]) -> Result<Box<dyn Reader + 'a>, Error> {
    with_scalar!(element, T => {
        let cells = if bytes.is_empty() { Ok(&[][..]) } else { bytemuck::try_cast_slice::<u8, T>(bytes) };
        let nodata = nodata.iter().filter_map(|&number| T::nearest(number)).collect();
        Ok(Box::new(Typed { cells: cells.map_err(|_| Error::Misaligned(element))?, nodata }))
    })
}

struct Typed<'a, T> {
    cells: &'a [T],
    nodata: Vec<T>,
}

impl<T: Scalar> Reader for Typed<'_, T> {
    fn read(&self, level: Level, first: usize, stretches: &[Range<usize>], mut values: &mut [f64]) {
        dispatch!(level, _s => {
            for stretch in stretches {
                let cells = &self.cells[first + stretch.start..first + stretch.end];
                let own;
                (own, values) = std::mem::take(&mut values).split_at_mut(cells.len());
                own.iter_mut().zip(cells).for_each(|(value, cell)| *value = cell.to_f64());
                for &nodata in &self.nodata {
                    for (value, &cell) in own.iter_mut().zip(cells) {
                        *value = if cell == nodata { f64::NAN } else { *value };
                    }
                }
            }
        });
    }
}
