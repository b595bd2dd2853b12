//! Arrays that overlap in host memory, in a job that works in place.
//!
//! Two arguments that are the same array share their memory on the device, as two that are the same tensor do. Where
//! that cannot be done, an argument that is only read gets a copy from before the run, as in NumPy, and two that are
//! written are an error: the writes through one of them would be lost.

use std::ops::Range;

use drypoint_spirv::Layout;

use crate::{ArgumentFault, Result, TextureFormat};

/// How an array's bytes are converted when the array fills a whole parameter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversion<'a> {
    /// They are copied unchanged.
    Verbatim,
    /// They are given the padding of this type.
    Padded(&'a Layout),
    /// They become the texels of a storage image of this format and size.
    Texels(TextureFormat, [u32; 3]),
}

/// The host memory of one input array, and how the kernel uses it.
pub(super) struct HostRange<'a> {
    pub name: &'a str,
    /// The parameter's place among those that the job stages.
    pub owner: usize,
    pub addresses: Range<usize>,
    pub writes: bool,
    /// `None` if it cannot share: it is one member of several, or is sampled.
    pub conversion: Option<Conversion<'a>>,
}

impl HostRange<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start < other.addresses.end && other.addresses.start < self.addresses.end
    }

    fn can_share_with(&self, other: &Self) -> bool {
        match self.conversion.filter(|_| self.conversion == other.conversion) {
            Some(Conversion::Verbatim) => {
                self.addresses.start == other.addresses.start || (self.writes && other.writes)
            }
            Some(_) => self.addresses == other.addresses,
            None => false,
        }
    }
}

/// Where a parameter's bytes are placed on the device.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// Identifies the buffer, by the index of one of the parameters that share it.
    pub buffer: usize,
    pub offset: usize,
}

/// Places each of `count` parameters in a buffer.
pub(super) fn placements(count: usize, ranges: &[HostRange<'_>]) -> Result<Vec<Placement>> {
    let mut placements: Vec<_> = (0..count).map(|buffer| Placement { buffer, offset: 0 }).collect();
    for (index, range) in ranges.iter().enumerate() {
        for earlier in ranges[..index].iter().filter(|it| it.overlaps(range) && (it.writes || range.writes)) {
            if range.can_share_with(earlier) {
                let (joining, joined) = (placements[range.owner].buffer, placements[earlier.owner].buffer);
                placements
                    .iter_mut()
                    .filter(|placement| placement.buffer == joining)
                    .for_each(|placement| placement.buffer = joined);
            } else if range.writes && earlier.writes {
                return Err(ArgumentFault::Overlaps { other: earlier.name.into() }.of(range.name));
            }
        }
    }
    for range in ranges.iter().filter(|range| range.conversion.is_some()) {
        let sharers = ranges.iter().filter(|other| placements[other.owner].buffer == placements[range.owner].buffer);
        let first = sharers.map(|other| other.addresses.start).min().unwrap_or(range.addresses.start);
        placements[range.owner].offset = range.addresses.start - first;
    }
    Ok(placements)
}
