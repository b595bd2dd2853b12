//! The kinds of output, and sharing the work among threads.

#[cfg(feature = "gpu")]
use crate::gpu::{DeviceMasker, Kind};
use crate::grid::Window;
use crate::job::STRIP_ROWS;
use crate::outline::tiles::Tiler;
use crate::precision::TILE_SIDE;
use crate::{Error, Job, Rule};
#[cfg(feature = "gpu")]
use drypoint_device::{Device, Tensor};
use drypoint_raster::cpu::area::{Filler, Outline, Sample};
use drypoint_raster::threads;
use fearless_simd::Level;

/// Small masks are handed out in groups of about this many pixels.
const GROUP_PIXELS: usize = 1 << 16;
/// The most items in a group.
const GROUP_ITEMS: usize = 32;
/// Sparse masks are made in this many groups for each thread that helps.
const SPARSE_GROUPS: usize = 16;

/// Makes masks, and keeps its working memory between calls. No result depends on the number of threads.
pub struct Masker {
    workers: Vec<Worker>,
    #[cfg(feature = "gpu")]
    device: Option<DeviceMasker>,
}

/// The pixels that each item of a batch covers, in the layout of a compressed sparse row matrix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sparse {
    /// The cells of item `i` are those from `offsets[i]` to `offsets[i + 1]`.
    pub offsets: Vec<u64>,
    /// Each cell's `row * width + column`, rising within an item.
    pub cells: Vec<u64>,
    /// Each cell's value under the job's rule, which is above zero.
    pub coverage: Vec<f32>,
}

impl Default for Masker {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Masker {
    /// Uses at most this many threads, the caller's included; 0 means all.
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
        let level = self.workers.first().map_or_else(Level::new, |worker| worker.level);
        self.workers.resize_with(threads, || Worker { level, tiler: Tiler::default(), filler: Filler::default() });
    }

    /// How many threads it uses.
    pub fn threads(&self) -> usize {
        self.workers.len()
    }

    /// Uses these vector instructions.
    pub fn with_level(mut self, level: Level) -> Self {
        self.workers.iter_mut().for_each(|worker| worker.level = level);
        self
    }

    /// A mask for each item, one after another.
    pub fn stack<T: Sample>(&mut self, job: &Job) -> Result<Vec<T>, Error> {
        let mut masks = job.zeros(job.polygons.len())?;
        self.stack_onto_zeros(job, &mut masks).map(|()| masks)
    }

    /// As [`Self::stack`], into memory that holds zeros. Most of what stays zero is not written.
    pub fn stack_onto_zeros<T: Sample>(&mut self, job: &Job, masks: &mut [T]) -> Result<(), Error> {
        self.fill_stack(job, masks, false)
    }

    /// As [`Self::stack`], into memory that holds anything. Each mask is cleared just before it is drawn, in the cache.
    pub fn stack_into<T: Sample>(&mut self, job: &Job, masks: &mut [T]) -> Result<(), Error> {
        self.fill_stack(job, masks, true)
    }

