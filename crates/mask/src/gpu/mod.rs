//! Masks on a device. Shapes are still resolved on the host's threads; the device fills them.

mod atlas;
pub mod kernel;

use crate::grid::Window;
use crate::job::STRIP_ROWS;
use crate::outline::rings::Rings;
use crate::outline::tiles::Tile;
use crate::precision::TILE_SIDE;
use crate::scan::{Run, Scanner};
use crate::{CoverageSample, Error, MaskJob, Rule};
use atlas::{Atlas, Cut, Rows, Store};
use drypoint_device::{Buffer, Device, Element, Tensor};
use drypoint_raster::threads;
use kurbo::{Point, Rect};

/// The most pixels that are on the device at once, on their way to the host.
const READ_PIXELS: usize = 1 << 24;
/// The items that one thread resolves at once.
const GROUP_ITEMS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Stack,
    Union,
    Labels,
}

pub(crate) struct DeviceMasker {
    atlas: Atlas,
}

impl DeviceMasker {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self { atlas: Atlas::new(device)? })
    }

    pub fn tensor<T: CoverageSample>(
        &mut self,
        job: &MaskJob,
        kind: Kind,
        scanners: &mut [&mut Scanner],
    ) -> Result<Tensor, Error> {
        job.check()?;
        let shape = [job.polygons.len(), job.grid.height() as usize, job.grid.width() as usize];
        let shape = if kind == Kind::Stack { &shape[..] } else { &shape[1..] };
        let range = 0..shape[..shape.len() - 1].iter().product();
        let rows = Rows { range, width: job.grid.width() as usize, store: store::<T>(), threshold: job.threshold() };
        let cuts = cut(job, kind, scanners)?;
        let element = if rows.store == Store::Byte { Element::U8 } else { Element::F32 };
        Ok(Tensor::new(self.atlas.fill(&cuts, &rows)?, element, shape)?)
    }

    pub fn cover<T: CoverageSample>(
        &mut self,
        job: &MaskJob,
        kind: Kind,
        scanners: &mut [&mut Scanner],
        masks: &mut [T],
    ) -> Result<(), Error> {
        self.read(job, kind, scanners, store::<T>(), masks, |buffer, part| buffer.read(0, part))
    }

    pub fn label<V: Copy>(
        &mut self,
        job: &MaskJob,
        scanners: &mut [&mut Scanner],
        values: &[V],
        image: &mut [V],
    ) -> Result<(), Error> {
        self.read(job, Kind::Labels, scanners, Store::Label, image, |buffer, part| {
            for (pixel, label) in part.iter_mut().zip(buffer.to_vec::<u32>()?).filter(|&(_, label)| label > 0) {
                *pixel = values[label as usize - 1];
            }
            Ok(())
        })
    }

    /// Makes `output` some rows at a time, and has `take` copy each lot from the device.
    fn read<T>(
        &mut self,
        job: &MaskJob,
        kind: Kind,
        scanners: &mut [&mut Scanner],
        store: Store,
        output: &mut [T],
        take: impl Fn(&Buffer, &mut [T]) -> drypoint_device::Result<()>,
    ) -> Result<(), Error> {
        let (cuts, width) = (cut(job, kind, scanners)?, job.grid.width() as usize);
        let count = (READ_PIXELS / width).max(1);
        for (first, part) in (0..).step_by(count).zip(output.chunks_mut(count * width)) {
            let rows = Rows { range: first..first + part.len() / width, width, store, threshold: job.threshold() };
            take(&self.atlas.fill(&cuts, &rows)?, part)?;
        }
        Ok(())
    }
}

/// The tiles of all the masks, found on the host's threads.
fn cut(job: &MaskJob, kind: Kind, scanners: &mut [&mut Scanner]) -> Result<Vec<Cut>, Error> {
    let (whole, count) = (job.grid.window(), job.polygons.len());
    let strips = if kind == Kind::Union { job.strips(STRIP_ROWS)? } else { Vec::new() };
    let mut groups: Vec<Vec<Cut>> = Vec::new();
    groups.resize_with(if kind == Kind::Union { strips.len() } else { count.div_ceil(GROUP_ITEMS) }, Vec::new);
    threads::try_for_each(scanners, groups.iter_mut().enumerate(), |scanner, (index, cuts)| {
        let mut cut = |items: &[usize], window, first_row, label| {
            let mut add = |tile: Tile| cuts.push(Cut::new(&tile, whole, first_row, label));
            if !matches!(job.rule, Rule::Centre | Rule::Touch) {
                let Scanner { level, tiler, .. } = &mut **scanner;
                return tiler.tile(*level, job, items, window, &mut add);
            }
            // The kernel only ever sets the pixels of a binary mask, so the tiles of a union may overlap.
            items.iter().try_for_each(|&item| {
                scanner.scan(job, item, window, &mut |runs| {
                    tile_runs(runs, &mut add);
                    Ok(())
                })
            })
        };
        let mut items = (index * GROUP_ITEMS..count).take(GROUP_ITEMS);
        match kind {
            Kind::Stack => items.try_for_each(|item| cut(&[item], whole, item * whole.height as usize, 0)),
            Kind::Union => cut(&strips[index].items, strips[index].window, 0, 0),
            Kind::Labels => items.try_for_each(|item| cut(&[item], whole, 0, item as u32 + 1)),
        }
    })?;
    Ok(groups.into_iter().flatten().collect())
}

/// Makes tiles of the runs of a binary mask, which span no more rows than a tile has. The engine then fills whole
/// pixels only, which it does with no error, so every device gives the same mask.
fn tile_runs(runs: &[Run], add: &mut dyn FnMut(Tile)) {
    let mut rings = Rings::default();
    let mut reach: Option<Window> = None;
    for run in runs {
        let window = Window { left: run.column, top: run.row, width: run.length, height: 1 };
        let Rect { x0, y0, x1, y1 } = window.rect();
        rings.push([(x0, y0), (x1, y0), (x1, y1), (x0, y1)].into_iter().map(Point::from), 0, false);
        reach = Some(reach.map_or(window, |reach| reach.union(window)));
    }
    let Some(reach) = reach else { return };
    for left in (reach.left..reach.right()).step_by(TILE_SIDE as usize) {
        let window = Window { left, width: TILE_SIDE.min(reach.right() - left), ..reach };
        add(Tile { window, rings: &rings.clip(window.rect()), whole_area: 0.0 });
    }
}

fn store<T: CoverageSample>() -> Store {
    if size_of::<T>() == 1 { Store::Byte } else { Store::Float }
}
