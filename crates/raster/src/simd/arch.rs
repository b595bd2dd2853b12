//! The operations that `fearless_simd` lacks: a 32-bit permute, part of a transpose, a rounding fixed-point product, a
//! prefetch and a non-temporal store. Each has a portable fallback with the same result.

#![allow(unsafe_code)]

use super::{Block, Floats, Halves, Ints, LANES, Words};
use fearless_simd::{prelude::*, u8x64, u32x4};

/// `out[lane] = values[index[lane]]`, for indices below 16.
#[inline(always)]
pub fn permute<S: Simd>(values: Floats<S>, index: Ints<S>) -> Floats<S> {
    let s = values.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = s.level().as_avx512() {
        return Floats::load_array(s, x86::permute_avx512(avx512, values.to_array(), index.to_array()));
    } else if let Some(avx2) = s.level().as_avx2() {
        return Floats::load_array(s, x86::permute_avx2(avx2, values.to_array(), index.to_array()));
    }
    values.swizzle_dyn((index * 0x0404_0404 + Ints::splat(s, 0x0302_0100)).to_bytes())
}

/// [`permute`] for indices below 8, which is much cheaper with 256-bit vectors.
#[inline(always)]
pub fn permute_low<S: Simd>(values: Floats<S>, index: Ints<S>) -> Floats<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = values.simd.level().as_avx2().filter(|_| values.simd.level().as_avx512().is_none()) {
        return Floats::load_array(values.simd, x86::permute_low_avx2(avx2, values.to_array(), index.to_array()));
    }
    permute(values, index)
}

/// Rows `4 * quarter..` of the transpose of sixteen columns.
///
/// The loads put every fourth column side by side, so no shuffle crosses 128 bits and few registers are in use at once.
#[inline(always)]
pub fn four_rows<S: Simd>(s: S, columns: &[Block; LANES], quarter: usize) -> [Words<S>; 4] {
    let (columns, quarter): (&[[[u32; 4]; 4]; LANES], _) = (bytemuck::cast_ref(columns), quarter % 4);
    let rows: [[u32; LANES]; 4] = 'rows: {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = s.level().as_avx512() {
            break 'rows x86::four_rows_avx512(avx512, columns, quarter);
        } else if let Some(avx2) = s.level().as_avx2() {
            break 'rows x86::four_rows_avx2(avx2, columns, quarter);
        }
        let mut rows = [[0; LANES]; 4];
        for (x, group) in (0..LANES).step_by(4).zip(columns.as_chunks::<4>().0) {
            let even =
                u32x4::load_array_ref(s, &group[0][quarter]).interleave(u32x4::load_array_ref(s, &group[2][quarter]));
            let odd =
                u32x4::load_array_ref(s, &group[1][quarter]).interleave(u32x4::load_array_ref(s, &group[3][quarter]));
            let (upper, lower) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            for (row, part) in rows.iter_mut().zip(&[upper.0, upper.1, lower.0, lower.1]) {
                part.store_slice(&mut row[x..x + 4]);
            }
        }
        rows
    };
    let [a, b, c, d] = rows;
    [Words::load_array(s, a), Words::load_array(s, b), Words::load_array(s, c), Words::load_array(s, d)]
}

/// `a * b / 32768`, rounded to the nearest.
#[inline(always)]
pub fn mul_q15<S: Simd>(a: Halves<S>, b: Halves<S>) -> Halves<S> {
    let (s, a, b) = (a.simd, a.to_array(), b.to_array());
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = s.level().as_avx512() {
        return Halves::load_array(s, x86::mul_q15_avx512(avx512, a, b));
    } else if let Some(avx2) = s.level().as_avx2() {
        return Halves::load_array(s, x86::mul_q15_avx2(avx2, a, b));
    } else if let Some(sse4) = s.level().as_sse4_2() {
        return Halves::load_array(s, x86::mul_q15_sse4(sse4, a, b));
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(neon) = s.level().as_neon() {
        return Halves::load_array(s, arm::mul_q15(neon, a, b));
    }
    Halves::from_fn(s, |lane| ((i32::from(a[lane]) * i32::from(b[lane]) + 0x4000) >> 15) as i16)
}

/// Starts to bring the cache line that holds `items[at]` into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: SSE is part of every x86-64 processor, and a prefetch of any address is harmless.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, at);
}

/// Writes a cache line without reading it first, if `to` is aligned to one. [`stream_fence`] must follow before the
/// borrow of the memory ends.
#[inline(always)]
pub fn stream<S: Simd>(bytes: u8x64<S>, to: &mut [u8; 64]) {
    #[cfg(target_arch = "x86_64")]
    if bytes.simd.level().as_avx2().is_some() && to.as_ptr().addr().is_multiple_of(64) {
        use {bytemuck::cast, std::arch::x86_64::*};
        let to = to.as_mut_ptr();
        // SAFETY: the level proves that the instructions exist, and `to` is 64 writable bytes, aligned to 64.
        return unsafe {
            if bytes.simd.level().as_avx512().is_some() {
                _mm512_stream_si512(to.cast(), cast(bytes.to_array()));
            } else {
                let [low, high]: [__m256i; 2] = cast(bytes.to_array());
                _mm256_stream_si256(to.cast(), low);
                _mm256_stream_si256(to.add(32).cast(), high);
            }
        };
    }
    bytes.store_array(to);
}

