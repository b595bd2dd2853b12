//! Images of every dimension and format, texel buffers, and arrays of descriptors, against closed forms.

use drypoint_device::{
    Api, Arguments, Array, Channel, Device, DeviceInfo, Dimension, Element, Grid, Job, Primitive, Program, Region,
    Result, TextureFilter, TextureFormat, TextureSampling, Wrap, f16,
};

use crate::{fails, kernel, on_devices, with_compute};

const WRAPS: [Wrap; 3] = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror];

fn is_opengl(info: &DeviceInfo) -> bool {
    matches!(info.api, Api::Gl | Api::Gles)
}

fn ramp(length: usize) -> Vec<f32> {
    (0..length).map(|index| index as f32).collect()
}

fn shaped<'a, T: Primitive>(data: &'a [T], shape: &[usize]) -> Array<'a> {
    Array::from_slice(data).reshape(shape).unwrap()
}

fn first_output<T: Primitive>(device: &Device, job: &Job<'_>) -> Result<Vec<T>> {
    job.run_on(&device.kernel(&job.specialized()?)?)?.outputs[0].to_vec()
}

/// The texel that Vulkan's specification takes for `index` on an axis of `length` texels.
fn wrapped(index: i64, length: usize, wrap: Wrap) -> usize {
    let length = length as i64;
    (match wrap {
        Wrap::Clamp => index.clamp(0, length - 1),
        Wrap::Repeat => index.rem_euclid(length),
        Wrap::Mirror => index.rem_euclid(2 * length).min(2 * length - 1 - index.rem_euclid(2 * length)),
    }) as usize
}

/// A sample of one channel. `size` and `point` have the slowest axis first.
fn sample(texels: &[f32], size: &[usize], point: &[f32], sampling: TextureSampling) -> f32 {
    let Some((&length, inner)) = size.split_first() else { return texels[0] };
    let slice = |index: i64| {
        let rest = &texels[wrapped(index, length, sampling.wrap) * inner.iter().product::<usize>()..];
        sample(rest, inner, &point[1..], sampling)
    };
    let position = point[0] * length as f32;
    if sampling.filter == TextureFilter::Nearest {
        return slice(position.floor() as i64);
    }
    let (first, weight) = ((position - 0.5).floor(), (position - 0.5).rem_euclid(1.0));
    slice(first as i64) * (1.0 - weight) + slice(first as i64 + 1) * weight
}

#[test]
fn every_filter_and_wrap_samples_as_the_specification_says() {
    const POINTS: usize = 96;
    let mut random = fastrand::Rng::with_seed(1);
    // Each coordinate is an odd number of 256ths, so that no point lies on a texel's edge.
    let points: Vec<_> = (0..4 * POINTS).map(|_| (2 * random.i32(-300..400) + 1) as f32 / 256.0).collect();
    let texels: Vec<_> = (0..5 * 3 * 7).map(|_| random.f32()).collect();
    let shapes: [(&str, &str, &[usize]); 4] =
        [("1D", "x", &[7]), ("2D", "xy", &[3, 7]), ("3D", "xyz", &[5, 3, 7]), ("2DArray", "xyz", &[5, 3, 7])];
    with_compute(|device| {
        for (name, axes, size) in shapes.into_iter().filter(|&(name, ..)| name != "1D" || !is_opengl(device.info())) {
            let program = Program::compute(&format!(
                "layout(local_size_x = 32) in; uniform sampler{name} source;
                buffer Points {{ vec4 points[]; }}; buffer Samples {{ float samples[]; }};
                void main() {{ uint i = gl_GlobalInvocationID.x; samples[i] = textureLod(source, points[i].{axes}, 0.0).r; }}"
            ))?;
            let (kernel, texels) = (device.kernel(&program)?, &texels[..size.iter().product()]);
            for sampling in WRAPS.into_iter().flat_map(|wrap| {
                [TextureFilter::Linear, TextureFilter::Nearest].map(|filter| TextureSampling { filter, wrap })
            }) {
                let job = (Job::new(&program, Grid::size([POINTS])).arguments(Arguments::new().sampling(sampling)))
                    .input("source", shaped(texels, size))
                    .input("points", Array::from_slice(&points))
                    .output("samples", None);
                for (found, point) in job.run_on(&kernel)?.outputs[0].to_vec::<f32>()?.into_iter().zip(points.chunks(4))
                {
                    let right = if name == "2DArray" {
                        let layer = point[2].round().clamp(0.0, 4.0) as usize;
                        sample(&texels[layer * 21..], &size[1..], &[point[1], point[0]], sampling)
                    } else {
                        sample(texels, size, &[point[2], point[1], point[0]][3 - size.len()..], sampling)
                    };
                    // A GPU's weights may have only 8 bits, on each axis.
                    let tolerance = if matches!(device.info().api, Api::Cpu | Api::Cuda) { 1e-5 } else { 3.0 / 256.0 };
                    assert!(
                        (found - right).abs() <= tolerance,
                        "{name} {sampling:?} at {point:?}: {found}, not {right}"
                    );
                }
            }
        }
        Ok(())
    });
}

