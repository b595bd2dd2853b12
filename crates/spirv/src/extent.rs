//! Checks that a layout's parts are aligned and do not overlap. SPIR-V leaves that to each API, so its validator does
//! not check it.

use crate::{Layout, Shape};

/// The size and alignment of a part, without its trailing padding.
#[derive(Clone, Copy)]
struct Extent {
    /// `u64::MAX` for a run-time array.
    bytes: u64,
    widest_scalar: u64,
}

impl Layout {
    /// Checks that every scalar lies on a multiple of its size and overlaps no other, which is the least that any API
    /// asks. Every part then lies within [`size`](Self::size), or within one stride of the run-time array at the end.
    /// The error says what is wrong.
    pub fn check_parts(&self) -> Result<(), String> {
        self.extent().map(drop)
    }

    fn extent(&self) -> Result<Extent, String> {
        match self.shape {
            Shape::Scalar { scalar } | Shape::Vector { scalar, .. } => {
                Ok(Extent { bytes: self.size, widest_scalar: scalar.size().into() })
            }
            Shape::Matrix { scalar, columns, rows, stride, row_major } => {
                let (vectors, components) = if row_major { (rows, columns) } else { (columns, rows) };
                let widest_scalar = u64::from(scalar.size());
                let vector = Extent { bytes: widest_scalar * u64::from(components), widest_scalar };
                self.repeated(vector, stride.into(), Some(vectors))
            }
            Shape::Array { ref element, length, stride } => self.repeated(element.extent()?, stride, length),
            _ => {
                let mut members: Vec<_> = self.members().iter().collect();
                members.sort_by_key(|member| member.offset);
                let mut whole = Extent { bytes: 0, widest_scalar: 1 };
                for member in members {
                    let (part, offset) = (member.layout.extent()?, member.offset);
                    if offset < whole.bytes || !offset.is_multiple_of(part.widest_scalar) {
                        return Err(format!(
                            "the member of {self} at offset {offset} is misaligned or overlaps another"
                        ));
                    }
                    whole.bytes = offset.saturating_add(part.bytes);
                    whole.widest_scalar = whole.widest_scalar.max(part.widest_scalar);
                }
                Ok(whole)
            }
        }
    }

    fn repeated(&self, part: Extent, stride: u64, count: Option<u32>) -> Result<Extent, String> {
        if stride < part.bytes || !stride.is_multiple_of(part.widest_scalar) {
            return Err(format!("the stride of {stride} bytes in {self} misaligns or overlaps its elements"));
        }
        let last_start = count.map_or(u64::MAX, |count| stride.saturating_mul(count.saturating_sub(1).into()));
        Ok(Extent { bytes: last_start.saturating_add(part.bytes), ..part })
    }
}
