//! `GLSL.std.450` against Rust's own functions.

use drypoint_device::f16;

use super::{Case, compare, table};

type Float = dyn Fn(f32) -> f32;

/// Within what Vulkan asks of the weakest of these functions, and what CUDA's approximations give.
fn close(found: f32, truth: f32) -> bool {
    found == truth || (found - truth).abs() <= 2e-6 + 5e-6 * truth.abs()
}

fn spread(low: f32, high: f32) -> Vec<f32> {
    (0..=200).map(|step| low + (high - low) * step as f32 / 200.0).collect()
}

#[test]
fn elementary_functions_are_accurate() {
    let within_one: &[(&str, &Float)] = &[
        ("asin(x)", &f32::asin),
        ("acos(x)", &f32::acos),
        ("atanh(x * 0.99)", &|x| (x * 0.99).atanh()),
        ("tan(x)", &f32::tan),
        ("sin(x * 3.0)", &|x| (x * 3.0).sin()),
        ("cos(x * 3.0)", &|x| (x * 3.0).cos()),
        ("atan(x, -0.3)", &|x| x.atan2(-0.3)),
        ("atan(-0.4, x)", &|x| (-0.4f32).atan2(x)),
    ];
    compare(["float", "float"], "", &spread(-1.0, 1.0), within_one, close);
    let anywhere: &[(&str, &Float)] = &[
        ("atan(x)", &f32::atan),
        ("sinh(x)", &f32::sinh),
        ("cosh(x)", &f32::cosh),
        ("tanh(x * 20.0)", &|x| (x * 20.0).tanh()),
        ("asinh(x)", &f32::asinh),
        ("asinh(x * 1e25)", &|x| (x * 1e25).asinh()),
        ("acosh(abs(x) + 1.0)", &|x| (x.abs() + 1.0).acosh()),
        ("exp(x)", &f32::exp),
        ("exp2(x)", &f32::exp2),
        ("log(abs(x) + 0.1)", &|x| (x.abs() + 0.1).ln()),
        ("log2(abs(x) + 0.1)", &|x| (x.abs() + 0.1).log2()),
        ("pow(abs(x), 2.5)", &|x| x.abs().powf(2.5)),
        ("sqrt(abs(x))", &|x| x.abs().sqrt()),
        ("inversesqrt(abs(x) + 1.0)", &|x| (x.abs() + 1.0).sqrt().recip()),
        ("degrees(x)", &f32::to_degrees),
        ("radians(x)", &f32::to_radians),
        ("mix(2.0, 6.0, x)", &|x| 2.0 + 4.0 * x),
        ("smoothstep(0.0, 4.0, x)", &|x| (x / 4.0).clamp(0.0, 1.0).powi(2) * (3.0 - (x / 2.0).clamp(0.0, 2.0))),
    ];
    compare(["float", "float"], "", &spread(-8.0, 8.0), anywhere, close);
}

#[test]
fn odd_functions_keep_their_precision_near_zero() {
    let rows: &[(&str, &Float)] = &[
        ("sinh(x)", &f32::sinh),
        ("tanh(x)", &f32::tanh),
        ("asinh(x)", &f32::asinh),
        ("atanh(x)", &f32::atanh),
        ("atan(x)", &f32::atan),
        ("asin(x)", &f32::asin),
    ];
    let inputs = [1e-20, -1e-7, 1e-3, 0.1, -0.249];
    compare(["float", "float"], "", &inputs, rows, |found, truth| (found / truth - 1.0).abs() < 1e-6);
}

#[test]
fn rounding_and_splitting_are_exact() {
    let exponent = |x: f32| if x == 0.0 { 0.0 } else { x.abs().log2().floor() + 1.0 };
    let rows: &[(&str, &Float)] = &[
        ("roundEven(x)", &f32::round_ties_even),
        ("trunc(x)", &f32::trunc),
        ("floor(x)", &f32::floor),
        ("ceil(x)", &f32::ceil),
        ("fract(x)", &|x| x - x.floor()),
        ("sign(x)", &|x| if x == 0.0 { 0.0 } else { x.signum() }),
        ("step(1.5, x)", &|x| (x >= 1.5).into()),
        ("clamp(x, -1.0, 2.0)", &|x| x.clamp(-1.0, 2.0)),
        ("fma(x, x, -1.0)", &|x| x.mul_add(x, -1.0)),
        ("mod(x, 1.5)", &|x| x.rem_euclid(1.5)),
        ("mod(3.0 * i, max(i, 1))", &|_| 0.0),
        ("part", &f32::fract),
        ("whole", &f32::trunc),
        ("power", &exponent),
        ("significand", &move |x| x / exponent(x).exp2()),
        ("ldexp(x * 1e-30, 200 - int(sign(x * x)))", &|x| (f64::from(x * 1e-30) * 199f64.exp2()) as f32),
    ];
    let setup = "float whole, part = modf(x, whole); int power; float significand = frexp(x, power);";
    let inputs: Vec<_> = (-100..=100).map(|quarters| quarters as f32 / 4.0).collect();
    compare(["float", "float"], setup, &inputs, rows, |found, truth| found == truth);
}

#[test]
fn precise_keeps_a_product_and_a_sum_apart() {
    let rows: &[(&str, &Float)] = &[("apart", &|x| x * x - 1.0)];
    compare(["float", "float"], "precise float apart = x * x - 1.0;", &[1.0 + 1.0 / 8192.0], rows, |a, b| a == b);
}

