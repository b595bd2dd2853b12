//! Arrays of records, such as NumPy's structured arrays, and how they lie in a block.

use drypoint_spirv::{Layout, ScalarKind, Shape};

use crate::program::packing;
use crate::{ArgumentFault, Element};

/// The type of each item in an array of records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// In bytes.
    pub size: usize,
    /// The offset and the type of each scalar, in the order of memory. Raw bytes have none.
    pub scalars: Vec<(usize, Element)>,
}

impl Record {
    /// The offset and type of each scalar in an endless array of these.
    pub(super) fn repeated(&self) -> impl Iterator<Item = (usize, Element)> {
        let starts = (0..).step_by(self.size.max(1)).take_while(|_| !self.scalars.is_empty());
        starts.flat_map(|start: usize| self.scalars.iter().map(move |&(offset, element)| (start + offset, element)))
    }

    /// Checks `count` records against a layout. Returns `None` if their bytes can be copied as they are. Otherwise the
    /// scalars are copied one by one, and it returns the length of the layout's run-time array.
    pub(super) fn fit(&self, layout: &Layout, count: usize) -> Result<Option<usize>, ArgumentFault> {
        if self.scalars.is_empty() {
            return Ok(None);
        }
        let (fixed, item) =
            (packing::scalar_count(layout), packing::tail(layout).map_or(0, |it| packing::scalar_count(it.item)));
        let spare = count.saturating_mul(self.scalars.len()).checked_sub(fixed);
        let length =
            spare.filter(|&spare| spare >= item && spare.is_multiple_of(item)).map(|spare| spare / item.max(1));
        // Both sides repeat, so a few records decide it.
        let enough = 2 * self.scalars.len() + 2;
        if let Some(length) = length {
            let wanted = scalars(layout, length.min(enough));
            let pairs = || wanted.iter().zip(self.repeated());
            if pairs().all(|(&(_, wanted), (_, given))| is_like(wanted, given)) {
                let is_in_place = pairs().all(|(&(wanted, _), (given, _))| wanted == given);
                return Ok((!is_in_place).then_some(length));
            }
        }
        let stride = if let Shape::Array { stride, .. } = packing::unwrapped(layout).shape {
            stride as usize
        } else {
            self.size
        };
        let has_same_period = count == 1 || stride.is_multiple_of(self.size) || self.size.is_multiple_of(stride);
        let bytes = count.saturating_mul(self.size);
        let mut given = scalars(layout, enough).into_iter().filter(|&(offset, _)| offset < bytes);
        if has_same_period && given.all(|(offset, element)| self.can_hold(offset % self.size, element)) {
            return Ok(None);
        }
        let shown: Vec<_> =
            self.scalars.iter().take(8).map(|(offset, element)| format!("{element} at {offset}")).collect();
        let more = if self.scalars.len() > shown.len() { ", ..." } else { "" };
        let found = format!("{count} records of {} bytes ({}{more})", self.size, shown.join(", "));
        Err(ArgumentFault::wrong_type(
            format!("the scalars of {}, in order or at their offsets", packing::unwrapped(layout)),
            found,
        ))
    }

    /// Whether a record has a scalar of this type at `offset`, or only padding there.
    fn can_hold(&self, offset: usize, wanted: Element) -> bool {
        let next = self.scalars.partition_point(|&(start, element)| start + element.size() <= offset);
        self.scalars.get(next).is_none_or(|&(start, given)| {
            start >= offset + wanted.size() || (start == offset && is_like(wanted, given))
        })
    }
}

/// Integers of one width hold the same bits whatever their sign.
fn is_like(one: Element, other: Element) -> bool {
    one.size() == other.size() && (one.kind() == ScalarKind::Float) == (other.kind() == ScalarKind::Float)
}

/// The offset and type of each scalar of a layout whose run-time array has `length` items.
fn scalars(layout: &Layout, length: usize) -> Vec<(usize, Element)> {
    let mut all = Vec::new();
    packing::for_each_vector(layout, 0, length, &mut |offset, scalar, components| {
        let element = Element::of(scalar).unwrap_or(Element::U8);
        all.extend((0..components).map(|component| (offset + component * scalar.size() as usize, element)));
    });
    all
}
