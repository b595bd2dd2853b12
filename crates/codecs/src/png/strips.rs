//! A PNG file whose strips of rows are compressed separately, on any thread, and then joined into one zlib stream.

use std::cell::RefCell;
use std::io::{self, Write};

use adler32furious::Adler32;
use fearless_simd::{Level, dispatch};

use super::deflate::Block;
use super::filter::RowFilter;
use super::matches::{self, PADDING};
use super::pixels::to_io_error;

/// The buffers that one thread reuses from strip to strip.
#[derive(Default)]
struct Compressor {
    filter: RowFilter,
    filtered: Vec<u8>,
    block: Block,
}

/// The checksum of a strip's filtered rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checksum {
    sum: Adler32,
    length: u64,
}

impl Checksum {
    pub(super) fn of(filtered: &[u8]) -> Self {
        let mut sum = Adler32::new();
        sum.update(filtered);
        Self { sum, length: filtered.len() as u64 }
    }
}

/// Compresses whole rows of premultiplied pixels to deflate blocks that refer to nothing before them.
pub(crate) fn compress(pixels: &[u8], width: u32, has_alpha: bool) -> (Vec<u8>, Checksum) {
    thread_local! {
        static COMPRESSOR: RefCell<Compressor> = RefCell::default();
    }
    COMPRESSOR.with_borrow_mut(|compressor| match has_alpha {
        true => compressor.compress::<4>(pixels, width as usize),
        false => compressor.compress::<3>(pixels, width as usize),
    })
}

impl Compressor {
    fn compress<const CHANNELS: usize>(&mut self, pixels: &[u8], width: usize) -> (Vec<u8>, Checksum) {
        let stride = 1 + CHANNELS * width;
        let length = pixels.len() / (4 * width) * stride;
        self.filtered.resize(length + PADDING, 0);
        let Self { filter, filtered, block } = self;
        let level = Level::new();
        dispatch!(level, simd => filter.run::<_, CHANNELS>(simd, pixels, width, filtered));
        // What an earlier strip left here must not sway the search, or the file would depend on the threads.
        filtered[length..].fill(0);
        dispatch!(level, simd => matches::find::<_, CHANNELS>(simd, filtered, stride, block));
        // The writer uses no vectors, but gains from the shift instructions that come with them.
        (dispatch!(level, _simd => block.write(&filtered[..length])), Checksum::of(&filtered[..length]))
    }
}

/// Writes compressed strips, from the top, as a PNG file.
pub(crate) struct Joiner<W: Write> {
    writer: png::Writer<W>,
    sum: Adler32,
    /// The part of the zlib stream that is not in a chunk yet.
    pending: Vec<u8>,
}

impl<W: Write> Joiner<W> {
    pub fn new(encoder: png::Encoder<'_, W>) -> io::Result<Self> {
        /// Deflate with a window of 32 KiB, at the fastest level (RFC 1950).
        const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];
        Ok(Self {
            writer: encoder.write_header().map_err(to_io_error)?,
            sum: Adler32::new(),
            pending: ZLIB_HEADER.into(),
        })
    }

    pub fn push(&mut self, blocks: &[u8], checksum: Checksum) -> io::Result<()> {
        const MIN_CHUNK_BYTES: usize = 16 << 10;
        self.sum.combine(checksum.sum, checksum.length);
        self.pending.extend_from_slice(blocks);
        if self.pending.len() < MIN_CHUNK_BYTES { Ok(()) } else { self.write_chunk() }
    }

    pub fn finish(mut self) -> io::Result<()> {
        const EMPTY_LAST_BLOCK: [u8; 2] = [0x03, 0x00];
        self.pending.extend(EMPTY_LAST_BLOCK);
        self.pending.extend(self.sum.checksum().to_be_bytes());
        self.write_chunk()?;
        self.writer.finish().map_err(to_io_error)
    }

    fn write_chunk(&mut self) -> io::Result<()> {
        self.writer.write_chunk(png::chunk::IDAT, &self.pending).map_err(to_io_error)?;
        self.pending.clear();
        Ok(())
    }
}
