//! Draws on a device, and blurs the image there with a kernel. Only the result crosses to the host.
//!
//!     cargo run --release -p drypoint --example draw_and_blur -- blurred.png [DEVICE]

use std::error::Error;
use std::fs::File;

use drypoint::codecs::encode::ImageFormat::Png;
use drypoint::convert::{Converter, Settings};
use drypoint::device::{Arguments, Device, Grid, Program};
use drypoint::gpu::{DeviceSurface, Format, Renderer};
use drypoint::kurbo::{Circle, Point, Vec2};
use drypoint::{Color, Scene, Stroke, View};

const SIDE: u32 = 512;

/// A box blur whose radius grows from left to right.
const BLUR: &str = "#version 450
    layout(local_size_x = 8, local_size_y = 8) in;
    readonly buffer Sharp { uint sharp[]; };
    writeonly buffer Blurred { uint blurred[]; };
    uniform int side;

    void main() {
        ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
        int radius = 8 * pixel.x / side;
        vec4 sum = vec4(0.0);
        for (int y = -radius; y <= radius; y++) {
            for (int x = -radius; x <= radius; x++) {
                ivec2 from = clamp(pixel + ivec2(x, y), 0, side - 1);
                sum += unpackUnorm4x8(sharp[from.y * side + from.x]);
            }
        }
        blurred[pixel.y * side + pixel.x] = packUnorm4x8(sum / float((2 * radius + 1) * (2 * radius + 1)));
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let output = arguments.next().ok_or("usage: draw_and_blur OUT.png [DEVICE]")?;
    let device = Device::open(arguments.next().as_deref().unwrap_or("auto"))?;

    let mut scene = Scene::new();
    for step in 0..24_u8 {
        let centre = Point::new(256.0, 256.0) + 110.0 * Vec2::from_angle(f64::from(step * 5).to_radians() * 3.0);
        scene.stroke(&Circle::new(centre, 120.0), Stroke::new(3.0), Color::rgb8(step * 10, 80, 230 - step * 10))?;
    }

    let mut sharp = DeviceSurface::new(&device, Format::Rgba8, SIDE, SIDE)?;
    Renderer::new(&device)?.draw_once(&scene, &View::default().with_background(Color::WHITE), &mut sharp)?;

    let blurred = DeviceSurface::new(&device, Format::Rgba8, SIDE, SIDE)?;
    let arguments = Arguments::new()
        .set("sharp", sharp.tensor()?.buffer())
        .set("blurred", blurred.tensor()?.buffer())
        .set("side", SIDE);
    device.kernel(&Program::compute(BLUR)?)?.run(Grid::size([SIDE as usize; 2]), &arguments)?;

    Converter::new(Settings::default()).encode(&blurred.read()?, Png, File::create(&output)?)?;
    eprintln!("wrote {output}, on {device}");
    Ok(())
}
