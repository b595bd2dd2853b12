//! Opening TrueType, OpenType, WOFF and WOFF2 fonts.
//!
//! A file's tables are read one by one as they are first used, so that asking whether a font has a character costs only
//! its character map.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use read_fonts::model::{Blob, Font};
use read_fonts::types::Tag;
use read_fonts::{FontData, FontRead, TTCHeader, TableDirectory};

/// The start of a file that is read to find its tables. It holds a directory of 250 tables or 1,000 fonts.
const HEADER_BYTES: u64 = 4096;

/// Real fonts expand to about three times their size. `wuff` holds WOFF2 files to this ratio, but not WOFF files.
const MAX_EXPANSION: u64 = 100;

/// The font in `bytes`, or the first one if they are a collection, and its size once it is decompressed.
pub(crate) fn from_bytes(bytes: Vec<u8>) -> Option<(Font, usize)> {
    let bytes = match bytes.first_chunk()? {
        b"wOFF" if woff_table_bytes(&bytes)? > MAX_EXPANSION * bytes.len() as u64 => return None,
        b"wOFF" => wuff::decompress_woff1(&bytes).ok()?,
        b"wOF2" => wuff::decompress_woff2(&bytes).ok()?,
        _ => bytes,
    };
    let size = bytes.len();
    Some((Font::new(bytes, 0).filter(has_glyphs)?, size))
}

/// The room that the directory of a WOFF file claims for its tables.
fn woff_table_bytes(bytes: &[u8]) -> Option<u64> {
    const COUNT_OFFSET: usize = 12;
    const DIRECTORY_OFFSET: usize = 44;
    const ENTRY_BYTES: usize = 20;
    let data = FontData::new(bytes);
    let table_bytes = |index: usize| {
        let [stored, expanded] =
            [8, 12].map(|field| data.read_at::<u32>(DIRECTORY_OFFSET + index * ENTRY_BYTES + field));
        Some(u64::from(stored.ok()?.max(expanded.ok()?)))
    };
    (0..data.read_at::<u16>(COUNT_OFFSET).ok()?.into()).map(table_bytes).sum()
}

/// How many fonts the file at `path` claims to hold: several for a collection, and otherwise one.
pub(crate) fn font_count(path: &Path) -> u32 {
    let header = read_part(path, 0, HEADER_BYTES).unwrap_or_default();
    collection_offsets(&header).map_or(1, |offsets| offsets.len() as u32)
}

/// The font with this index in the file at `path`.
pub(crate) fn open(path: &Path, index: u32) -> Option<Font> {
    let mut header = read_part(path, 0, HEADER_BYTES)?;
    if header.starts_with(b"wOF") {
        return Some(from_bytes(fs::read(path).ok()?)?.0);
    }
    if let Some(offsets) = collection_offsets(&header) {
        header = read_part(path, (*offsets.get(index as usize)?).into(), HEADER_BYTES)?;
    }
    let records = TableDirectory::read(FontData::new(&header)).ok()?.table_records().to_vec();
    let path = path.to_owned();
    let read_table: Arc<dyn Fn(Tag) -> Option<Blob> + Send + Sync> = Arc::new(move |tag| {
        let record = records.iter().find(|record| record.tag() == tag)?;
        read_part(&path, record.offset().into(), record.length().into()).map(Blob::from)
    });
    Font::new(read_table, 0).filter(has_glyphs)
}

fn has_glyphs(font: &Font) -> bool {
    font.num_glyphs() > 0
}

/// Where the directory of each font lies, if `header` starts a collection.
fn collection_offsets(header: &[u8]) -> Option<Vec<u32>> {
    let collection = TTCHeader::read(FontData::new(header)).ok().filter(|_| header.starts_with(b"ttcf"))?;
    Some(collection.table_directory_offsets().iter().map(|offset| offset.get()).collect())
}

/// Reads `length` bytes from `offset`, or fewer if the file ends before them.
fn read_part(path: &Path, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let length = length.min(file.metadata().ok()?.len().checked_sub(offset)?);
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_claims_of_a_woff_directory_are_added_up_before_anything_is_allocated() {
        let header = [&b"wOFF"[..], &[0; 8], &2_u16.to_be_bytes(), &[0; 30]].concat();
        let entry = |stored: u32, expanded: u32| [0, 0, stored, expanded, 0].map(u32::to_be_bytes).concat();
        let file = [header, entry(16, 3_000_000_000), entry(70, 50)].concat();
        assert_eq!(woff_table_bytes(&file), Some(3_000_000_070));
        assert_eq!(woff_table_bytes(&file[..70]), None);
        assert!(from_bytes(file).is_none());
    }
}
