//! Dense masks, and sharing the work among threads.

#[cfg(feature = "gpu")]
use crate::gpu::{DeviceMasker, Kind};
use crate::grid::Window;
use crate::job::STRIP_ROWS;
use crate::outline::tiles::Tile;
use crate::precision::TILE_SIDE;
use crate::scan::Scanner;
use crate::{Error, MaskJob, Rule};
#[cfg(feature = "gpu")]
use drypoint_device::{Device, Tensor};
use drypoint_raster::cpu::area::{CoverageSample, Filler, Outline, Target};
use drypoint_raster::threads;
use drypoint_scene::Cancel;
use fearless_simd::Level;

/// Small masks are handed out in groups of about this many pixels.
const GROUP_PIXELS: usize = 1 << 16;
/// The most items in a group.
const GROUP_ITEMS: usize = 32;

/// Makes masks, and keeps its working memory between calls. No result depends on the number of threads.
pub struct Masker {
    pub(crate) workers: Vec<Worker>,
    #[cfg(feature = "gpu")]
    device: Option<DeviceMasker>,
}

impl Default for Masker {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Masker {
    /// Creates a masker that uses at most this many threads, including the caller's; 0 means all.
    pub fn new(threads: usize) -> Self {
        let mut masker = Self {
            workers: Vec::new(),
            #[cfg(feature = "gpu")]
            device: None,
        };
        masker.set_threads(threads);
        masker
    }

    /// Changes the most threads that it uses; 0 means all.
    pub fn set_threads(&mut self, threads: usize) {
        let threads = if threads == 0 { threads::available() } else { threads.min(threads::available()) };
        let level = self.workers.first().map_or_else(Level::new, |worker| worker.scanner.level);
        self.workers.resize_with(threads, || Worker { scanner: Scanner::new(level), filler: Filler::default() });
        self.set_cancel(self.workers[0].scanner.tiler.cancel.clone());
    }

    /// Sets a token that stops later calls with [`Error::Cancelled`].
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.workers.iter_mut().for_each(|worker| worker.scanner.tiler.cancel = cancel.clone());
    }

    /// How many threads it uses.
    pub fn threads(&self) -> usize {
        self.workers.len()
    }

    /// Uses these vector instructions.
    #[doc(hidden)]
    pub fn with_level(mut self, level: Level) -> Self {
        self.workers.iter_mut().for_each(|worker| worker.scanner.level = level);
        self
    }

    /// Returns a mask for each item, one after another: an array of shape (N, H, W).
    pub fn stack<T: CoverageSample>(&mut self, job: &MaskJob) -> Result<Vec<T>, Error> {
        let mut masks = job.zeros(job.polygons.len())?;
        self.stack_onto_zeros(job, &mut masks).map(|()| masks)
    }

    /// Like [`Self::stack`], but writes to `masks`, which must be filled with zeros. Most uncovered pixels are not
    /// written.
    pub fn stack_onto_zeros<T: CoverageSample>(&mut self, job: &MaskJob, masks: &mut [T]) -> Result<(), Error> {
        self.fill_stack(job, masks, false)
    }

    /// Like [`Self::stack`], but overwrites `masks`, whatever it holds. Each mask is cleared just before it is drawn,
    /// while it is in the cache.
    pub fn stack_into<T: CoverageSample>(&mut self, job: &MaskJob, masks: &mut [T]) -> Result<(), Error> {
        self.fill_stack(job, masks, true)
    }

    fn fill_stack<T: CoverageSample>(&mut self, job: &MaskJob, masks: &mut [T], must_clear: bool) -> Result<(), Error> {
        job.check_output(job.polygons.len(), masks.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.cover(job, Kind::Stack, &mut scanners(&mut self.workers), masks);
        }
        let (whole, plane) = (job.grid.window(), job.grid.pixel_count());
        let fill = |worker: &mut Worker, item: usize, window: Window, rows: &mut [T]| {
            if must_clear {
                bytemuck::fill_zeroes(rows);
            }
            worker.draw(job, &[item], window, rows)
        };
        if whole.height > TILE_SIDE {
            let strips = masks.chunks_mut(plane).enumerate().flat_map(|(item, mask)| {
                let rows = mask.chunks_mut(TILE_SIDE as usize * whole.width as usize);
                whole.strips(TILE_SIDE).zip(rows).map(move |(window, rows)| (item, window, rows))
            });
            return threads::try_for_each(&mut self.workers, strips, |worker, (item, window, rows)| {
                fill(worker, item, window, rows)
            });
        }
        let group = (GROUP_PIXELS / plane).clamp(1, GROUP_ITEMS);
        threads::try_for_each(
            &mut self.workers,
            masks.chunks_mut(group * plane).enumerate(),
            |worker, (index, masks)| {
                let mut masks = (index * group..).zip(masks.chunks_mut(plane));
                masks.try_for_each(|(item, mask)| fill(worker, item, whole, mask))
            },
        )
    }

    /// Returns one mask of the area that any item covers.
    pub fn union<T: CoverageSample>(&mut self, job: &MaskJob) -> Result<Vec<T>, Error> {
        let mut mask = job.zeros(1)?;
        self.union_onto_zeros(job, &mut mask).map(|()| mask)
    }

