//! What a file shares with the SVG images inside it: the options, the report, and what has been spent of the limits.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use drypoint_codecs::file;
use drypoint_scene::Cancel;
use drypoint_text::FontLibrary;
use foldhash::HashMap;

use crate::error::Result;
use crate::report::Report;
use crate::{Document, LimitError, Options};

pub(crate) struct Session<'a> {
    pub options: &'a Options,
    pub fonts: &'a FontLibrary,
    pub report: Report,
    /// The font families that text has used.
    pub families: RefCell<BTreeSet<String>>,
    cancel: &'a Cancel,
    expansion_bytes: Cell<u64>,
    linked_bytes: Cell<u64>,
    image_pixels: Cell<u64>,
    charges: Cell<u32>,
    files: RefCell<HashMap<PathBuf, Rc<[u8]>>>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, fonts: &'a FontLibrary, cancel: &'a Cancel) -> Self {
        Self {
            options,
            fonts,
            report: Report::new(options.strictness),
            families: RefCell::default(),
            cancel,
            expansion_bytes: Cell::new(0),
            linked_bytes: Cell::new(0),
            image_pixels: Cell::new(0),
            charges: Cell::new(0),
            files: RefCell::default(),
        }
    }

    /// Counts work against the limit on expansion (see [`cost`](crate::limits::cost)), and now and then looks whether
    /// the caller has cancelled.
    #[inline]
    pub fn charge(&self, bytes: u64) -> Result {
        const CHARGES_BETWEEN_CHECKS: u32 = 256;
        const LARGE_CHARGE: u64 = 1 << 14;
        self.charges.set(self.charges.get().wrapping_add(1));
        if self.charges.get().is_multiple_of(CHARGES_BETWEEN_CHECKS) || bytes >= LARGE_CHARGE {
            self.cancel.check()?;
        }
        spend(&self.expansion_bytes, bytes, self.options.limits.expansion_bytes, LimitError::Expansion)
    }

    /// What is left of the limit on expansion.
    pub fn remaining(&self) -> u64 {
        self.options.limits.expansion_bytes.saturating_sub(self.expansion_bytes.get())
    }

    pub fn charge_pixels(&self, pixels: u64) -> Result {
        self.cancel.check()?;
        spend(&self.image_pixels, pixels, self.options.limits.image_pixels, LimitError::ImagePixels)
    }

    /// The bytes of a file that a link has led to. Each file is read once.
    pub fn read(&self, path: PathBuf) -> Result<Rc<[u8]>> {
        if let Some(known) = self.files.borrow().get(&path) {
            return Ok(known.clone());
        }
        let limit = self.options.limits.file_bytes;
        let bytes: Rc<[u8]> =
            file::read_at_most(&path, limit.saturating_sub(self.linked_bytes.get()).saturating_add(1))?.into();
        spend(&self.linked_bytes, bytes.len() as u64, limit, LimitError::LinkedBytes)?;
        self.files.borrow_mut().insert(path, bytes.clone());
        Ok(bytes)
    }

    /// Adds to `document` what was learnt while it was read.
    pub fn finish(self, document: Document) -> Result<Document> {
        Ok(Document {
            warnings: self.report.finish()?,
            links: self.files.take().into_keys().collect(),
            fonts: self.families.take().into_iter().collect(),
            ..document
        })
    }
}

#[inline]
fn spend(spent: &Cell<u64>, amount: u64, limit: u64, error: fn(u64) -> LimitError) -> Result {
    spent.set(spent.get().saturating_add(amount));
    if spent.get() > limit { Err(error(limit).into()) } else { Ok(()) }
}

/// Runs one level of a recursion that follows a file's nesting, on a new stack if little is left of this one.
#[inline]
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    /// Enough for the deepest work that does not come through here again: a nested CSS value, or drawing a glyph.
    const NEEDED_BYTES: usize = 192 << 10;
    const NEW_STACK_BYTES: usize = 2 << 20;
    stacker::maybe_grow(NEEDED_BYTES, NEW_STACK_BYTES, level)
}