#[test]
fn fetches_gathers_offsets_and_sizes_work() {
    const SOURCE: &str = "#version 450
        uniform sampler2D plane; uniform isampler2DArray layers; uniform sampler3D volume;
        buffer Out { vec4 o[7]; };
        void main() {
            o[0] = textureGather(plane, vec2(0.5, 1.0 / 3.0), 1);
            o[1] = textureGatherOffset(plane, vec2(0.5, 1.0 / 3.0), ivec2(1, 1));
            o[2] = texelFetchOffset(plane, ivec2(1, 1), 0, ivec2(2, -1));
            o[3] = textureLodOffset(plane, vec2(0.125, 0.5), 0.0, ivec2(1, 0));
            o[4] = vec4(texelFetch(layers, ivec3(1, 0, 2), 0).r, textureSize(layers, 0));
            o[5] = vec4(texelFetch(volume, ivec3(3, 1, 1), 0).r, textureSize(volume, 0));
            o[6] = textureProjLod(plane, vec3(0.75, 1.0, 2.0), 0.0);
        }";
    let (floats, integers) = (ramp(24), (0..24).map(|index| -index).collect::<Vec<i16>>());
    with_compute(|device| {
        let job = (Job::new(&Program::compute(SOURCE)?, Grid::groups([1])).input("plane", shaped(&floats, &[3, 4, 2])))
            .input("layers", shaped(&integers, &[4, 3, 2]))
            .input("volume", shaped(&floats, &[2, 3, 4]))
            .output("o", None);
        let right = [
            [11.0, 13.0, 5.0, 3.0],
            [20.0, 22.0, 14.0, 12.0],
            [6.0, 7.0, 0.0, 1.0],
            [10.0, 11.0, 0.0, 1.0],
            [-13.0, 2.0, 3.0, 4.0],
            [19.0, 4.0, 3.0, 2.0],
            [10.0, 11.0, 0.0, 1.0],
        ];
        assert_eq!(first_output::<f32>(device, &job)?, right.as_flattened());
        Ok(())
    });
}

/// Stores `change`, an expression of the texel `x`, from one image of a format to another. `pairs` are channels before and after.
fn check_format<T: Primitive + PartialEq + std::fmt::Debug>(
    device: &Device,
    format: &str,
    change: &str,
    pairs: [(T, T); 4],
) {
    let prefix = ["ui", "i"].into_iter().find(|suffix| format.ends_with(suffix)).map_or("", |suffix| &suffix[..1]);
    let channels = format.find(|letter: char| letter.is_ascii_digit()).unwrap();
    let program = Program::compute(&format!(
        "#version 450
        layout({format}) readonly uniform {prefix}image2D source; layout({format}) writeonly uniform {prefix}image2D target;
        void main() {{ ivec2 at = ivec2(gl_WorkGroupID); {prefix}vec4 x = imageLoad(source, at); imageStore(target, at, {change}); }}"
    ));
    let (given, right): (Vec<T>, Vec<T>) = pairs.into_iter().cycle().take(15 * channels).unzip();
    let job = Job::new(&program.unwrap(), Grid::groups([5, 3])).input("source", shaped(&given, &[3, 5, channels]));
    assert_eq!(first_output::<T>(device, &job.output("target", None)).unwrap(), right, "{format}");
}

