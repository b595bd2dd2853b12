//! Writes the frames of a zoom into the middle of an SVG file. The scene stays on the device, which draws each frame
//! while the host encodes the one before.
//!
//!     cargo run --release -p drypoint --example zoom -- examples/lake.svg frames/ [DEVICE]

use std::error::Error;
use std::fs::{self, File};
use std::path::PathBuf;

use drypoint::codecs::encode::ImageFormat::Png;
use drypoint::convert::{Converter, Fit, Settings};
use drypoint::device::Device;
use drypoint::gpu::{DeviceSurface, Format, Renderer};
use drypoint::kurbo::{Affine, Point};
use drypoint::svg::{Loader, Options};
use drypoint::{Color, View};

const FRAMES: i32 = 60;
const ZOOM_PER_FRAME: f64 = 1.05;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut path = || arguments.next().map(PathBuf::from).ok_or("usage: zoom IN.svg FOLDER [DEVICE]");
    let (input, folder) = (path()?, path()?);
    let device = Device::open(arguments.next().as_deref().unwrap_or("auto"))?;
    fs::create_dir_all(&folder)?;

    let document = Loader::new(Options::default())?.open(&input)?;
    let converter = Converter::new(Settings { fit: Fit::width(640), background: Color::WHITE, ..Settings::default() });
    let (canvas, start) = converter.layout(&document)?;
    let middle = Point::new(f64::from(canvas.width) / 2.0, f64::from(canvas.height) / 2.0);
    let view =
        |frame| View { transform: Affine::scale_about(ZOOM_PER_FRAME.powi(frame), middle) * start.transform, ..start };

    let mut renderer = Renderer::new(&device)?;
    let mut scene = renderer.upload(document.scene)?;
    let mut surface = DeviceSurface::new(&device, Format::Rgba8, canvas.width, canvas.height)?;
    renderer.draw_frame(&mut scene, &view(0), &mut surface)?;
    for frame in 0..FRAMES {
        let pixels = surface.read()?;
        if frame + 1 < FRAMES {
            renderer.draw_frame(&mut scene, &view(frame + 1), &mut surface)?;
        }
        converter.encode(&pixels, Png, File::create(folder.join(format!("{frame:03}.png")))?)?;
    }
    eprintln!("wrote {FRAMES} frames from {} uploads, on {device}", scene.uploads());
    Ok(())
}
