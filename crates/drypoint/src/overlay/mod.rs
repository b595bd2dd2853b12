//! Drawing over an existing image, such as a photograph, in place.
//!
//! [`Overlay`] takes an image in host memory, and [`TensorOverlay`] takes one on a device.
//!
//! ```
//! use drypoint::codecs::samples::{SampleLayout, Samples};
//! use drypoint::kurbo::Rect;
//! use drypoint::overlay::Overlay;
//! use drypoint::{Color, Renderer, Scene, View};
//!
//! let mut scene = Scene::new();
//! scene.fill(&Rect::new(1.0, 0.0, 2.0, 1.0), Color::WHITE)?;
//!
//! let mut rgb: Vec<u8> = vec![10, 20, 30, 40, 50, 60];
//! let mut overlay = Overlay::new(Samples::new(&mut rgb[..], SampleLayout::dense(2, 1, 3))?)?;
//! overlay.draw(&mut Renderer::new(), &scene, &View::default())?;
//! assert_eq!(rgb, [10, 20, 30, 255, 255, 255]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod host;
mod tensor;

pub use host::{NotInColor, Overlay};
pub use tensor::TensorOverlay;
#[doc(hidden)]
pub use tensor::recipes;