#[test]
fn every_format_is_loaded_and_stored() {
    with_compute(|device| {
        let is_es = device.info().api == Api::Gles;
        let half = |pair: (f32, f32)| (f16::from_f32(pair.0), f16::from_f32(pair.1));
        for channels in ["rgba", "rg", "r"].into_iter().take(if is_es { 1 } else { 3 }) {
            let named = |rest: &str| format!("{channels}{rest}");
            let floats = [(0.25, -0.5), (-3.0, -7.0), (1000.0, 1999.0), (0.0, -1.0)];
            check_format(device, &named("32f"), "2.0 * x - 1.0", floats);
            check_format(device, &named("16f"), "2.0 * x - 1.0", floats.map(half));
            check_format::<u8>(device, &named("8"), "2.0 * x - 0.2", [(0, 0), (51, 51), (100, 149), (200, 255)]);
            check_format::<u8>(device, &named("8ui"), "x + 1u", [(0, 1), (51, 52), (127, 128), (254, 255)]);
            check_format::<i8>(device, &named("8i"), "-x", [(0, 0), (-127, 127), (100, -100), (-1, 1)]);
            check_format::<u16>(device, &named("16ui"), "x + 1u", [(0, 1), (255, 256), (40000, 40001), (9, 10)]);
            check_format::<i16>(device, &named("16i"), "-x", [(0, 0), (-32767, 32767), (300, -300), (-1, 1)]);
            check_format::<u32>(device, &named("32ui"), "~x", [(0, !0), (1 << 31, !0 >> 1), (5, !5), (!0, 0)]);
            check_format::<i32>(device, &named("32i"), "-x", [(0, 0), (-70000, 70000), (3, -3), (-1, 1)]);
            if !is_es {
                check_format::<u16>(
                    device,
                    &named("16"),
                    "1.0 - x",
                    [(0, 65535), (65535, 0), (1000, 64535), (7, 65528)],
                );
                check_format::<i8>(device, &named("8_snorm"), "-2.0 * x", [(0, 0), (-128, 127), (10, -20), (-3, 6)]);
                check_format::<i16>(device, &named("16_snorm"), "-x", [(0, 0), (-32767, 32767), (300, -300), (-1, 1)]);
            }
        }
        Ok(())
    });
}

#[test]
fn layers_and_slices_are_written() {
    let texels: Vec<_> = (0..3 * 5 * 6 * 4).map(|index| f16::from_f32((index % 7) as f32 - 3.0)).collect();
    let right: Vec<_> = texels.iter().map(|&texel| texel.max(f16::ZERO)).collect();
    let layered = include_str!("../cases/layered_image.comp");
    with_compute(|device| {
        for source in [layered.into(), layered.replace("2DArray", "3D")] {
            let job = Job::new(&Program::compute(&source)?, Grid::size([6, 5, 3]))
                .arguments(Arguments::new().set("workload", [6, 5, 3]));
            let job = job.input("src", shaped(&texels, &[3, 5, 6, 4])).output("dst", None);
            assert_eq!(first_output::<f16>(device, &job)?, right);
        }
        Ok(())
    });
}

#[test]
fn a_region_counts_rows_through_the_layers() {
    on_devices(
        |_| true,
        |device| {
            for dimension in [Dimension::D2Array, Dimension::D3] {
                let texture = device.texture_of(dimension, TextureFormat::new(Channel::U8, 1), [3, 2, 3])?;
                texture.write(Region { origin: [1, 1], size: [2, 4] }, &[1_u8, 2, 3, 4, 5, 6, 7, 8])?;
                assert_eq!(texture.to_vec::<u8>()?, [0, 0, 0, 0, 1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0, 0, 0]);
            }
            fails(device.texture_of(Dimension::D2, TextureFormat::RGBA8, [1, 1, 2]), &["depth is 2"]);
            Ok(())
        },
    );
}

#[test]
fn atomics_count_in_images_and_texel_buffers() {
    const SOURCE: &str = "#version 450
        layout(local_size_x = 50) in;
        layout(r32ui) uniform uimage2D counts; layout(r32i) uniform iimageBuffer lowest; uniform samplerBuffer weights;
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            imageAtomicAdd(counts, ivec2(i % 2, i % 3), uint(texelFetch(weights, i % textureSize(weights)).g));
            imageAtomicMin(lowest, i % imageSize(lowest), -i);
        }";
    on_devices(
        |info| info.compute && info.limits.texel_buffer_size > 0,
        |device| {
            let (counts, lowest) = (device.zeros(Element::U32, &[3, 2])?, device.zeros(Element::I32, &[5])?);
            let weights = device.tensor(&ramp(6))?.reshape(&[3, 2])?;
            let arguments = Arguments::new().set("counts", &counts).set("lowest", &lowest).set("weights", &weights);
            kernel(device, SOURCE)?.run(Grid::size([150]), &arguments)?;
            assert_eq!(counts.to_vec::<u32>()?, [25, 25, 75, 75, 125, 125]);
            assert_eq!(lowest.to_vec::<i32>()?, [-145, -146, -147, -148, -149]);
            Ok(())
        },
    );
}

