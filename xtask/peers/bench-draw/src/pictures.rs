//! `cargo xtask bench draw DIR`: from user-space curves to RGBA8 pixels, the clear included, beside vello_cpu, Blend2D
//! and ThorVG. Each contender keeps its paths, paints and working memory between frames, and nothing that it has drawn.

use crate::instructions::Instructions;
use crate::race::{Contender, Frame, Peer, Times, race};
use crate::{blend2d, thorvg, vello};
use anyhow::{Result, ensure};
use drypoint_raster::cpu::Renderer;
use drypoint_scene::kurbo::Affine;
use drypoint_scene::{SurfaceMut, View};
use peer_scene::{Picture, svg_files};
use std::path::Path;
use std::time::Duration;
use xtask_report::{Goal, Table, milliseconds};

const WIDTHS: [u32; 2] = [1024, 4096];
const TURN: Duration = Duration::from_millis(25);

/// Times about `sample` of the files in and under `folder`, evenly spread.
pub fn run(folder: &Path, sample: usize, instructions: Instructions, blend2d: Option<&blend2d::Library>) -> Result<()> {
    let thorvg = std::env::var_os("THORVG_LIB").map(|path| thorvg::Library::open(&path)).transpose()?;
    if thorvg.is_none() {
        eprintln!("ThorVG is skipped: set THORVG_LIB to a libthorvg of version 1");
    }
    let mut thread_counts = vec![1, drypoint_raster::threads::available()];
    thread_counts.dedup();
    let times = ["Drypoint, ms", "vello_cpu, ms", "Blend2D, ms", "ThorVG, ms"];
    let mut table = Table::new(["scene", "width", "threads"].into_iter().chain(times).chain(["difference", "ratio"]));
    let mut all = Goal::new("draw");
    let mut by_threads: Vec<Goal> =
        thread_counts.iter().map(|count| Goal::new(format!("on {count} thread(s)"))).collect();

    let files = svg_files(folder)?;
    for file in files.iter().step_by(files.len().div_ceil(sample.max(1))) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let picture = match Picture::open(file) {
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
                let row =
                    time(&picture, view, Frame { width, height, threads, instructions }, blend2d, thorvg.as_ref());
                let Some(fastest) = row.fastest_peer() else {
                    eprintln!("{name} is skipped at {width} px: every peer's image differs by {:.2}", row.difference);
                    break;
                };
                goal.add(row.ours, fastest);
                let labels = [name.to_string(), width.to_string(), threads.to_string(), milliseconds(row.ours)];
                let peers = [Peer::Vello, Peer::Blend2d, Peer::Thorvg].map(|peer| row.cell(peer));
                let verdict = [format!("{:.2}", row.difference), all.add(row.ours, fastest)];
                table.row(labels.into_iter().chain(peers).chain(verdict));
            }
        }
    }
    ensure!(table.to_string().lines().count() > 2, "no file could be compared");
    println!("{table}\ninstructions: {}", instructions.name());
    by_threads.iter().for_each(|goal| println!("{goal}"));
    println!("{all}");
    Ok(())
}

fn time(
    picture: &Picture,
    view: Affine,
    frame: Frame,
    blend2d: Option<&blend2d::Library>,
    thorvg: Option<&thorvg::Library>,
) -> Times {
    let (steps, threads) = (&picture.steps, frame.threads);
    let mut renderer = Renderer::new().with_threads(threads).with_level(frame.instructions.level);
    let ours: Contender<'_> = Box::new(|pixels| {
        let target = SurfaceMut::new(pixels, frame.width, frame.height, frame.width as usize).expect("the pixels fit");
        renderer.draw(&picture.scene, &View::new(view), target).expect("the image is within the limits");
    });
    let vellos = vello::modes(threads).map(|workers| (Peer::Vello, vello::picture(steps, view, frame, workers)));
    let blend2ds =
        blend2d::modes(threads).filter_map(|count| Some((Peer::Blend2d, blend2d?.picture(steps, view, frame, count)?)));
    let thorvg = thorvg.map(|library| (Peer::Thorvg, library.picture(steps, view, frame)));
    race(frame, TURN, ours, vellos.chain(blend2ds).chain(thorvg).collect())
}
