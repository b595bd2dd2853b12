//! The styles that were computed last. Siblings often repeat the same declarations, and then share one style.

use std::hash::{BuildHasher, Hasher};

use super::declaration::Declaration;
use super::properties::Style;

const SLOTS: usize = 64;

struct Entry<'a> {
    parent: Style,
    declarations: Vec<Declaration<'a>>,
    computed: Style,
}

/// A direct-mapped cache from a parent's style and a list of declarations to the style that they give.
pub(super) struct RecentStyles<'a>([Option<Entry<'a>>; SLOTS]);

impl Default for RecentStyles<'_> {
    fn default() -> Self {
        Self([const { None }; SLOTS])
    }
}

impl<'a> RecentStyles<'a> {
    /// Where the style for these declarations is kept.
    pub fn slot(declarations: &[Declaration]) -> usize {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        declarations.iter().for_each(|declaration| hasher.write(declaration.value.as_bytes()));
        hasher.finish() as usize % SLOTS
    }

    pub fn get(&self, slot: usize, parent: &Style, declarations: &[Declaration<'a>]) -> Option<&Style> {
        let entry = self.0[slot].as_ref()?;
        (entry.parent.shares_all_with(parent) && entry.declarations == declarations).then_some(&entry.computed)
    }

    pub fn put(&mut self, slot: usize, parent: &Style, declarations: &[Declaration<'a>], computed: &Style) {
        let mut list = self.0[slot].take().map(|entry| entry.declarations).unwrap_or_default();
        declarations.clone_into(&mut list);
        self.0[slot] = Some(Entry { parent: parent.clone(), declarations: list, computed: computed.clone() });
    }
}
