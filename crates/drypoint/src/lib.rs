//! A headless GPU toolkit: draw paths and SVG, run compute kernels, inspect shaders.
//!
//! To draw, build a [`Scene`] or read one with [`svg::Loader`]. A [`Renderer`] puts it on a [`Surface`] under any
//! [`View`], and [`convert`] goes all the way from SVG files to image files.
//!
//! ```
//! use drypoint::kurbo::{Affine, Circle};
//! use drypoint::{Color, Renderer, Scene, Surface, View};
//!
//! let mut scene = Scene::new();
//! scene.fill(&Circle::new((8.0, 8.0), 6.0), Color::rgb8(200, 40, 40))?;
//!
//! let view = View::new(Affine::scale(4.0)).with_background(Color::WHITE);
//! let picture: Surface = Renderer::new().render(&scene, &view, 64, 64)?;
//! assert_eq!(picture.get(32, 32), Some([200, 40, 40, 255]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To do this | Start here |
//! | --- | --- |
//! | Build a scene | [`scene`], [`text`] |
//! | Convert SVG files to images | [`convert`], [`svg`] |
//! | Draw on a GPU | [`gpu`], or [`Engine`] to choose a device automatically |
//! | Draw over a photograph | [`overlay`] |
//! | Make masks and zonal statistics | [`mask`] |
//! | Run compute kernels | [`device`] |
//! | Compile and inspect shaders | `shader`, with the `shaders` feature |
//!
//! What this crate exports is the public API. The `drypoint-*` crates that it is built from may change at any time.
//! Wherever a number of threads is given, 0 or `None` means all of them.

#![forbid(unsafe_code)]

pub mod codecs;
pub mod convert;
pub mod device;
pub mod engine;
#[cfg(feature = "shaders")]
pub mod kernel_files;
pub mod mask;
pub mod overlay;
pub mod scene;
#[cfg(feature = "shaders")]
pub mod shader;
#[cfg(feature = "shaders")]
pub mod shader_files;

/// Drawing on a GPU. A [`Renderer`](gpu::Renderer) can keep scenes and surfaces on its device between frames.
pub mod gpu {
    pub use drypoint_raster::gpu::{DeviceScene, DeviceSurface, Format, Renderer};
}

/// What all renderers share: their errors, their limits, and the [`Render`](raster::Render) trait.
pub mod raster {
    pub use drypoint_raster::{DeviceError, Error, Limits, Render, Strip, Strips, TOLERANCE};
}

/// Reading SVG and SVGZ files into scenes, as a browser reads them. Start with [`Loader`](svg::Loader).
///
/// The default options are safe for untrusted files. A file can read only the images and fonts under its own folder,
/// and the work that it causes is bounded by [`Limits`](svg::Limits).
pub mod svg {
    pub use drypoint_svg::{
        Area, ColorScheme, Document, Error, FontOptions, LimitError, Limits, Loader, Options, PathError, Strictness,
        parse_color, parse_path,
    };
}

/// Drawing plain text labels into a scene. Start with [`Labeller`](text::Labeller).
pub mod text {
    pub use drypoint_text::{
        Error, Family, FontLibrary, FontOptions, FontSpec, FontStyle, GenericFamily, HorizontalAnchor, Label,
        LabelError, LabelSize, LabelStyle, Labeller, Setting, Substitution, VerticalAnchor,
    };
}

pub use drypoint_raster::cpu::Renderer;
pub use drypoint_scene::{
    Antialias, Blend, Cancel, Cancelled, Cap, Color, Effects, Fill, Gradient, Image, ItemStyle, Join, Layer, Marker,
    Mask, Paint, Pattern, PerItem, Rgba8, RgbaF32, Sampling, Scene, Shadow, Spread, Stroke, Surface, SurfaceMut, View,
    kurbo,
};
pub use engine::Engine;

#[cfg(all(doctest, feature = "shaders"))]
mod manual;
