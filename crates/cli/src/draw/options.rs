//! The options that `draw` and `bench` share.

use std::path::PathBuf;

use anyhow::Context;
use clap::{ArgAction, Args, ValueEnum, value_parser};
use drypoint::codecs::file;
use drypoint::codecs::picture::{Encoder, Format};
use drypoint::convert::{Converter, Fit, Settings};
use drypoint::engine::Choice;
use drypoint::svg::{self, Area, FontOptions, Loader, Strictness};
use drypoint::{Antialias, Color, raster};

use crate::Globals;

#[derive(Args)]
#[command(next_help_heading = "Picture")]
pub struct Options {
    /// Width in pixels. Proportions are kept, so with -h or -z it is the greatest width
    #[arg(short, long, value_name = "PIXELS", value_parser = value_parser!(u32).range(1..))]
    width: Option<u32>,
    /// Height in pixels. With -w or -z it is the greatest height
    #[arg(short, long, value_name = "PIXELS", value_parser = value_parser!(u32).range(1..))]
    height: Option<u32>,
    /// Scale by this factor
    #[arg(short, long, value_name = "FACTOR", value_parser = positive)]
    zoom: Option<f32>,
    /// A CSS colour to draw over [default: transparent]
    #[arg(short, long, alias = "background-color", value_name = "COLOUR", value_parser = color)]
    background: Option<Color>,
    /// Pixels in an inch, for lengths in mm, pt and their kin
    #[arg(long, value_name = "N", default_value_t = svg::Options::default().dpi, value_parser = positive)]
    dpi: f32,
    /// How edges are smoothed
    #[arg(long, value_enum, value_name = "MODE", default_value = "area")]
    antialias: AntialiasMode,
    /// auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX
    #[arg(long, env = "DRYPOINT_DEVICE", default_value = "auto")]
    device: Choice,
    /// png, tga, npy, jpg or webp [default: the output's extension, or png]
    #[arg(short, long)]
    pub format: Option<Format>,
    /// JPEG quality, from 1 to 100
    #[arg(long, value_name = "N", default_value_t = Encoder::DEFAULT_QUALITY, value_parser = value_parser!(u8).range(1..=100))]
    quality: u8,
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    fonts: Fonts,
    #[command(flatten)]
    limits: Limits,
    /// Print help
    #[arg(long, action = ArgAction::Help, help_heading = "General")]
    help: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AntialiasMode {
    /// By the exact area that each shape covers
    Area,
    /// From 16 samples a pixel, so that shapes that abut show no seam
    Seamless,
    /// Not at all
    None,
}

#[derive(Args)]
#[command(next_help_heading = "Content")]
struct Content {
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
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_values_t = svg::Options::default().languages)]
    languages: Vec<String>,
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

#[derive(Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Pixels in a picture
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_MAX_PIXELS)]
    max_pixels: u64,
    /// Size of an SVG once inflated, and of the files that it links to
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.file_bytes)]
    max_file_bytes: u64,
    /// Growth of an SVG when use, markers and other references are copied
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.expansion_bytes)]
    max_expansion_bytes: u64,
    /// Nesting of elements and references
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.depth, value_parser = value_parser!(u32).range(..=100_000))]
    max_depth: u32,
    /// Pixels in all the raster images of an SVG
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.image_pixels)]
    max_image_pixels: u64,
    /// Length of one text element
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.text_bytes)]
    max_text_bytes: u64,
    /// Primitives and convolution weights in one filter
    #[arg(long, value_name = "N", default_value_t = svg::Limits::DEFAULT.filter_steps)]
    max_filter_steps: u64,
    /// Dashes that can be seen in a picture
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().dashes)]
    max_dashes: u64,
    /// Memory for the flattened outlines of a picture
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().geometry_bytes)]
    max_geometry_bytes: u64,
    /// Memory for the filters, patterns and scaled images of a picture
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().texture_bytes)]
    max_texture_bytes: u64,
}

impl Options {
    pub fn build(self, globals: &Globals) -> anyhow::Result<(Loader, Converter)> {
        let Self { width, height, zoom, content, fonts, limits, .. } = self;
        let settings = Settings {
            fit: Fit { width, height, zoom },
            background: self.background.unwrap_or(Color::TRANSPARENT),
            antialias: match self.antialias {
                AntialiasMode::Area => Antialias::Area,
                AntialiasMode::Seamless => Antialias::Seamless,
                AntialiasMode::None => Antialias::None,
            },
            quality: self.quality,
            device: self.device,
            threads: globals.threads,
            max_pixels: limits.max_pixels,
            limits: raster::Limits {
                dashes: limits.max_dashes,
                geometry_bytes: limits.max_geometry_bytes,
                texture_bytes: limits.max_texture_bytes,
                // An element takes up to a layer for its group, one for a clip and one for a mask.
                layer_depth: raster::Limits::default().layer_depth.max(3 * limits.max_depth as usize),
                ..raster::Limits::default()
            },
        };
        let crops = content.export_area_drawing || (content.export_id.is_some() && !content.export_area_page);
        let [default_width, default_height] = svg::Options::default().viewport;
        let options = svg::Options {
            dpi: self.dpi,
            viewport: [
                width.map_or(default_width, |side| side as f32),
                height.map_or(default_height, |side| side as f32),
            ],
            languages: content.languages.iter().map(|language| language.trim().into()).collect(),
            stylesheet: content.stylesheet.map(read_text).transpose()?,
            export_id: content.export_id,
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
                file_bytes: limits.max_file_bytes,
                expansion_bytes: limits.max_expansion_bytes,
                depth: limits.max_depth,
                image_pixels: limits.max_image_pixels,
                text_bytes: limits.max_text_bytes,
                filter_steps: limits.max_filter_steps,
            },
        };
        svg::capture_parser_log();
        Ok((Loader::new(options)?, Converter::open(settings)?))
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

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&number: &f32| number.is_finite() && number > 0.0).ok_or("expected a number above zero")
}

fn color(text: &str) -> Result<Color, &'static str> {
    svg::parse_color(text).ok_or("expected a CSS colour, such as white, '#fff8' or 'rgb(0, 64, 128)'")
}
