//! Transforms, as SVG's attributes and as CSS write them. Three-dimensional ones are projected onto the plane.

use cssparser::match_ignore_ascii_case;
use drypoint_scene::kurbo::{Affine, Point, Size, Vec2};

use super::number::{number_in_list, skip_separator};
use super::{Amount, Angle, Context, Input, InputExt, Length, Parse};

/// A transform whose translation may depend on the size of a reference box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transform {
    matrix: Affine,
    /// The translation for each unit of the box's width and of its height.
    relative: [Vec2; 2],
}

impl Transform {
    pub const IDENTITY: Self = Self::new(Affine::IDENTITY);

    pub const fn new(matrix: Affine) -> Self {
        Self { matrix, relative: [Vec2::ZERO; 2] }
    }

    fn translation(x: Length, y: Length) -> Self {
        let relative = [Vec2::new(x.fraction, 0.0), Vec2::new(0.0, y.fraction)];
        Self { matrix: Affine::translate((x.pixels, y.pixels)), relative }
    }

    /// The transform that applies `inner` first, and then this one.
    pub fn then_inner(self, inner: Self) -> Self {
        let linear = self.matrix.with_translation(Vec2::ZERO);
        let relative = [0, 1].map(|axis| self.relative[axis] + (linear * inner.relative[axis].to_point()).to_vec2());
        Self { matrix: self.matrix * inner.matrix, relative }
    }

    #[inline]
    pub fn resolve(self, reference: Size) -> Affine {
        self.matrix.then_translate(self.relative[0] * reference.width + self.relative[1] * reference.height)
    }
}

impl Parse for Transform {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        if input.keyword("none") {
            return Some(Self::IDENTITY);
        }
        let mut transform = function(input, context)?;
        while !input.is_exhausted() {
            transform = transform.then_inner(function(input, context)?);
        }
        Some(transform)
    }
}

fn function(input: &mut Input, context: &Context) -> Option<Transform> {
    fn list<T: Parse>(input: &mut Input, context: &Context) -> Option<Vec<T>> {
        input.comma_list(|input| T::parse(input, context))
    }
    let name = input.function()?.to_ascii_lowercase();
    input.inside(|input| {
        let tangent = |Angle(degrees)| degrees.to_radians().tan();
        let cosine = |Angle(degrees)| degrees.to_radians().cos();
        if let Some(axes) = name.strip_prefix("translate") {
            return match (axes, &list::<Length>(input, context)?[..]) {
                ("" | "x", &[x]) => Some(Transform::translation(x, Length::ZERO)),
                ("y", &[y]) => Some(Transform::translation(Length::ZERO, y)),
                ("z", &[_]) => Some(Transform::IDENTITY),
                ("", &[x, y]) | ("3d", &[x, y, _]) => Some(Transform::translation(x, y)),
                _ => None,
            };
        }
        let matrix = if name.starts_with("rotate") || name.starts_with("skew") {
            match (name.as_str(), &list::<Angle>(input, context)?[..]) {
                ("rotate" | "rotatez", &[Angle(degrees)]) => rotation(degrees),
                ("rotatex", &[angle]) => Affine::scale_non_uniform(1.0, cosine(angle)),
                ("rotatey", &[angle]) => Affine::scale_non_uniform(cosine(angle), 1.0),
                ("skew" | "skewx", &[x]) => Affine::skew(tangent(x), 0.0),
                ("skewy", &[y]) => Affine::skew(0.0, tangent(y)),
                ("skew", &[x, y]) => Affine::skew(tangent(x), tangent(y)),
                _ => return None,
            }
        } else {
            let numbers: Vec<f64> = list::<Amount>(input, context)?.into_iter().map(|amount| amount.0).collect();
            match (name.as_str(), &numbers[..]) {
                ("scale", &[both]) => Affine::scale(both),
                ("scale", &[x, y]) | ("scale3d", &[x, y, _]) => Affine::scale_non_uniform(x, y),
                ("scalex", &[x]) => Affine::scale_non_uniform(x, 1.0),
                ("scaley", &[y]) => Affine::scale_non_uniform(1.0, y),
                ("scalez", &[_]) => Affine::IDENTITY,
                ("matrix", &[a, b, c, d, e, f]) | ("matrix3d", &[a, b, _, _, c, d, _, _, _, _, _, _, e, f, _, _]) => {
                    Affine::new([a, b, c, d, e, f])
                }
                _ => return None,
            }
        };
        Some(Transform::new(matrix))
    })
}

