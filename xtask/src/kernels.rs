//! `cargo xtask kernels`: compiles the built-in kernels into the archives that their crates hold.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use brotli::enc::BrotliEncoderParams;
use drypoint_device::built_in;

use crate::cargo;

/// The variants of a kernel are nearly alike, so the window reaches across many of them.
const WINDOW_BITS: i32 = 23;
const QUALITY: i32 = 9;

/// Each archive that is out of date, with what it should hold before it is compressed.
fn stale() -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let archives = [
        ("crates/device/src/kernels.br", built_in::recipes()),
        ("crates/drypoint/src/overlay/kernels.br", drypoint::overlay::recipes()),
        ("crates/mask/src/gpu/kernels.br", drypoint_mask::recipes()),
        ("crates/raster/src/gpu/kernels.br", drypoint_raster::gpu::recipes()),
    ];
    let mut stale = Vec::new();
    for (path, recipes) in archives {
        let (path, wanted, mut held) = (cargo::root().join(path), built_in::pack(recipes)?, Vec::new());
        if brotli::BrotliDecompress(&mut &fs::read(&path)?[..], &mut held).is_err() || held != wanted {
            stale.push((path, wanted));
        }
    }
    Ok(stale)
}

pub fn run() -> Result<()> {
    let settings = BrotliEncoderParams { quality: QUALITY, lgwin: WINDOW_BITS, ..Default::default() };
    for (path, contents) in stale()? {
        let mut compressed = Vec::new();
        brotli::BrotliCompress(&mut &contents[..], &mut compressed, &settings)?;
        fs::write(&path, &compressed)?;
        println!("wrote {}: {} bytes, from {}", path.display(), compressed.len(), contents.len());
    }
    Ok(())
}

#[test]
fn the_committed_kernels_are_current() {
    let paths: Vec<_> = stale().unwrap().into_iter().map(|(path, _)| path).collect();
    assert!(paths.is_empty(), "run `cargo xtask kernels` to bring these up to date: {paths:?}");
}