/// Orders the stores of [`stream`] before all later ones.
pub fn stream_fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of every x86-64 processor.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use bytemuck::cast;
    use fearless_simd::kernel;
    use std::arch::x86_64::*;

    kernel!(
        #[inline(always)]
        pub fn permute_avx512(_level: Avx512, values: [f32; 16], index: [i32; 16]) -> [f32; 16] {
            cast(_mm512_permutexvar_ps(cast(index), cast(values)))
        }
    );
    kernel!(
        #[inline(always)]
        pub fn permute_avx2(_level: Avx2, values: [f32; 16], index: [i32; 16]) -> [f32; 16] {
            let ([low, high], index): ([__m256; 2], [__m256i; 2]) = (cast(values), cast(index));
            let half = |index| {
                let is_high = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(index));
                _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, index), _mm256_permutevar8x32_ps(high, index), is_high)
            };
            cast([half(index[0]), half(index[1])])
        }
    );
    kernel!(
        #[inline(always)]
        pub fn permute_low_avx2(_level: Avx2, values: [f32; 16], index: [i32; 16]) -> [f32; 16] {
            let ([low, _], index): ([__m256; 2], [__m256i; 2]) = (cast(values), cast(index));
            cast([_mm256_permutevar8x32_ps(low, index[0]), _mm256_permutevar8x32_ps(low, index[1])])
        }
    );
    kernel!(
        #[inline(always)]
        pub fn four_rows_avx512(_level: Avx512, columns: &[[[u32; 4]; 4]; 16], quarter: usize) -> [[u32; 16]; 4] {
            let pair = |x: usize| _mm256_set_m128i(cast(columns[x + 4][quarter]), cast(columns[x][quarter]));
            let four = |x: usize| _mm512_inserti64x4::<1>(_mm512_castsi256_si512(pair(x)), pair(x + 8));
            let (a, b, c, d) = (four(0), four(1), four(2), four(3));
            let (ab_upper, ab_lower) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
            let (cd_upper, cd_lower) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
            cast([
                _mm512_unpacklo_epi64(ab_upper, cd_upper),
                _mm512_unpackhi_epi64(ab_upper, cd_upper),
                _mm512_unpacklo_epi64(ab_lower, cd_lower),
                _mm512_unpackhi_epi64(ab_lower, cd_lower),
            ])
        }
    );
    kernel!(
        #[inline(always)]
        pub fn four_rows_avx2(_level: Avx2, columns: &[[[u32; 4]; 4]; 16], quarter: usize) -> [[u32; 16]; 4] {
            let pair = |x: usize| _mm256_set_m128i(cast(columns[x + 4][quarter]), cast(columns[x][quarter]));
            let mut rows = [[_mm256_setzero_si256(); 2]; 4];
            for (half, x) in [0, 8].into_iter().enumerate() {
                let (a, b, c, d) = (pair(x), pair(x + 1), pair(x + 2), pair(x + 3));
                let (ab_upper, ab_lower) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
                let (cd_upper, cd_lower) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
                rows[0][half] = _mm256_unpacklo_epi64(ab_upper, cd_upper);
                rows[1][half] = _mm256_unpackhi_epi64(ab_upper, cd_upper);
                rows[2][half] = _mm256_unpacklo_epi64(ab_lower, cd_lower);
                rows[3][half] = _mm256_unpackhi_epi64(ab_lower, cd_lower);
            }
            cast(rows)
        }
    );
    kernel!(
        #[inline(always)]
        pub fn mul_q15_avx512(_level: Avx512, a: [i16; 32], b: [i16; 32]) -> [i16; 32] {
            cast(_mm512_mulhrs_epi16(cast(a), cast(b)))
        }
    );
    kernel!(
        #[inline(always)]
        pub fn mul_q15_avx2(_level: Avx2, a: [i16; 32], b: [i16; 32]) -> [i16; 32] {
            let (a, b): ([__m256i; 2], [__m256i; 2]) = (cast(a), cast(b));
            cast([_mm256_mulhrs_epi16(a[0], b[0]), _mm256_mulhrs_epi16(a[1], b[1])])
        }
    );
    kernel!(
        #[inline(always)]
        pub fn mul_q15_sse4(_level: Sse4_2, a: [i16; 32], b: [i16; 32]) -> [i16; 32] {
            let (a, b): ([__m128i; 4], [__m128i; 4]) = (cast(a), cast(b));
            let quarter = |i: usize| _mm_mulhrs_epi16(a[i], b[i]);
            cast([quarter(0), quarter(1), quarter(2), quarter(3)])
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use bytemuck::cast;
    use std::arch::aarch64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn mul_q15(_level: Neon, a: [i16; 32], b: [i16; 32]) -> [i16; 32] {
            let (a, b): ([int16x8_t; 4], [int16x8_t; 4]) = (cast(a), cast(b));
            let quarter = |i: usize| vqrdmulhq_s16(a[i], b[i]);
            cast([quarter(0), quarter(1), quarter(2), quarter(3)])
        }
    );
}
