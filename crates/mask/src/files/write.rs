//! Writing masks to NPY and PNG files, a piece at a time.

use crate::features::{self, ImageId};
use crate::{CoverageSample, Error, Labels, MaskJob, Masker};
use bytemuck::Pod;
use drypoint_codecs::file::{self, Output};
use drypoint_codecs::npy::{self, Dtype};
use drypoint_codecs::png::{Depth, Pixels};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// About the most pixels that are held at once.
const PIECE_PIXELS: usize = 1 << 24;
/// A mask that is larger is cut at multiples of this many rows, where the engine would cut it too.
const PIECE_ROWS: usize = 1024;

/// Why masks were not written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum FileError {
    #[error(transparent)]
    Mask(#[from] Error),
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Features(#[from] features::Error),
    #[error("images {} and {} would both be written to {}", images[0], images[1], output.display())]
    Clash { images: [ImageId; 2], output: PathBuf },
    #[error("the output {} is one of the annotated images", .0.display())]
    OwnImage(PathBuf),
    #[error("{0}")]
    Unsupported(&'static str),
}

impl FileError {
    /// Renames the item at fault: for a batch that was selected from a larger one.
    pub(crate) fn renumber(self, number: impl FnOnce(usize) -> usize) -> Self {
        match self {
            Self::Mask(error) => error.renumber(number).into(),
            other => other,
        }
    }
}

/// What a file of masks holds.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// A mask for each item: (N, H, W).
    Stack,
    /// One mask of all the items: (H, W).
    Union,
    /// For each pixel, the label of the last item that has it, or the background: (H, W).
    Labels(&'a Labels),
}

impl Content<'_> {
    /// Checks that this can be written with elements of this type, as a PNG file or else as an NPY file.
    pub fn check(self, element: Dtype, is_png: bool) -> Result<(), FileError> {
        use Dtype::{F32, U8, U16};
        Err(FileError::Unsupported(match (self, element) {
            (Self::Stack, _) if is_png => "a PNG file holds one mask: a union or labels, not a stack",
            (Self::Stack | Self::Union, _) if !matches!(element, F32 | U8) => "coverage must be f32 or u8",
            (Self::Labels(labels), _) if labels.element() != element => "the labels were made for another type",
            _ if is_png && !matches!(element, U8 | U16) => "a PNG file holds u8 or u16",
            _ => return Ok(()),
        }))
    }
}

/// Whether `path` names a PNG file.
pub fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

/// Writes the masks of `job` to `path`: a PNG file if it is named so, and else an NPY file, of any size.
pub fn write(
    masker: &mut Masker,
    job: &MaskJob,
    content: Content,
    element: Dtype,
    path: &Path,
) -> Result<(), FileError> {
    content.check(element, is_png(path))?;
    job.check()?;
    let (width, height) = (job.grid.width(), job.grid.height());
    let failed = |source| FileError::File(file::Error::Write { path: path.into(), source });
    let mut output = Output::create(path)?;
    if is_png(path) {
        let mut data = Vec::new();
        let bytes = job.grid.pixel_count() * element.size();
        data.try_reserve_exact(bytes).map_err(|_| Error::Memory(bytes as u128))?;
        Writer { masker, job, sink: &mut data, failed: &failed }.all(content, element)?;
        let depth = if element == Dtype::U8 { Depth::Eight } else { Depth::Sixteen };
        Pixels { width, height, channels: 1, depth, data }.write(&mut output).map_err(failed)?;
    } else {
        let shape = [job.polygons.len(), height as usize, width as usize];
        let shape = if matches!(content, Content::Stack) { &shape[..] } else { &shape[1..] };
        npy::write_header(&mut output, element, shape).map_err(failed)?;
        Writer { masker, job, sink: &mut output, failed: &failed }.all(content, element)?;
    }
    Ok(output.commit()?)
}

struct Writer<'a> {
    masker: &'a mut Masker,
    job: &'a MaskJob<'a>,
    sink: &'a mut dyn Write,
    failed: &'a dyn Fn(io::Error) -> FileError,
}

impl Writer<'_> {
    fn all(&mut self, content: Content, element: Dtype) -> Result<(), FileError> {
        match (content, element) {
            (Content::Stack, Dtype::U8) => self.stack::<u8>(),
            (Content::Stack, _) => self.stack::<f32>(),
            (Content::Union, Dtype::U8) => self.by_rows::<u8>(self.job, Masker::union_onto_zeros),
            (Content::Union, _) => self.by_rows::<f32>(self.job, Masker::union_onto_zeros),
            (Content::Labels(labels), _) => match element.size() {
                1 => self.labels::<u8>(labels),
                2 => self.labels::<u16>(labels),
                4 => self.labels::<u32>(labels),
                _ => self.labels::<u64>(labels),
            },
        }
    }

    fn stack<T: CoverageSample>(&mut self) -> Result<(), FileError> {
        let (count, group) = (self.job.polygons.len(), (PIECE_PIXELS / self.job.grid.pixel_count()).max(1));
        for first in (0..count).step_by(group) {
            let items = first..count.min(first + group);
            let (polygons, grid) = (self.job.polygons.select(items.clone()), self.job.grid.select(items));
            let job = MaskJob { polygons: &polygons, grid: &grid, ..*self.job };
            let written = match polygons.len() {
                1 => self.by_rows::<T>(&job, Masker::stack_onto_zeros),
                _ => self.masker.stack::<T>(&job).map_err(FileError::from).and_then(|masks| self.put(&masks)),
            };
            written.map_err(|error| error.renumber(|item| first + item))?;
        }
        Ok(())
    }

    /// `Word` has the size and the alignment of a label.
    fn labels<Word: Pod>(&mut self, labels: &Labels) -> Result<(), FileError> {
        self.by_rows::<Word>(self.job, |masker, job, image| labels.burn(masker, job, bytemuck::cast_slice_mut(image)))
    }

    /// Writes one mask, which `fill` makes from zeros.
    fn by_rows<T: Pod>(
        &mut self,
        job: &MaskJob,
        fill: impl Fn(&mut Masker, &MaskJob, &mut [T]) -> Result<(), Error>,
    ) -> Result<(), FileError> {
        let (width, height) = (job.grid.width(), job.grid.height());
        let rows = (PIECE_PIXELS / width as usize).max(1);
        let rows = if rows > PIECE_ROWS { rows - rows % PIECE_ROWS } else { rows };
        for top in (0..height).step_by(rows) {
            let grid = job.grid.part(0, top, width, (height - top).min(rows as u32))?;
            let job = MaskJob { grid: &grid, ..*job };
            let mut piece = job.zeros(1)?;
            fill(self.masker, &job, &mut piece)?;
            self.put(&piece)?;
        }
        Ok(())
    }

    fn put<T: Pod>(&mut self, elements: &[T]) -> Result<(), FileError> {
        self.sink.write_all(bytemuck::cast_slice(elements)).map_err(self.failed)
    }
}
