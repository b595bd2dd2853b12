//! Integers and floats of every width.

use drypoint_device::{Program, f16};

use super::{Case, Rows, compare};

/// One test for each integer type, against Rust's wrapping arithmetic.
macro_rules! integers {
    ($($name:ident: $ty:ty, $glsl:literal;)*) => {$(
        #[test]
        fn $name() {
            type Pair = [$ty; 2];
            let divisor = |b: $ty| b & 63 | 2;
            let count = |b: $ty| b as u32 % <$ty>::BITS;
            let rows: &[(&str, &dyn Fn(Pair) -> $ty)] = &[
                ("a + b", &|[a, b]| a.wrapping_add(b)),
                ("a - b", &|[a, b]| a.wrapping_sub(b)),
                ("a * b", &|[a, b]| a.wrapping_mul(b)),
                ("-a", &|[a, _]| a.wrapping_neg()),
                ("~a ^ b", &|[a, b]| !a ^ b),
                ("a / divisor", &|[a, b]| a / divisor(b)),
                ("a % divisor", &|[a, b]| a.rem_euclid(divisor(b))),
                ("a << count", &|[a, b]| a << count(b)),
                ("a >> count", &|[a, b]| a >> count(b)),
                ("min(a, b)", &|[a, b]| a.min(b)),
                ("a * b > b", &|[a, b]| (a.wrapping_mul(b) > b).into()),
                ("int64_t(a) >> 7", &|[a, _]| (a as i64 >> 7) as $ty),
                ("int8_t(a)", &|[a, _]| a as i8 as $ty),
                ("uint16_t(a)", &|[a, _]| a as u16 as $ty),
                ("double(a >> 1) / 4.0", &|[a, _]| ((a >> 1) as f64 / 4.0) as $ty),
            ];
            let mut random = fastrand::Rng::with_seed(<$ty>::BITS.into());
            let edges = [[<$ty>::MIN, <$ty>::MAX], [<$ty>::MAX, 1], [0, !0]];
            let inputs: Vec<Pair> = edges.into_iter().chain((0..60).map(|_| [(); 2].map(|()| random.u64(..) as $ty))).collect();
            let (scalar, bits) = (format!("{}int{}_t", $glsl, <$ty>::BITS), <$ty>::BITS);
            let setup = format!("{scalar} a = x.x, b = x.y, divisor = b & {scalar}(63) | {scalar}(2); uint count = uint(b) % {bits};");
            let vector = format!("{}{bits}vec2", if $glsl.is_empty() { "i" } else { "u" });
            compare([&vector, &scalar], &setup, &inputs, rows, |found, truth| found == truth);
        }
    )*};
}

integers! {
    signed_8: i8, "";
    unsigned_8: u8, "u";
    signed_16: i16, "";
    unsigned_16: u16, "u";
    signed_32: i32, "";
    unsigned_32: u32, "u";
    signed_64: i64, "";
    unsigned_64: u64, "u";
}

#[test]
fn functions_of_64_bit_integers_stay_exact_in_glsl_430() {
    let glsl = "#version 430\n#extension GL_ARB_gpu_shader_int64 : require
        layout(binding = 0) buffer In { int64_t x; }; layout(binding = 1) buffer Out { int64_t y; };
        void main() { y = int64_t(abs(x)); }";
    Case { program: Program::compute(glsl).unwrap(), groups: 1, inputs: &[-i64::MAX], outputs: 1 }.expect(&[i64::MAX]);
}

#[test]
fn halves_round_after_every_operation() {
    let rows: Rows<'_, [f16; 2], f16> = &[
        ("x.x + x.y", &|[a, b]| a + b),
        ("product - x.y", &|[a, b]| a * b - b),
        ("max(x.x, -x.y)", &|[a, b]| a.max(-b)),
        ("floor(x.x)", &|[a, _]| f16::from_f32(a.to_f32().floor())),
        ("x.x < x.y", &|[a, b]| u8::from(a < b).into()),
        ("double(x.x) * 0.1lf", &|[a, _]| f16::from_f64_const(a.to_f64() * 0.1)),
        ("int(x.x) * 37", &|[a, _]| f16::from_f32(a.to_f32().trunc() * 37.0)),
        ("unpackFloat2x16(packFloat2x16(x) >> 16).x", &|[_, b]| b),
    ];
    let mut random = fastrand::Rng::with_seed(16);
    let inputs: Vec<_> = (0..64).map(|_| [(); 2].map(|()| f16::from_f32(random.f32() * 200.0 - 100.0))).collect();
    compare(["f16vec2", "float16_t"], "precise float16_t product = x.x * x.y;", &inputs, rows, |a, b| a == b);
}

#[test]
fn doubles_keep_their_precision() {
    let rows: &[(&str, &dyn Fn(f64) -> f64)] = &[
        ("x / 3.0lf", &|x| x / 3.0),
        ("sqrt(abs(x))", &|x| x.abs().sqrt()),
        ("inversesqrt(abs(x))", &|x| x.abs().sqrt().recip()),
        ("fma(x, x, 1.0lf)", &|x| x.mul_add(x, 1.0)),
        ("floor(x) + sign(x)", &|x| x.floor() + x.signum()),
        ("ldexp(significand, power)", &|x| x),
        ("power", &|x| x.abs().log2().floor() + 1.0),
        ("int64_t(x)", &f64::trunc),
        ("isinf(x * 1e300lf) || isnan(x)", &|x| u8::from((x * 1e300).is_infinite()).into()),
    ];
    let inputs = [0.1, -7.25, 1e15 + 0.5, -3e-200, 3e-310];
    let setup = "int power; double significand = frexp(x, power);";
    compare(["double", "double"], setup, &inputs, rows, |found, truth| (found - truth).abs() <= 1e-15 * truth.abs());
}
