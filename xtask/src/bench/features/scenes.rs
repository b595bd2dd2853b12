//! Seeded SVG files, each of which is nearly all one feature.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use drypoint_codecs::encode::{Encoder, ImageFormat};
use fastrand::Rng;

/// The side of an image in pixels, and the elements on it. Each size has as many elements to a pixel as the others.
#[derive(Clone, Copy)]
pub struct Size {
    pub name: &'static str,
    pub side: u32,
    elements: usize,
}

/// The last is ten times the work of the one before it.
pub const SIZES: [Size; 3] = [
    Size { name: "tiny", side: 64, elements: 2 },
    Size { name: "usual", side: 1000, elements: 500 },
    Size { name: "10 times", side: 3162, elements: 5000 },
];

#[derive(Clone, Copy, Debug)]
pub enum Feature {
    Fills,
    Strokes,
    Dashes,
    Gradients,
    Patterns,
    Sprites,
    PhotoReduced,
    PhotoEnlarged,
    Clips,
    Masks,
    Blends,
    Shadows,
    Blur,
    Text,
    CrossingStrokes,
    FaintPaint,
    Rules,
    Labels,
}

impl Feature {
    /// resvg rounds faint paint away, and has neither custom properties nor HTML.
    pub fn is_drawn_by_resvg(self) -> bool {
        !matches!(self, Self::FaintPaint | Self::Rules | Self::Labels)
    }

    /// Writes the file, and any image that it links to, into `folder`.
    pub fn write(self, size: Size, folder: &Path) -> Result<PathBuf> {
        let (side, rng) = (size.side, &mut Rng::with_seed(size.side.into()));
        let mut body = String::new();
        match self {
            Self::PhotoReduced | Self::PhotoEnlarged => {
                let own_side = if matches!(self, Self::PhotoReduced) { side * 3 / 2 } else { side * 2 / 5 };
                write_photo(&folder.join("photo.jpg"), own_side, rng)?;
                write!(body, "<image href='photo.jpg' width='{side}' height='{side}'/>")?;
            }
            _ => (0..size.elements).for_each(|id| body += &self.element(id, side.into(), rng)),
        }
        match self {
            Self::Sprites => write_photo(&folder.join("sprite.png"), 96, rng)?,
            Self::Shadows => body += "<filter id='f'><feDropShadow dx='2' dy='3' stdDeviation='2'/></filter>",
            Self::Blur => body = format!("<g filter='blur(6px)'>{body}</g>"),
            _ => {}
        }
        let path = folder.join("scene.svg");
        let root = format!("<svg xmlns='http://www.w3.org/2000/svg' width='{side}' height='{side}'>");
        fs::write(&path, format!("{root}<rect width='100%' height='100%' fill='ivory'/>{body}</svg>"))?;
        Ok(path)
    }