#[test]
fn an_image_with_no_format_takes_each_that_it_is_given() {
    const SOURCE: &str = "#version 450
        #extension GL_EXT_shader_image_load_formatted : require
        readonly uniform image2D source; writeonly uniform image2D target;
        void main() { ivec2 at = ivec2(gl_WorkGroupID); imageStore(target, at, imageLoad(source, at).bgra); }";
    with_compute(|device| {
        let swap = kernel(device, SOURCE)?;
        for channels in [4, 3] {
            let bytes = device.tensor(&[0_u8, 51, 255, 102].repeat(3)[..3 * channels])?.reshape(&[1, 3, channels])?;
            let (floats, back) = (device.zeros(Element::F32, &[1, 3, 4])?, device.zeros(Element::U8, bytes.shape())?);
            swap.run(Grid::groups([3]), &Arguments::new().set("source", &bytes).set("target", &floats))?;
            swap.run(Grid::groups([3]), &Arguments::new().set("source", &floats).set("target", &back))?;
            let right = [1.0, 0.2, 0.0, if channels == 4 { 0.4 } else { 1.0 }];
            assert!(floats.to_vec::<f32>()?.into_iter().zip(right).all(|(found, right)| (found - right).abs() < 1e-6));
            assert_eq!(back.to_vec::<u8>()?, bytes.to_vec::<u8>()?);
        }
        Ok(())
    });
}

#[test]
fn a_tensor_is_sampled_as_it_was_and_shared_by_storage_images() {
    const SOURCE: &str = "#version 450
        uniform sampler2D before; layout(r32f) uniform image2D left; layout(r32f) uniform image2D right;
        void main() {
            imageStore(left, ivec2(0, 0), texelFetch(before, ivec2(1, 0), 0));
            imageStore(right, ivec2(1, 0), texelFetch(before, ivec2(0, 0), 0));
        }";
    with_compute(|device| {
        let (swap, pair) = (kernel(device, SOURCE)?, [1.0_f32, 2.0]);
        let tensor = device.tensor(&pair)?;
        swap.run(
            Grid::groups([1]),
            &Arguments::new().set("before", &tensor).set("left", &tensor).set("right", &tensor),
        )?;
        assert_eq!(tensor.to_vec::<f32>()?, [2.0, 1.0]);
        let job = Job::new(swap.program(), Grid::groups([1])).in_place();
        let job =
            ["before", "left", "right"].into_iter().fold(job, |job, name| job.input(name, Array::from_slice(&pair)));
        assert_eq!(first_output::<f32>(device, &job.output("left", None))?, [2.0, 1.0]);
        Ok(())
    });
}

#[test]
fn arrays_of_descriptors_take_an_argument_for_each_element() {
    const SOURCE: &str = "#version 450
        layout(binding = 0) uniform sampler2D pictures[3];
        layout(binding = 3) buffer Part { float values[]; } parts[2];
        layout(binding = 5) uniform Gain { float gain; } gains[2];
        layout(binding = 7, r32f) writeonly uniform image2D totals[2];
        uniform int picked;
        void main() {
            for (int i = 0; i < 2; i++) {
                float sum = texelFetch(pictures[picked], ivec2(i, 0), 0).r * gains[i].gain;
                parts[(i + picked) % 2].values[1] += sum + float(parts[i].values.length());
                imageStore(totals[(i + picked) % 2], ivec2(0), vec4(sum));
            }
        }";
    // OpenGL ES indexes arrays of images and storage blocks by constants alone.
    on_devices(
        |info| info.compute && info.api != Api::Gles,
        |device| {
            let kernel = kernel(device, SOURCE)?;
            let (first, second, third) =
                (device.tensor(&[1.0_f32, 2.0])?, device.tensor(&[0_u8, 255])?, device.tensor(&[5.0_f32, 6.0])?);
            // An index past the end stays inside the array.
            for (picked, right_parts, right_totals) in
                [(1, [103.0, 2.0], [100.0, 0.0]), (8, [52.0, 603.0], [50.0, 600.0])]
            {
                let parts = [device.zeros(Element::F32, &[2])?, device.zeros(Element::F32, &[3])?];
                let totals = [device.zeros(Element::F32, &[1])?, device.zeros(Element::F32, &[1])?];
                let arguments =
                    (Arguments::new().set("pictures[0]", &first).set("pictures[1]", &second).set("0[2]", &third))
                        .set("parts[0]", &parts[0])
                        .set("parts[1].values", &parts[1])
                        .set("gains[0].gain", 10)
                        .set("gains[1]", 100)
                        .set("totals[0]", &totals[0])
                        .set("picked", picked);
                fails(kernel.run(Grid::groups([1]), &arguments), &["`totals[1]` is missing"]);
                kernel.run(Grid::groups([1]), &arguments.set("totals[1]", &totals[1]))?;
                assert_eq!(parts.map(|part| part.to_vec::<f32>().unwrap()[1]), right_parts);
                assert_eq!(totals.map(|total| total.to_vec::<f32>().unwrap()[0]), right_totals);
            }
            Ok(())
        },
    );
}
