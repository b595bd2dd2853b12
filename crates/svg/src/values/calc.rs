//! Numbers with units, and `calc()` and the other mathematical functions of CSS Values 4.

use std::f64::consts::{E, PI, TAU};

use cssparser::{Token, match_ignore_ascii_case};

use super::{Context, Input, InputExt, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Number,
    Percent,
    /// In pixels. A percentage may be added to it.
    Length,
    /// In degrees.
    Angle,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Quantity {
    pub unit: Unit,
    pub value: f64,
    /// The part that is a percentage, where 1 is 100%.
    pub fraction: f64,
}

impl Quantity {
    fn new(unit: Unit, value: f64) -> Self {
        Self { unit, value, fraction: 0.0 }
    }

    fn scaled(self, factor: f64) -> Self {
        // A part that is absent stays absent, even when the factor is infinite.
        let scale = |part: f64| if part == 0.0 { 0.0 } else { part * factor };
        Self { unit: self.unit, value: scale(self.value), fraction: scale(self.fraction) }
    }

    /// The unit of the sum of two quantities, if they can be added.
    fn common_unit(self, other: Self) -> Option<Unit> {
        match (self.unit, other.unit) {
            (Unit::Percent, unit @ (Unit::Length | Unit::Angle))
            | (unit @ (Unit::Length | Unit::Angle), Unit::Percent) => Some(unit),
            (first, second) => (first == second).then_some(first),
        }
    }
}

/// Reads quantities. In a relative colour, `channels` holds the keywords that stand for numbers.
#[derive(Clone, Copy)]
pub(super) struct Calculator<'a> {
    pub context: &'a Context<'a>,
    pub channels: &'a [(&'a str, f64)],
}

/// Reads a number, a dimension, a percentage or a mathematical function.
pub(super) fn quantity(input: &mut Input, context: &Context) -> Option<Quantity> {
    Calculator { context, channels: &[] }.quantity(input)
}

