//! Drypoint's side.

use std::time::{Duration, Instant};

use anyhow::Result;
use drypoint_device::{Arguments, Buffer, Commands, Device, DeviceId, Element, Grid, Kernel, Options, Program, Tensor};
use xtask_report::median;

use crate::{CHAIN, Contender, LARGE_TRANSFER, SAXPY_GROUP, Saxpy};

const COUNT: &str = "layout(local_size_x = 1) in; buffer Counter { uint counter; }; void main() { counter += 1u; }";
const SAXPY: &str = "
    readonly buffer X { float x[]; };
    buffer Y { float y[]; };
    void main() { uint i = gl_GlobalInvocationID.x; y[i] += 2.0 * x[i]; }";

pub struct Ours {
    device: Device,
    size: Saxpy,
    count: Kernel,
    counter: Tensor,
    y: Tensor,
    transferred: Buffer,
    one: Commands,
    chain: Commands,
    saxpy: Commands,
    copy: Commands,
}

impl Ours {
    pub fn new(id: DeviceId, size: Saxpy) -> Result<Self> {
        let device = Device::open_with(id, &Options::default())?;
        let count = device.kernel(&Program::compute(COUNT)?)?;
        let kernel = device.kernel(&Program::compute(&format!("layout(local_size_x = {SAXPY_GROUP}) in;{SAXPY}"))?)?;
        let (counter, y) = (device.zeros(Element::U32, &[1])?, device.zeros(Element::F32, &[size.length])?);
        let (x, transferred) = (device.tensor(&vec![0.5_f32; size.length])?, device.buffer(LARGE_TRANSFER)?);

        let [mut one, mut chain, mut saxpy, mut copy] = [(); 4].map(|()| device.commands());
        let counted = Arguments::new().set("counter", &counter);
        one.dispatch(&count, Grid::groups([1]), &counted)?;
        for _ in 0..CHAIN {
            chain.dispatch(&count, Grid::groups([1]), &counted)?;
        }
        for _ in 0..size.repeats {
            saxpy.dispatch(&kernel, Grid::size([size.length]), &Arguments::new().set("x", &x).set("y", &y))?;
            copy.copy(x.buffer(), &transferred.slice(..x.buffer().size())?)?;
        }
        Ok(Self { device, size, count, counter, y, transferred, one, chain, saxpy, copy })
    }

    /// The bytes a second that saxpy reads and writes, and that a copy does, by the device's clock.
    pub fn rates(&mut self, budget: Duration) -> Result<[f64; 2]> {
        let (start, mut samples) = (Instant::now(), [Vec::new(), Vec::new()]);
        while start.elapsed() < budget {
            samples[0].push(self.saxpy.time()?.as_secs_f64());
            samples[1].push(self.copy.time()?.as_secs_f64());
        }
        let pass = (self.y.buffer().size() * self.size.repeats) as f64;
        let [saxpy, copy] = samples.map(|mut samples| median(&mut samples));
        Ok([3.0 * pass / saxpy, 2.0 * pass / copy])
    }
}

impl Contender for Ours {
    fn dispatch(&mut self) -> Result<()> {
        Ok(self.one.submit()?.wait()?)
    }

    fn bind_and_dispatch(&mut self) -> Result<()> {
        self.count.run(Grid::groups([1]), &Arguments::new().set("counter", &self.counter))?;
        Ok(self.device.wait()?)
    }

    fn chain(&mut self) -> Result<()> {
        Ok(self.chain.submit()?.wait()?)
    }

    fn saxpy(&mut self) -> Result<()> {
        Ok(self.saxpy.submit()?.wait()?)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        self.transferred.write(0, bytes)?;
        Ok(self.device.wait()?)
    }

    fn download(&mut self, bytes: &mut [u8]) -> Result<()> {
        Ok(self.transferred.read(0, bytes)?)
    }

    fn results(&mut self) -> Result<(u32, f32)> {
        Ok((self.counter.to_vec()?[0], self.y.elements(self.y.len() - 1, 1)?.to_vec()?[0]))
    }
}
