//! Masks on a device. Shapes are still resolved on the host's threads; the device fills them.

mod atlas;
pub mod kernel;

use crate::job::STRIP_ROWS;
use crate::outline::tiles::Tiler;
use crate::{Error, Job, Sample};
use atlas::{Atlas, Cut, Rows, Store};
use drypoint_device::{Buffer, Device, Element, Tensor};
use drypoint_raster::threads;
use fearless_simd::Level;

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
    tilers: Vec<Tiler>,
}

impl DeviceMasker {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self { atlas: Atlas::new(device)?, tilers: Vec::new() })
    }

    pub fn tensor<T: Sample>(&mut self, job: &Job, kind: Kind, threads: usize) -> Result<Tensor, Error> {
        job.check()?;
        let shape = [job.polygons.len(), job.grid.height() as usize, job.grid.width() as usize];
        let shape = if kind == Kind::Stack { &shape[..] } else { &shape[1..] };
        let range = 0..shape[..shape.len() - 1].iter().product();
        let rows = Rows { range, width: job.grid.width() as usize, store: store::<T>(), threshold: job.threshold() };
        let cuts = self.cut(job, kind, threads)?;
        let element = if rows.store == Store::Byte { Element::U8 } else { Element::F32 };
        Ok(Tensor::new(self.atlas.fill(&cuts, &rows)?, element, shape)?)
    }

    pub fn cover<T: Sample>(&mut self, job: &Job, kind: Kind, threads: usize, masks: &mut [T]) -> Result<(), Error> {
        self.read(job, kind, threads, store::<T>(), masks, |buffer, part| buffer.read(0, part))
    }

    pub fn label<V: Copy>(&mut self, job: &Job, threads: usize, values: &[V], image: &mut [V]) -> Result<(), Error> {
        self.read(job, Kind::Labels, threads, Store::Label, image, |buffer, part| {
            for (pixel, label) in part.iter_mut().zip(buffer.to_vec::<u32>()?).filter(|&(_, label)| label > 0) {
                *pixel = values[label as usize - 1];
            }
            Ok(())
        })
    }

    /// Makes `output` some rows at a time, and has `take` copy each lot from the device.
    fn read<T>(
        &mut self,
        job: &Job,
        kind: Kind,
        threads: usize,
        store: Store,
        output: &mut [T],
        take: impl Fn(&Buffer, &mut [T]) -> drypoint_device::Result<()>,
    ) -> Result<(), Error> {
        let (cuts, width) = (self.cut(job, kind, threads)?, job.grid.width() as usize);
        let count = (READ_PIXELS / width).max(1);
        for (first, part) in (0..).step_by(count).zip(output.chunks_mut(count * width)) {
            let rows = Rows { range: first..first + part.len() / width, width, store, threshold: job.threshold() };
            take(&self.atlas.fill(&cuts, &rows)?, part)?;
        }
        Ok(())
    }

    fn cut(&mut self, job: &Job, kind: Kind, threads: usize) -> Result<Vec<Cut>, Error> {
        self.tilers.resize_with(threads, Tiler::default);
        let (whole, count) = (job.grid.window(), job.polygons.len());
        let strips = if kind == Kind::Union { job.strips(STRIP_ROWS)? } else { Vec::new() };
        let mut groups: Vec<Vec<Cut>> = Vec::new();
        groups.resize_with(if kind == Kind::Union { strips.len() } else { count.div_ceil(GROUP_ITEMS) }, Vec::new);
        threads::try_for_each(&mut self.tilers, groups.iter_mut().enumerate(), |tiler, (index, cuts)| {
            let mut cut = |items: &[usize], window, first_row, label| {
                tiler.tile(Level::new(), job, items, window, &mut |tile| {
                    cuts.push(Cut::new(&tile, whole, first_row, label))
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
}

fn store<T: Sample>() -> Store {
    if size_of::<T>() == 1 { Store::Byte } else { Store::Float }
}
