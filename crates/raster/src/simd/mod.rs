//! SIMD vectors of 16 lanes, whatever the processor's own width, and the helpers that the stages share.

mod arch;
mod arrays;

pub use arch::{four_rows, mul_q15, permute, permute_low, prefetch, stream, stream_fence};
pub use arrays::{Arrays, allocate_for, at_least, load, store};
pub use fearless_simd::dispatch;
pub use fearless_simd::prelude::*;
pub use fearless_simd_macros::simd;

pub const LANES: usize = 16;

pub type Floats<S> = fearless_simd::f32x16<S>;
pub type Ints<S> = fearless_simd::i32x16<S>;
pub type Words<S> = fearless_simd::u32x16<S>;
pub type Halves<S> = fearless_simd::i16x32<S>;
pub type Flags<S> = fearless_simd::mask32x16<S>;

/// A vector stored in memory, aligned to fill one cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [u32; LANES]);

impl Block {
    #[inline(always)]
    pub fn words<S: Simd>(&self, s: S) -> Words<S> {
        Words::load_array_ref(s, &self.0)
    }

    #[inline(always)]
    pub fn floats<S: Simd>(&self, s: S) -> Floats<S> {
        self.words(s).bitcast()
    }

    #[inline(always)]
    pub fn set_words<S: Simd>(&mut self, words: Words<S>) {
        words.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn set_floats<S: Simd>(&mut self, floats: Floats<S>) {
        self.set_words(floats.bitcast());
    }
}

#[inline(always)]
pub fn splat<S: Simd>(s: S, value: f32) -> Floats<S> {
    Floats::splat(s, value)
}

/// The index of each lane.
#[inline(always)]
pub fn lane_numbers<S: Simd>(s: S) -> Ints<S> {
    Ints::load_array(s, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Sixteen bytes, one in each lane.
#[inline(always)]
pub fn widen_bytes<S: Simd>(s: S, bytes: &[u8]) -> Ints<S> {
    let bytes = &bytes[..LANES];
    Ints::from_fn(s, |lane| bytes[lane].into())
}

/// The first `count` lanes.
#[inline(always)]
pub fn first_lanes<S: Simd>(s: S, count: usize) -> Flags<S> {
    lane_numbers(s).simd_lt(count.min(LANES) as i32)
}

/// One round of a transpose: rotates the bits of every element's index right by one.
#[inline(always)]
pub fn unzip<S: Simd, V: SimdBase<S>, const N: usize>(vectors: [V; N]) -> [V; N] {
    let mut out = vectors;
    for i in 0..N / 2 {
        (out[i], out[i + N / 2]) = vectors[2 * i].deinterleave(vectors[2 * i + 1]);
    }
    out
}

#[inline(always)]
pub fn transpose<S: Simd>(vectors: [Words<S>; LANES]) -> [Words<S>; LANES] {
    unzip(unzip(unzip(unzip(vectors))))
}

/// Sixteen vectors in the plane.
#[derive(Clone, Copy)]
pub struct Pairs<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
}

impl<S: Simd> Pairs<S> {
    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x.mul_add(other.x, self.y * other.y)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Floats<S> {
        self.x.mul_sub(other.y, self.y * other.x)
    }

    #[inline(always)]
    pub fn length_squared(self) -> Floats<S> {
        self.dot(self)
    }

    /// `|x| + |y|`
    #[inline(always)]
    pub fn size(self) -> Floats<S> {
        self.x.abs() + self.y.abs()
    }

    #[inline(always)]
    pub fn scale(self, factor: impl SimdInto<Floats<S>, S>) -> Self {
        let factor = factor.simd_into(self.x.simd);
        Self { x: self.x * factor, y: self.y * factor }
    }

    /// `self * factor + term`
    #[inline(always)]
    pub fn scale_add(self, factor: impl SimdInto<Floats<S>, S>, term: Self) -> Self {
        let factor = factor.simd_into(self.x.simd);
        Self { x: self.x.mul_add(factor, term.x), y: self.y.mul_add(factor, term.y) }
    }

    /// A quarter turn, from the x axis towards the y axis.
    #[inline(always)]
    pub fn turned(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// `self` where `condition` holds, and elsewhere `other`.
    #[inline(always)]
    pub fn or(self, condition: Flags<S>, other: Self) -> Self {
        Self { x: condition.select(self.x, other.x), y: condition.select(self.y, other.y) }
    }

    #[inline(always)]
    pub fn permute(self, index: Ints<S>) -> Self {
        Self { x: permute(self.x, index), y: permute(self.y, index) }
    }

    #[inline(always)]
    pub fn zero(s: S) -> Self {
        Self { x: splat(s, 0.0), y: splat(s, 0.0) }
    }
}

impl<S: Simd> std::ops::Add for Pairs<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Simd> std::ops::Sub for Pairs<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Simd> std::ops::Neg for Pairs<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}

/// Turns 16 parents, each with some number of children, into dense vectors of children in order.
///
/// This replaces short loops whose length depends on the data: the steps of a curve, the points of a join.
pub struct Expand<S: Simd> {
    /// For each parent, how many children it and those before it have.
    pub ends: Ints<S>,
    pub total: usize,
}

impl<S: Simd> Expand<S> {
    #[inline(always)]
    pub fn new(counts: Ints<S>) -> Self {
        let mut ends = counts;
        ends += ends.shift_elements_right::<1>(0);
        ends += ends.shift_elements_right::<2>(0);
        ends += ends.shift_elements_right::<4>(0);
        ends += ends.shift_elements_right::<8>(0);
        Self { ends, total: ends[LANES - 1] as usize }
    }

    /// For the 16 children from `first`: the lane of the parent, and how many of its children come later.
    #[inline(always)]
    pub fn children(&self, first: usize) -> (Ints<S>, Floats<S>) {
        let s = self.ends.simd;
        let child = lane_numbers(s) + first as i32;
        let mut parent = Ints::splat(s, 0);
        for step in [8, 4, 2, 1] {
            let end: Ints<S> = permute(self.ends.bitcast(), parent | (step - 1)).bitcast();
            parent = end.simd_le(child).select(parent | step, parent);
        }
        let end: Ints<S> = permute(self.ends.bitcast(), parent).bitcast();
        (parent, (end - child - 1).to_float())
    }
}
