//! The kernels: their sources, their variants, and building them on first use.
//!
//! `kernels.br` holds them all, compiled. `cargo xtask kernels` makes it again after a change to any of them.

use super::layout::{Frame, SHARED, Status, TILE_BITS};
use crate::Error;
use crate::outline::flatten::ERROR_SHARE;
use crate::tensor_format::Format;
use drypoint_device::built_in::{Archive, Recipe};
use drypoint_device::{Device, Kernel, Program};
use drypoint_scene::{Blend, Mask};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("kernels/", $name)))),*] };
}

/// The kernels before `fine`, in order. They are the same for every scene.
const COARSE: [(&str, &str); 6] =
    sources!["setup.comp", "flatten.comp", "resolve.comp", "place.comp", "list.comp", "sort.comp"];
const FINE: (&str, &str) = sources!["fine.comp"][0];
const REPORT: (&str, &str) = sources!["report.comp"][0];
const STRAIGHTEN: (&str, &str) = sources!["straighten.comp"][0];
const HEADERS: [(&str, &str); 8] = sources![
    "area.glsl",
    "blend.glsl",
    "common.glsl",
    "paint.glsl",
    "samples.glsl",
    "scan.glsl",
    "surface.glsl",
    "walk.glsl"
];

static ARCHIVE: Archive = Archive::new(include_bytes!("kernels.br"));

/// The values of the enumerations that the kernels take.
const CHOICES: &[(&str, u32)] = &[
    ("TILE_BITS", TILE_BITS),
    ("STATUS_WORDS", (size_of::<Status>() / size_of::<u32>()) as u32),
    ("LEVEL_OVERLAPS", Level::Overlaps as u32),
    ("LEVEL_GRADIENTS", Level::Gradients as u32),
    ("LEVEL_LAYERS", Level::Layers as u32),
    ("LEVEL_FULL", Level::Full as u32),
    ("FORMAT_RGBA8", Format::Rgba8 as u32),
    ("FORMAT_RGBA_F32", Format::RgbaF32 as u32),
    ("FORMAT_RGBA8_FOURS", RGBA8_FOURS),
    ("MASK_ALPHA", Mask::Alpha as u32),
    ("MASK_LUMINANCE", Mask::Luminance as u32),
    ("BLEND_MULTIPLY", Blend::Multiply as u32),
    ("BLEND_SCREEN", Blend::Screen as u32),
    ("BLEND_OVERLAY", Blend::Overlay as u32),
    ("BLEND_DARKEN", Blend::Darken as u32),
    ("BLEND_LIGHTEN", Blend::Lighten as u32),
    ("BLEND_COLOR_DODGE", Blend::ColorDodge as u32),
    ("BLEND_COLOR_BURN", Blend::ColorBurn as u32),
    ("BLEND_HARD_LIGHT", Blend::HardLight as u32),
    ("BLEND_SOFT_LIGHT", Blend::SoftLight as u32),
    ("BLEND_DIFFERENCE", Blend::Difference as u32),
    ("BLEND_EXCLUSION", Blend::Exclusion as u32),
    ("BLEND_HUE", Blend::Hue as u32),
    ("BLEND_SATURATION", Blend::Saturation as u32),
    ("BLEND_COLOR", Blend::Color as u32),
    ("BLEND_LUMINOSITY", Blend::Luminosity as u32),
    ("BLEND_PLUS_LIGHTER", Blend::PlusLighter as u32),
];

/// The kernels' own format for RGBA8 rows that are a multiple of four pixels long.
const RGBA8_FOURS: u32 = Format::AlphaF32 as u32 + 1;

/// The features compiled into `fine`, the kernel that paints pixels. Each level includes the one before, and needs more
/// registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Anti-aliased shapes of one colour, whose outlines are known not to overlap themselves.
    #[default]
    Solid,
    /// Outlines that may overlap themselves, which are sampled as well.
    Overlaps,
    /// Gradients.
    Gradients,
    /// Clips and groups, and inverted and aliased fills.
    Layers,
    /// Textures, masks and blend modes.
    Full,
}

/// One build of `fine`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub level: Level,
    pub is_seamless: bool,
    /// A [`Format`], or [`RGBA8_FOURS`].
    format: u32,
}

impl Variant {
    pub fn new(level: Level, is_seamless: bool, format: Format, width: u32) -> Self {
        let format = if format == Format::Rgba8 && width.is_multiple_of(4) { RGBA8_FOURS } else { format as u32 };
        Self { level, is_seamless, format }
    }

    fn to_straighten(format: Format) -> Option<Self> {
        (format != Format::AlphaF32).then_some(Self { level: Level::Solid, is_seamless: false, format: format as u32 })
    }

