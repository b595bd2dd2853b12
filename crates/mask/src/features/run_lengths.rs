//! COCO's run-length encoding of a bitmap: the lengths of runs of 0 and of 1 in turn, down the columns from the left.

use super::member::Whole;
use drypoint_scene::kurbo::Rect;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::fmt;

/// The bits of a number that one character of compressed text holds.
const DIGIT_BITS: u32 = 5;
/// Set in each character of a number but its last.
const MORE: u8 = 1 << DIGIT_BITS;

/// A binary mask in COCO's run-length encoding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunLengths {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The lengths of runs of 0 and of 1 in turn, down the columns from the left. Only the first may be 0.
    pub counts: Vec<u64>,
}

impl RunLengths {
    /// The counts as the text that pycocotools writes.
    ///
    /// Each character, less `'0'`, holds five bits of a signed number, lowest first, and a flag that more follow. From
    /// the fourth on, a number is the difference from the count two before it.
    pub fn compress(&self) -> String {
        let mut text = String::with_capacity(2 * self.counts.len());
        for (index, &count) in self.counts.iter().enumerate() {
            let mut rest = count as i64 - if index > 2 { self.counts[index - 2] as i64 } else { 0 };
            loop {
                let digit = rest as u8 % MORE;
                rest >>= DIGIT_BITS;
                // The last digit's highest bit is the sign.
                let is_last = rest == -i64::from(digit >= MORE / 2);
                text.push(char::from(b'0' + digit + if is_last { 0 } else { MORE }));
                if is_last {
                    break;
                }
            }
        }
        text
    }
}

/// As COCO stores it: `{"size": [height, width], "counts": text}`.
impl Serialize for RunLengths {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("RunLengths", 2)?;
        object.serialize_field("size", &[self.height, self.width])?;
        object.serialize_field("counts", &self.compress())?;
        object.end()
    }
}

/// Counts that have been read, and not yet checked against a size.
#[derive(Debug)]
pub struct Counts(Vec<u64>);

impl Counts {
    /// The runs of 1 in a bitmap of `[height, width]`, as rectangles that do not overlap.
    pub fn rectangles(&self, [height, width]: [u32; 2]) -> Result<Vec<Rect>, String> {
        let (total, rows) = (self.0.iter().copied().fold(0, u64::saturating_add), u64::from(height));
        if total != rows * u64::from(width) {
            return Err(format!(
                "the run lengths add up to {total}, not to the {width} x {height} pixels of their size"
            ));
        }
        let mut rectangles = Vec::new();
        let mut end = 0;
        for &[gap, run] in self.0.as_chunks().0 {
            let mut at = end + gap;
            end = at + run;
            // The end of one column, then whole columns, then the start of one.
            while at < end {
                let (column, row) = (at / rows, at % rows);
                let length = (end - at).min(rows - row);
                let columns = if length == rows { (end - at) / rows } else { 1 };
                rectangles.push(Rect::new(column as f64, row as f64, (column + columns) as f64, (row + length) as f64));
                at += columns * length;
            }
        }
        Ok(rectangles)
    }

    /// Undoes [`RunLengths::compress`].
    fn decompress(text: &[u8]) -> Option<Self> {
        const MOST_BITS: u32 = 60;

        let mut counts: Vec<u64> = Vec::new();
        let (mut number, mut bits) = (0i64, 0);
        for character in text {
            let digit = character.checked_sub(b'0').filter(|&digit| digit < 2 * MORE && bits < MOST_BITS)?;
            number |= i64::from(digit % MORE) << bits;
            bits += DIGIT_BITS;
            if digit < MORE {
                let signed = number << (i64::BITS - bits) >> (i64::BITS - bits);
                let base = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
                counts.push(base.checked_add_signed(signed)?);
                (number, bits) = (0, 0);
            }
        }
        (bits == 0).then_some(Self(counts))
    }
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CountsReader)
    }
}

struct CountsReader;

impl<'de> Visitor<'de> for CountsReader {
    type Value = Counts;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("run lengths, as a list or as compressed text")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut counts: A) -> Result<Counts, A::Error> {
        let counts = std::iter::from_fn(|| counts.next_element().transpose());
        counts.map(|count| count.map(|Whole(count)| count)).collect::<Result<_, _>>().map(Counts)
    }

    fn visit_bytes<E: Error>(self, text: &[u8]) -> Result<Counts, E> {
        Counts::decompress(text).ok_or_else(|| E::custom("the compressed run lengths are damaged"))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Counts, E> {
        self.visit_bytes(text.as_bytes())
    }
}
