//! glslc's command line. Its flags have single dashes, attached values and an order that matters, so clap cannot read it.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use drypoint::shader::{Client, Glslc, Options, Resource, Stage, TargetEnv, parse_stage};

/// glslc's flags for HLSL, and for what else Drypoint lacks.
const UNSUPPORTED: [&str; 10] = [
    "-fauto-combined-image-sampler",
    "-fhlsl-16bit-types",
    "-fhlsl_functionality1",
    "-fhlsl-functionality1",
    "-fhlsl-iomap",
    "-flimit",
    "-flimit-file",
    "-fnan-clamp",
    "-fresource-set-binding",
    "--show-limits",
];

const BINDING_BASES: [(&str, Resource); 7] = [
    ("-fcbuffer-binding-base", Resource::Ubo),
    ("-fimage-binding-base", Resource::Image),
    ("-fsampler-binding-base", Resource::Sampler),
    ("-fssbo-binding-base", Resource::Ssbo),
    ("-ftexture-binding-base", Resource::Texture),
    ("-fuav-binding-base", Resource::Uav),
    ("-fubo-binding-base", Resource::Ubo),
];

const GLSL_VERSIONS: [u32; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];

/// What is made of each input. A later one here overrides an earlier one, in whatever order their flags come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    /// One module, which is `a.spv` by default.
    #[default]
    Linked,
    /// `-c`.
    Module,
    /// `-S`.
    Assembly,
    /// `-E`.
    Preprocessed,
    /// `-M`.
    Dependencies,
}

/// How a module's words are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Binary,
    /// Hexadecimal numbers with commas between.
    Numbers,
    /// The same, in braces.
    C,
}

pub struct Input {
    pub path: PathBuf,
    /// From the last `-fshader-stage` before it.
    pub stage: Option<Stage>,
}

#[derive(Default)]
pub struct Flags {
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub product: Product,
    pub format: Option<Format>,
    /// `-MD`, `-MF` and `-MT`.
    pub writes_depfile: bool,
    pub depfile: Option<PathBuf>,
    pub dependency_target: Option<OsString>,
    pub warnings_are_errors: bool,
    pub hides_warnings: bool,
    pub wants_help: bool,
    pub wants_version: bool,
    pub options: Options,
    glslc: Glslc,
    stage: Option<Stage>,
}

