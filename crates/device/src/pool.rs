//! The blocks of memory that a device's [`Workspace`](crate::Workspace) has allocated.

use std::collections::HashMap;
use std::sync::Arc;

use crate::backend::Image;
use crate::memory::Memory;
use crate::{Dimension, TextureFormat};

/// Blocks of one kind, by what they were made for.
pub(crate) struct Pool<Key, Block>(pub HashMap<Key, Vec<Arc<Block>>>);

impl<Key, Block> Default for Pool<Key, Block> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

pub(crate) fn is_idle<Block>(block: &Arc<Block>) -> bool {
    Arc::strong_count(block) == 1
}

impl<Key, Block> Pool<Key, Block> {
    pub fn idle(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.0.values().flatten().filter(|block| is_idle(block))
    }

    pub fn trim(&mut self) {
        self.0.retain(|_, blocks| {
            blocks.retain(|block| !is_idle(block));
            !blocks.is_empty()
        });
    }
}

#[derive(Default)]
pub(crate) struct Pools {
    pub buffers: Pool<usize, Memory>,
    pub images: Pool<(TextureFormat, Dimension, [u32; 3]), Image>,
    pub allocations: u64,
    /// Bytes allocated since idle blocks were last counted, which takes time.
    pub unchecked: u64,
}
