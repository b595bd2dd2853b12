//! `cargo xtask bench gpu-draw DIR [DEVICE]...`: the compute engine beside Vello and vello_gpu, on every GPU or on the
//! named devices. A ratio is over the faster of the two.
//!
//! - *Frame*: a resident scene under a view that changes every time, from submission until the device has finished.
//! - *New*: from a scene that the renderer has not seen to its pixels in host memory.
//!
//! Building a scene from paths is timed neither for us nor for Vello, whose views are applied beforehand.

mod hybrid;
mod peer;
mod scale;
mod vello;

use anyhow::{Context, Result, ensure};
use drypoint_device::Device;
use drypoint_raster::cpu;
use drypoint_raster::gpu::{DeviceSurface, Format, Renderer};
use drypoint_scene::kurbo::{Affine, Point};
use drypoint_scene::{Rgba8, Scene, Surface, View};
use peer::Gpu;
use peer_scene::{Picture, mean_difference, svg_files};
use std::path::Path;
use std::time::Duration;
use vello::Vello;
use xtask_report::{Goal, Table, is_rehearsal, median_time, milliseconds};

const WIDTHS: [u32; 2] = [1024, 4096];
const REHEARSAL_WIDTH: u32 = 128;
const VIEWS: u32 = 8;
/// How long each measurement draws for.
const TURN: Duration = Duration::from_millis(200);
/// The most that our image's mean, of 255, may differ from the CPU engine's.
const SAME_PICTURE: f64 = 0.5;

/// What is drawn in one row of the table.
pub struct Canvas {
    pub width: u32,
    pub height: u32,
    /// The first fits the image. The rest turn, zoom and move it a little, so that all are about as much work.
    pub views: Vec<Affine>,
}

/// One contender's seconds, and its images under the last view and under the first.
pub struct Outcome {
    pub frame: f64,
    pub new: f64,
    pub pictures: [Surface; 2],
}

struct Contender {
    renderer: Renderer,
    frame: Goal,
    new: Goal,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().context("usage: bench-gpu-draw DIR [DEVICE]...")?;
    let mut contenders = contenders(arguments.collect())?;
    let gpu = Gpu::open(&contenders[0].renderer.device().info().name)?;
    let mut vello = Vello::new(&gpu)?;
    println!("Vello and vello_gpu are on {}", gpu.name);

    let beside_peers = |heading| [heading, "Vello", "vello_gpu"];
    let headings = [
        &["scene", "width", "device"][..],
        &beside_peers("frame, ms"),
        &["ratio"],
        &beside_peers("new, ms"),
        &["ratio"],
        &beside_peers("difference"),
    ];
    let mut table = Table::new(headings.concat());
    let (mut frames, mut news) = (Goal::new("gpu-draw"), Goal::new("new scene to host"));
    for file in svg_files(Path::new(&folder))? {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let Ok(picture) = Picture::open(&file).inspect_err(|error| eprintln!("{name} is skipped: {error:#}")) else {
            continue;
        };
        for &width in if is_rehearsal() { &[REHEARSAL_WIDTH][..] } else { &WIDTHS } {
            let canvas = canvas(&picture, width);
            let [last, first] = [canvas.views.len() - 1, 0].map(|view| {
                cpu::Renderer::new().render::<Rgba8>(&picture.scene, &view_of(canvas.views[view]), width, canvas.height)
            });
            let expected = [last?, first?];
            let difference = |outcome: &Outcome| {
                let pairs = outcome.pictures.iter().zip(&expected);
                pairs.map(|(drawn, expected)| mean_difference(drawn.pixels(), expected.pixels())).fold(0.0, f64::max)
            };
            let peers = [
                ("Vello", vello.run(&gpu, &picture.steps, &canvas)),
                ("vello_gpu", hybrid::run(&gpu, &picture.steps, &canvas)),
            ];
            let peers = peers.map(|(peer, outcome)| {
                outcome.inspect_err(|error| eprintln!("{peer} skips {name} at {width} px: {error:#}")).ok()
            });
            let fastest = |time: fn(&Outcome) -> f64| peers.iter().flatten().map(time).reduce(f64::min);
            let Some((peer_frame, peer_new)) = fastest(|peer| peer.frame).zip(fastest(|peer| peer.new)) else {
                continue;
            };
            for Contender { renderer, frame, new } in &mut contenders {
                let (ours, id) = (run(renderer, &picture.scene, &canvas)?, renderer.device().info().id);
                ensure!(
                    difference(&ours) <= SAME_PICTURE,
                    "{name} at {width} px on {id} is off by {:.2}",
                    difference(&ours)
                );
                frames.add(ours.frame, peer_frame);
                news.add(ours.new, peer_new);
                let cells = |cell: &dyn Fn(&Outcome) -> String| {
                    [Some(&ours), peers[0].as_ref(), peers[1].as_ref()].map(|outcome| outcome.map_or("-".into(), cell))
                };
                table.row(
                    [
                        &[name.to_string(), width.to_string(), id.to_string()][..],
                        &cells(&|outcome| milliseconds(outcome.frame)),
                        &[frame.add(ours.frame, peer_frame)],
                        &cells(&|outcome| milliseconds(outcome.new)),
                        &[new.add(ours.new, peer_new)],
                        &cells(&|outcome| format!("{:.2}", difference(outcome))),
                    ]
                    .concat(),
                );
            }
        }
    }
    println!("{table}");
    let first = contenders[0].renderer.device();
    println!("Extreme scenes on {first}\n{}", scale::table(first)?);
    contenders.iter().for_each(|Contender { frame, new, .. }| println!("{frame}\n{new}"));
    println!("{frames}\n{news}");
    Ok(())
}

