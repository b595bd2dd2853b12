//! Fragment kernels. `opengl` runs these again on contexts that have no compute shaders.

use drypoint_device::{Arguments, Channel, Device, Element, Grid, Kernel, Program, Result, TextureFormat, shader};

use crate::{fails, on_devices};

const SAXPY: &str = include_str!("../../../../examples/kernels/saxpy.frag");

fn with_fragment(body: impl Fn(&Device) -> Result<()>) {
    on_devices(|info| info.fragment, body);
}

fn kernel(device: &Device, glsl: &str) -> Result<Kernel> {
    device.kernel(&Program::fragment(glsl)?)
}

fn ramp(length: usize) -> Vec<f32> {
    (0..length).map(|i| i as f32).collect()
}

#[test]
fn any_length_works_through_the_accessors() {
    with_fragment(|device| {
        let (saxpy, widest) = (kernel(device, SAXPY)?, device.info().limits.texture_size as usize);
        for length in [1, 1000, widest, widest + 1, 3 * widest, 20 * widest + 7] {
            let (x, y) = (device.tensor(&ramp(length))?, device.tensor(&vec![0.5_f32; length])?);
            let arguments = Arguments::new().set("a", 2).set("x", &x).set("y", &y).set("result", &y);
            saxpy.run(Grid::size([length]), &arguments)?;
            assert!(y.to_vec::<f32>()?.into_iter().eq((0..length).map(|i| 2.0 * i as f32 + 0.5)), "length {length}");
        }
        Ok(())
    });
}

#[test]
fn plain_texel_fetches_work_until_a_tensor_must_fold() {
    const TRANSPOSE: &str = "#version 300 es
        uniform isampler2D matrix; out int turned;
        void main() { turned = texelFetch(matrix, ivec2(gl_FragCoord.yx), 0).r; }";
    const THROUGH_A_HELPER: &str = "uniform sampler2D plain, wrapped; out float sum;
        float first(sampler2D from) { return texelFetch(from, ivec2(0), 0).r; }
        void main() { sum = first(plain) + tensorFetch(wrapped, tensorIndex()).r; }";
    with_fragment(|device| {
        let (transpose, long) = (kernel(device, TRANSPOSE)?, device.info().limits.texture_size as usize + 1);
        let (matrix, turned) =
            (device.tensor(&[1, 2, 3, 4, 5, -6])?.reshape(&[2, 3])?, device.zeros(Element::I32, &[3, 2])?);
        let run = |size, matrix, turned| {
            transpose.run(Grid::size([size]), &Arguments::new().set("matrix", matrix).set("turned", turned))
        };
        run(6, &matrix, &turned)?;
        assert_eq!(turned.to_vec::<i32>()?, [1, 4, 2, 5, 3, -6]);
        let folded = device.zeros(Element::I32, &[long])?;
        fails(run(6, &folded, &turned), &["`matrix`", &long.to_string(), "tensorFetch()"]);
        fails(run(long, &matrix, &folded), &["`turned`", "tensorIndex()"]);

        let (helped, short, long) =
            (kernel(device, THROUGH_A_HELPER)?, device.tensor(&[0.5_f32])?, device.tensor(&ramp(long))?);
        let run = |plain| {
            helped.run(
                Grid::size([long.len()]),
                &Arguments::new().set("plain", plain).set("wrapped", &long).set("sum", &long),
            )
        };
        run(&short)?;
        assert_eq!(long.to_vec::<f32>()?.last(), Some(&(long.len() as f32 - 0.5)));
        fails(run(&long), &["`plain`", "tensorFetch()"]);
        Ok(())
    });
}

