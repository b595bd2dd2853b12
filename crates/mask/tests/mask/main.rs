//! Tests of the mask crate through its public interface.

mod features;
