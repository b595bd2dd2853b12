//! Records two dispatches once, and replays them with a new push constant each time:
//! `cargo run --release -p drypoint-device --example replay [DEVICE]`.

use drypoint_device::{Arguments, Device, Element, Grid, Program, Result};

const LENGTH: usize = 1000;

fn main() -> Result<()> {
    let device = Device::open(std::env::args().nth(1).as_deref().unwrap_or("auto"))?;
    let saxpy = device.kernel(&Program::compute(include_str!("../../../examples/kernels/saxpy.comp"))?)?;
    let ones = device.tensor(&[1.0_f32; LENGTH])?;
    let (speed, position) = (device.zeros(Element::F32, &[LENGTH])?, device.zeros(Element::F32, &[LENGTH])?);

    let (mut commands, grid) = (device.commands(), Grid::size([LENGTH]));
    let accelerate = commands.dispatch(&saxpy, grid, &Arguments::new().set("a", 0).set("x", &ones).set("y", &speed))?;
    commands.dispatch(&saxpy, grid, &Arguments::new().set("a", 1).set("x", &speed).set("y", &position))?;
    for force in 1..=10 {
        commands.set_in(accelerate, "a", force)?;
        commands.submit()?;
    }
    println!("{device}: position {} after ten steps", position.to_vec::<f32>()?[0]);
    println!("one more step takes {:?}", commands.time()?);
    Ok(())
}
