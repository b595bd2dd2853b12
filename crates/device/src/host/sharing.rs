//! Arrays that overlap in host memory, in a job that works in place.
//!
//! Two arguments that are the same array share their memory on the device, as two that are the same tensor do. Where
//! that cannot be done, an argument that is only read gets a copy from before the run, as in NumPy, and two that are
//! written are an error: the writes through one of them would be lost.

use std::ops::Range;

use drypoint_spirv::Layout;

use crate::{Fault, Result, TextureFormat};

/// How an array's bytes become the whole of a parameter's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form<'a> {
    /// As they are.
    Verbatim,
    /// With the padding of this type.
    Padded(&'a Layout),
    /// As the texels of a storage image of this format and size.
    Texels(TextureFormat, [u32; 3]),
}

/// One input array.
pub(super) struct Claim<'a> {
    pub name: &'a str,
    /// The parameter's place among those that the job stages.
    pub owner: usize,
    pub addresses: Range<usize>,
    pub writes: bool,
    /// `None` if it cannot share: it is one member of several, or is sampled.
    pub form: Option<Form<'a>>,
}

impl Claim<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start < other.addresses.end && other.addresses.start < self.addresses.end
    }

    fn can_share_with(&self, other: &Self) -> bool {
        match self.form.filter(|_| self.form == other.form) {
            Some(Form::Verbatim) => self.addresses.start == other.addresses.start || (self.writes && other.writes),
            Some(_) => self.addresses == other.addresses,
            None => false,
        }
    }
}

/// Where a parameter's bytes lie.
#[derive(Clone, Copy)]
pub(super) struct Home {
    /// A parameter's place, the same for all that share one buffer.
    pub buffer: usize,
    pub offset: usize,
}

/// The home of each of `count` parameters.
pub(super) fn homes(count: usize, claims: &[Claim<'_>]) -> Result<Vec<Home>> {
    let mut homes: Vec<_> = (0..count).map(|buffer| Home { buffer, offset: 0 }).collect();
    for (index, claim) in claims.iter().enumerate() {
        for earlier in claims[..index].iter().filter(|it| it.overlaps(claim) && (it.writes || claim.writes)) {
            if claim.can_share_with(earlier) {
                let (joining, joined) = (homes[claim.owner].buffer, homes[earlier.owner].buffer);
                homes.iter_mut().filter(|home| home.buffer == joining).for_each(|home| home.buffer = joined);
            } else if claim.writes && earlier.writes {
                return Err(Fault::Overlaps { other: earlier.name.into() }.of(claim.name));
            }
        }
    }
    for claim in claims.iter().filter(|claim| claim.form.is_some()) {
        let sharers = claims.iter().filter(|other| homes[other.owner].buffer == homes[claim.owner].buffer);
        let first = sharers.map(|other| other.addresses.start).min().unwrap_or(claim.addresses.start);
        homes[claim.owner].offset = claim.addresses.start - first;
    }
    Ok(homes)
}
