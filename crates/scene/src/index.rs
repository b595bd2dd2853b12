//! A spatial index of a scene's commands, so that a small window of a large scene costs only what it shows.
//!
//! It is a bounding volume hierarchy that splits at the median, which stays balanced however unevenly the shapes are
//! spread. Node `i` has the children `2 i + 1` and `2 i + 2`, and each takes half of its parent's entries.

use kurbo::Rect;
use std::sync::OnceLock;

/// A node with at most this many entries has no children.
const LEAF_ENTRIES: usize = 16;
/// Reading this many commands in turn takes only a few microseconds, so a smaller scene gets no index.
const FEWEST_COMMANDS: usize = 1024;
/// A search gives up once it has found more than one command in this many: reading them all is then about as fast.
const WORTHWHILE_SHARE: usize = 4;

/// An index that is built when it is needed for the second time. Building it costs about as much as reading every
/// command ten times, which a scene that is drawn once would never earn back.
#[derive(Clone, Debug, Default)]
pub(crate) struct LazyIndex {
    was_wanted: OnceLock<()>,
    tree: OnceLock<Tree>,
}

impl LazyIndex {
    /// Forgets the index, because the scene has changed.
    #[inline]
    pub(crate) fn invalidate(&mut self) {
        if self.was_wanted.take().is_some() {
            self.tree.take();
        }
    }

    /// Sets `found` to the indices, in order, of the `bounds` that touch `area`. All of them lie within `extent`.
    ///
    /// Returns false if it did not search, because reading every command is as fast.
    pub(crate) fn search(
        &self,
        bounds: impl ExactSizeIterator<Item = Rect>,
        extent: Rect,
        area: Rect,
        found: &mut Vec<u32>,
    ) -> bool {
        let count = bounds.len();
        let seen = extent.intersect(area);
        let is_mostly_seen = seen.width() >= 0.7 * extent.width() && seen.height() >= 0.7 * extent.height();
        if count < FEWEST_COMMANDS || !area.is_finite() || is_mostly_seen || self.was_wanted.set(()).is_ok() {
            return false;
        }
        let tree = self.tree.get_or_init(|| Tree::new(bounds));
        found.clear();
        let is_complete = tree.search(0, &tree.entries, &Bounds::around(area), count / WORTHWHILE_SHARE, found);
        if is_complete {
            found.sort_unstable();
        }
        is_complete
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

impl Bounds {
    /// Rounds outwards. A side that is NaN, because a transform overflowed, becomes infinite.
    fn around(rectangle: Rect) -> Self {
        Self {
            low: [rectangle.x0, rectangle.y0].map(|low| (low as f32).next_down().max(f32::NEG_INFINITY)),
            high: [rectangle.x1, rectangle.y1].map(|high| (high as f32).next_up().min(f32::INFINITY)),
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: [0, 1].map(|axis| self.low[axis].min(other.low[axis])),
            high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    bounds: Bounds,
    command: u32,
}

#[derive(Clone, Debug)]
struct Tree {
    nodes: Vec<Bounds>,
    entries: Vec<Entry>,
}

impl Tree {
    fn new(bounds: impl Iterator<Item = Rect>) -> Self {
        let bounds = bounds.map(Bounds::around);
        let mut entries: Vec<Entry> = bounds.zip(0..).map(|(bounds, command)| Entry { bounds, command }).collect();
        let mut nodes = vec![Bounds::default(); 2 * entries.len().div_ceil(LEAF_ENTRIES).next_power_of_two()];
        build(&mut nodes, 0, &mut entries);
        Self { nodes, entries }
    }

    /// Appends the commands under `node` that touch `area`. Returns false as soon as there are more than `most`.
    fn search(&self, node: usize, entries: &[Entry], area: &Bounds, most: usize, found: &mut Vec<u32>) -> bool {
        if !self.nodes[node].overlaps(area) {
            return true;
        }
        if entries.len() <= LEAF_ENTRIES {
            found.extend(entries.iter().filter(|entry| entry.bounds.overlaps(area)).map(|entry| entry.command));
            return found.len() <= most;
        }
        let (first, second) = entries.split_at(entries.len() / 2);
        self.search(2 * node + 1, first, area, most, found) && self.search(2 * node + 2, second, area, most, found)
    }
}

/// Orders `entries` and writes the bounds of `node` and of all below it.
fn build(nodes: &mut [Bounds], node: usize, entries: &mut [Entry]) {
    if entries.len() <= LEAF_ENTRIES {
        nodes[node] = entries.iter().map(|entry| entry.bounds).reduce(Bounds::union).unwrap_or_default();
        return;
    }
    // Splitting by each of the four sides in turn also parts large shapes from small ones.
    let depth = (node + 1).ilog2() as usize;
    let side = |entry: &Entry| [entry.bounds.low, entry.bounds.high][depth / 2 % 2][depth % 2];
    let middle = entries.len() / 2;
    entries.select_nth_unstable_by(middle, |a, b| side(a).total_cmp(&side(b)));
    let (first, second) = entries.split_at_mut(middle);
    build(nodes, 2 * node + 1, first);
    build(nodes, 2 * node + 2, second);
    nodes[node] = nodes[2 * node + 1].union(nodes[2 * node + 2]);
}
