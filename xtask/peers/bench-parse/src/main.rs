//! `cargo xtask bench parse DIR`: the bytes of each SVG file to a Drypoint scene, beside the same bytes to usvg's tree.
//!
//! Both run on one thread with the machine's fonts, which are listed before the timing starts, and both free their result
//! inside it. Memory is the most that is allocated at once during one parse.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drypoint_codecs::batch;
use drypoint_svg::{Loader, Options};
use xtask_report::{Goal, Table, milliseconds, race};

const TIME_A_FILE: Duration = Duration::from_millis(100);

/// The system's allocator, which counts bytes while `IS_COUNTING` is set, and so never while anything is timed.
struct Counting;

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK_BYTES: AtomicIsize = AtomicIsize::new(0);

fn count(change: isize) {
    if IS_COUNTING.load(Relaxed) {
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: each call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn peak_kibibytes(work: &mut dyn FnMut()) -> f64 {
    LIVE_BYTES.store(0, Relaxed);
    PEAK_BYTES.store(0, Relaxed);
    IS_COUNTING.store(true, Relaxed);
    work();
    IS_COUNTING.store(false, Relaxed);
    PEAK_BYTES.load(Relaxed) as f64 / 1024.0
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: bench-parse DIR")?);
    let loader = Loader::new(Options { threads: 1, ..Options::default() })?;
    let mut database = usvg::fontdb::Database::new();
    database.load_system_fonts();
    // usvg draws no text at all in a family that is missing, so it is given the ones that Drypoint takes.
    database.set_serif_family("Liberation Serif");
    database.set_sans_serif_family("Liberation Sans");
    database.set_monospace_family("DejaVu Sans Mono");
    let fonts = usvg::FontdbResolver::new(move || database);
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let options = usvg::Options { font_size: 16.0, ..Default::default() };

    let mut table = Table::new(["file", "Drypoint, ms", "usvg, ms", "speed", "Drypoint, KiB", "usvg, KiB", "memory"]);
    let mut speed = Goal::new("parse");
    let mut memory = Goal::new("parse memory");
    for path in batch::find(&folder, drypoint_svg::has_extension)? {
        let name = path.strip_prefix(&folder).unwrap_or(&path).display().to_string();
        let bytes = std::fs::read(&path)?;
        let document = loader.parse(&bytes).with_context(|| name.clone())?;
        let Ok(tree) = usvg::Tree::from_data(&bytes, &options, &resolvers) else {
            eprintln!("{name} is left out: usvg cannot read it");
            continue;
        };
        ensure!(document.scene.bounds().is_some() || !tree.root().has_children(), "{name} gives an empty scene");
        let mut ours = || drop(loader.parse(&bytes));
        let mut theirs = || drop(usvg::Tree::from_data(&bytes, &options, &resolvers));
        let times = race(TIME_A_FILE, &mut [&mut ours, &mut theirs]);
        let peaks = [peak_kibibytes(&mut ours), peak_kibibytes(&mut theirs)];
        table.row([
            name,
            milliseconds(times[0]),
            milliseconds(times[1]),
            speed.add(times[0], times[1]),
            format!("{:.0}", peaks[0]),
            format!("{:.0}", peaks[1]),
            memory.add(peaks[0], peaks[1]),
        ]);
    }
    println!("{table}\n{speed}\n{memory}");
    Ok(())
}
