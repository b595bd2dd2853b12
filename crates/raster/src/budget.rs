//! Enforces an image's [`Limits`] across threads. Memory and work are counted before they are allocated or done.

use crate::{Error, Limits};
use drypoint_scene::Cancel;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The work of making a dash, apart from that of its outline.
const DASH_WORK: u64 = 60;
/// The work of making and measuring one byte of flattened outlines.
const GEOMETRY_BYTE_WORK: u64 = 2;

/// The work and memory that one image has used so far, including the scenes nested in its patterns and filters.
pub struct Account {
    pub limits: Limits,
    cancel: Cancel,
    work_limit: u64,
    work: AtomicU64,
    geometry_bytes: AtomicU64,
    texture_bytes: AtomicU64,
}

impl Account {
    /// An account for an image with this many pixels.
    pub fn new(limits: Limits, cancel: &Cancel, pixels: u64) -> Self {
        Self {
            limits,
            cancel: cancel.clone(),
            work_limit: limits.work_for(pixels),
            work: 0.into(),
            geometry_bytes: 0.into(),
            texture_bytes: 0.into(),
        }
    }

    /// Returns an error if the image has been cancelled.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.cancel.check()?)
    }

    /// Returns an error if this much more work would pass the limit.
    pub fn check_work_fits(&self, work: u64) -> Result<(), Error> {
        let limit = self.work_limit;
        if self.work_done().saturating_add(work) <= limit { Ok(()) } else { Err(Error::Work { limit }) }
    }

    /// Adds to the work done. Returns an error if that passes the limit, or if the image has been cancelled.
    pub fn spend_work(&self, work: u64) -> Result<(), Error> {
        let limit = self.work_limit;
        spend(&self.work, work, limit).ok_or(Error::Work { limit })?;
        self.check()
    }

    pub fn work_done(&self) -> u64 {
        self.work.load(Relaxed)
    }
}

/// The memory and the dashes used by one part of an image. Dropping it returns the memory to the account.
pub struct Budget<'a> {
    pub account: &'a Account,
    /// The account's limit, or a device's if that is lower.
    geometry_limit: u64,
    dashes: AtomicU64,
    geometry_bytes: AtomicU64,
    texture_bytes: AtomicU64,
}

impl<'a> Budget<'a> {
    pub fn new(account: &'a Account) -> Self {
        Self::with_geometry_limit(account, account.limits.geometry_bytes)
    }

    pub fn with_geometry_limit(account: &'a Account, geometry_limit: u64) -> Self {
        Self { account, geometry_limit, dashes: 0.into(), geometry_bytes: 0.into(), texture_bytes: 0.into() }
    }

    pub fn spend_dashes(&self, count: u64) -> Result<(), Error> {
        let limit = self.account.limits.dashes;
        spend(&self.dashes, count, limit).ok_or(Error::Dashes { limit })?;
        self.account.spend_work(count.saturating_mul(DASH_WORK))
    }

    pub fn spend_geometry(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.geometry_limit;
        spend(&self.account.geometry_bytes, bytes as u64, limit).ok_or(Error::Geometry { limit })?;
        self.geometry_bytes.fetch_add(bytes as u64, Relaxed);
        Ok(())
    }

    pub fn spend_textures(&self, bytes: u64) -> Result<(), Error> {
        let limit = self.account.limits.texture_bytes;
        spend(&self.account.texture_bytes, bytes, limit).ok_or(Error::Textures { limit })?;
        self.texture_bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// The bytes that have been counted against this budget.
    pub fn bytes(&self) -> u64 {
        self.geometry_bytes.load(Relaxed) + self.texture_bytes.load(Relaxed)
    }
}

impl Drop for Budget<'_> {
    fn drop(&mut self) {
        self.account.geometry_bytes.fetch_sub(*self.geometry_bytes.get_mut(), Relaxed);
        self.account.texture_bytes.fetch_sub(*self.texture_bytes.get_mut(), Relaxed);
    }
}

fn spend(spent: &AtomicU64, amount: u64, limit: u64) -> Option<()> {
    spent.fetch_update(Relaxed, Relaxed, |spent| spent.checked_add(amount).filter(|&sum| sum <= limit)).ok().map(drop)
}

/// Counts one thread's work and outline memory locally, and adds them to the shared [`Budget`] in batches, so that
/// threads seldom contend for it.
pub struct Meter<'a> {
    pub budget: &'a Budget<'a>,
    pending_bytes: usize,
    pending_work: u64,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget<'a>) -> Self {
        Self { budget, pending_bytes: 0, pending_work: 0 }
    }

    /// Counts bytes of outlines.
    #[inline(always)]
    pub fn add(&mut self, bytes: usize) -> Result<(), Error> {
        const BATCH_SIZE: usize = 1 << 18;
        self.pending_bytes += bytes;
        if self.pending_bytes < BATCH_SIZE { Ok(()) } else { self.settle() }
    }

    #[inline(always)]
    pub fn add_work(&mut self, work: u64) -> Result<(), Error> {
        const BATCH_SIZE: u64 = 1 << 20;
        self.pending_work = self.pending_work.saturating_add(work);
        if self.pending_work < BATCH_SIZE { Ok(()) } else { self.settle() }
    }

    /// Adds everything counted so far to the shared budget.
    #[cold]
    pub fn settle(&mut self) -> Result<(), Error> {
        let bytes = std::mem::take(&mut self.pending_bytes);
        // An array that grows by doubling can hold twice the memory that it uses.
        self.budget.spend_geometry(2 * bytes)?;
        let work = std::mem::take(&mut self.pending_work).saturating_add(bytes as u64 * GEOMETRY_BYTE_WORK);
        self.budget.account.spend_work(work)
    }
}
