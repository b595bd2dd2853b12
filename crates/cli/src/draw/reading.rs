//! The options for reading SVG files, which `draw`, `bench` and `info` share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::{Args, value_parser};
use drypoint::scene::Cancel;
use drypoint::svg::{self, Area, ColorScheme, FontOptions, Strictness};
use drypoint_codecs::file;

use super::values::{language, positive, seconds};
use crate::exit::UsageError;

#[derive(Args)]
pub struct Reading {
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    fonts: Fonts,
    #[command(flatten)]
    pub limits: ReadingLimits,
}

#[derive(Args)]
#[command(next_help_heading = "Content")]
struct Content {
    /// Pixels in an inch, for lengths in mm, pt and similar units. An image records it, if it is given [default: 96]
    #[arg(short, long, alias = "dpi-x", value_name = "N", value_parser = positive)]
    dpi: Option<f32>,
    #[arg(short = 'p', long, hide = true, value_parser = positive)]
    dpi_y: Option<f32>,
    /// Draw only the element with this id, cropped to its bounds
    #[arg(short = 'i', long, value_name = "ID")]
    export_id: Option<String>,
    /// With --export-id, keep the element in its place on the whole page
    #[arg(long, conflicts_with = "export_area_drawing")]
    export_area_page: bool,
    /// Crop to the bounds of what is drawn, not to the page
    #[arg(long)]
    export_area_drawing: bool,
    /// A CSS file to apply before the SVG's own styles
    #[arg(short, long, value_name = "FILE")]
    stylesheet: Option<PathBuf>,
    /// The languages that systemLanguage matches, such as en-US,de
    #[arg(short, long, alias = "accept-language", value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = language, default_values_t = svg::Options::default().languages)]
    languages: Vec<String>,
    /// What prefers-color-scheme matches
    #[arg(long, value_name = "SCHEME", default_value = "light", value_parser = ["light", "dark"])]
    color_scheme: String,
    /// The shape-rendering of shapes that set none
    #[arg(long, value_name = "HINT", value_parser = ["optimizeSpeed", "crispEdges", "geometricPrecision"])]
    shape_rendering: Option<String>,
    /// The text-rendering of text that sets none
    #[arg(long, value_name = "HINT", value_parser = ["optimizeSpeed", "optimizeLegibility", "geometricPrecision"])]
    text_rendering: Option<String>,
    /// The image-rendering of images that set none
    #[arg(long, value_name = "HINT")]
    #[arg(value_parser = ["optimizeQuality", "optimizeSpeed", "smooth", "high-quality", "crisp-edges", "pixelated"])]
    image_rendering: Option<String>,
    /// Let the SVG read images under DIR, as well as under its own folder
    #[arg(long, value_name = "DIR")]
    allow_dir: Vec<PathBuf>,
    /// Take DIR for the SVG's own folder
    #[arg(long, value_name = "DIR")]
    resources_dir: Option<PathBuf>,
    /// Fail on any warning, such as a broken link or a missing font
    #[arg(long, conflicts_with = "lenient")]
    strict: bool,
    /// Only warn of content that cannot be drawn, and draw the rest
    #[arg(long)]
    lenient: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Fonts")]
struct Fonts {
    /// Use the fonts in this file
    #[arg(long, value_name = "FILE")]
    use_font_file: Vec<PathBuf>,
    /// Use the fonts under this folder
    #[arg(long, value_name = "DIR")]
    use_fonts_dir: Vec<PathBuf>,
    /// Do not use the fonts installed on this machine
    #[arg(long)]
    skip_system_fonts: bool,
    /// The family of text that names none [default: serif]
    #[arg(long, value_name = "FAMILY")]
    font_family: Option<String>,
    /// The size of text that gives none
    #[arg(long, value_name = "PIXELS", default_value_t = FontOptions::default().default_size, value_parser = positive)]
    font_size: f32,
    /// What serif means, and what stands in for a missing family
    #[arg(long, value_name = "FAMILY")]
    serif_family: Option<String>,
    /// What sans-serif means
    #[arg(long, value_name = "FAMILY")]
    sans_serif_family: Option<String>,
    /// What monospace means
    #[arg(long, value_name = "FAMILY")]
    monospace_family: Option<String>,
    /// What cursive means
    #[arg(long, value_name = "FAMILY")]
    cursive_family: Option<String>,
    /// What fantasy means
    #[arg(long, value_name = "FAMILY")]
    fantasy_family: Option<String>,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Limits")]
pub struct ReadingLimits {
    /// Give up on a file after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// For huge files that you trust: lift the limits on the file's size, its images, pixels, work and output
    #[arg(short, long)]
    pub unlimited: bool,
    /// Size of an SVG once inflated, and of the files that it links to
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.file_bytes)]
    max_file_bytes: u64,
    /// Growth of an SVG when use, markers and other references are copied
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.expansion_bytes)]
    max_expansion_bytes: u64,
    /// Nesting of elements and references
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.depth, value_parser = value_parser!(u32).range(..=100_000))]
    pub max_depth: u32,
    /// Pixels in all the raster images of an SVG
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.image_pixels)]
    max_image_pixels: u64,
    /// Length of one text element
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.text_bytes)]
    max_text_bytes: u64,
    /// Primitives and convolution weights in one filter
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.filter_steps)]
    max_filter_steps: u64,
}

