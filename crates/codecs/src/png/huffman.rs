//! Canonical Huffman codes of bounded length, as RFC 1951 section 3.2.2 defines them.

/// A string of bits, the first in the lowest place.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    pub value: u64,
    pub length: u32,
}

impl Bits {
    pub const fn new(value: usize, length: u32) -> Self {
        Self { value: value as u64, length }
    }

    /// These bits, followed by `next`.
    #[inline(always)]
    pub const fn then(self, next: Self) -> Self {
        Self { value: self.value | next.value << self.length, length: self.length + next.length }
    }
}

/// A complete code of at most `max_length` bits for each symbol whose count is not zero.
pub(super) fn codes<const N: usize>(counts: &[u32; N], max_length: u32) -> [Bits; N] {
    let mut leaves = [Leaf::default(); N];
    let mut used = 0;
    for (symbol, &count) in counts.iter().enumerate() {
        leaves[used] = Leaf::new(count, symbol);
        used += usize::from(count != 0);
    }
    // Decoders refuse an incomplete code, and a complete one has at least two symbols.
    for symbol in (0..N).filter(|&symbol| counts[symbol] == 0).take(2usize.saturating_sub(used)) {
        leaves[used] = Leaf::new(0, symbol);
        used += 1;
    }
    let leaves = &mut leaves[..used];
    leaves.sort_unstable();

    let mut population = leaves_by_depth::<N>(leaves, max_length as usize);
    shorten(&mut population[..=max_length as usize]);

    let mut codes = [Bits::default(); N];
    let mut commonest_first = leaves.iter().rev();
    let mut next_value = [0u16; LENGTHS];
    for length in 1..=max_length as usize {
        for leaf in commonest_first.by_ref().take(population[length].into()) {
            codes[leaf.symbol()].length = length as u32;
        }
        next_value[length] = (next_value[length - 1] + population[length - 1]) << 1;
    }
    for code in codes.iter_mut().filter(|code| code.length != 0) {
        let value = &mut next_value[code.length as usize];
        code.value = (value.reverse_bits() >> (u16::BITS - code.length)).into();
        *value += 1;
    }
    codes
}

/// Deflate's codes have 0 to 15 bits.
const LENGTHS: usize = 16;

/// A symbol and its count, packed so that leaves sort quickly by count.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Leaf(u64);

impl Leaf {
    fn new(count: u32, symbol: usize) -> Self {
        Self(u64::from(count) << 16 | symbol as u64)
    }

    fn count(self) -> u64 {
        self.0 >> 16
    }

    fn symbol(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// How many of the sorted `leaves` lie at each depth of Huffman's tree. Deeper ones are counted at `max_depth`.
fn leaves_by_depth<const N: usize>(leaves: &[Leaf], max_depth: usize) -> [u16; LENGTHS] {
    #[derive(Clone, Copy)]
    struct Branch {
        weight: u64,
        parent: u16,
        leaves: u8,
    }
    // Branches are made in order of weight, so the lightest node is at the front of the leaves or of the branches.
    let mut branches = [Branch { weight: u64::MAX, parent: 0, leaves: 0 }; N];
    let (mut next_leaf, mut next_branch) = (0, 0);
    let root = leaves.len() - 2;
    for made in 0..=root {
        let mut weight = 0;
        for _ in 0..2 {
            if let Some(leaf) = leaves.get(next_leaf).filter(|leaf| leaf.count() <= branches[next_branch].weight) {
                weight += leaf.count();
                branches[made].leaves += 1;
                next_leaf += 1;
            } else {
                weight += branches[next_branch].weight;
                branches[next_branch].parent = made as u16;
                next_branch += 1;
            }
        }
        branches[made].weight = weight;
    }
    let mut population = [0; LENGTHS];
    let mut child_depths = [0u16; N];
    for (index, branch) in branches[..=root].iter().enumerate().rev() {
        child_depths[index] = if index == root { 1 } else { child_depths[usize::from(branch.parent)] + 1 };
        population[usize::from(child_depths[index]).min(max_depth)] += u16::from(branch.leaves);
    }
    population
}

/// Mends a tree whose deepest leaves were lifted to the last level, until Kraft's sum is one again.
fn shorten(population: &mut [u16]) {
    let last = population.len() - 1;
    let sum: usize = population.iter().enumerate().map(|(depth, &leaves)| usize::from(leaves) << (last - depth)).sum();
    for _ in 1 << last..sum {
        // A leaf of the last level becomes the sibling of the deepest leaf above it, which frees one unit of the sum.
        let depth = population[..last].iter().rposition(|&leaves| leaves != 0).expect("the symbols fit in the tree");
        population[last] -= 1;
        population[depth] -= 1;
        population[depth + 1] += 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_huffman_s_when_they_fit() {
        assert_eq!(codes(&[45, 13, 12, 0, 16, 9, 5], 7).map(|code| code.length), [1, 3, 3, 0, 3, 4, 4]);
    }

    #[test]
    fn skewed_counts_give_a_complete_code_within_the_bound() {
        let counts: [u32; 19] = std::array::from_fn(|symbol| 1 << symbol);
        let lengths = codes(&counts, 7).map(|code| code.length);
        assert!(lengths.iter().all(|length| (1..=7).contains(length)));
        assert_eq!(lengths.iter().map(|length| 128 >> length).sum::<u32>(), 128);
    }
}
