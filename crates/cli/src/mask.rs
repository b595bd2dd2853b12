//! `drypoint mask`: polygons to masks.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use drypoint::engine::Choice;
use drypoint::kurbo::{Rect, Vec2};
use drypoint::mask::{
    self, Background, CellValue, Content, Dataset, Features, FillRule, LabelOptions, Labels, MaskJob, Masker, Merge,
    PixelGrid, Rule, Warning,
};
use drypoint_codecs::npy::Dtype;
use drypoint_codecs::{batch, file};
use drypoint_raster::threads;

use crate::Globals;
use crate::exit::{self, UsageError};

#[derive(clap::Args)]
pub struct Args {
    /// A GeoJSON file, or a COCO, YOLO or LabelMe annotation file; - for standard input
    input: PathBuf,
    /// A .npy or .png file, a .json file of COCO run lengths, or - for standard output; for a COCO file, a folder,
    /// which gets a file for each image
    #[arg(short, long)]
    output: PathBuf,
    /// The width and height of a mask, in pixels; for annotations, what each image is resized to
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<PixelGrid>,
    /// The size of a pixel in the features' units, in place of --size; without --bounds, the grid fits the features
    #[arg(long, value_name = "R|RX,RY", value_parser = parse_resolution, conflicts_with = "size")]
    resolution: Option<Vec2>,
    /// The area that a mask covers, with row 0 at Y1 [default: coordinates are pixels]
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = parse_bounds, allow_hyphen_values = true)]
    bounds: Option<Rect>,
    /// X is a longitude in degrees, which wraps round the globe
    #[arg(long, requires = "bounds")]
    geographic: bool,
    /// What to make of the features
    #[arg(long, value_enum, default_value_t = Mode::Stack)]
    mode: Mode,
    /// The type of the elements [default: f32; i32 for labels without --values or with --classes; u8 in a PNG file]
    #[arg(long, value_enum)]
    dtype: Option<DtypeName>,
    /// Write 0 or 1: by `centre`, by any `touch`, or where coverage reaches a threshold such as 0.5 [labels: centre]
    #[arg(long, value_name = "RULE")]
    binary: Option<Rule>,
    /// With --mode labels, write each feature's property of this name, such as category_id, class or label
    #[arg(long, value_name = "NAME")]
    values: Option<String>,
    /// The names that the values have, which become the labels 1, 2 and so on
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', requires = "values")]
    classes: Vec<String>,
    /// With --mode labels, the label of pixels that no feature has [default: 0, which no feature may then have]
    #[arg(long, value_name = "NUMBER", allow_hyphen_values = true)]
    background: Option<CellValue>,
    /// With --mode labels, what a pixel holds that several features have [default: replace]
    #[arg(long, value_enum)]
    merge: Option<MergeName>,
    /// What is inside a ring that crosses itself
    #[arg(long, value_enum, default_value_t = Winding::Evenodd)]
    fill_rule: Winding,
    /// auto, cpu, cuda, vulkan, gl or gles, with an optional :INDEX
    #[arg(long, env = "DRYPOINT_DEVICE", default_value = "auto")]
    device: Choice,
    /// Write PNG files to the folder, not NPY files
    #[arg(long)]
    png: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// A mask for each feature: (N, H, W)
    Stack,
    /// One mask of all the features: (H, W)
    Union,
    /// The index plus one of the last feature that has each pixel, or the background: (H, W)
    Labels,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MergeName {
    /// The last feature's label
    Replace,
    /// The sum of their labels; without --values, their number
    Add,
}

