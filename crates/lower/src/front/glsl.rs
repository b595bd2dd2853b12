//! The extended instruction set `GLSL.std.450`.

use std::f64::consts::PI;

use drypoint_spirv::spv::GlslStd450Op as Glsl;
use drypoint_spirv::{Id, Instruction, Type as Declared};

use super::linear::{determinant, dot, inverse};
use super::packing::{Normalised, regroup};
use super::values::{Data, Sign, narrow, working_type};
use super::{Lowerer, Result, elementary};
use crate::Error;
use crate::ir::{Op, Type, Value};

impl Lowerer<'_> {
    pub fn glsl(&mut self, instruction: &Instruction<'_>) -> Result<Data> {
        use Glsl::*;
        let (number, arguments) = (instruction.operands[1], &instruction.operands[2..]);
        let op =
            Glsl::from_u32(number).ok_or_else(|| Error::unsupported(format!("GLSL.std.450's instruction {number}")))?;
        if matches!(op, Modf | ModfStruct | Frexp | FrexpStruct) {
            return self.split(op, instruction, arguments);
        }
        let sign = Sign::signed_if(matches!(op, SAbs | SSign | SMin | SMax | SClamp | FindSMsb | Ldexp));
        let result = working_type(self.result_scalar(instruction)?, sign);
        let by_component = |arguments: &[_]| match *arguments {
            [x] => unary(op, x, result),
            [a, b] => binary(op, a, b),
            [a, b, c] => ternary(op, a, b, c),
            _ => None,
        };
        if let Some(data) = self.map(instruction, arguments, sign, by_component)? {
            return Ok(data);
        }
        let vectors = arguments.iter().map(|&id| self.numbers(id, sign)).collect::<Result<Vec<_>>>()?;
        let numbers = geometric(op, &vectors).or_else(|| packed(op, vectors.first()?));
        self.result(instruction, numbers.ok_or_else(|| Error::unsupported(format!("the function {op:?}")))?)
    }

    /// The functions with two results: the second is a struct's other member, or goes through a pointer.
    fn split(&mut self, op: Glsl, instruction: &Instruction<'_>, arguments: &[Id]) -> Result<Data> {
        let second_type = match arguments.get(1).map(|&pointer| self.module.type_of(pointer)) {
            Some(Some(&Declared::Pointer { pointee: Some(pointee), .. })) => pointee,
            _ => self.part_type(instruction.result_type.unwrap_or_default(), 1)?,
        };
        let scalars = [self.scalar_of(arguments[0])?, self.scalar_in(second_type)?];
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for x in self.numbers(arguments[0], Sign::Unsigned)? {
            let [first, second] = if matches!(op, Glsl::Frexp | Glsl::FrexpStruct) {
                elementary::frexp(x)
            } else {
                let whole = x.unary(Op::Truncate);
                [x.eq(whole).select(x.like(0.0), x - whole).copy_sign(x), whole]
            };
            firsts.push(narrow(first, scalars[0]));
            seconds.push(narrow(second.convert(working_type(scalars[1], Sign::Signed)), scalars[1]));
        }
        match arguments.get(1) {
            Some(&pointer) => self.pointer(pointer).and_then(|pointer| self.store(&pointer, &seconds))?,
            None => firsts.extend(seconds),
        }
        Ok(firsts.into())
    }
}

