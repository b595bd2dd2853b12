//! Which Python exception each error becomes.

use drypoint::mask::features;
use drypoint::{convert, device, mask, raster, scene, shader, svg};
use drypoint_codecs::{encode, file};
use pyo3::exceptions::PyOSError;
use pyo3::import_exception;
use pyo3::prelude::*;
use std::error::Error as StdError;
use std::io;
use std::path::Path;

import_exception!(drypoint._errors, ArgumentError);
import_exception!(drypoint._errors, DeviceError);
import_exception!(drypoint._errors, DrawError);
import_exception!(drypoint._errors, GeometryError);
import_exception!(drypoint._errors, KernelError);
import_exception!(drypoint._errors, OutOfMemoryError);
import_exception!(drypoint._errors, ShaderError);
import_exception!(drypoint._errors, SvgError);
import_exception!(drypoint._errors, TimeLimitError);

pub type Result<T> = std::result::Result<T, Error>;

/// An exception that can be made without the GIL, from any of the library's errors.
pub struct Error(PyErr);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// An error and its causes, on one line.
fn text(error: &dyn StdError) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// An error, and the keyword that bears on it.
fn with_keyword(error: &convert::Error) -> String {
    let hint = match error {
        convert::Error::Svg(svg::Error::NoFonts) => Some("install one, or pass fonts".into()),
        convert::Error::Svg(svg::Error::Unsupported(_)) => Some("strictness=\"lenient\" draws the rest".into()),
        convert::Error::Svg(svg::Error::Strict(_)) => Some("an error because of strictness=\"strict\"".into()),
        _ => error.limit().map(|limit| format!("max_{limit}")),
    };
    text(error) + &hint.map(|hint| format!(" ({hint})")).unwrap_or_default()
}

/// `OSError` picks its own subclass from the number.
fn os_error(path: &Path, error: io::Error) -> PyErr {
    match error.raw_os_error() {
        Some(number) => PyOSError::new_err((number, error.kind().to_string(), path.as_os_str().to_owned())),
        None => io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
    }
}

pub fn argument(message: impl ToString) -> Error {
    Error(ArgumentError::new_err(message.to_string()))
}

macro_rules! exceptions {
    ($($error:ident: $type:ty => $exception:expr;)*) => {$(
        impl From<$type> for Error {
            fn from($error: $type) -> Self {
                Self($exception)
            }
        }
    )*};
}

exceptions! {
    error: PyErr => error;
    error: io::Error => match error.kind() {
        io::ErrorKind::OutOfMemory => OutOfMemoryError::new_err("there is not enough memory for the image"),
        _ => error.into(),
    };
    error: scene::Cancelled => TimeLimitError::new_err(format!("{error} (timeout)"));
    error: pythonize::PythonizeError => ArgumentError::new_err(error.to_string());
    error: shader::UnknownName => ArgumentError::new_err(error.to_string());
    error: shader::spirv::Error => ShaderError::new_err(text(&error));
    error: scene::PolygonError => GeometryError::new_err(text(&error));
    error: features::Error => GeometryError::new_err(text(&error));
    error: encode::Error => ArgumentError::new_err(text(&error));
    error: scene::Error => match error {
        scene::Error::OutOfMemory { .. } => OutOfMemoryError::new_err(text(&error)),
        _ => DrawError::new_err(text(&error)),
    };
    error: file::Error => match error {
        file::Error::Read { path, source } | file::Error::Write { path, source } => os_error(&path, source),
    };
    error: svg::Error => Self::from(convert::Error::from(error)).0;
    error: drypoint::text::Error => match error {
        drypoint::text::Error::Setup { path, source } => os_error(&path, source),
        drypoint::text::Error::NoFonts => DrawError::new_err("no font is installed: pass the path of one as font"),
        _ => ArgumentError::new_err(text(&error)),
    };
    error: drypoint::text::LabelError => match error {
        drypoint::text::LabelError::Fonts(error) => Self::from(error).0,
        drypoint::text::LabelError::Scene(error) => Self::from(error).0,
    };
    error: raster::Error => Self::from(convert::Error::from(error)).0;
    error: convert::Error => match error {
        convert::Error::Draw(raster::Error::Device(_) | raster::Error::LoopCap { .. }) => DeviceError::new_err(text(&error)),
        convert::Error::Draw(raster::Error::OutOfMemory) => OutOfMemoryError::new_err(text(&error)),
        convert::Error::Draw(raster::Error::Scene(error)) => Self::from(error).0,
        convert::Error::Cancelled(error) => Self::from(error).0,
        convert::Error::File(error) | convert::Error::Svg(svg::Error::File(error)) => Self::from(error).0,
        convert::Error::Svg(svg::Error::Setup { path, source }) => os_error(&path, source),
        convert::Error::Svg(svg::Error::Scene(error @ scene::Error::OutOfMemory { .. })) => Self::from(error).0,
        convert::Error::Svg(_) => SvgError::new_err(with_keyword(&error)),
        convert::Error::Write(error) => Self::from(error).0,
        convert::Error::Format(encode::Error::Range { .. } | encode::Error::Unsupported { .. })
        | convert::Error::Fit(_)
        | convert::Error::SameName(_) => ArgumentError::new_err(text(&error)),
        _ => DrawError::new_err(with_keyword(&error)),
    };
    error: mask::Error => match error {
        mask::Error::Engine(error) => Self::from(error).0,
        mask::Error::Cancelled(error) => Self::from(error).0,
        mask::Error::Memory(_) => OutOfMemoryError::new_err(text(&error)),
        mask::Error::Box { .. }
        | mask::Error::TooFar { .. }
        | mask::Error::Tangled { .. }
        | mask::Error::TangledUnion
        | mask::Error::BitmapSize { .. } => GeometryError::new_err(text(&error)),
        mask::Error::ManyImages(_) => GeometryError::new_err(format!("{error}: pass one image's annotations, or boxes")),
        mask::Error::TextLabel { .. } => ArgumentError::new_err(format!("{error}: list the names as classes")),
        mask::Error::LabelIsBackground { .. } => {
            ArgumentError::new_err(format!("{error}: pass another, such as background=-1, or background=0 to allow it"))
        }
        _ => ArgumentError::new_err(text(&error)),
    };
    error: shader::Error => ShaderError::new_err((text(&error), json(&error.diagnostics())));
    error: device::Error => {
        use device::Error::*;
        match error {
            Shader(error) => Self::from(error).0,
            Spirv(_) | NotAKernel { .. } => ShaderError::new_err(text(&error)),
            Run(_) => KernelError::new_err(text(&error)),
            Selector(_) | Argument { .. } | EmptyGrid(_) | OutOfRange { .. } | Mismatch { .. } | WrongDevice(_) => {
                ArgumentError::new_err(text(&error))
            }
            _ => DeviceError::new_err(text(&error)),
        }
    };
}

/// What the command prints for `--json`.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("these types have only text as keys")
}
