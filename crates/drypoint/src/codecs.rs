//! File formats and pixel layouts, as the rest of the crate takes and returns them.

/// Batches of files. [`Plan`](crate::convert::Plan) lists the files of a conversion for you.
pub mod batch {
    pub use drypoint_codecs::batch::{Error, FilePair};
}

/// The formats and options of the image files that [`Converter`](crate::convert::Converter) writes.
pub mod encode {
    pub use drypoint_codecs::encode::{Error, ImageFormat, Options};
}

/// Errors in reading and writing files.
pub mod file {
    pub use drypoint_codecs::file::Error;
}

/// NumPy's `.npy` files.
pub mod npy {
    pub use drypoint_codecs::npy::{Dtype, Error};
}

/// PNG files.
pub mod png {
    pub use drypoint_codecs::png::Error;
}

/// Images as other libraries store them: grey, RGB or RGBA, with any strides.
pub mod samples {
    pub use drypoint_codecs::samples::{Error, Sample, SampleLayout, Samples};
}