/// The named devices; with no names, the first GPU by each API.
fn contenders(mut names: Vec<String>) -> Result<Vec<Contender>> {
    if names.is_empty() {
        let devices = Device::list().devices.into_iter().map(|listed| listed.info);
        names.extend(
            devices.filter(|info| info.compute && !info.software && info.id.index == 0).map(|info| info.id.to_string()),
        );
    }
    ensure!(!names.is_empty(), "there is no GPU: to run on a software driver, name it, as in `gpu-draw DIR vulkan`");
    let open = |name: &String| {
        let device = Device::open(name)?;
        println!("Drypoint is on {device}{}", if device.info().software { ", which is no GPU" } else { "" });
        let goal = |label| Goal::new(format!("{label} on {}", device.info().id));
        Ok(Contender { renderer: Renderer::new(&device)?, frame: goal("frame"), new: goal("new scene") })
    };
    names.iter().map(open).collect()
}

fn canvas(picture: &Picture, width: u32) -> Canvas {
    let (fit, height) = picture.fit(width);
    let middle = Point::new(f64::from(width) / 2.0, f64::from(height) / 2.0);
    let view = |step: f64| {
        let turned = Affine::rotate_about(0.002 * step, middle) * Affine::scale_about(1.0 + 0.004 * step, middle);
        (turned * fit).then_translate((0.7 * step, -0.3 * step).into())
    };
    Canvas { width, height, views: (0..VIEWS).map(f64::from).map(view).collect() }
}

/// On white, where Vello's straight alpha and our premultiplied alpha are the same.
fn view_of(transform: Affine) -> View {
    View::new(transform).with_background(drypoint_scene::Color::WHITE)
}

fn run(renderer: &mut Renderer, scene: &Scene, canvas: &Canvas) -> Result<Outcome> {
    let mut resident = renderer.upload(scene.clone())?;
    let mut surface = DeviceSurface::new(renderer.device(), Format::Rgba8, canvas.width, canvas.height)?;
    let mut draw = |view: &Affine| {
        renderer.draw_frame(&mut resident, &view_of(*view), &mut surface).and_then(|()| renderer.wait())
    };
    canvas.views.iter().try_for_each(&mut draw)?;
    let mut views = canvas.views.iter().cycle();
    let frame = median_time(TURN, || views.next().into_iter().try_for_each(&mut draw).expect("it was drawn before"));
    canvas.views.last().map(draw).transpose()?;

    let view = view_of(canvas.views[0]);
    let mut pixels = renderer.render(scene, &view, canvas.width, canvas.height)?;
    let new = median_time(TURN, || renderer.draw(scene, &view, &mut pixels).expect("it was drawn before"));
    Ok(Outcome { frame, new, pictures: [surface.read()?, pixels] })
}
