//! The options for making images, which `draw` and `bench` share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, ValueEnum, value_parser};
use drypoint::codecs::encode::{self, ImageFormat};
use drypoint::convert::{Converter, Fit, FitMode, Settings};
use drypoint::engine::Choice;
use drypoint::svg::{self, Loader};
use drypoint::{Antialias, Color, raster};

use super::reading::{Reading, ReadingLimits};
use super::values::{Length, color, length, positive, positive_length};
use crate::Globals;
use crate::exit::UsageError;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    size: Size,
    #[command(flatten)]
    pub picture: Picture,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    limits: Limits,
    /// Print help
    #[arg(long, short = '?', action = ArgAction::Help, help_heading = "General")]
    help: Option<bool>,
}

#[derive(Args)]
#[command(next_help_heading = "Size")]
struct Size {
    /// Width, in pixels or such as 2in; with -h or -z, the greatest. A list makes an image for each entry
    #[arg(short, long, value_name = "LENGTHS", value_delimiter = ',', value_parser = positive_length)]
    width: Vec<Length>,
    /// Height, in the same way
    #[arg(short, long, value_name = "LENGTHS", value_delimiter = ',', value_parser = positive_length)]
    height: Vec<Length>,
    /// Scale by this factor, or by each of a list
    #[arg(short, long, value_name = "FACTORS", value_delimiter = ',', value_parser = positive)]
    zoom: Vec<f32>,
    /// With -w and -h: contain keeps the proportions, and the others give exactly that size
    #[arg(long, value_name = "MODE", default_value = "contain")]
    #[arg(value_parser = PossibleValuesParser::new(["contain", "pad", "cover", "stretch"]).try_map(|name| name.parse::<FitMode>()))]
    fit: FitMode,
    /// Scale across by this factor
    #[arg(short, long, value_name = "FACTOR", value_parser = positive, conflicts_with = "zoom")]
    x_zoom: Option<f32>,
    /// Scale down the image by this factor
    #[arg(short, long, value_name = "FACTOR", value_parser = positive, conflicts_with = "zoom")]
    y_zoom: Option<f32>,
    /// Put the drawing on a page of this width
    #[arg(long, value_name = "LENGTH", value_parser = positive_length, requires = "page_height")]
    page_width: Option<Length>,
    /// The height of that page
    #[arg(long, value_name = "LENGTH", value_parser = positive_length, requires = "page_width")]
    page_height: Option<Length>,
    /// Move the drawing this far from the left edge
    #[arg(long, value_name = "LENGTH", value_parser = length, allow_hyphen_values = true)]
    left: Option<Length>,
    /// Move the drawing this far from the top edge
    #[arg(long, value_name = "LENGTH", value_parser = length, allow_hyphen_values = true)]
    top: Option<Length>,
    /// rsvg-convert's flag for what is done anyway
    #[arg(short = 'a', long, hide = true)]
    keep_aspect_ratio: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Image")]
pub struct Picture {
    /// A CSS colour to draw over. If it is opaque, the file has no alpha channel [default: none]
    #[arg(short, long, alias = "background-color", value_name = "COLOUR", value_parser = color)]
    background: Option<Color>,
    /// How edges are smoothed
    #[arg(long, value_enum, value_name = "MODE", default_value = "area")]
    antialias: AntialiasMode,
    /// auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX
    #[arg(long, env = "DRYPOINT_DEVICE", default_value = "auto")]
    device: Choice,
    /// png, tga, npy, jpg or webp [default: the output's extension, or png]
    #[arg(short, long)]
    pub format: Option<ImageFormat>,
    /// JPEG quality, from 1 to 100 [default: 90]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// Write a PNG file with a palette of at most N colours, from 2 to 256
    #[arg(long, alias = "colours", value_name = "N", value_parser = value_parser!(u16).range(2..=256))]
    colors: Option<u16>,
    /// Spend much more time on a smaller PNG file with the same pixels
    #[arg(short = 'O', long, alias = "optimise")]
    optimize: bool,
    /// Write an alpha channel even if the background is opaque
    #[arg(long)]
    keep_alpha: bool,
    /// rsvg-convert's flags for PDF files, which have no effect on its PNG files either
    #[arg(long, alias = "no-keep-image-data", hide = true)]
    keep_image_data: bool,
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
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Pixels in an image [default: 2^30 at the file's own size, and up to 2^34 with -w, -h or -z]
    #[arg(long, value_name = "N")]
    max_pixels: Option<u64>,
    /// Size of an image's file [default: 256 MiB, and more with -w, -h or -z]
    #[arg(long, value_name = "N")]
    max_output_bytes: Option<u64>,
    /// Work of drawing, counted from the scene in units of about 1 ns [default: a few seconds, and more with -w, -h or -z]
    #[arg(long, value_name = "N")]
    max_work: Option<u64>,
    /// Dashes that can be seen in an image
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().dashes)]
    max_dashes: u64,
    /// Memory for the flattened outlines of an image
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().geometry_bytes)]
    max_geometry_bytes: u64,
    /// Memory for the filters, patterns and scaled images of an image
    #[arg(long, value_name = "N", default_value_t = raster::Limits::default().texture_bytes)]
    max_texture_bytes: u64,
    /// Layers, clips and masks open at once [default: 10000, or three times --max-depth if that is more]
    #[arg(long, value_name = "N")]
    max_layer_depth: Option<usize>,
}