    fn fill_stack<T: Sample>(&mut self, job: &Job, masks: &mut [T], must_clear: bool) -> Result<(), Error> {
        job.check_output(job.polygons.len(), masks.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.cover(job, Kind::Stack, self.workers.len(), masks);
        }
        let (whole, plane) = (job.grid.window(), job.grid.pixel_count());
        let fill = |worker: &mut Worker, item: usize, window: Window, rows: &mut [T]| {
            if must_clear {
                bytemuck::fill_zeroes(rows);
            }
            worker.copy(job, &[item], window, rows)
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

    /// One mask of all that any item covers.
    pub fn union<T: Sample>(&mut self, job: &Job) -> Result<Vec<T>, Error> {
        let mut mask = job.zeros(1)?;
        self.union_onto_zeros(job, &mut mask).map(|()| mask)
    }

    /// As [`Self::union`], into memory that holds zeros. Most of what stays zero is not written.
    pub fn union_onto_zeros<T: Sample>(&mut self, job: &Job, mask: &mut [T]) -> Result<(), Error> {
        job.check_output(1, mask.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.cover(job, Kind::Union, self.workers.len(), mask);
        }
        self.for_each_strip(job, mask, |worker, items, window, rows| match job.rule {
            // A centre, or a touch, of the union is one of some item, so overlaps between items need no resolving.
            Rule::Centre | Rule::Touch => {
                items.iter().try_for_each(|&item| worker.label(job, item, T::from(1), window, rows))
            }
            Rule::Coverage | Rule::Threshold(_) => worker.copy(job, items, window, rows),
        })
    }

    /// Gives the pixels of each item its value, later items over earlier ones, and leaves the rest as they are.
    ///
    /// A pixel belongs to an item or does not, so [`Rule::Coverage`] counts as `Rule::Centre`.
    pub fn label<V: Copy + Send + Sync>(&mut self, job: &Job, values: &[V], image: &mut [V]) -> Result<(), Error> {
        let job = &job.for_labels(values.len())?;
        job.check_output(1, image.len())?;
        #[cfg(feature = "gpu")]
        if let Some(device) = &mut self.device {
            return device.label(job, self.workers.len(), values, image);
        }
        self.for_each_strip(job, image, |worker, items, window, rows| {
            items.iter().try_for_each(|&item| worker.label(job, item, values[item], window, rows))
        })
    }

    /// The cells that each item covers. Time and memory grow with their number, not with the grid.
    pub fn sparse(&mut self, job: &Job) -> Result<Sparse, Error> {
        job.check()?;
        let count = job.polygons.len();
        // One thread fills one group, which then needs no copy.
        let size = count.div_ceil((SPARSE_GROUPS * (self.workers.len() - 1)).max(1)).max(1);
        let mut groups = vec![Sparse::default(); count.div_ceil(size)];
        threads::try_for_each(&mut self.workers, groups.iter_mut().enumerate(), |worker, (index, group)| {
            (index * size..count).take(size).try_for_each(|item| worker.list(job, item, group))
        })?;

        let mut groups = groups.into_iter();
        let mut all = groups.next().unwrap_or_default();
        all.offsets.insert(0, 0);
        all.reserve(groups.as_slice().iter().map(|group| group.cells.len()).sum())?;
        for group in groups {
            all.offsets.extend(group.offsets.iter().map(|end| end + all.cells.len() as u64));
            all.cells.extend(group.cells);
            all.coverage.extend(group.coverage);
        }
        Ok(all)
    }

    fn for_each_strip<V: Send>(
        &mut self,
        job: &Job,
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
    /// Fills masks with the GPU engine on `device`, but for [`sparse`](Self::sparse) ones.
    pub fn on_device(self, device: &Device) -> Result<Self, Error> {
        Ok(Self { device: Some(DeviceMasker::new(device)?), ..self })
    }

    /// As [`stack`](Self::stack), as a tensor of shape (N, H, W) that stays on the device.
    pub fn stack_tensor<T: Sample>(&mut self, job: &Job) -> Result<Tensor, Error> {
        self.device.as_mut().ok_or(Error::NoDevice)?.tensor::<T>(job, Kind::Stack, self.workers.len())
    }

    /// As [`union`](Self::union), as a tensor of shape (H, W) that stays on the device.
    pub fn union_tensor<T: Sample>(&mut self, job: &Job) -> Result<Tensor, Error> {
        self.device.as_mut().ok_or(Error::NoDevice)?.tensor::<T>(job, Kind::Union, self.workers.len())
    }
}

impl Sparse {
    fn reserve(&mut self, cells: usize) -> Result<(), Error> {
        let bytes = (self.cells.len() + cells) as u128 * size_of::<(u64, f32)>() as u128;
        self.cells.try_reserve(cells).and(self.coverage.try_reserve(cells)).map_err(|_| Error::Memory(bytes))
    }
}

struct Worker {
    level: Level,
    tiler: Tiler,
    filler: Filler,
}

impl Worker {
    /// Calls `take` with stretches of the union of `items`, and the index in `window` of the first pixel of each.
    fn draw<T: Sample>(
        &mut self,
        job: &Job,
        items: &[usize],
        window: Window,
        mut take: impl FnMut(usize, &[T]),
    ) -> Result<(), Error> {
        let Self { level, tiler, filler } = self;
        tiler.tile(*level, job, items, window, &mut |tile| {
            let Window { left, top, width, height } = tile.window;
            let corner = (top - window.top) as usize * window.width as usize + (left - window.left) as usize;
            let rings =
                tile.rings.list.iter().map(|ring| [&tile.rings.x, &tile.rings.y].map(|it| &it[ring.points.clone()]));
            let outline = Outline { rings, origin: tile.window.rect().origin(), width, height };
            filler.fill(*level, outline, job.threshold(), |row, column, samples: &[T]| {
                take(corner + row as usize * window.width as usize + column as usize, samples);
            });
        })
    }

    fn copy<T: Sample>(&mut self, job: &Job, items: &[usize], window: Window, rows: &mut [T]) -> Result<(), Error> {
        self.draw(job, items, window, |at, samples| rows[at..at + samples.len()].copy_from_slice(samples))
    }

    /// Gives `value` to the pixels that an item has under a binary rule.
    fn label<V: Copy>(
        &mut self,
        job: &Job,
        item: usize,
        value: V,
        window: Window,
        rows: &mut [V],
    ) -> Result<(), Error> {
        self.draw(job, &[item], window, |at, is_inside: &[u8]| {
            for (pixel, &is_inside) in rows[at..].iter_mut().zip(is_inside) {
                *pixel = if is_inside != 0 { value } else { *pixel };
            }
        })
    }

    /// Adds the cells of an item to `group`, and their end to its offsets.
    fn list(&mut self, job: &Job, item: usize, group: &mut Sparse) -> Result<(), Error> {
        let (start, mut room) = (group.cells.len(), Ok(()));
        self.draw(job, &[item], job.grid.window(), |at, samples: &[f32]| {
            room = std::mem::replace(&mut room, Ok(())).and_then(|()| group.reserve(samples.len()));
            let mut at = at as u64;
            for run in samples.split(|&coverage| coverage == 0.0).filter(|_| room.is_ok()) {
                group.cells.extend(at..at + run.len() as u64);
                group.coverage.extend_from_slice(run);
                at += run.len() as u64 + 1;
            }
        })?;
        room?;
        let (cells, coverage) = (&mut group.cells[start..], &mut group.coverage[start..]);
        // Tiles that lie side by side each give sorted runs, which a stable sort merges.
        if !cells.is_sorted() {
            let mut pairs: Vec<(u64, f32)> = cells.iter().copied().zip(coverage.iter().copied()).collect();
            pairs.sort_by_key(|&(cell, _)| cell);
            cells.iter_mut().zip(coverage).zip(pairs).for_each(|((cell, coverage), pair)| (*cell, *coverage) = pair);
        }
        group.offsets.push(group.cells.len() as u64);
        Ok(())
    }
}
