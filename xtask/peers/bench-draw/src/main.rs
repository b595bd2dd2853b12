//! `cargo xtask bench draw DIR`: from user-space curves to RGBA8 pixels, the clear included, beside vello_cpu and
//! Blend2D. Each contender keeps its paths, paints and working memory between frames, and nothing that it has drawn.

mod blend2d;
mod vello;

use anyhow::{Context, Result, ensure};
use drypoint_raster::cpu::Renderer;
use drypoint_scene::kurbo::Affine;
use drypoint_scene::{Rgba8, SurfaceMut, View};
use peer_scene::{Picture, mean_difference, svg_files};
use std::path::Path;
use std::time::Duration;
use xtask_report::{Goal, Table, median_time, milliseconds};

const WIDTHS: [u32; 2] = [1024, 4096];
/// Each contender's time is the best of this many turns, in each of which it draws frames for about this long.
const TURNS: usize = 3;
const TURN: Duration = Duration::from_millis(25);
/// A peer whose picture differs from ours by more than this mean, of 255, did not draw the same thing.
const SAME_PICTURE: f64 = 2.0;

/// What is drawn in one row of the table.
#[derive(Clone, Copy)]
pub struct Frame {
    pub view: Affine,
    pub width: u32,
    pub height: u32,
}

/// Draws a frame into the pixels, which are the same on every call.
pub type Contender<'a> = Box<dyn FnMut(&mut [Rgba8]) + 'a>;

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: bench-draw DIR")?;
    let blend2d = std::env::var_os("BLEND2D_LIB").map(|path| blend2d::Library::open(&path)).transpose()?;
    if blend2d.is_none() {
        eprintln!("Blend2D is skipped: set BLEND2D_LIB to a libblend2d of version 0.21");
    }
    let mut thread_counts = vec![1, drypoint_raster::threads::available()];
    thread_counts.dedup();
    let mut table = Table::new([
        "scene",
        "width",
        "threads",
        "Drypoint, ms",
        "vello_cpu, ms",
        "Blend2D, ms",
        "difference",
        "ratio",
    ]);
    let mut all = Goal::new("draw");
    let mut by_threads: Vec<Goal> =
        thread_counts.iter().map(|count| Goal::new(format!("on {count} thread(s)"))).collect();
    for file in svg_files(Path::new(&folder))? {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let picture = match Picture::open(&file) {
            Ok(picture) => picture,
            Err(error) => {
                eprintln!("{name} is skipped: {error:#}");
                continue;
            }
        };
        for width in WIDTHS {
            let (view, height) = picture.fit(width);
            if height > u16::MAX.into() {
                eprintln!("{name} is skipped at {width} px: it is too tall for the peers");
                continue;
            }
            for (&threads, goal) in thread_counts.iter().zip(&mut by_threads) {
                let row = race(&picture, Frame { view, width, height }, threads, blend2d.as_ref());
                let fastest = row.peers.iter().flatten().copied().reduce(f64::min);
                let fastest = fastest.with_context(|| {
                    format!("{name} at {width} px differs from every peer's picture by {:.2}", row.difference)
                })?;
                let [vello, blend2d] = row.peers.map(|time| time.map_or("-".into(), milliseconds));
                goal.add(row.ours, fastest);
                let cells = [
                    milliseconds(row.ours),
                    vello,
                    blend2d,
                    format!("{:.2}", row.difference),
                    all.add(row.ours, fastest),
                ];
                table.row([name.to_string(), width.to_string(), threads.to_string()].into_iter().chain(cells));
            }
        }
    }
    ensure!(table.to_string().lines().count() > 2, "no file could be compared");
    println!("{table}");
    by_threads.iter().for_each(|goal| println!("{goal}"));
    println!("{all}");
    Ok(())
}

struct Row {
    ours: f64,
    /// vello_cpu and Blend2D, each in its fastest mode, if it drew our picture.
    peers: [Option<f64>; 2],
    /// The mean difference from the nearest peer's picture.
    difference: f64,
}

fn race(picture: &Picture, frame: Frame, threads: usize, blend2d: Option<&blend2d::Library>) -> Row {
    let mut renderer = Renderer::new().with_threads(threads);
    let ours: Contender<'_> = Box::new(|pixels| {
        let target = SurfaceMut::new(pixels, frame.width, frame.height, frame.width as usize).expect("the pixels fit");
        renderer.draw(&picture.scene, &View::new(frame.view), target).expect("the picture is within the limits");
    });
    // A peer is timed in each of its modes that uses this many threads; vello_cpu does not count the caller's.
    let vello_modes = if threads == 1 { vec![0] } else { vec![threads - 1, threads] };
    let blend2d_modes = if threads == 1 { vec![0, 1] } else { vec![threads] };
    let vellos = vello_modes.into_iter().map(|workers| (Some(0), vello::contender(&picture.steps, frame, workers)));
    let blend2ds = blend2d_modes
        .into_iter()
        .filter_map(|count| Some((Some(1), blend2d?.contender(&picture.steps, frame, count)?)));
    let mut contenders: Vec<_> = [(None, ours)].into_iter().chain(vellos).chain(blend2ds).collect();

    // Aligning the pixels to a cache line suits every contender.
    let count = frame.width as usize * frame.height as usize;
    let mut memory = vec![[0; 4]; count + 16];
    let skipped = memory.as_ptr().addr().wrapping_neg() % 64 / size_of::<Rgba8>();
    let pixels = &mut memory[skipped..][..count];

    let mut row = Row { ours: f64::MAX, peers: [None; 2], difference: f64::MAX };
    let mut expected = Vec::new();
    contenders.retain_mut(|(peer, draw)| {
        pixels.fill([1, 2, 3, 99]);
        draw(pixels);
        if peer.is_none() {
            expected = pixels.to_vec();
            return true;
        }
        let difference = mean_difference(&expected, pixels);
        row.difference = row.difference.min(difference);
        difference <= SAME_PICTURE
    });
    for _ in 0..TURNS {
        for (peer, draw) in &mut contenders {
            let best = peer.map_or(&mut row.ours, |peer: usize| row.peers[peer].get_or_insert(f64::MAX));
            *best = best.min(median_time(TURN, || draw(pixels)));
        }
    }
    row
}