    fn element(self, id: usize, side: f64, rng: &mut Rng) -> String {
        let (x, y, r) = ((side * rng.f64()).round(), (side * rng.f64()).round(), f64::from(rng.u8(15..60)));
        let [color, other] = [(); 2].map(|()| format!("#{:06x}", rng.u32(..1 << 24)));
        let (path, turn) = (format!("<path d='{}'", blob(x, y, r, rng)), rng.u16(..360));
        let disc = format!("<circle cx='{x}' cy='{y}' r='{}'", 0.7 * r);
        let stops = format!("<stop stop-color='{color}'/><stop offset='1' stop-color='{other}' stop-opacity='.6'/>");
        let pen = format!("fill='none' stroke='{color}' stroke-width='2.5'");
        match self {
            Self::Strokes => format!("{path} {pen}/>"),
            Self::Dashes => format!("{path} {pen} stroke-dasharray='6 4' stroke-linecap='round'/>"),
            Self::Gradients => {
                let kind = ["linearGradient", "radialGradient"][id % 2];
                format!("<{kind} id='g{id}'>{stops}</{kind}>{path} fill='url(#g{id})'/>")
            }
            Self::Patterns => format!(
                "<pattern id='p{id}' width='8' height='8' patternUnits='userSpaceOnUse' \
                 patternTransform='rotate({turn})'><path d='M0 0H8V3H0Z' fill='{color}'/></pattern>\
                 {path} fill='url(#p{id})'/>"
            ),
            Self::Sprites => format!("<image href='sprite.png' x='{x}' y='{y}' width='{0}' height='{0}'/>", 2.0 * r),
            Self::Clips => {
                format!("<clipPath id='c{id}'>{disc}/></clipPath>{path} fill='{color}' clip-path='url(#c{id})'/>")
            }
            Self::Masks => {
                format!("<mask id='m{id}'>{disc} fill='{other}'/></mask>{path} fill='{color}' mask='url(#m{id})'/>")
            }
            Self::Blends => {
                let mode = ["multiply", "screen", "overlay", "soft-light", "difference", "hue"][id % 6];
                format!("{path} fill='{color}' style='mix-blend-mode:{mode}'/>")
            }
            Self::Shadows => format!("{path} fill='{color}' filter='url(#f)'/>"),
            Self::Text => {
                let words = words(rng);
                format!("<text x='{x}' y='{y}' font-family='sans-serif' font-size='13' fill='{color}'>{words}</text>")
            }
            Self::CrossingStrokes => {
                let point = |_| format!("{:.2},{:.2}", x + r * rng.f64(), y + r * rng.f64());
                format!("<polyline points='{}' {pen}/>", (0..20).map(point).collect::<Vec<_>>().join(" "))
            }
            Self::FaintPaint => format!("{path} fill='{color}' fill-opacity='.01'/>").repeat(8),
            Self::Rules => format!(
                "<style>.g{id} {{ --paint: {color} }} \
                 .g{id} > path:not(.hidden) {{ fill: color-mix(in oklch, var(--paint), {other}) }}</style>\
                 <g class='g{id}'>{path}/></g>"
            ),
            Self::Labels => format!(
                "<foreignObject x='{x}' y='{y}' width='120' height='60'><div xmlns='http://www.w3.org/1999/xhtml' \
                 style='display:flex; justify-content:center; font:13px sans-serif; background:{other}'>\
                 <div style='text-align:center; color:{color}'><b>{id}</b> {}</div></div></foreignObject>",
                words(rng)
            ),
            _ => format!("{path} fill='{color}'/>"),
        }
    }
}

/// Four words of five random letters.
fn words(rng: &mut Rng) -> String {
    (0..24).map(|at| if at % 6 == 5 { ' ' } else { rng.lowercase() }).collect()
}

/// The data of a closed path of six cubic curves round (x, y).
fn blob(x: f64, y: f64, radius: f64, rng: &mut Rng) -> String {
    let mut point = |index: u8| {
        let (angle, reach) = (TAU * f64::from(index) / 18.0, radius * (0.6 + 0.4 * rng.f64()));
        format!("{:.2} {:.2}", x + reach * angle.cos(), y + reach * angle.sin())
    };
    format!("M{}C{}Z", point(0), (1..=18).map(point).collect::<Vec<_>>().join(" "))
}

/// Smooth waves with some grain.
fn write_photo(path: &Path, side: u32, rng: &mut Rng) -> Result<()> {
    let pixel = |index: u32| {
        let (x, y, grain) = ((index % side) as f32, (index / side) as f32, 12.0 * rng.f32());
        let wave = |length: f32| (120.0 + 100.0 * (x / length).sin() * (y / length * 0.7).cos() + grain) as u8;
        [wave(31.0), wave(47.0), wave(83.0), u8::MAX]
    };
    let pixels: Vec<u8> = (0..side * side).flat_map(pixel).collect();
    Ok(Encoder::new(ImageFormat::of_path(path)?, side, side)?.write(&pixels, File::create(path)?)?)
}
