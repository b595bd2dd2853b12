//! The keywords that shape a stroke.

use crate::arguments::named;
use drypoint::{Cap, Join, Stroke};
use pyo3::prelude::*;

/// A stroke of width 1, from a tuple of its cap, join, miter limit, dashes and dash offset.
pub struct Pen(pub Stroke);

impl FromPyObject<'_, '_> for Pen {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        const CAPS: [(&str, Cap); 3] = [("butt", Cap::Butt), ("square", Cap::Square), ("round", Cap::Round)];
        const JOINS: [(&str, Join); 4] =
            [("miter", Join::Miter), ("miter-clip", Join::MiterClip), ("round", Join::Round), ("bevel", Join::Bevel)];
        let (cap, join, miter_limit, dashes, dash_offset): (&str, &str, f64, Bound<'_, PyAny>, f64) =
            object.extract()?;
        let (cap, join) = (named("cap", cap, &CAPS)?, named("join", join, &JOINS)?);
        let dashes = dashes.try_iter()?.map(|length| length?.extract()).collect::<PyResult<_>>()?;
        Ok(Self(Stroke { cap, join, miter_limit, dashes, dash_offset, ..Stroke::new(1.0) }))
    }
}
