//! Parsers for the values of options.

use std::time::Duration;

use drypoint::convert::whole_pixels;
use drypoint::{Color, svg};

/// A length in pixels, or in a unit that depends on the resolution.
#[derive(Clone, Copy)]
pub enum Length {
    Pixels(f64),
    Inches(f64),
}

impl Length {
    pub fn pixels(self, dpi: f32) -> f64 {
        match self {
            Self::Pixels(pixels) => pixels,
            Self::Inches(inches) => inches * f64::from(dpi),
        }
    }

    pub fn whole_pixels(self, dpi: f32) -> u32 {
        whole_pixels(self.pixels(dpi)) as u32
    }
}

pub fn length(text: &str) -> Result<Length, &'static str> {
    const EXPECTED: &str = "expected a number of pixels, or a length in px, in, cm, mm, pt or pc";
    let digits = text.trim().trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let number: f64 = digits.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(EXPECTED)?;
    let per_inch = match text.trim()[digits.len()..].to_ascii_lowercase().as_str() {
        "" | "px" => return Ok(Length::Pixels(number)),
        "in" => 1.0,
        "cm" => 2.54,
        "mm" => 25.4,
        "pt" => 72.0,
        "pc" => 6.0,
        _ => return Err(EXPECTED),
    };
    Ok(Length::Inches(number / per_inch))
}

pub fn positive_length(text: &str) -> Result<Length, &'static str> {
    Some(length(text)?).filter(|length| length.pixels(1.0) > 0.0).ok_or("expected a length above zero")
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    let number = text.trim().parse().ok();
    number.filter(|&number: &f32| number.is_finite() && number > 0.0).ok_or("expected a number above zero")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    Ok(Duration::try_from_secs_f32(positive(text)?).unwrap_or(Duration::MAX))
}

pub fn color(text: &str) -> Result<Color, &'static str> {
    let none = text.eq_ignore_ascii_case("none").then_some(Color::TRANSPARENT);
    none.or_else(|| svg::parse_color(text)).ok_or("expected a CSS colour, such as white, '#fff8' or 'rgb(0, 64, 128)'")
}

/// A language tag. It may have the weight of an `Accept-Language` header, which is dropped.
pub fn language(text: &str) -> Result<String, &'static str> {
    Ok(text.split(';').next().unwrap_or_default().trim().into())
}