    /// Like [`Self::union`], but writes to `mask`, which must be filled with zeros. Most uncovered pixels are not
    /// written.
    pub fn union_onto_zeros<T: CoverageSample>(&mut self, job: &MaskJob, mask: &mut [T]) -> Result<(), Error> {
        job.check_output(1, mask.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.cover(job, Kind::Union, &mut scanners(&mut self.workers), mask);
        }
        self.for_each_strip(job, mask, |worker, items, window, rows| worker.draw(job, items, window, rows))
    }

    /// Sets the pixels of each item to its entry in `values`, and leaves the other pixels unchanged. Later items
    /// replace earlier ones.
    ///
    /// A pixel is either in an item or not, so [`Rule::Coverage`] is treated as `Rule::Centre`.
    pub fn label<V: Copy + Send + Sync>(&mut self, job: &MaskJob, values: &[V], image: &mut [V]) -> Result<(), Error> {
        let job = &job.for_labels(values.len())?;
        job.check_output(1, image.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.label(job, &mut scanners(&mut self.workers), values, image);
        }
        self.paint(job, image, |item, pixels| fill_with(values[item])(pixels))
    }

    /// Calls `paint` with each item, in order, and stretches of its pixels in `image`. The rule must be binary.
    pub(crate) fn paint<V: Send>(
        &mut self,
        job: &MaskJob,
        image: &mut [V],
        paint: impl Fn(usize, &mut [V]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        job.check_output(1, image.len())?;
        self.for_each_strip(job, image, |worker, items, window, rows| {
            items.iter().try_for_each(|&item| worker.paint(job, item, window, rows, |pixels| paint(item, pixels)))
        })
    }

    fn for_each_strip<V: Send>(
        &mut self,
        job: &MaskJob,
        image: &mut [V],
        work: impl Fn(&mut Worker, &[usize], Window, &mut [V]) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let rows = image.chunks_mut(STRIP_ROWS as usize * job.grid.width() as usize);
        threads::try_for_each(&mut self.workers, job.strips(STRIP_ROWS)?.iter().zip(rows), |worker, (strip, rows)| {
            work(worker, &strip.items, strip.window, rows)
        })
    }
}

#[cfg(feature = "gpu")]
impl Masker {
    /// Fills masks with the GPU engine on `device`, if they are stacks, unions or labels.
    pub fn on_device(self, device: &Device) -> Result<Self, Error> {
        Ok(Self { device: Some(DeviceMasker::new(device)?), ..self })
    }

    /// Like [`stack`](Self::stack), as a tensor of shape (N, H, W) that stays on the device.
    pub fn stack_tensor<T: CoverageSample>(&mut self, job: &MaskJob) -> Result<Tensor, Error> {
        self.device.as_mut().ok_or(Error::NoDevice)?.tensor::<T>(job, Kind::Stack, &mut scanners(&mut self.workers))
    }

    /// Like [`union`](Self::union), as a tensor of shape (H, W) that stays on the device.
    pub fn union_tensor<T: CoverageSample>(&mut self, job: &MaskJob) -> Result<Tensor, Error> {
        self.device.as_mut().ok_or(Error::NoDevice)?.tensor::<T>(job, Kind::Union, &mut scanners(&mut self.workers))
    }
}

#[cfg(feature = "gpu")]
fn scanners(workers: &mut [Worker]) -> Vec<&mut Scanner> {
    workers.iter_mut().map(|worker| &mut worker.scanner).collect()
}

/// One thread's working memory.
pub(crate) struct Worker {
    pub scanner: Scanner,
    filler: Filler,
}

impl Worker {
    /// Writes the union of `items` onto the zeros of `rows`, which are the pixels of `window`.
    fn draw<T: CoverageSample>(
        &mut self,
        job: &MaskJob,
        items: &[usize],
        window: Window,
        rows: &mut [T],
    ) -> Result<(), Error> {
        if matches!(job.rule, Rule::Centre | Rule::Touch) {
            // A centre, or a touch, of the union is one of some item, so overlaps between items need no resolving.
            return items.iter().try_for_each(|&item| self.paint(job, item, window, rows, fill_with(T::from(1))));
        }
        let Self { scanner: Scanner { level, tiler, .. }, filler } = self;
        tiler.tile(*level, job, items, window, &mut |Tile { window: tile, rings, .. }| {
            let rings = rings.list.iter().map(|ring| [&rings.x, &rings.y].map(|axis| &axis[ring.points.clone()]));
            let outline = Outline { rings, origin: tile.rect().origin(), width: tile.width, height: tile.height };
            // A tile comes before those to its right, so the rest of its rows are still zero.
            let samples = &mut rows[window.index(tile.top, tile.left)..];
            let target =
                Target { samples, stride: window.width as usize, columns: (window.right() - tile.left) as usize };
            filler.fill(*level, outline, job.threshold(), target);
        })
    }

    /// Calls `paint` with each run of an item's pixels among `rows`, which are the pixels of `window`.
    fn paint<V>(
        &mut self,
        job: &MaskJob,
        item: usize,
        window: Window,
        rows: &mut [V],
        paint: impl Fn(&mut [V]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.scanner.scan(job, item, window, &mut |runs| {
            runs.iter().try_for_each(|run| paint(&mut rows[window.index(run.row, run.column)..][..run.length as usize]))
        })
    }
}

fn fill_with<V: Copy>(value: V) -> impl Fn(&mut [V]) -> Result<(), Error> {
    move |pixels| {
        pixels.fill(value);
        Ok(())
    }
}
