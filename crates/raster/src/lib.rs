//! Draws scenes into pixels, on the CPU or on a GPU.
//!
//! [`cpu::Renderer`] draws with SIMD instructions on all threads, and `gpu::Renderer` draws with compute kernels. Both
//! implement [`Render`]. They share the code that decides what to draw: `plan` culls the scene and orders its steps,
//! `outline` turns shapes into lines, and `texture` prepares images, patterns and filtered layers.
//!
//! - Coverage is the exact area of a path in a pixel. Where the path overlaps itself inside the pixel, it is estimated
//!   from that area and 16 samples.
//! - Curves and strokes stay within [`TOLERANCE`] of their true place.
//! - The output is the same, byte for byte, for any number of threads.
//!
//! ```
//! use drypoint_raster::cpu::Renderer;
//! use drypoint_scene::kurbo::{Affine, Rect};
//! use drypoint_scene::{Color, Rgba8, Scene, View};
//!
//! let mut scene = Scene::new();
//! scene.fill(&Rect::new(0.0, 0.0, 0.625, 1.0), Color::rgb8(255, 0, 0))?;
//!
//! let surface = Renderer::new().render::<Rgba8>(&scene, &View::new(Affine::scale(2.0)), 2, 1)?;
//! assert_eq!(surface.pixels(), [[255, 0, 0, 255], [64, 0, 0, 64]]);
//! # Ok::<(), drypoint_raster::Error>(())
//! ```

mod budget;
pub mod cpu;
mod error;
mod fallible;
#[cfg(feature = "gpu")]
pub mod gpu;
mod limits;
mod outline;
mod pages;
mod plan;
mod render;
mod simd;
#[cfg(feature = "gpu")]
mod tensor_format;
mod texture;

pub use drypoint_threads as threads;
#[cfg(feature = "gpu")]
pub use error::DeviceError;
pub use error::Error;
pub use limits::Limits;
pub use render::{Render, Strip, Strips};
#[doc(hidden)]
pub use simd::prefetch;

/// The greatest distance, in pixels, between a curve and the lines that approximate it.
pub const TOLERANCE: f32 = 0.1;