    fn all() -> impl Iterator<Item = Self> {
        [Level::Solid, Level::Overlaps, Level::Gradients, Level::Layers, Level::Full].into_iter().flat_map(|level| {
            (0..=RGBA8_FOURS)
                .flat_map(move |format| [false, true].map(|is_seamless| Self { level, is_seamless, format }))
        })
    }
}

/// The kernels that have been built for one device.
pub struct Kernels {
    device: Device,
    /// The iterations after which the driver ends all loops, if it does.
    pub loop_cap: Option<u32>,
    coarse: Vec<Kernel>,
    pub report: Kernel,
    /// The kernels that have variants, by the name of their source file.
    variants: HashMap<(&'static str, Variant), Kernel>,
}

impl Kernels {
    pub fn new(device: &Device) -> Result<Self, Error> {
        let loop_cap = device.loop_cap()?;
        let build = |source| build(device, &recipe(source, None, loop_cap.is_some()));
        let coarse = COARSE.into_iter().map(build).collect::<Result<_, Error>>()?;
        Ok(Self { device: device.clone(), loop_cap, coarse, report: build(REPORT)?, variants: HashMap::new() })
    }

    /// The seven kernels that draw a pass, in the order in which they run.
    pub fn in_order(&mut self, variant: Variant) -> Result<impl Iterator<Item = Kernel>, Error> {
        let fine = self.variant(FINE, variant)?;
        Ok(self.coarse.iter().cloned().chain([fine]))
    }

    /// The kernel that converts pixels of this format to straight alpha, or `None` if the format has only alpha.
    pub fn straighten(&mut self, format: Format) -> Result<Option<Kernel>, Error> {
        Variant::to_straighten(format).map(|variant| self.variant(STRAIGHTEN, variant)).transpose()
    }

    fn variant(&mut self, source: (&'static str, &'static str), variant: Variant) -> Result<Kernel, Error> {
        Ok(match self.variants.entry((source.0, variant)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                entry.insert(build(&self.device, &recipe(source, Some(variant), self.loop_cap.is_some()))?).clone()
            }
        })
    }
}

fn build(device: &Device, recipe: &Recipe) -> Result<Kernel, Error> {
    Ok(device.kernel(&ARCHIVE.program(recipe)?)?)
}

/// Every kernel that the engine can run on a GPU, in every variant, for tools that inspect them.
pub fn programs() -> impl Iterator<Item = Result<Program, Error>> {
    recipes_for(false).map(|recipe| Ok(ARCHIVE.program(&recipe)?))
}

/// The sources and options from which `kernels.br` is compiled.
pub fn recipes() -> Vec<Recipe> {
    recipes_for(false).chain(recipes_for(true)).collect()
}

fn recipes_for(loops_are_capped: bool) -> impl Iterator<Item = Recipe> {
    let plain = COARSE.into_iter().chain([REPORT]).map(|source| (source, None));
    let straighten = [Format::Rgba8, Format::RgbaF32].map(|format| (STRAIGHTEN, Variant::to_straighten(format)));
    let all = plain.chain(straighten).chain(Variant::all().map(|variant| (FINE, Some(variant))));
    all.map(move |(source, variant)| recipe(source, variant, loops_are_capped))
}

fn recipe((name, text): (&'static str, &'static str), variant: Option<Variant>, loops_are_capped: bool) -> Recipe {
    let mut choices = vec![("LOOPS_ARE_CAPPED", u32::from(loops_are_capped))];
    if let Some(Variant { level, is_seamless, format }) = variant {
        choices.extend([("LEVEL", level as u32), ("SEAMLESS", is_seamless.into()), ("FORMAT", format)]);
    }
    let signed = CHOICES.iter().chain(&choices).map(|&(name, value)| (name, value.to_string()));
    let unsigned = SHARED.iter().map(|&(name, value)| (name, format!("{value}u")));
    let defines = signed.chain(unsigned).chain([
        ("ERROR_SHARE", format!("{ERROR_SHARE:?}")),
        ("FRAME_FIELDS", declarations(Frame::FIELDS)),
        ("STATUS_FIELDS", declarations(Status::FIELDS)),
    ]);
    Recipe { name, text, headers: &HEADERS, defines: defines.collect(), clamps_indices: loops_are_capped }
}

/// The members of a block, with their names in camel case.
fn declarations(fields: &[(&str, &str)]) -> String {
    let join = |name: String, word: &str| name + &word[..1].to_uppercase() + &word[1..];
    let camel_case = |name: &str| {
        let (first, rest) = name.split_once('_').unwrap_or((name, ""));
        rest.split_terminator('_').fold(first.to_owned(), join)
    };
    fields.iter().map(|(kind, name)| format!("{kind} {}; ", camel_case(name))).collect()
}
