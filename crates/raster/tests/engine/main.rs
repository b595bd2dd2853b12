//! What every engine must draw. Each test runs on all of [`support::engines`], against closed forms.

#[cfg(feature = "gpu")]
mod activity;
#[cfg(feature = "gpu")]
mod amd;
mod bad_input;
mod cpu;
#[cfg(feature = "gpu")]
mod devices;
mod fills;
#[cfg(feature = "gpu")]
mod gpu;
mod gradients;
mod layers;
mod limits;
mod overlap;
mod plan;
mod random_scenes;
mod sampling;
mod strokes;
mod support;
mod textures;
mod views;