#[derive(Clone, Copy, ValueEnum)]
enum DtypeName {
    F32,
    F64,
    U8,
    U16,
    I32,
    I64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Winding {
    Evenodd,
    Nonzero,
}

pub fn run(args: Args, globals: &Globals) -> Result<()> {
    args.check().map_err(UsageError)?;
    exit::check_output(&batch::FilePair { input: args.input.clone(), output: args.output.clone() })?;
    let bytes = file::read(&args.input)?;
    let made = || {
        let features = Features::decode_file(&bytes, &args.input, args.values.as_deref())?;
        if globals.verbose {
            exit::message(format_args!("{} features, on {}", features.polygons.len(), args.device_name()));
        }
        make(&args, &features, globals.threads().map_or(threads::available(), usize::from))
    };
    made().with_context(|| file::input_name(&args.input))
}

fn make(args: &Args, features: &Features, threads: usize) -> Result<()> {
    let masker = || Ok::<_, mask::Error>(mask::maskers(args.device, [threads])?.remove(0));
    let fill_rule = if args.fill_rule == Winding::Evenodd { FillRule::EvenOdd } else { FillRule::NonZero };
    let (rule, element, grid) = (args.rule(), args.element(), args.grid(features)?);
    let labels = (args.mode == Mode::Labels).then(|| args.labels(features)).transpose()?;
    let content = labels.as_ref().map_or(args.coverage(), Content::Labels);
    let dataset = Dataset { features, size: grid.as_ref(), rule, fill_rule, content, element };

    let placed = match (&features.images, &grid) {
        (None, Some(grid)) => Some(features.place(grid.clone(), args.mode != Mode::Stack)?),
        _ => None,
    };
    for warning in features.warnings(rule, placed.as_ref()).into_iter().chain(labels.as_ref().and_then(Labels::warning))
    {
        let text = warning.to_string();
        let text =
            if matches!(warning, Warning::AllOutside(_)) { text.replace("the bounds", "--bounds") } else { text };
        exit::message(exit::warning(&args.input, &text));
    }

    match (features.images.as_deref(), batch::is_folder(&args.output), &placed) {
        (None, true, _) => usage("a file that lists no images gives one array: name a file, such as -o masks.npy"),
        (None, false, None) => usage("--size or --resolution is needed, as the file lists no images"),
        _ if args.is_json() => {
            let encoded = features.run_lengths(&mut Masker::new(threads), grid.as_ref(), rule, fill_rule)?;
            Ok(file::write(&args.output, (serde_json::to_string(&encoded)? + "\n").as_bytes())?)
        }
        (None, false, Some(grid)) => {
            let job = MaskJob { polygons: &features.polygons, grid, rule, fill_rule };
            Ok(mask::write(&mut masker()?, &job, content, element, &args.output)?)
        }
        (Some(images), true, _) => write_folder(args, &dataset, threads.min(images.len()).max(1)),
        (Some([image]), false, _) => {
            Ok(dataset.write_image(&mut masker()?, image, &features.by_image()?[0], &args.output)?)
        }
        (Some(_), false, _) => usage("a COCO file gives a file for each image: name a folder, such as -o masks/"),
    }
}

fn usage<T>(text: &str) -> Result<T> {
    Err(UsageError(text.into()).into())
}

fn write_folder(args: &Args, dataset: &Dataset, threads: usize) -> Result<()> {
    let (mut maskers, has_failed) = (mask::maskers(args.device, vec![1; threads])?, AtomicBool::new(false));
    let extension = if args.png { "png" } else { "npy" };
    dataset.write_folder(&mut maskers, &args.input, &args.output, extension, |image, error| {
        exit::report(&anyhow!(error).context(format!("{}: image {}", file::input_name(&args.input), image.id)));
        has_failed.store(true, Ordering::Relaxed);
    })?;
    if has_failed.into_inner() { Err(exit::AlreadyReported.into()) } else { Ok(()) }
}

/// Adds the option that fixes an error in the labels.
fn with_remedy(error: mask::Error) -> anyhow::Error {
    let remedy = match error {
        mask::Error::Label { .. } | mask::Error::Background { .. } => "choose another --dtype",
        mask::Error::TextLabel { .. } => "list the names with --classes",
        mask::Error::LabelIsBackground { .. } => {
            "pass another, such as --background 255, or --background 0 to allow it"
        }
        _ => return error.into(),
    };
    anyhow!("{error}: {remedy}")
}

impl Args {
    fn check(&self) -> Result<(), String> {
        let is_known = self.has_extension("npy") || self.is_json() || self.is_png();
        if !batch::is_folder(&self.output) && (self.png || (self.output.extension().is_some() && !is_known)) {
            let files = if self.png { "" } else { ".npy file, a .png file, a .json file or a " };
            return Err(format!("{} is not a {files}folder", self.output.display()));
        }
        let for_labels = [
            ("--values", self.values.is_some()),
            ("--background", self.background.is_some()),
            ("--merge", self.merge.is_some()),
        ];
        if let Some((option, _)) = for_labels.iter().find(|&&(_, is_given)| is_given && self.mode != Mode::Labels) {
            return Err(format!("{option} needs --mode labels"));
        }
        if self.is_json() && (self.mode != Mode::Stack || self.dtype.is_some()) {
            return Err("a .json file holds run lengths for each feature, so --mode and --dtype do not apply".into());
        }
        let options = LabelOptions { element: Some(self.element()), ..LabelOptions::default() };
        let no_labels = Labels::numbered(0, &options).map_err(|error| error.to_string())?;
        let content = if self.mode == Mode::Labels { Content::Labels(&no_labels) } else { self.coverage() };
        content.check(self.element(), self.is_png()).map_err(|error| error.to_string())
    }