/// All that the options stand for.
pub struct Tools {
    pub loader: Loader,
    /// It draws at the first of the sizes.
    pub converter: Converter,
}

impl Options {
    /// Each size to draw at.
    pub fn sizes(&self) -> Result<Vec<Fit>, UsageError> {
        let (size, dpi) = (&self.size, self.reading.dpi());
        let pixels = |lengths: &[Length]| lengths.iter().map(|length| length.whole_pixels(dpi)).collect::<Vec<_>>();
        let common = Fit {
            zoom: size.x_zoom,
            vertical_zoom: size.y_zoom.or(size.x_zoom.map(|_| 1.0)),
            mode: size.fit,
            page: size
                .page_width
                .zip(size.page_height)
                .map(|sides| <[_; 2]>::from(sides).map(|side| side.whole_pixels(dpi))),
            offset: [size.left, size.top].map(|distance| distance.map_or(0.0, |distance| distance.pixels(dpi) as f32)),
            ..Fit::default()
        };
        common
            .series(&pixels(&size.width), &pixels(&size.height), &size.zoom)
            .map_err(|error| UsageError(error.to_string()))
    }

    pub fn build(self, format: ImageFormat, globals: &Globals) -> anyhow::Result<Tools> {
        let sizes = self.sizes()?;
        let Self { picture, reading, limits, .. } = self;
        let Picture { quality, colors, optimize, keep_alpha, .. } = picture;
        let encoding = encode::Options { quality, colors, optimize, keep_alpha, dpi: reading.given_dpi() };
        encoding.check(format).map_err(|error| UsageError(format!("--{}", error.to_string().replace('_', "-"))))?;
        let settings = Settings {
            fit: sizes[0],
            background: picture.background.unwrap_or(Color::TRANSPARENT),
            antialias: match picture.antialias {
                AntialiasMode::Area => Antialias::Area,
                AntialiasMode::Seamless => Antialias::Seamless,
                AntialiasMode::None => Antialias::None,
            },
            encoding,
            device: picture.device,
            threads: globals.threads(),
            ..limits.settings(&reading.limits)
        };

        let mut options = svg::Options { threads: settings.threads.map_or(0, usize::from), ..reading.options()? };
        let largest = |side: fn(&Fit) -> Option<u32>| sizes.iter().filter_map(side).max().map(|pixels| pixels as f32);
        let [width, height] = options.viewport;
        options.viewport = [largest(|fit| fit.width).unwrap_or(width), largest(|fit| fit.height).unwrap_or(height)];
        Ok(Tools { loader: Loader::new(options)?, converter: Converter::open(settings)? })
    }
}

impl Limits {
    /// Default settings, with these limits.
    fn settings(&self, reading: &ReadingLimits) -> Settings {
        let or_unlimited = |limit: Option<u64>| limit.or(reading.unlimited.then_some(u64::MAX));
        let mut settings = Settings {
            max_pixels: or_unlimited(self.max_pixels),
            max_output_bytes: or_unlimited(self.max_output_bytes),
            limits: raster::Limits {
                dashes: self.max_dashes,
                geometry_bytes: self.max_geometry_bytes,
                texture_bytes: self.max_texture_bytes,
                ..raster::Limits::default()
            },
            timeout: reading.timeout,
            ..Settings::default()
        };
        if let Some(units) = or_unlimited(self.max_work) {
            settings.set_max_work(units);
        }
        match self.max_layer_depth {
            Some(depth) => settings.limits.layer_depth = depth,
            None => settings.allow_element_depth(reading.max_depth),
        }
        settings
    }
}
