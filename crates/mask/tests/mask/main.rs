//! Tests of the mask crate through its public interface.

mod coverage;
mod features;
mod support;
