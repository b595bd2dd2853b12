//! The `[test]` section of a piglit test: as much of its language as the compute tests use.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use drypoint::device::{
    Argument, Arguments, Buffer, Channel, Grid, Kernel, Number, ParameterKind, Texture, TextureFormat,
};
use drypoint_spirv::spv::Decoration;

/// piglit's own, for an 8-bit image.
const TOLERANCE: f32 = 0.01;

pub fn run(kernel: Kernel, test: &str) -> Result<()> {
    let (textures, buffers, uniforms) = Default::default();
    let mut script = Script { kernel, textures, buffers, uniforms, framebuffer: 0, clear_color: [0; 4], probes: 0 };
    for line in test.split_once("[test]\n").context("it has no [test] section")?.1.lines() {
        script.line(line).with_context(|| format!("`{line}`"))?;
    }
    ensure!(script.probes > 0, "it probes nothing");
    Ok(())
}

struct Script<'a> {
    kernel: Kernel,
    /// By unit.
    textures: BTreeMap<u32, Texture>,
    /// By binding.
    buffers: BTreeMap<u32, Buffer>,
    uniforms: BTreeMap<&'a str, Vec<Number>>,
    /// The unit of the texture that is cleared and probed.
    framebuffer: u32,
    clear_color: [u8; 4],
    probes: usize,
}

fn parse_all<T: std::str::FromStr>(words: &[&str]) -> Result<Vec<T>> {
    words.iter().map(|word| word.parse().ok().context("a value is not a number")).collect()
}

impl<'a> Script<'a> {
    fn line(&mut self, line: &'a str) -> Result<()> {
        let device = self.kernel.device();
        let words: Vec<_> = line.split([' ', '\t', '(', ',', ')']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [] | ["image", "texture", ..] => {}
            [comment, ..] if comment.starts_with('#') => {}
            ["uniform", _, name, ref values @ ..] => _ = self.uniforms.insert(name, parse_all(values)?),
            ["texture", "rgbw", unit, width, height, ..] => {
                const QUADRANTS: [[u8; 4]; 4] = [[255, 0, 0, 0], [0, 255, 0, 64], [0, 0, 255, 128], [255; 4]];
                let [width, height]: [u32; 2] = [width.parse()?, height.parse()?];
                let quadrant =
                    |at: u32| usize::from(at % width >= width / 2) + 2 * usize::from(at / width >= height / 2);
                let texels: Vec<_> = (0..width * height).flat_map(|at| QUADRANTS[quadrant(at)]).collect();
                self.textures
                    .insert(unit.parse()?, device.texture_from(TextureFormat::RGBA8, [width, height], &texels)?);
            }
            ["texture", "integer", unit, width, height, row_step, first, "GL_R32I"] => {
                let [width, height, row_step, first]: [i32; 4] =
                    [width.parse()?, height.parse()?, row_step.parse()?, first.parse()?];
                let texels: Vec<_> = (0..width * height).map(|at| first + at / width * row_step + at % width).collect();
                let (format, size) = (TextureFormat::new(Channel::I32, 1), [width, height].map(i32::cast_unsigned));
                self.textures.insert(unit.parse()?, device.texture_from(format, size, &texels)?);
            }
            ["ssbo", binding, size] => _ = self.buffers.insert(binding.parse()?, device.buffer(size.parse()?)?),
            ["fb", "tex", "2d", unit] => self.framebuffer = unit.parse()?,
            ["clear", "color", ref color @ ..] => {
                let color: [f32; 4] = parse_all(color)?.try_into().ok().context("a colour has four channels")?;
                self.clear_color = color.map(|channel| (channel * 255.0).round() as u8);
            }
            // Before any `fb`, this clears a window.
            ["clear"] => {
                if let Some(texture) = self.textures.get(&self.framebuffer) {
                    texture.write(
                        texture.region(),
                        &self.clear_color.repeat(texture.size().iter().product::<u32>() as usize),
                    )?;
                }
            }
            ["compute", x, y, z] => self.compute(Grid::groups([x.parse()?, y.parse()?, z.parse()?]))?,
            ["probe", "rgb", x, "0", ref color @ ..] => {
                self.probe(Some(x.parse()?), &parse_all(&color[..color.len().min(3)])?)?
            }
            ["probe", "all", "rgba", ref color @ ..] => self.probe(None, &parse_all(color)?)?,
            ["probe", "ssbo", "int", binding, offset, "==", value] => {
                let mut found = [0_i32];
                self.buffers
                    .get(&binding.parse()?)
                    .context("there is no such buffer")?
                    .read(offset.parse()?, &mut found)?;
                ensure!(found[0] == value.parse::<i32>()?, "found {}", found[0]);
                self.probes += 1;
            }
            _ => bail!("the command is unknown"),
        }
        Ok(())
    }

    /// A texture's unit is the value of its uniform, or else its binding.
    fn compute(&self, grid: Grid) -> Result<()> {
        let (program, mut arguments, mut values) = (self.kernel.program(), Arguments::new(), self.uniforms.clone());
        for parameter in program.interface().descriptors() {
            let binding = program.module().decoration_value(parameter.id, Decoration::Binding).unwrap_or(0);
            arguments = match parameter.kind {
                ParameterKind::Image | ParameterKind::Sampled => {
                    let unit =
                        values.remove(&*parameter.name).map_or(Ok(binding), |unit| unit[0].to_string().parse())?;
                    arguments.set(&parameter.name, self.textures.get(&unit).context("a unit has no texture")?)
                }
                ParameterKind::Storage => {
                    arguments.set(&parameter.name, self.buffers.get(&binding).context("a binding has no buffer")?)
                }
                _ => arguments,
            };
        }
        let arguments =
            values.into_iter().fold(arguments, |all, (name, numbers)| all.set(name, Argument::Numbers(numbers)));
        Ok(self.kernel.run(grid, &arguments)?)
    }

    /// Compares one texel of the first row, or all texels.
    fn probe(&mut self, column: Option<usize>, color: &[f32]) -> Result<()> {
        let texels = self.textures.get(&self.framebuffer).context("there is no framebuffer")?.to_vec::<u8>()?;
        let probed = column.map_or(Some(&texels[..]), |column| texels.get(4 * column..4 * column + 4));
        for texel in probed.context("the probe is outside the texture")?.chunks(4) {
            let is_close = |(&found, expected): (&u8, &f32)| (f32::from(found) / 255.0 - expected).abs() <= TOLERANCE;
            ensure!(texel.iter().zip(color).all(is_close), "found {texel:?}");
        }
        self.probes += 1;
        Ok(())
    }
}