/// A rotation that is exact for right angles, so that upright rectangles stay upright.
pub(crate) fn rotation(degrees: f64) -> Affine {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let (sine, cosine) = if degrees % 90.0 == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) };
    Affine::new([cosine, sine, -sine, cosine, 0.0, 0.0])
}

/// The value of a `transform` attribute. It has a syntax of its own, and may also be written as in CSS.
pub(crate) struct TransformAttribute(pub Transform);

impl Parse for TransformAttribute {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        Transform::parse(input, context).map(Self)
    }

    fn parse_plain(text: &str, _: &Context) -> Option<Self> {
        let mut rest = text.as_bytes().trim_ascii_start();
        let mut matrix = Affine::IDENTITY;
        while !rest.is_empty() {
            let name;
            (name, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'(')?);
            rest = rest[1..].trim_ascii_start();
            let mut numbers = [0.0; 6];
            let mut count = 0;
            while *rest.first()? != b')' {
                *numbers.get_mut(count)? = number_in_list(&mut rest)?;
                count += 1;
            }
            matrix *= match (name.trim_ascii_end(), &numbers[..count]) {
                (b"translate", &[x]) => Affine::translate((x, 0.0)),
                (b"translate", &[x, y]) => Affine::translate((x, y)),
                (b"matrix", &[_, _, _, _, _, _]) => Affine::new(numbers),
                (b"scale", &[both]) => Affine::scale(both),
                (b"scale", &[x, y]) => Affine::scale_non_uniform(x, y),
                (b"rotate", &[degrees]) => rotation(degrees),
                (b"rotate", &[degrees, x, y]) => about(rotation(degrees), Point::new(x, y)),
                (b"skewX", &[degrees]) => Affine::skew(degrees.to_radians().tan(), 0.0),
                (b"skewY", &[degrees]) => Affine::skew(0.0, degrees.to_radians().tan()),
                _ => return None,
            };
            rest = &rest[1..];
            skip_separator(&mut rest);
        }
        Some(Self(Transform::new(matrix)))
    }
}

/// `transform` with its fixed point moved from the origin to `center`.
pub(crate) fn about(transform: Affine, center: Point) -> Affine {
    transform.pre_translate(-center.to_vec2()).then_translate(center.to_vec2())
}

/// The value of the `translate` property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Translate(pub Length, pub Length);

impl Parse for Translate {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let lengths = input.repeated(context, 3);
        Some(Self(*lengths.first()?, lengths.get(1).copied().unwrap_or_default()))
    }
}

/// The value of the `scale` property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale(pub f64, pub f64);

impl Parse for Scale {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let factors: Vec<Amount> = input.repeated(context, 3);
        Some(Self(factors.first()?.0, factors.get(1).or(factors.first())?.0))
    }
}

/// The transform that the properties `translate`, `rotate` and `scale` make together.
pub(crate) fn individual_transforms(
    translate: Option<Translate>,
    rotate: Option<Angle>,
    scale: Option<Scale>,
) -> Transform {
    let translation = translate.map_or(Transform::IDENTITY, |Translate(x, y)| Transform::translation(x, y));
    let turn = rotate.map_or(Affine::IDENTITY, |Angle(degrees)| rotation(degrees));
    let stretch = scale.map_or(Affine::IDENTITY, |Scale(x, y)| Affine::scale_non_uniform(x, y));
    translation.then_inner(Transform::new(turn * stretch))
}

/// How an image is fitted into a box of other proportions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AspectRatio {
    /// The share of the spare width and height that goes before it. `None` stretches it to fill the box.
    pub align: Option<Vec2>,
    /// True if it covers the box, and false if it fits inside.
    pub slices: bool,
}

impl Default for AspectRatio {
    fn default() -> Self {
        Self { align: Some(Vec2::new(0.5, 0.5)), slices: false }
    }
}

impl Parse for AspectRatio {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        input.keyword("defer");
        let share = |name: &str| match_ignore_ascii_case! { name, "min" => Some(0.0), "mid" => Some(0.5), "max" => Some(1.0), _ => None };
        let align = match &*input.identifier()? {
            "none" => None,
            name => {
                let (x, y) = name.strip_prefix('x')?.split_once('Y')?;
                Some(Vec2::new(share(x)?, share(y)?))
            }
        };
        Some(Self { align, slices: !input.keyword("meet") && input.keyword("slice") })
    }
}
