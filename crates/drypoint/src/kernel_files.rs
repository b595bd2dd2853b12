//! Reading kernels from GLSL, WGSL or SPIR-V files, and reading and writing their arrays as NPY, PNG or raw bytes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use drypoint_codecs::png::{self, Depth, Pixels};
use drypoint_codecs::{file, npy};
use drypoint_device::{Array, Channel, Device, DriverShader, Element, Number, Parameter, Program, TextureFormat};
use drypoint_shader::{Compiled, InputKind, Options, Source, stage_of_path};

use crate::shader_files;

const PNG_SIGNATURE: &[u8] = b"\x89PNG";

/// The same types under their two names.
const ELEMENTS: [(npy::Dtype, Element); 11] = [
    (npy::Dtype::U8, Element::U8),
    (npy::Dtype::U16, Element::U16),
    (npy::Dtype::U32, Element::U32),
    (npy::Dtype::U64, Element::U64),
    (npy::Dtype::I8, Element::I8),
    (npy::Dtype::I16, Element::I16),
    (npy::Dtype::I32, Element::I32),
    (npy::Dtype::I64, Element::I64),
    (npy::Dtype::F16, Element::F16),
    (npy::Dtype::F32, Element::F32),
    (npy::Dtype::F64, Element::F64),
];

/// A kernel or an array could not be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    File(#[from] file::Error),
    #[error(transparent)]
    Source(#[from] shader_files::Error),
    #[error(transparent)]
    Device(#[from] drypoint_device::Error),
    #[error("cannot read {}", file::input_name(path))]
    Npy { path: PathBuf, source: npy::Error },
    #[error("cannot read {}", file::input_name(path))]
    Png { path: PathBuf, source: png::Error },
    #[error(
        "cannot write {} from {element} of shape {shape:?}: a PNG holds uint8, uint16 or floats, \
         in a shape of (height, width) or (height, width, 1 to 4)", path.display()
    )]
    NotAPicture { path: PathBuf, element: Element, shape: Vec<usize> },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not GLSL with a known stage, which is all that a driver compiles", file::input_name(path))]
    NotGlsl { path: PathBuf },
}

/// Reads a kernel from a file of GLSL, WGSL, SPIR-V or SPIR-V assembly, or from standard input.
pub fn load(path: &Path, options: &Options, entry_point: Option<&str>) -> Result<Program, Error> {
    let (name, bytes) = shader_files::read(path)?;
    Ok(Program::load(name, &bytes, options, entry_point)?)
}

/// Reads a module of any stage, with values for its specialisation constants or WGSL overrides. If the options ask for
/// it to be optimised, that happens afterwards.
pub fn load_specialized(path: &Path, options: &Options, values: &[(&str, Number)]) -> Result<Compiled, Error> {
    let (name, bytes) = shader_files::read(path)?;
    let load = |bytes: &[u8], options: &Options| {
        drypoint_shader::load(name, bytes, options).map_err(shader_files::Error::from)
    };
    if InputKind::of(name, &bytes) == InputKind::Wgsl {
        let overrides = values.iter().map(|(name, number)| (name.to_string(), number.to_string()));
        return Ok(load(
            &bytes,
            &Options { defines: options.defines.iter().cloned().chain(overrides).collect(), ..options.clone() },
        )?);
    }
    let general = load(&bytes, &Options { optimize: false, ..options.clone() })?;
    let special = load(
        &drypoint_device::specialize(&general.module, values)?
            .freeze_constants()
            .map_err(drypoint_device::Error::from)?
            .to_bytes(),
        options,
    )?;
    Ok(Compiled { module: special.module, warnings: [general.warnings, special.warnings].concat(), ..general })
}

/// Compiles a file of GLSL with a driver's own compiler. Of the options, the stage, defines and preamble apply.
pub fn compile_with_driver(device: &Device, path: &Path, options: &Options) -> Result<DriverShader, Error> {
    let (name, bytes) = shader_files::read(path)?;
    let stage =
        options.stage.or_else(|| stage_of_path(name)).filter(|_| InputKind::of(name, &bytes) == InputKind::Glsl);
    let stage = stage.ok_or_else(|| Error::NotGlsl { path: path.into() })?;
    let source = Source::from_bytes(name, &bytes);
    let mut lines: Vec<_> = source.text().lines().map(String::from).collect();
    let is_version =
        |line: &String| line.trim_start().strip_prefix('#').is_some_and(|it| it.trim_start().starts_with("version"));
    let at = lines.iter().position(is_version).map_or(0, |version| version + 1);
    let defines = options.defines.iter().map(|(name, value)| format!("#define {name} {value}"));
    lines.splice(at..at, defines.chain(options.preamble.lines().map(String::from)));
    Ok(device.driver_shader(stage, &(lines.join("\n") + "\n"))?)
}

