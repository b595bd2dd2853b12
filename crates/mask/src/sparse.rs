//! The cells that each item covers, as lists.

use crate::scan::{Run, Scanner};
use crate::{Error, MaskJob, Masker};
use drypoint_raster::threads;

/// Items are listed in this many groups for each thread that helps.
const GROUPS: usize = 16;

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

impl Masker {
    /// The cells that each item covers. Time and memory grow with their number, not with the grid.
    ///
    /// Coverage is accurate relative to the item's area, however small that is.
    pub fn sparse(&mut self, job: &MaskJob) -> Result<Sparse, Error> {
        job.check()?;
        let count = job.polygons.len();
        // One thread fills one group, which then needs no copy.
        let size = count.div_ceil((GROUPS * (self.threads() - 1)).max(1)).max(1);
        let mut groups = vec![Sparse::default(); count.div_ceil(size)];
        threads::try_for_each(&mut self.workers, groups.iter_mut().enumerate(), |worker, (index, group)| {
            (index * size..count).take(size).try_for_each(|item| group.add_item(&mut worker.scanner, job, item))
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

    /// The sum of each item's coverage, which is its area within the grid in pixels. No cells are listed.
    pub fn areas(&mut self, job: &MaskJob) -> Result<Vec<f64>, Error> {
        job.check()?;
        let mut areas = vec![0.0; job.polygons.len()];
        let size = areas.len().div_ceil(GROUPS * self.threads()).max(1);
        threads::try_for_each(&mut self.workers, areas.chunks_mut(size).enumerate(), |worker, (index, areas)| {
            (index * size..).zip(areas).try_for_each(|(item, area)| {
                worker.scanner.scan(job, item, job.grid.window(), &mut |runs| {
                    *area += runs.iter().map(|run| f64::from(run.length) * run.coverage).sum::<f64>();
                    Ok(())
                })
            })
        })?;
        Ok(areas)
    }
}

impl Sparse {
    /// Adds the cells of an item, and their end to the offsets.
    fn add_item(&mut self, scanner: &mut Scanner, job: &MaskJob, item: usize) -> Result<(), Error> {
        let window = job.grid.window();
        scanner.scan(job, item, window, &mut |runs| {
            self.reserve(runs.iter().map(|run| run.length as usize).sum())?;
            for &Run { row, column, length, coverage } in runs {
                let first = window.index(row, column) as u64;
                self.cells.extend(first..first + u64::from(length));
                self.coverage.resize(self.cells.len(), (coverage as f32).max(f32::MIN_POSITIVE));
            }
            Ok(())
        })?;
        self.offsets.push(self.cells.len() as u64);
        Ok(())
    }

    fn reserve(&mut self, cells: usize) -> Result<(), Error> {
        let bytes = (self.cells.len() + cells) as u128 * (size_of::<u64>() + size_of::<f32>()) as u128;
        self.cells.try_reserve(cells).and(self.coverage.try_reserve(cells)).map_err(|_| Error::Memory(bytes))
    }
}
