//! Each feature of drawing through each interface, at three sizes, beside resvg.

mod scenes;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drypoint::convert::{Converter, Settings};
use drypoint::svg::{FontOptions, Loader, Options};
use drypoint::{Antialias, Renderer, RgbaF32};
use drypoint_codecs::batch::FilePair;
use drypoint_codecs::encode::ImageFormat;
use scenes::{Feature, SIZES, Size};
use xtask_report::{Goal, Table, median_time, milliseconds};

use crate::python;
use crate::resvg::{self, Commands, Programs, SAME_PICTURE};

/// For each timing.
const BUDGET: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Args {
    /// Time only the rows whose names hold one of these
    rows: Vec<String>,
    #[command(flatten)]
    programs: Programs,
}

/// What is made from a scene.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    File(ImageFormat),
    SeamlessPng,
    /// A surface of floats in memory, which the command cannot make.
    Floats,
}

const PNG: Output = Output::File(ImageFormat::Png);
const ROWS: [(&str, Feature, Output); 24] = [
    ("fills", Feature::Fills, PNG),
    ("strokes", Feature::Strokes, PNG),
    ("dashes", Feature::Dashes, PNG),
    ("gradients", Feature::Gradients, PNG),
    ("patterns", Feature::Patterns, PNG),
    ("small images", Feature::Sprites, PNG),
    ("photo, reduced", Feature::PhotoReduced, PNG),
    ("photo, enlarged", Feature::PhotoEnlarged, PNG),
    ("clips", Feature::Clips, PNG),
    ("masks", Feature::Masks, PNG),
    ("blend modes", Feature::Blends, PNG),
    ("drop shadows", Feature::Shadows, PNG),
    ("one large blur", Feature::Blur, PNG),
    ("text", Feature::Text, PNG),
    ("crossing strokes", Feature::CrossingStrokes, PNG),
    ("faint paint", Feature::FaintPaint, PNG),
    ("CSS rules", Feature::Rules, PNG),
    ("HTML labels", Feature::Labels, PNG),
    ("seamless", Feature::Fills, Output::SeamlessPng),
    ("f32 surface", Feature::Fills, Output::Floats),
    ("jpg", Feature::Fills, Output::File(ImageFormat::Jpeg)),
    ("webp", Feature::Fills, Output::File(ImageFormat::Webp)),
    ("tga", Feature::Fills, Output::File(ImageFormat::Tga)),
    ("npy", Feature::Fills, Output::File(ImageFormat::Npy)),
];

/// Seconds from an SVG file to the output. The command and resvg start a process each time.
struct Times {
    rust: f64,
    python: f64,
    command: Option<f64>,
    resvg: Option<f64>,
}

pub fn run(args: Args) -> Result<()> {
    let (python, mut goal) = (python::interpreter("bench")?, Goal::new("features"));
    let commands = args.programs.at_width(SIZES[0].side)?;
    let headings = SIZES.iter().flat_map(|size| [size.name, "resvg's over ours"]);
    let mut table = Table::new(["Rust / Python / command, ms"].into_iter().chain(headings).chain(["growth"]));
    let is_wanted = |name: &str| args.rows.is_empty() || args.rows.iter().any(|part| name.contains(part));
    for (name, feature, output) in ROWS.into_iter().filter(|(name, ..)| is_wanted(name)) {
        let time = |&size: &Size| {
            time(feature, output, size, &commands, &python).with_context(|| format!("{name}, {}", size.name))
        };
        let times = SIZES.iter().map(time).collect::<Result<Vec<_>>>()?;
        let mut cells = vec![name.to_owned()];
        for Times { rust, python, command, resvg } in &times {
            cells.push([*rust, *python].into_iter().chain(*command).map(milliseconds).collect::<Vec<_>>().join(" / "));
            cells.push(command.zip(*resvg).map_or_else(String::new, |(ours, peer)| goal.add(ours, peer)));
        }
        cells.push(format!("{:.1}", times[2].rust / times[1].rust));
        eprintln!("{}", cells.join(" | "));
        table.row(cells);
    }
    println!("{table}\n{goal}");
    Ok(())
}

fn time(feature: Feature, output: Output, size: Size, commands: &Commands, python: &Path) -> Result<Times> {
    let (folder, commands) = (tempfile::tempdir()?, commands.at_width(size.side));
    let format = if let Output::File(format) = output { format } else { ImageFormat::Png };
    let job = FilePair {
        input: feature.write(size, folder.path())?,
        output: folder.path().join(Path::new("ours").with_extension(format.extension())),
    };
    let (antialias, mode) =
        if output == Output::SeamlessPng { (Antialias::Seamless, "seamless") } else { (Antialias::Area, "area") };

    let fonts = FontOptions { sans_serif: Some(resvg::SANS_SERIF.into()), ..FontOptions::default() };
    let loader = Loader::new(Options { fonts, ..Options::default() })?;
    let (mut converter, mut renderer) =
        (Converter::new(Settings { antialias, ..Settings::default() }), Renderer::new());
    let rust = checked_time(|| {
        if output != Output::Floats {
            return Ok(converter.convert(&loader, &job, format).map(drop)?);
        }
        let document = loader.open(&job.input)?;
        let view = converter.layout(&document)?.1;
        Ok(renderer.render::<RgbaF32>(&document.scene, &view, size.side, size.side).map(drop)?)
    })?;

    let mut script = python::script(python, "features.py");
    script.arg(&job.input).args([mode, &BUDGET.as_secs_f64().to_string()]);
    let python = python::output(script.args((output != Output::Floats).then_some(&job.output)))?.trim().parse()?;

    let process = |command: &mut Command| checked_time(|| crate::cargo::run(command));
    let mut ours = commands.drypoint(&job.input, &job.output);
    let command = (output != Output::Floats).then(|| process(ours.args(["--antialias", mode]))).transpose()?;
    let theirs = folder.path().join("resvg.png");
    let is_comparable = output == PNG && feature.is_drawn_by_resvg();
    let resvg = is_comparable.then(|| process(&mut commands.resvg(&job.input, &theirs))).transpose()?;
    if resvg.is_some() {
        let difference = resvg::difference(&job.output, &theirs)?;
        ensure!(difference <= SAME_PICTURE, "the images differ by {difference:.1}");
    }
    Ok(Times { rust, python, command, resvg })
}

/// The median time of `work`, if no run of it fails. One run is enough for what takes seconds.
fn checked_time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut outcome = Ok(());
    let mut work = || outcome = std::mem::replace(&mut outcome, Ok(())).and_then(|()| work());
    let first = xtask_report::time(&mut work);
    let seconds = if first > 1.0 { first } else { median_time(BUDGET, work) };
    outcome.map(|()| seconds)
}
