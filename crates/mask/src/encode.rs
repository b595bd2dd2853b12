//! Binary masks as COCO's run lengths, with no dense mask in between.
//!
//! COCO counts down the columns. On the transposed grid those are rows, so the scanner's runs are the answer.

use crate::features::RunLengths;
use crate::scan::Scanner;
use crate::{Error, MaskJob, Masker};
use drypoint_raster::threads;

/// The items that a thread takes at once.
const GROUP_ITEMS: usize = 16;

impl Masker {
    /// Each item's binary mask as COCO's run lengths. [`Rule::Coverage`](crate::Rule::Coverage) counts as `Centre`.
    ///
    /// They are made on the CPU, in time that grows with the length of the item's outline.
    pub fn run_lengths(&mut self, job: &MaskJob) -> Result<Vec<RunLengths>, Error> {
        job.check()?;
        let transposed = &MaskJob { grid: &job.grid.transposed(), rule: job.rule.binary(), ..*job };
        let (width, height) = (job.grid.width(), job.grid.height());
        let mut all = vec![RunLengths { width, height, counts: Vec::new() }; job.polygons.len()];
        threads::try_for_each(&mut self.workers, all.chunks_mut(GROUP_ITEMS).enumerate(), |worker, (index, group)| {
            let mut items = (index * GROUP_ITEMS..).zip(group);
            items.try_for_each(|(item, encoded)| {
                count_along_rows(&mut worker.scanner, transposed, item, &mut encoded.counts)
            })
        })?;
        Ok(all)
    }
}

/// Lists the lengths of an item's runs of 0 and of 1 in turn.
fn count_along_rows(scanner: &mut Scanner, job: &MaskJob, item: usize, counts: &mut Vec<u64>) -> Result<(), Error> {
    let (window, mut done) = (job.grid.window(), 0);
    scanner.scan(job, item, window, &mut |runs| {
        let more = 2 * runs.len() + 1;
        counts.try_reserve(more).map_err(|_| Error::Memory(((counts.len() + more) * size_of::<u64>()) as u128))?;
        for run in runs {
            let (start, length) = (window.index(run.row, run.column) as u64, u64::from(run.length));
            match counts.last_mut() {
                Some(ones) if start == done => *ones += length,
                _ => counts.extend([start - done, length]),
            }
            done = start + length;
        }
        Ok(())
    })?;
    counts.extend(Some(window.pixel_count() as u64 - done).filter(|&rest| rest > 0));
    Ok(())
}