    /// The grid that the options give, if they give one.
    fn grid(&self, features: &Features) -> Result<Option<PixelGrid>> {
        if features.is_in_images() && (self.bounds.is_some() || self.resolution.is_some()) {
            return usage("--bounds and --resolution do not apply to annotations, which lie on images");
        }
        let grid = match (self.size.clone(), self.resolution, self.bounds) {
            (Some(grid), _, Some(bounds)) => grid.with_bounds(bounds)?,
            (Some(grid), _, None) => grid,
            (None, Some(cell), bounds) => {
                let (grid, covered) = match bounds {
                    Some(bounds) => PixelGrid::with_resolution(bounds, cell)?,
                    None => PixelGrid::around(&features.polygons, cell)?,
                };
                if bounds != Some(covered) {
                    // The file cannot say where it lies.
                    let (Rect { x0, y0, x1, y1 }, width, height) = (covered, grid.width(), grid.height());
                    exit::message(format_args!("the grid is --size {width}x{height} --bounds {x0},{y0},{x1},{y1}"));
                }
                grid
            }
            (None, None, _) => return Ok(None),
        };
        Ok(Some(if self.geographic { grid.geographic() } else { grid }))
    }

    fn labels(&self, features: &Features) -> Result<Labels> {
        let options = LabelOptions {
            element: Some(self.element()),
            value_dtype: None,
            background: self.background.map_or(Background::Unstated, Background::Number),
            merge: if self.merge == Some(MergeName::Add) { Merge::Add } else { Merge::Replace },
            classes: &self.classes,
        };
        let labels = match &self.values {
            Some(key) => Labels::new(features.values(key)?, &options),
            None => Labels::numbered(features.most_in_one_image()?, &options),
        };
        labels.map_err(with_remedy)
    }

    fn device_name(&self) -> String {
        match self.device {
            Choice::Device(id) => id.to_string(),
            _ => "cpu".into(),
        }
    }

    fn has_extension(&self, extension: &str) -> bool {
        self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension)) && !batch::is_folder(&self.output)
    }

    fn is_png(&self) -> bool {
        self.png || self.has_extension("png")
    }

    fn is_json(&self) -> bool {
        self.has_extension("json")
    }

    fn rule(&self) -> Rule {
        let rule = self.binary.unwrap_or_default();
        if self.mode == Mode::Labels || self.is_json() { rule.binary() } else { rule }
    }

    /// What the file holds, unless it is labels.
    fn coverage(&self) -> Content<'static> {
        if self.mode == Mode::Stack { Content::Stack } else { Content::Union }
    }

    fn element(&self) -> Dtype {
        match self.dtype {
            Some(DtypeName::F32) => Dtype::F32,
            Some(DtypeName::U8) => Dtype::U8,
            Some(DtypeName::U16) => Dtype::U16,
            Some(DtypeName::I32) => Dtype::I32,
            Some(DtypeName::I64) => Dtype::I64,
            Some(DtypeName::F64) => Dtype::F64,
            None if self.is_png() => Dtype::U8,
            None if self.mode == Mode::Labels && (self.values.is_none() || !self.classes.is_empty()) => Dtype::I32,
            None => Dtype::F32,
        }
    }
}

fn parse_size(text: &str) -> Result<PixelGrid> {
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let (width, height) = sides.context("expected a width and a height, such as 640x480")?;
    Ok(PixelGrid::new(width, height)?)
}

fn parse_numbers(text: &str) -> Result<Vec<f64>> {
    Ok(text.split(',').map(|number| number.trim().parse()).collect::<Result<_, _>>()?)
}

fn parse_resolution(text: &str) -> Result<Vec2> {
    let cell = match parse_numbers(text)?[..] {
        [side] => Vec2::splat(side),
        [width, height] => Vec2::new(width, height),
        _ => bail!("expected one number or two"),
    };
    PixelGrid::with_resolution(Rect::ZERO, cell)?;
    Ok(cell)
}

fn parse_bounds(text: &str) -> Result<Rect> {
    let [x0, y0, x1, y1] = parse_numbers(text)?[..] else { bail!("expected four numbers") };
    let bounds = Rect::new(x0, y0, x1, y1);
    PixelGrid::new(1, 1)?.with_bounds(bounds)?;
    Ok(bounds)
}