impl Flags {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let (mut flags, mut arguments) = (Self::default(), arguments.into_iter().peekable());
        while let Some(argument) = arguments.next() {
            if argument != "-" && argument.as_encoded_bytes().starts_with(b"-") {
                let flag = argument.to_str().with_context(|| format!("'{}' is not UTF-8", argument.display()))?;
                flags.add(flag, &mut arguments)?;
            } else {
                flags.inputs.push(Input { path: argument.into(), stage: flags.stage });
            }
        }
        flags.options.glslc = Some(std::mem::take(&mut flags.glslc));
        if !flags.wants_help && !flags.wants_version {
            flags.check()?;
        }
        Ok(flags)
    }

    fn add(&mut self, flag: &str, rest: &mut Peekable<impl Iterator<Item = OsString>>) -> Result<()> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let invalid = || format!("invalid value '{value}' in '{flag}'");
        // The value that is attached to a flag of this length, or else the next argument.
        let mut operand = |length: usize| match flag.split_at(length) {
            (name, "") => rest.next().with_context(|| format!("argument to '{name}' is missing")),
            (_, attached) => Ok(attached.into()),
        };
        match name {
            _ if UNSUPPORTED.contains(&name) => bail!("Drypoint does not support glslc's '{name}'"),
            "-fshader-stage" => self.stage = Some(parse_stage(value).ok().with_context(invalid)?),
            "--target-env" => {
                let target =
                    value.parse::<TargetEnv>().ok().filter(|_| !value.contains("spv")).with_context(invalid)?;
                self.options.client = target.client().unwrap_or(Client::Vulkan);
                self.options.target_env = Some(target);
            }
            "--target-spv" => {
                let target = value.parse::<TargetEnv>().ok().filter(|_| value.starts_with("spv"));
                self.glslc.spirv = Some(target.with_context(invalid)?.spirv_version());
            }
            "-std" => {
                let (number, profile) = value.split_at_checked(3).with_context(invalid)?;
                let number =
                    number.parse().ok().filter(|number| GLSL_VERSIONS.contains(number)).with_context(invalid)?;
                ensure!(matches!(profile, "" | "es" | "core" | "compatibility"), invalid());
                self.glslc.version = Some((number, profile.into()));
            }
            "-mfmt" => {
                let formats = [("bin", Format::Binary), ("num", Format::Numbers), ("c", Format::C)];
                self.format = Some(formats.into_iter().find(|&(name, _)| name == value).with_context(invalid)?.1);
            }
            "-fentry-point" => {
                ensure!(value == "main", "Drypoint does not support glslc's '{flag}': GLSL starts at main")
            }
            _ if let Some(&(_, resource)) = BINDING_BASES.iter().find(|(name, _)| *name == flag) => {
                let stage = rest.peek().and_then(|next| parse_stage(next.to_str()?).ok());
                let base = rest.nth(usize::from(stage.is_some())).and_then(|base| base.to_str()?.parse().ok());
                self.glslc.binding_bases.push((
                    resource,
                    stage,
                    base.with_context(|| format!("'{flag}' needs a number"))?,
                ));
            }
            _ if let Some(definition) = flag.strip_prefix("-D") => self.define(definition)?,
            _ if flag.starts_with("-I") => self.options.include_dirs.push(operand(2)?.into()),
            _ if flag.starts_with("-MF") => self.depfile = Some(operand(3)?.into()),
            _ if flag.starts_with("-MT") => self.dependency_target = Some(operand(3)?),
            _ if flag.starts_with("-o") => self.output = Some(operand(2)?.into()),
            _ if flag.starts_with("-x") => {
                let language = operand(2)?;
                ensure!(language == "glsl", "Drypoint does not support '-x {}': it compiles GLSL", language.display());
            }
            _ => self.switch(flag)?,
        }
        Ok(())
    }

    /// A flag that has no value.
    fn switch(&mut self, flag: &str) -> Result<()> {
        match flag {
            "-c" => self.product = self.product.max(Product::Module),
            "-S" => self.product = self.product.max(Product::Assembly),
            "-E" => self.product = self.product.max(Product::Preprocessed),
            "-M" | "-MM" => (self.product, self.hides_warnings) = (Product::Dependencies, true),
            "-MD" => self.writes_depfile = true,
            "-O0" | "-O" | "-Os" => (self.options.optimize, self.glslc.for_size) = (flag != "-O0", flag == "-Os"),
            "-g" => self.options.debug_info = true,
            "-w" => self.hides_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            "-fauto-bind-uniforms" => self.glslc.auto_bind_uniforms = true,
            "-fauto-map-locations" => self.glslc.auto_map_locations = true,
            "-fhlsl-offsets" => self.glslc.hlsl_offsets = true,
            "-finvert-y" => self.glslc.invert_y = true,
            "-fpreserve-bindings" => self.glslc.preserve_bindings = true,
            "-h" | "--help" => self.wants_help = true,
            "--version" => self.wants_version = true,
            _ => bail!("unknown argument: '{flag}'"),
        }
        Ok(())
    }

    /// A macro with no value is empty, and a later definition replaces an earlier one.
    fn define(&mut self, definition: &str) -> Result<()> {
        let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
        ensure!(!name.is_empty(), "argument to '-D' is missing");
        ensure!(!name.starts_with("GL_"), "names beginning with 'GL_' cannot be defined: -D{definition}");
        self.options.defines.retain(|(defined, _)| defined != name);
        self.options.defines.push((name.into(), value.into()));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let (product, is_one) = (self.product, self.inputs.len() == 1);
        ensure!(!self.inputs.is_empty(), "no input files");
        ensure!(is_one || product != Product::Linked, "linking multiple files is not supported: use -c");
        let names_no_file = self.output.as_ref().is_none_or(|output| product >= Product::Preprocessed && output == "-");
        ensure!(is_one || names_no_file, "cannot specify -o when generating multiple output files");
        ensure!(!self.writes_depfile || product != Product::Dependencies, "-M and -MD cannot both be given");
        if self.depfile.is_some() || self.dependency_target.is_some() {
            ensure!(self.writes_depfile || product == Product::Dependencies, "-MF and -MT need -M or -MD");
            ensure!(is_one, "-MF and -MT need a single input file");
        }
        ensure!(self.format.is_none() || product <= Product::Module, "-mfmt cannot be given with -S, -E or -M");
        Ok(self.options.check()?)
    }
}
