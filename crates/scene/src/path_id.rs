//! Ids of stored paths, and telling a scene's own ids from those of other scenes.

use crate::Error;
use std::sync::atomic::{AtomicU64, Ordering};

/// Identifies a path that [`Scene::add_path`](crate::Scene::add_path) has stored, so that it can be drawn many times.
///
/// An id is valid in the scene that returned it, until that scene is cleared, and in clones that are made after the
/// path was added. Using it in any other scene is [`Error::UnknownPath`]. That includes a scene that its own was
/// appended to, and a deserialized copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathId {
    owner: u64,
    index: u32,
}

/// Makes the ids of one scene, and recognises them.
#[derive(Debug)]
pub(crate) struct PathIds {
    /// A number that no other scene has, which goes into each new id.
    owner: u64,
    /// One more than the index in the newest id, or 0 if this owner has made none.
    end: u32,
    /// The `owner` and `end` of each scene that this one descends from by cloning, oldest first. The ends rise.
    ancestors: Vec<(u64, u32)>,
}

impl PathIds {
    /// Returns an id for the path that has just been stored at `index`.
    #[inline]
    pub fn issue(&mut self, index: u32) -> PathId {
        self.end = index + 1;
        PathId { owner: self.owner, index }
    }

    /// Returns the index of a path, or an error if the id is not valid in this scene.
    #[inline(always)]
    pub fn index(&self, id: PathId) -> Result<u32, Error> {
        if id.owner == self.owner || self.is_inherited(id) { Ok(id.index) } else { Err(Error::UnknownPath) }
    }

    fn is_inherited(&self, id: PathId) -> bool {
        let position = self.ancestors.partition_point(|&(_, end)| end <= id.index);
        self.ancestors.get(position).is_some_and(|&(owner, _)| owner == id.owner)
    }
}

impl Default for PathIds {
    fn default() -> Self {
        static NEXT_OWNER: AtomicU64 = AtomicU64::new(0);
        Self { owner: NEXT_OWNER.fetch_add(1, Ordering::Relaxed), end: 0, ancestors: Vec::new() }
    }
}

/// A clone accepts the ids that exist so far. It has an owner of its own, because the two scenes may go on to store
/// different paths at the same index.
impl Clone for PathIds {
    fn clone(&self) -> Self {
        let mut ancestors = self.ancestors.clone();
        if self.end > 0 {
            ancestors.push((self.owner, self.end));
        }
        Self { ancestors, ..Self::default() }
    }
}