fn unary(op: Glsl, x: Value<'_>, result: Type) -> Option<Value<'_>> {
    use Glsl::*;
    Some(match op {
        Round | RoundEven => x.unary(Op::RoundEven),
        Trunc => x.unary(Op::Truncate),
        Floor => x.floor(),
        Ceil => x.unary(Op::Ceil),
        Fract => x - x.floor(),
        FAbs | SAbs => x.abs(),
        FSign => x.abs().gt(0.0).select(x.like(1.0).copy_sign(x), x),
        SSign => x.clamp(-1, 1),
        Radians => x * (PI / 180.0),
        Degrees => x * (180.0 / PI),
        Sin => x.unary(Op::Sin),
        Cos => x.unary(Op::Cos),
        Tan => x.unary(Op::Sin) / x.unary(Op::Cos),
        Asin => elementary::atan2(x, elementary::complement(x)),
        Acos => elementary::atan2(elementary::complement(x), x),
        Atan => elementary::atan2(x, x.like(1.0)),
        Sinh => elementary::sinh(x),
        Cosh => elementary::cosh(x),
        Tanh => elementary::tanh(x),
        Asinh => elementary::asinh(x),
        Acosh => elementary::acosh(x),
        Atanh => elementary::atanh(x),
        Exp => elementary::exp(x),
        Log => elementary::log(x),
        Exp2 => x.unary(Op::Exp2),
        Log2 => x.unary(Op::Log2),
        Sqrt => x.sqrt(),
        InverseSqrt => x.unary(Op::InverseSqrt),
        FindILsb => highest_bit(x & -x).convert(result),
        FindUMsb => highest_bit(x).convert(result),
        FindSMsb => highest_bit(x ^ (x >> (x.bits() - 1))).convert(result),
        _ => return None,
    })
}

/// As an `S32`: -1 for zero.
fn highest_bit(x: Value<'_>) -> Value<'_> {
    if x.bits() == 32 {
        return x.unsigned().unary(Op::HighestBit).signed();
    }
    let [low, high] = x.halves();
    high.eq(0).select(highest_bit(low), highest_bit(high) + 32)
}

fn binary<'b>(op: Glsl, a: Value<'b>, b: Value<'b>) -> Option<Value<'b>> {
    use Glsl::*;
    Some(match op {
        FMin | NMin | UMin | SMin => a.min(b),
        FMax | NMax | UMax | SMax => a.max(b),
        Atan2 => elementary::atan2(a, b),
        Pow => (a.unary(Op::Log2) * b).unary(Op::Exp2),
        Step => b.lt(a).select(a.like(0.0), 1.0),
        Ldexp => elementary::ldexp(a, b),
        _ => return None,
    })
}

fn ternary<'b>(op: Glsl, a: Value<'b>, b: Value<'b>, c: Value<'b>) -> Option<Value<'b>> {
    use Glsl::*;
    Some(match op {
        FClamp | NClamp | UClamp | SClamp => a.clamp(b, c),
        FMix => a * (-c + 1.0) + b * c,
        Fma => a.mul_add(b, c),
        SmoothStep => {
            let t = ((c - a) / (b - a)).clamp(0.0, 1.0);
            t * t * (t * -2.0 + 3.0)
        }
        _ => return None,
    })
}

fn geometric<'b>(op: Glsl, arguments: &[Vec<Value<'b>>]) -> Option<Vec<Value<'b>>> {
    use Glsl::*;
    let length = |v: &[Value<'b>]| if let [only] = v { only.abs() } else { dot(v, v).sqrt() };
    Some(match (op, arguments) {
        (Determinant, [matrix]) => vec![determinant(matrix)],
        (MatrixInverse, [matrix]) => inverse(matrix),
        (Length, [v]) => vec![length(v)],
        (Distance, [a, b]) => vec![length(&a.iter().zip(b).map(|(&a, &b)| a - b).collect::<Vec<_>>())],
        (Cross, [a, b]) => [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - b[i] * a[j]).to_vec(),
        (Normalize, [v]) => {
            let scale = dot(v, v).unary(Op::InverseSqrt);
            v.iter().map(|&x| x * scale).collect()
        }
        (FaceForward, [normal, incident, reference]) => {
            let faces = dot(reference, incident).lt(0.0);
            normal.iter().map(|&n| faces.select(n, -n)).collect()
        }
        (Reflect, [incident, normal]) => {
            let twice = dot(normal, incident) * 2.0;
            incident.iter().zip(normal).map(|(&i, &n)| i - twice * n).collect()
        }
        (Refract, [incident, normal, ratio]) => {
            let cosine = dot(normal, incident);
            let ratio = ratio[0].convert(cosine.ty);
            let k = -(ratio * ratio * (-(cosine * cosine) + 1.0)) + 1.0;
            let (reflected, bend) = (k.lt(0.0), ratio * cosine + k.sqrt());
            incident.iter().zip(normal).map(|(&i, &n)| reflected.select(k.like(0.0), ratio * i - bend * n)).collect()
        }
        _ => return None,
    })
}

fn packed<'b>(op: Glsl, x: &[Value<'b>]) -> Option<Vec<Value<'b>>> {
    use Glsl::*;
    let format = Normalised {
        bits: if matches!(op, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8) { 8 } else { 16 },
        signed: matches!(op, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16),
    };
    Some(match op {
        PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 => format.pack(x),
        UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 => format.unpack(x[0]),
        PackHalf2x16 => regroup(&x.iter().map(|part| part.convert(Type::F16)).collect::<Vec<_>>(), 16, 32),
        UnpackHalf2x16 => regroup(x, 32, 16).iter().map(|half| half.cast(Type::F16).convert(Type::F32)).collect(),
        PackDouble2x32 => regroup(x, 32, 64),
        UnpackDouble2x32 => regroup(x, 64, 32),
        _ => return None,
    })
}