impl Calculator<'_> {
    /// As [`quantity`]. The result is finite: CSS takes NaN as zero, and infinity as the largest number.
    pub fn quantity(self, input: &mut Input) -> Option<Quantity> {
        let finite = |value: f64| if value.is_nan() { 0.0 } else { value.clamp(f32::MIN.into(), f32::MAX.into()) };
        let Quantity { unit, value, fraction } = self.term(input, false)?;
        Some(Quantity { unit, value: finite(value), fraction: finite(fraction) })
    }

    fn term(self, input: &mut Input, is_in_function: bool) -> Option<Quantity> {
        input.skip_whitespace();
        let start = input.position();
        let token = input.next().ok()?.clone();
        // The tokenizer rounds numbers to `f32`, so they are read again from their text.
        let exact = |input: &Input| number::number(&mut input.slice_from(start).as_bytes());
        match token {
            Token::Number { .. } => Some(Quantity::new(Unit::Number, exact(input)?)),
            Token::Percentage { .. } => {
                Some(Quantity { unit: Unit::Percent, value: 0.0, fraction: exact(input)? / 100.0 })
            }
            Token::Dimension { unit, .. } => Some(self.unit(&unit)?.scaled(exact(input)?)),
            Token::Function(name) => input.inside(|input| self.function(&name, input)),
            Token::ParenthesisBlock if is_in_function => input.inside(|input| self.sum(input)),
            Token::Ident(name) => {
                let constants = [("pi", PI), ("e", E), ("infinity", f64::INFINITY), ("-infinity", f64::NEG_INFINITY)];
                let mut known = self.channels.iter().chain(constants.iter().filter(|_| is_in_function));
                known
                    .find(|(known, _)| known.eq_ignore_ascii_case(&name))
                    .map(|&(_, value)| Quantity::new(Unit::Number, value))
            }
            _ => None,
        }
    }

    /// One of the unit that has this name.
    fn unit(self, name: &str) -> Option<Quantity> {
        let Context { dpi, page, font_size, root_font_size, font_units, .. } = *self.context;
        let angle = |degrees| Some(Quantity::new(Unit::Angle, degrees));
        let pixels = match_ignore_ascii_case! { name,
            "px" => 1.0,
            "em" | "ic" => font_size,
            "rem" => root_font_size,
            "ex" => font_size * font_units()[0],
            "ch" => font_size * font_units()[1],
            "in" => dpi,
            "cm" => dpi / 2.54,
            "mm" => dpi / 25.4,
            "q" => dpi / 101.6,
            "pt" => dpi / 72.0,
            "pc" => dpi / 6.0,
            "vw" | "vi" | "svw" | "lvw" | "dvw" => page.width / 100.0,
            "vh" | "vb" | "svh" | "lvh" | "dvh" => page.height / 100.0,
            "vmin" => page.min_side() / 100.0,
            "vmax" => page.max_side() / 100.0,
            "deg" => return angle(1.0),
            "grad" => return angle(0.9),
            "rad" => return angle(360.0 / TAU),
            "turn" => return angle(360.0),
            _ => return None,
        };
        Some(Quantity::new(Unit::Length, pixels))
    }

    fn sum(self, input: &mut Input) -> Option<Quantity> {
        let mut sum = self.product(input)?;
        while let Some(sign) = [('+', 1.0), ('-', -1.0)].into_iter().find(|&(sign, _)| input.delimiter(sign)) {
            let term = self.product(input)?.scaled(sign.1);
            sum = Quantity {
                unit: sum.common_unit(term)?,
                value: sum.value + term.value,
                fraction: sum.fraction + term.fraction,
            };
        }
        Some(sum)
    }

    fn product(self, input: &mut Input) -> Option<Quantity> {
        let mut product = self.term(input, true)?;
        while let Some(operator) = ['*', '/'].into_iter().find(|&operator| input.delimiter(operator)) {
            let term = self.term(input, true)?;
            product = match (operator, product.unit, term.unit) {
                ('*', _, Unit::Number) => product.scaled(term.value),
                ('*', Unit::Number, _) => term.scaled(product.value),
                ('/', _, Unit::Number) if product.fraction == 0.0 => {
                    Quantity::new(product.unit, product.value / term.value)
                }
                ('/', _, Unit::Number) => product.scaled(term.value.recip()),
                ('/', above, below) if above == below => {
                    Quantity::new(Unit::Number, self.size(product) / self.size(term))
                }
                _ => return None,
            };
        }
        Some(product)
    }

    /// A quantity as one number, by which it can be compared.
    fn size(self, quantity: Quantity) -> f64 {
        quantity.value + quantity.fraction * self.context.percent_basis.max(1.0)
    }

    fn function(self, name: &str, input: &mut Input) -> Option<Quantity> {
        let name = name.to_ascii_lowercase();
        let rounding = [("up", f64::ceil as fn(f64) -> f64), ("down", f64::floor), ("to-zero", f64::trunc)];
        let rounding = rounding.into_iter().find(|(keyword, _)| name == "round" && input.keyword(keyword));
        if rounding.is_some() || input.keyword("nearest") {
            input.comma().then_some(())?;
        }
        let arguments = input.comma_list(|input| self.sum(input))?;
        arguments.iter().try_for_each(|argument| argument.common_unit(arguments[0]).map(drop))?;

        let lower = |a: Quantity, b: Quantity| if self.size(b) < self.size(a) { b } else { a };
        let higher = |a: Quantity, b: Quantity| if self.size(b) > self.size(a) { b } else { a };
        let number = |value| Quantity::new(Unit::Number, value);
        let angle = |radians: f64| Quantity::new(Unit::Angle, radians.to_degrees());
        let radians = |a: Quantity| if a.unit == Unit::Angle { a.value.to_radians() } else { a.value };
        let resized = |a: Quantity, size: f64| if self.size(a) == 0.0 { a } else { a.scaled(size / self.size(a)) };
        let round = rounding.map_or((|value| (value + 0.5).floor()) as fn(f64) -> f64, |(_, round)| round);
        Some(match (name.as_str(), &arguments[..]) {
            ("calc", &[a]) => a,
            ("min", all) => all.iter().copied().reduce(lower)?,
            ("max", all) => all.iter().copied().reduce(higher)?,
            ("clamp", &[low, a, high]) => higher(low, lower(a, high)),
            ("abs", &[a]) => higher(a, a.scaled(-1.0)),
            ("sign", &[a]) => number(if self.size(a) == 0.0 { 0.0 } else { self.size(a).signum() }),
            ("round", &[a]) => resized(a, round(self.size(a))),
            ("round", &[a, step]) => step.scaled(round(self.size(a) / self.size(step))),
            ("mod", &[a, b]) => resized(a, self.size(a) - self.size(b) * (self.size(a) / self.size(b)).floor()),
            ("rem", &[a, b]) => resized(a, self.size(a) % self.size(b)),
            ("hypot", all) => Quantity::new(all[0].unit, all.iter().fold(0.0, |sum, a| a.value.hypot(sum))),
            ("pow", &[a, b]) => number(a.value.powf(b.value)),
            ("sqrt", &[a]) => number(a.value.sqrt()),
            ("exp", &[a]) => number(a.value.exp()),
            ("log", &[a]) => number(a.value.ln()),
            ("log", &[a, base]) => number(a.value.log(base.value)),
            ("sin", &[a]) => number(radians(a).sin()),
            ("cos", &[a]) => number(radians(a).cos()),
            ("tan", &[a]) => number(radians(a).tan()),
            ("asin", &[a]) => angle(a.value.asin()),
            ("acos", &[a]) => angle(a.value.acos()),
            ("atan", &[a]) => angle(a.value.atan()),
            ("atan2", &[y, x]) => angle(y.value.atan2(x.value)),
            _ => return None,
        })
    }
}
