//! Converting SVG documents to images: in memory, as files, or in batches.
//!
//! ```
//! use drypoint::convert::{Converter, Fit, Settings};
//! use drypoint::svg::{Loader, Options};
//!
//! let svg = br#"<svg viewBox="0 0 4 2"><rect width="2" height="2" fill="red"/></svg>"#;
//! let document = Loader::new(Options::default())?.parse(svg)?;
//! let picture = Converter::new(Settings { fit: Fit::width(100), ..Settings::default() }).render(&document)?;
//! assert_eq!((picture.height(), picture.get(10, 10)), (50, Some([255, 0, 0, 255])));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod canvas;
mod converter;
mod error;
mod files;
mod names;
mod plan;
mod settings;
mod timing;

pub use budget::{Budget, Destination};
pub use canvas::{Canvas, Fit, FitMode, whole_pixels};
pub use converter::Converter;
pub use error::{Error, MAX_SIDE};
pub use files::{Converted, Series, open};
pub use names::NamePattern;
pub use plan::{Plan, PlanError};
pub use settings::Settings;
pub use timing::{Benchmark, StageTiming};