#[test]
fn the_last_axis_counts_channels() {
    with_fragment(|device| {
        for (texel, channels) in [("uvec2", 2), ("uvec3", 3), ("uvec4", 4)] {
            let source = format!(
                "uniform usampler2D x; out {texel} y; void main() {{ y = {texel}(tensorFetch(x, 5 - tensorIndex())) * 2u; }}"
            );
            let (kernel, values) = (kernel(device, &source)?, (0..6 * channels as u8).collect::<Vec<_>>());
            for shape in [&[6, channels][..], &[2, 3, channels]] {
                let (x, y) = (device.tensor(&values)?.reshape(shape)?, device.zeros(Element::U16, shape)?);
                kernel.run(Grid::size([6]), &Arguments::new().set("x", &x).set("y", &y))?;
                let right: Vec<_> = values.rchunks(channels).flatten().map(|&value| u16::from(value) * 2).collect();
                assert_eq!(y.to_vec::<u16>()?, right, "{shape:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn an_elementwise_kernel_sees_scalars_whatever_the_shape() {
    with_fragment(|device| {
        for shape in [&[2, 3, 4][..], &[6, 4], &[2, 4, 3], &[1, 24, 1]] {
            let x = device.tensor(&ramp(24))?.reshape(shape)?;
            let arguments = Arguments::new().set("a", -2).set("x", &x).set("y", &x).set("result", &x);
            kernel(device, SAXPY)?.run(Grid::size([24]), &arguments)?;
            assert!(x.to_vec::<f32>()?.into_iter().map(|value| -value).eq(ramp(24)), "{shape:?}");
        }
        Ok(())
    });
}

#[test]
fn textures_discards_and_replays_work() {
    const SOURCE: &str = "uniform sampler2D x; out float y; layout(push_constant) uniform Push { int skipped; };
        void main() { if (tensorIndex() == skipped) discard; y = tensorFetch(x, tensorIndex()).r + 1.0; }";
    with_fragment(|device| {
        let (kernel, tensor) = (kernel(device, SOURCE)?, device.tensor(&[10.0_f32, 20.0, 30.0, 40.0])?);
        let texture = device.texture(TextureFormat::new(Channel::F32, 1), [2, 2])?;
        let mut commands = device.commands();
        commands.dispatch(
            &kernel,
            Grid::size([2, 2]),
            &Arguments::new().set("x", &tensor).set("y", &texture).set("skipped", 9),
        )?;
        let back = commands.dispatch(
            &kernel,
            Grid::size([4]),
            &Arguments::new().set("x", &texture).set("y", &tensor).set("skipped", 0),
        )?;
        commands.submit()?;
        commands.set_in(back, "skipped", 3)?;
        commands.submit()?;
        assert_eq!(tensor.to_vec::<f32>()?, [12.0, 24.0, 34.0, 42.0]);
        let feedback = Arguments::new().set("x", &texture).set("y", &texture).set("skipped", 0);
        fails(kernel.run(Grid::size([4]), &feedback), &["also an input"]);
        Ok(())
    });
}

#[test]
fn faults_name_the_argument_or_the_limit() {
    fails(Program::fragment("in vec2 uv; out vec2 o; void main() { o = uv; }"), &["`uv`"]);
    fails(Program::fragment("out float a; out float b; void main() { a = b = 1.0; }"), &["exactly one output"]);
    with_fragment(|device| {
        let (saxpy, x, integers) = (kernel(device, SAXPY)?, device.tensor(&ramp(4))?, device.tensor(&[0_i32; 4])?);
        let inputs = Arguments::new().set("a", 1).set("x", &x).set("y", &x);
        fails(saxpy.run(Grid::size([4]), &inputs), &["`result` is missing"]);
        fails(saxpy.run(Grid::size([5]), &inputs.clone().set("result", &x)), &["`result`", "5 texels"]);
        fails(saxpy.run(Grid::size([4]), &inputs.set("result", &integers)), &["`result`", "int32", "float"]);

        let limit = device.info().limits.image_units;
        // Some drivers allow a million, which is more than a source may declare.
        if limit > 4096 {
            return Ok(());
        }
        let declared: String = (0..=limit).map(|i| format!("uniform sampler2D s{i};")).collect();
        let fetched: String = (0..=limit).map(|i| format!("+ tensorFetch(s{i}, 0)")).collect();
        let too_many = kernel(device, &format!("{declared} out vec4 o; void main() {{ o = {fetched}; }}"));
        fails(too_many, &["sampled textures", &(limit + 1).to_string(), &limit.to_string()]);
        Ok(())
    });
}

#[test]
fn derivatives_are_differences_within_quads() {
    const SOURCE: &str = "uniform sampler2D x; out vec4 o;
        void main() {
            vec2 p = gl_FragCoord.xy;
            o = vec4(dFdx(p.x * p.x), dFdy(p * 3.0).y, fwidth(p.y - 2.0 * p.x), texture(x, vec2(0.5), 1.0).r);
        }";
    with_fragment(|device| {
        let (x, o) = (device.tensor(&[2.0_f32, 4.0])?, device.zeros(Element::F32, &[3, 67, 4])?);
        kernel(device, SOURCE)?.run(Grid::size([67, 3]), &Arguments::new().set("x", &x).set("o", &o))?;
        let right = (0..3 * 67).flat_map(|pixel| [(pixel % 67 / 2 * 4 + 2) as f32, 3.0, 3.0, 3.0]);
        assert_eq!(o.to_vec::<f32>()?, right.collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_discard_ends_every_function_that_led_to_it() {
    const SOURCE: &str = "out int o;
        int halved(int n) { if (n == 5) discard; return n / 2; }
        void main() { int n = tensorIndex(), turns = 0; while (n != 0 && halved(n) != 99) { n = halved(n); turns++; } o = turns; }";
    with_fragment(|device| {
        let o = device.tensor(&[-1; 12])?;
        kernel(device, SOURCE)?.run(Grid::size([12]), &Arguments::new().set("o", &o))?;
        assert_eq!(o.to_vec::<i32>()?, [0, 1, 2, 2, 3, -1, 3, 3, 4, 4, -1, -1]);
        Ok(())
    });
}

#[test]
fn shadertoy_and_wgsl_shaders_make_pictures() {
    const PREAMBLE: &str = "uniform vec3 iResolution; uniform float iTime; out vec4 color;
        void mainImage(out vec4, in vec2); void main() { mainImage(color, gl_FragCoord.xy); }";
    const WGSL: &str = "@group(0) @binding(0) var<uniform> iResolution: vec3f;
        @group(0) @binding(1) var<uniform> iTime: f32;
        @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f { return vec4f(f32(i)); }
        @fragment fn shade(@builtin(position) p: vec4f) -> @location(0) vec4f {
            return vec4f(p.xy / iResolution.xy, 0.5 + 0.5 * sin(iTime), 1.0);
        }";
    let options = shader::Options { preamble: PREAMBLE.into(), ..Default::default() };
    let toy = Program::compile(&shader::Source::new("toy.frag", include_str!("../cases/toy.frag")), &options).unwrap();
    let programs = [(toy, "color"), (crate::load("toy.wgsl", WGSL).unwrap(), "output")];
    with_fragment(|device| {
        for (program, output) in &programs {
            let picture = device.zeros(Element::U8, &[3, 3, 4])?;
            let arguments = Arguments::new().set("iResolution", [3, 3, 1]).set("iTime", 0.2).set(output, &picture);
            device.kernel(program)?.run(Grid::size([3, 3]), &arguments)?;
            let right = (0..9)
                .flat_map(|pixel| [42.5 + 85.0 * (pixel % 3) as f32, 42.5 + 85.0 * (pixel / 3) as f32, 152.8, 255.0]);
            assert!(
                picture
                    .to_vec::<u8>()?
                    .into_iter()
                    .zip(right)
                    .all(|(found, right)| (f32::from(found) - right).abs() <= 0.5)
            );
        }
        Ok(())
    });
}