impl ReadingLimits {
    /// The token for a file whose time starts now.
    pub fn start_clock(&self) -> Cancel {
        Cancel::new().with_timeout(self.timeout.unwrap_or(Duration::MAX))
    }
}

impl Reading {
    /// The resolution that was given, if any.
    pub fn given_dpi(&self) -> Option<f32> {
        self.content.dpi.or(self.content.dpi_y)
    }

    pub fn dpi(&self) -> f32 {
        self.given_dpi().unwrap_or_else(|| svg::Options::default().dpi)
    }

    pub fn options(self) -> anyhow::Result<svg::Options> {
        let dpi = self.dpi();
        let Self { content, fonts, limits } = self;
        ensure!(
            content.dpi_y.is_none_or(|vertical| vertical == dpi),
            UsageError("--dpi-x and --dpi-y must be equal; --x-zoom and --y-zoom stretch an image".into())
        );
        let crops = content.export_area_drawing || (content.export_id.is_some() && !content.export_area_page);
        let unless_unlimited = |limit| if limits.unlimited { u64::MAX } else { limit };
        let hints =
            [("shape", content.shape_rendering), ("text", content.text_rendering), ("image", content.image_rendering)];
        let declare = |(kind, hint): (&str, Option<String>)| Some(format!("{kind}-rendering: {};", hint?));
        Ok(svg::Options {
            dpi,
            root_style: hints.into_iter().filter_map(declare).reduce(|first, second| first + &second),
            color_scheme: if content.color_scheme == "dark" { ColorScheme::Dark } else { ColorScheme::Light },
            languages: content.languages,
            stylesheet: content.stylesheet.map(read_text).transpose()?,
            export_id: content.export_id.map(|id| id.strip_prefix('#').unwrap_or(&id).into()),
            area: if crops { Area::Drawing } else { Area::Page },
            allowed_folders: content.allow_dir,
            resources_folder: content.resources_dir,
            strictness: match (content.strict, content.lenient) {
                (true, _) => Strictness::Strict,
                (_, true) => Strictness::Lenient,
                _ => Strictness::Normal,
            },
            fonts: fonts.into(),
            limits: svg::Limits {
                file_bytes: unless_unlimited(limits.max_file_bytes),
                expansion_bytes: limits.max_expansion_bytes,
                depth: limits.max_depth,
                image_pixels: unless_unlimited(limits.max_image_pixels),
                text_bytes: limits.max_text_bytes,
                filter_steps: limits.max_filter_steps,
            },
            ..svg::Options::default()
        })
    }
}

impl From<Fonts> for FontOptions {
    fn from(fonts: Fonts) -> Self {
        Self {
            system: !fonts.skip_system_fonts,
            files: fonts.use_font_file,
            folders: fonts.use_fonts_dir,
            default_family: fonts.font_family,
            default_size: fonts.font_size,
            serif: fonts.serif_family,
            sans_serif: fonts.sans_serif_family,
            monospace: fonts.monospace_family,
            cursive: fonts.cursive_family,
            fantasy: fonts.fantasy_family,
        }
    }
}

fn read_text(path: PathBuf) -> anyhow::Result<String> {
    String::from_utf8(file::read(&path)?).with_context(|| format!("{} is not UTF-8 text", file::input_name(&path)))
}
