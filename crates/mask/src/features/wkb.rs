//! Well-known binary, as ISO 13249 and PostGIS write it.

use crate::precision::MAX_DEPTH;
use drypoint_scene::ItemBuilder;
use kurbo::Point;

/// PostGIS marks further coordinates, and a reference system, in the high bits of the type.
const HAS_Z: u32 = 1 << 31;
const HAS_M: u32 = 1 << 30;
const HAS_SRID: u32 = 1 << 29;

const POINT: u32 = 1;
const LINE_STRING: u32 = 2;
const POLYGON: u32 = 3;
const MULTI_POINT: u32 = 4;
const COLLECTION: u32 = 7;

/// Adds the one geometry that `bytes` hold.
pub fn read(bytes: &[u8], item: &mut ItemBuilder) -> Result<(), String> {
    let mut reader = Reader { rest: bytes, is_big_endian: false };
    reader.geometry(item, 0)?;
    if reader.rest.is_empty() { Ok(()) } else { Err(format!("{} bytes follow the end of its WKB", reader.rest.len())) }
}

struct Reader<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Reader<'a> {
    fn geometry(&mut self, item: &mut ItemBuilder, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        self.is_big_endian = match self.take(1)? {
            [0] => true,
            [1] => false,
            _ => return Err("it is not WKB, which starts with the byte 0 or 1".into()),
        };
        let word = self.word()?;
        if word & HAS_SRID != 0 {
            self.word()?;
        }
        // ISO adds 1000 for Z, 2000 for M and 3000 for both.
        let code = word & !(HAS_Z | HAS_M | HAS_SRID);
        let dimensions = 2 + ((word & (HAS_Z | HAS_M)).count_ones() + (code / 1000).count_ones()) as usize;
        match if code < 4000 { code % 1000 } else { code } {
            // An empty point is written as NaN.
            POINT => item.line(self.points(1, dimensions)?.filter(|point| !(point.x.is_nan() && point.y.is_nan()))),
            LINE_STRING => {
                let count = self.word()?;
                item.line(self.points(count, dimensions)?);
            }
            POLYGON => {
                for ring in 0..self.word()? {
                    let count = self.word()?;
                    item.ring(self.points(count, dimensions)?, ring > 0);
                }
            }
            MULTI_POINT..=COLLECTION => (0..self.word()?).try_for_each(|_| self.geometry(item, depth + 1))?,
            _ => return Err(format!("its WKB type {code} is not a point, a line, a polygon or a collection of them")),
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], String> {
        self.rest.split_off(..count).ok_or_else(|| "its WKB ends too soon".into())
    }

    fn word(&mut self) -> Result<u32, String> {
        let word = u32::from_le_bytes(bytemuck::pod_read_unaligned(self.take(size_of::<u32>())?));
        Ok(if self.is_big_endian { word.swap_bytes() } else { word })
    }

    fn points(&mut self, count: u32, dimensions: usize) -> Result<impl Iterator<Item = Point> + use<'a>, String> {
        let numbers = self.take((count as usize).saturating_mul(dimensions * size_of::<f64>()))?.as_chunks().0;
        let is_big_endian = self.is_big_endian;
        let read = move |bytes| if is_big_endian { f64::from_be_bytes(bytes) } else { f64::from_le_bytes(bytes) };
        Ok(numbers.chunks_exact(dimensions).map(move |point| Point::new(read(point[0]), read(point[1]))))
    }
}