#[test]
fn bit_functions_match() {
    let highest = |x: u32| 31u32.wrapping_sub(x.leading_zeros());
    let rows: &[(&str, &dyn Fn(u32) -> u32)] = &[
        ("bitCount(x)", &u32::count_ones),
        ("bitfieldReverse(x)", &u32::reverse_bits),
        ("findLSB(x)", &|x| if x == 0 { u32::MAX } else { x.trailing_zeros() }),
        ("findMSB(x)", &highest),
        ("findMSB(int(x))", &move |x| highest(if x.cast_signed() < 0 { !x } else { x })),
        ("bitfieldExtract(x, 4, 8)", &|x| x >> 4 & 255),
        ("bitfieldExtract(int(x), 4, 8)", &|x| (x >> 4) as i8 as u32),
        ("bitfieldExtract(x, 0, 32 + none)", &|x| x),
        ("bitfieldExtract(int(x), 32, none)", &|_| 0),
        ("bitfieldInsert(x, 0xabcu, 28, 4 + none)", &|x| x & 0x0fff_ffff | 0xc000_0000),
        ("1u << (33 + none)", &|_| 2),
        ("sum + carry", &|x| x.wrapping_add(x) + (x >> 31)),
        ("high", &|x| ((u64::from(x) * 0xdead_beef) >> 32) as u32),
        ("signedHigh", &|x| ((i64::from(x.cast_signed()) * -77) >> 32) as u32),
        ("packUnorm4x8(unpackUnorm4x8(x))", &|x| x),
        ("packUnorm2x16(unpackUnorm2x16(x))", &|x| x),
        ("packSnorm4x8(vec4(-2.0, -0.25, 1.0, float(none)))", &|_| 0x007f_e081),
        ("packSnorm2x16(unpackSnorm2x16(x | 0x10001u))", &|x| x | 0x10001),
        ("floatBitsToUint(unpackUnorm4x8(x | 255u).x)", &|_| 1f32.to_bits()),
        ("packHalf2x16(vec2(x & 2047u, -0.5))", &|x| {
            u32::from(f16::from_f32((x & 2047) as f32).to_bits()) | 0xb800 << 16
        }),
        ("unpackDouble2x32(packDouble2x32(uvec2(7u, x >> 2))).y", &|x| x >> 2),
    ];
    let setup =
        "int none = int(gl_WorkGroupID.x), signedHigh, signedLow; uint carry, high, low, sum = uaddCarry(x, x, carry);
        umulExtended(x, 0xdeadbeefu, high, low); imulExtended(int(x), -77, signedHigh, signedLow);";
    let mut random = fastrand::Rng::with_seed(5);
    let inputs: Vec<u32> = [0, 1, 1 << 31, u32::MAX].into_iter().chain((0..60).map(|_| random.u32(..))).collect();
    compare(["uint", "uint"], setup, &inputs, rows, |found, truth| found == truth);
}

#[test]
fn vector_and_matrix_functions_match_their_closed_forms() {
    let setup = "vec3 v = vec3(3, 4, 12) * x, up = vec3(0, x, 0); mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6) * x;
        mat4 big = mat4(2, 1, 0, 3, 0, 1, 4, 1, 5, 0, 1, 0, 1, 2, 0, 1) * x;";
    let rows = [
        ("length(v), distance(v, up * 4.0), dot(v, v)", [13.0, 153f32.sqrt(), 169.0]),
        ("normalize(v) * 13.0", [3.0, 4.0, 12.0]),
        ("cross(v, up)", [-12.0, 0.0, 3.0]),
        ("reflect(v, up)", [3.0, -4.0, 12.0]),
        ("refract(vec3(0.6, -0.8, 0), up, 4.0 / 3.0)", [0.8, -0.6, 0.0]),
        ("refract(vec3(0.8, -0.6, 0), up, 2.0)", [0.0; 3]),
        ("faceforward(v, up, up)", [-3.0, -4.0, -12.0]),
        ("m * vec2(1, 10)", [41.0, 52.0, 63.0]),
        ("v * m, 0", [47.0, 104.0, 0.0]),
        ("(m * transpose(m))[1]", [22.0, 29.0, 36.0]),
        ("outerProduct(v, vec2(2, 5))[1]", [15.0, 20.0, 60.0]),
        ("determinant(mat2(big)), determinant(mat3(big)), determinant(big)", [2.0, 22.0, -104.0]),
        ("(inverse(big) * (big * vec4(1, 2, 3, 4))).yzw", [2.0, 3.0, 4.0]),
        ("inverse(mat3(big)) * (mat3(big) * v)", [3.0, 4.0, 12.0]),
    ];
    Case::new(&table("float", "vec3", 1, setup, &rows.map(|row| row.0)), &[1f32], rows.len()).judge(
        |found: &[[f32; 3]]| {
            for (found, (expression, truth)) in found.iter().zip(rows) {
                assert!(
                    found.iter().zip(truth).all(|(&found, truth)| close(found, truth)),
                    "{expression} is {found:?}"
                );
            }
        },
    );
}

#[test]
fn an_arctangent_takes_operands_too_large_for_fast_division() {
    let rows: super::Rows<'_, f32, f32> = &[("atan(0.5 * x, x)", &|x| (0.5 * x).atan2(x)), ("atan(x)", &f32::atan)];
    compare(["float", "float"], "", &[2e38, -3e38, 1e-30], rows, |found, truth| (found - truth).abs() < 1e-6);
}

#[test]
fn a_nan_becomes_zero_in_every_integer_type() {
    let rows: super::Rows<'_, f32, i64> = &[
        ("int(x)", &|x| (x as i32).into()),
        ("int64_t(x)", &|x| x as i64),
        ("uint64_t(x)", &|x| x as u64 as i64),
        ("int(double(x))", &|x| (x as i32).into()),
        ("uint(double(x))", &|x| (x as u32).into()),
        ("int64_t(double(x))", &|x| x as i64),
    ];
    compare(["float", "int64_t"], "", &[f32::NAN, 7.5], rows, |found, truth| found == truth);
}