/// Reads an NPY, PNG or [raw](is_raw) file as an array for a parameter. Booleans become `uint32`,
/// as they are in a block.
///
/// An image has the shape (height, width, channels), and is widened to RGBA if the parameter takes colours.
pub fn read_array(path: &Path, parameter: &Parameter) -> Result<Array<'static>, Error> {
    let bytes = file::read(path)?;
    if is_raw(path) {
        return Ok(Array::raw(bytes));
    }
    if bytes.starts_with(PNG_SIGNATURE) {
        let pixels = Pixels::decode(&bytes).map_err(|source| Error::Png { path: path.into(), source })?;
        let Pixels { width, height, channels, depth, data } =
            if parameter.takes_colors() { rgba(pixels) } else { pixels };
        let element = if depth == Depth::Eight { Element::U8 } else { Element::U16 };
        let shape = [height as usize, width as usize, channels];
        return Ok(Array::new(element, &shape[..if channels == 1 { 2 } else { 3 }], data)?);
    }
    let npy::Array { element, shape, data } =
        npy::Array::decode(&bytes).map_err(|source| Error::Npy { path: path.into(), source })?;
    Ok(match ELEMENTS.iter().find(|(stored, _)| *stored == element) {
        Some(&(_, element)) => Array::new(element, &shape, data)?,
        None => Array::new(
            Element::U32,
            &shape,
            data.iter().flat_map(|&it| u32::from(it != 0).to_ne_bytes()).collect::<Vec<_>>(),
        )?,
    })
}

/// Grey goes to all three colours, and a missing alpha is opaque.
fn rgba(pixels: Pixels) -> Pixels {
    let sources = match pixels.channels {
        1 => [Some(0), Some(0), Some(0), None],
        2 => [0, 0, 0, 1].map(Some),
        3 => [Some(0), Some(1), Some(2), None],
        _ => return pixels,
    };
    let size = if pixels.depth == Depth::Eight { 1 } else { 2 };
    let mut data = vec![u8::MAX; pixels.data.len() / pixels.channels * sources.len()];
    for (old, new) in pixels.data.chunks_exact(size * pixels.channels).zip(data.chunks_exact_mut(size * sources.len()))
    {
        for (sample, source) in new.chunks_exact_mut(size).zip(sources) {
            source.into_iter().for_each(|source| sample.copy_from_slice(&old[source * size..][..size]));
        }
    }
    Pixels { channels: sources.len(), data, ..pixels }
}

/// Whether a file's extension asks for PNG.
pub fn is_png(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

/// Whether a file's extension, `.bin` or `.raw`, says that it holds nothing but the bytes of a block.
pub fn is_raw(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("bin") || extension.eq_ignore_ascii_case("raw"))
}

/// Writes arrays as PNG, NPY or raw bytes, by each file's extension. No file is replaced until all have been written.
pub fn write_arrays<'a>(arrays: impl IntoIterator<Item = (&'a Path, Array<'a>)>) -> Result<(), Error> {
    let mut written = Vec::new();
    for (path, array) in arrays {
        let mut output = file::Output::create(path)?;
        let outcome = if is_png(path) {
            picture(path, array)?.write(&mut output)
        } else if is_raw(path) {
            output.write_all(array.bytes())
        } else {
            let (element, _) = *ELEMENTS.iter().find(|(_, it)| *it == array.element()).expect("NPY has every type");
            npy::Array { element, shape: array.shape().into(), data: array.into_bytes() }.write(&mut output)
        };
        outcome.map_err(|source| Error::Write { path: path.into(), source })?;
        written.push(output);
    }
    Ok(written.into_iter().try_for_each(file::Output::commit)?)
}

/// Floats run from 0 to 1, and become 8-bit samples.
fn picture(path: &Path, array: Array<'_>) -> Result<Pixels, Error> {
    let (element, shape) = (array.element(), array.shape().to_vec());
    let refusal = || Error::NotAPicture { path: path.into(), element, shape: shape.clone() };
    let (height, width, channels) = match shape[..] {
        [height, width] => (height, width, 1),
        [height, width, channels @ 1..=4] => (height, width, channels),
        _ => return Err(refusal()),
    };
    let quantised =
        |channel| TextureFormat::new(channel, 1).convert(array.bytes(), TextureFormat::new(Channel::Unorm8, 1));
    let (depth, data) = match element {
        Element::U8 => (Depth::Eight, array.into_bytes()),
        Element::U16 => (Depth::Sixteen, array.into_bytes()),
        Element::F16 => (Depth::Eight, quantised(Channel::F16)?),
        Element::F32 => (Depth::Eight, quantised(Channel::F32)?),
        _ => return Err(refusal()),
    };
    let [width, height] = [width, height].map(|length| u32::try_from(length).map_err(|_| refusal()));
    Ok(Pixels { width: width?, height: height?, channels, depth, data })
}
