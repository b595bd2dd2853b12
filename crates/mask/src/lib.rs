//! Geometry in, masks out.

#![forbid(unsafe_code)]

pub mod features;
