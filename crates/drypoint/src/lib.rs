//! A headless GPU toolkit: draw paths and SVG, run compute kernels, inspect shaders.
//!
//! To draw, build a [`Scene`] or read one with [`svg::Loader`]. A [`Renderer`] puts it on a [`Surface`] under any
//! [`View`], and [`convert`] goes all the way from SVG files to picture files.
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

#![forbid(unsafe_code)]

pub mod convert;
pub mod engine;
#[cfg(feature = "shaders")]
pub mod kernel_files;
pub mod mask;
pub mod overlay;
#[cfg(feature = "shaders")]
pub mod shader_files;

/// Labels in a scene: see [`Labeller`](text::Labeller).
pub mod text {
    pub use drypoint_text::{
        Error, Family, FontLibrary, FontOptions, FontSpec, FontStyle, GenericFamily, HorizontalAnchor, Label,
        LabelError, LabelSize, LabelStyle, Labeller, Setting, Substitution, VerticalAnchor,
    };
}

pub use drypoint_codecs as codecs;
pub use drypoint_device as device;
pub use drypoint_raster as raster;
pub use drypoint_raster::cpu::Renderer;
pub use drypoint_raster::gpu;
pub use drypoint_scene::{
    self as scene, Antialias, Blend, Cancel, Cancelled, Cap, Color, Effects, Fill, Gradient, Image, ItemStyle, Join,
    Layer, Marker, Mask, Paint, Pattern, PerItem, Rgba8, RgbaF32, Sampling, Scene, Shadow, Spread, Stroke, Surface,
    SurfaceMut, View, kurbo,
};
#[cfg(feature = "shaders")]
pub use drypoint_shader as shader;
pub use drypoint_svg as svg;
pub use engine::Engine;

#[cfg(all(doctest, feature = "shaders"))]
mod manual;
