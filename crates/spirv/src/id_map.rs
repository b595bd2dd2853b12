//! A map from result ids to values.

use crate::Id;

/// Values for some of a module's ids, found in constant time.
#[derive(Clone, Debug)]
pub(crate) struct IdMap<T> {
    /// For each id, one more than its index in `values`, or zero. Zeroed pages cost nothing until they are touched.
    slots: Vec<u32>,
    values: Vec<T>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<T> IdMap<T> {
    pub fn new(bound: u32) -> Self {
        Self { slots: vec![0; bound as usize], values: Vec::new() }
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.values.get((*self.slots.get(id as usize)? as usize).checked_sub(1)?)
    }

    /// Ignores an id past the bound.
    pub fn insert(&mut self, id: Id, value: T) {
        if let Some(slot) = self.slots.get_mut(id as usize) {
            self.values.push(value);
            *slot = self.values.len() as u32;
        }
    }
}
