//! `drypoint mask`: polygons to masks.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use drypoint::codecs::npy::Element;
use drypoint::codecs::{batch, file};
use drypoint::engine::Choice;
use drypoint::mask::features::{self, Features};
use drypoint::mask::{self, Content, Dataset, FillRule, Grid, Job, Label, Rule};
use drypoint::raster::threads;
use drypoint::scene::kurbo::Rect;

use crate::Globals;
use crate::exit::{self, UsageError};

#[derive(clap::Args)]
pub struct Args {
    /// A GeoJSON file or a COCO annotation file; - for standard input
    input: PathBuf,
    /// A .npy or .png file, or - for standard output; for a COCO file, a folder, which gets a file for each image
    #[arg(short, long)]
    output: PathBuf,
    /// The width and height of a mask, in pixels; for a COCO file, what each image is resized to
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<Grid>,
    /// The area that a mask covers, with row 0 at Y1 [default: coordinates are pixels]
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = parse_bounds, allow_hyphen_values = true)]
    bounds: Option<Rect>,
    /// What to make of the features
    #[arg(long, value_enum, default_value_t = Mode::Stack)]
    mode: Mode,
    /// The type of the elements [default: f32; i32 for labels without --values; u8 in a PNG file]
    #[arg(long, value_enum)]
    dtype: Option<Dtype>,
    /// Write 0 or 1: by `centre`, by any `touch`, or where coverage reaches a threshold such as 0.5 [labels: centre]
    #[arg(long, value_name = "RULE")]
    binary: Option<Rule>,
    /// With --mode labels, write each feature's number of this name, such as category_id
    #[arg(long, value_name = "NAME")]
    values: Option<String>,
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
    /// The index plus one of the last feature that has each pixel, or 0: (H, W)
    Labels,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dtype {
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
    exit::check_output(&batch::Job { input: args.input.clone(), output: args.output.clone() })?;
    let bytes = file::read(&args.input)?;
    let made = || {
        let features = Features::decode(&bytes)?;
        let values = args.values.as_ref().map(|key| features::values(&bytes, key)).transpose()?;
        if globals.verbose {
            exit::message(format_args!("{} features, on {}", features.polygons.len(), args.device_name()));
        }
        make(&args, &features, values.as_deref(), globals.threads.map_or(threads::available(), usize::from))
    };
    made().with_context(|| file::input_name(&args.input))
}

fn make(args: &Args, features: &Features, values: Option<&[f64]>, threads: usize) -> Result<()> {
    let usage = |text: &str| Err(UsageError(text.into()).into());
    let masker = || Ok::<_, mask::Error>(mask::maskers(args.device, [threads])?.remove(0));
    let fill_rule = if args.fill_rule == Winding::Evenodd { FillRule::EvenOdd } else { FillRule::NonZero };
    let (rule, content, element) = (args.binary.unwrap_or_default(), args.content(values), args.element());
    let dataset = Dataset { features, size: args.size.as_ref(), rule, fill_rule, content, element };
    match (features.images.as_deref(), batch::is_folder(&args.output)) {
        (Some(_), _) if args.bounds.is_some() => usage("--bounds does not apply to a COCO file, which is in pixels"),
        (Some(images), true) => write_folder(args, &dataset, threads.min(images.len()).max(1)),
        (Some([image]), false) => {
            Ok(dataset.write_image(&mut masker()?, image, &features.by_image()?[0], &args.output)?)
        }
        (Some(_), false) => usage("a COCO file gives a file for each image: name a folder, such as -o masks/"),
        (None, true) => usage("a file that lists no images gives one array: name a file, such as -o masks.npy"),
        (None, false) => {
            let Some(grid) = args.size.clone() else { return usage("--size is needed, as the file lists no images") };
            let grid = if let Some(bounds) = args.bounds { grid.with_bounds(bounds)? } else { grid };
            let job = Job { polygons: &features.polygons, grid: &grid, rule, fill_rule };
            mask::write(&mut masker()?, &job, content, element, &args.output)?;
            if let Some(Rect { x0, y0, x1, y1 }) = job.bounds_if_all_outside() {
                let text = format!("no feature meets the grid: they lie in --bounds {x0},{y0},{x1},{y1}");
                exit::message(exit::warning(&args.input, &text));
            }
            Ok(())
        }
    }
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

impl Args {
    fn check(&self) -> Result<(), String> {
        let is_other =
            |extension: &std::ffi::OsStr| !extension.eq_ignore_ascii_case("npy") && !mask::is_png(&self.output);
        if !batch::is_folder(&self.output) && (self.png || self.output.extension().is_some_and(is_other)) {
            return Err(format!(
                "{} is not a {}folder",
                self.output.display(),
                if self.png { "" } else { ".npy file, a .png file or a " }
            ));
        }
        if self.values.is_some() && self.mode != Mode::Labels {
            return Err("--values needs --mode labels".into());
        }
        self.content(None).check(self.element(), self.is_png()).map_err(|error| error.to_string())
    }

    fn device_name(&self) -> String {
        match self.device {
            Choice::Device(id) => id.to_string(),
            _ => "cpu".into(),
        }
    }

    fn is_png(&self) -> bool {
        self.png || (mask::is_png(&self.output) && !batch::is_folder(&self.output))
    }

    fn content<'a>(&self, values: Option<&'a [f64]>) -> Content<'a> {
        match self.mode {
            Mode::Stack => Content::Stack,
            Mode::Union => Content::Union,
            Mode::Labels => Content::Labels(values.map_or(Label::Number, Label::Value)),
        }
    }

    fn element(&self) -> Element {
        match self.dtype {
            Some(Dtype::F32) => Element::F32,
            Some(Dtype::U8) => Element::U8,
            Some(Dtype::U16) => Element::U16,
            Some(Dtype::I32) => Element::I32,
            Some(Dtype::I64) => Element::I64,
            Some(Dtype::F64) => Element::F64,
            None if self.is_png() => Element::U8,
            None if self.mode == Mode::Labels && self.values.is_none() => Element::I32,
            None => Element::F32,
        }
    }
}

fn parse_size(text: &str) -> Result<Grid> {
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let (width, height) = sides.context("expected a width and a height, such as 640x480")?;
    Ok(Grid::new(width, height)?)
}

fn parse_bounds(text: &str) -> Result<Rect> {
    let numbers: Vec<f64> = text.split(',').map(|number| number.trim().parse()).collect::<Result<_, _>>()?;
    let [x0, y0, x1, y1] = numbers[..] else { bail!("expected four numbers") };
    let bounds = Rect::new(x0, y0, x1, y1);
    Grid::new(1, 1)?.with_bounds(bounds)?;
    Ok(bounds)
}
