//! Kernels on arrays in host memory.

use drypoint_device::{Api, Arguments, Array, Device, DeviceInfo, Element, Grid, Job, Program, Result};

use crate::{fails, on_devices, with_compute};

fn run(device: &Device, job: Job<'_>) -> Result<Vec<Array<'static>>> {
    Ok(job.run_on(&device.kernel(&job.specialized()?)?)?.outputs)
}

fn counting(count: usize) -> Vec<f32> {
    (1..=count).map(|i| i as f32).collect()
}

#[test]
fn packed_triples_fill_a_vec3_array() {
    let (program, twelve) = (Program::compute(include_str!("../cases/vec3_rows.comp")).unwrap(), counting(12));
    with_compute(|device| {
        let sums = |shape: &[usize]| {
            let job = Job::new(&program, Grid::groups([4])).input("points", Array::from_slice(&twelve).reshape(shape)?);
            run(device, job.output("sums", None))?[0].to_vec::<f32>()
        };
        assert_eq!(sums(&[4, 3])?, [6.0, 15.0, 24.0, 33.0]);
        assert_eq!(sums(&[12])?, [6.0, 15.0, 24.0, 33.0]);
        assert_eq!(sums(&[3, 4])?[..3], [6.0, 18.0, 30.0]);
        let job = Job::new(&program, Grid::groups([1]));
        fails(
            run(device, job.clone().input("points", Array::from_slice(&twelve[..4])).output("sums", None)),
            &["`points`", "vec3[]"],
        );
        fails(
            run(device, job.clone().input("points", Array::from_slice(&twelve[..2])).output("sums", None)),
            &["`points` has 8 bytes"],
        );
        fails(
            run(device, job.clone().input("points", Array::from_slice(&[0.0_f64; 3]))),
            &["`points`", "float64", "float32"],
        );
        fails(run(device, job.output("points", None)), &["`points` is an output", "only read"]);
        Ok(())
    });
}

#[test]
fn strided_and_broadcast_arrays_are_gathered() {
    let (program, ten) =
        (Program::compute(include_str!("../cases/strided_input.comp")).unwrap(), (0..10).collect::<Vec<i32>>());
    let view = |stride, first| Array::strided(Element::I32, &[5], &[stride], bytemuck::cast_slice(&ten), first);
    fails(view(12, 0), &["0..52", "0..40"]);
    fails(view(-4, 12), &["-4..16"]);
    let transposed = Array::strided(Element::I32, &[3, 2], &[4, 12], bytemuck::cast_slice(&ten), 0).unwrap();
    assert_eq!(transposed.to_vec::<i32>().unwrap(), [0, 3, 1, 4, 2, 5]);
    with_compute(|device| {
        for (stride, first, right) in [(8, 0, [0, 3, 6, 9, 12]), (0, 28, [7, 8, 9, 10, 11]), (-4, 16, [4; 5])] {
            let job =
                Job::new(&program, Grid::groups([5])).input("source", view(stride, first)?).output("result", None);
            assert_eq!(run(device, job)?[0].to_vec::<i32>()?, right);
        }
        Ok(())
    });
}

#[test]
fn an_outputs_shape_is_asked_for_given_declared_or_the_grids() {
    const SOURCE: &str = "layout(local_size_x = 2) in;
        layout(constant_id = 7) const int TAPS = 5;
        buffer Asked { int asked[]; }; buffer Given { float given[]; };
        buffer Declared { uint declared[TAPS]; }; buffer Gridded { vec3 gridded[]; };
        void main() {
            if (gl_GlobalInvocationID != uvec3(0)) return;
            asked[1] = -1; given[0] += 10.0; declared[TAPS - 1] = 7u; gridded[1] = vec3(1, 2, 3);
        }";
    let (program, six) = (Program::compute(SOURCE).unwrap(), counting(6));
    with_compute(|device| {
        let job = (Job::new(&program, Grid::size([2, 3])).arguments(Arguments::new().set("TAPS", 3)))
            .input("given", Array::from_slice(&six).reshape(&[2, 3])?)
            .output("gridded", None)
            .output("declared", None)
            .output("Given", None)
            .output("asked", Some(vec![1, 2]));
        let [gridded, declared, given, asked] = run(device, job)?.try_into().unwrap();
        assert_eq!(
            (gridded.shape(), &gridded.to_vec::<f32>()?[2..7]),
            (&[3, 2, 3][..], &[0.0, 1.0, 2.0, 3.0, 0.0][..])
        );
        assert_eq!((declared.shape(), declared.to_vec::<u32>()?), (&[3][..], vec![0, 0, 7]));
        assert_eq!((given.shape(), &given.to_vec::<f32>()?[..2]), (&[2, 3][..], &[11.0, 2.0][..]));
        assert_eq!((asked.shape(), asked.to_vec::<i32>()?), (&[1, 2][..], vec![0, -1]));
        Ok(())
    });
}

#[test]
fn members_of_a_block_are_given_and_taken_apart() {
    const SOURCE: &str = "layout(local_size_x = 1) in;
        layout(std140) buffer Mixed { uint count; mat2 turn; float items[]; } mixed;
        uniform Scales { float scales[2]; };
        void main() { mixed.items[mixed.count] = mixed.turn[1][0] * scales[1]; mixed.count = uint(mixed.items.length()); }";
    let (program, four) = (Program::compute(SOURCE).unwrap(), counting(4));
    with_compute(|device| {
        let partial = (Job::new(&program, Grid::size([1])).arguments(Arguments::new().set("count", 2)))
            .input("items", Array::from_slice(&four))
            .input("scales", Array::from_slice(&[0_i64, 10]))
            .output("mixed.items", None);
        fails(run(device, partial.clone()), &["`turn` is missing", "mat2"]);
        fails(run(device, partial.clone().input("mixed", Array::from_slice(&four))), &["more than once"]);
        let outputs = run(device, partial.input("turn", Array::from_slice(&four)).output("count", None))?;
        assert_eq!((outputs[0].to_vec::<f32>()?, outputs[1].to_vec::<u32>()?), (vec![1.0, 2.0, 30.0, 4.0], vec![4]));
        Ok(())
    });
}

#[test]
fn two_views_of_one_binding_share_the_array() {
    const SOURCE: &str = "layout(local_size_x = 1) in;
        layout(binding = 0) buffer Pairs { uvec2 pairs[]; };
        layout(binding = 0) buffer Words { uint words[]; };
        void main() { words[3] = pairs[0].y; }";
    let program = Program::compute(SOURCE).unwrap();
    with_compute(|device| {
        let job = Job::new(&program, Grid::size([1])).input("pairs", Array::from_slice(&[1_u32, 2, 3, 4]));
        assert_eq!(run(device, job.clone().output("pairs", None))?[0].to_vec::<u32>()?, [1, 2, 3, 2]);
        fails(run(device, job.output("words", None)), &["`words`", "more than once"]);
        Ok(())
    });
}

#[test]
fn pictures_become_textures_of_the_kernels_formats() {
    const SOURCE: &str = "layout(local_size_x = 1) in;
        uniform sampler2D deep; layout(rgba32f) uniform image2D both; layout(r32ui) writeonly uniform uimage2D plain;
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(both, at, imageLoad(both, at).abgr + texelFetch(deep, at, 0).r);
            imageStore(plain, at, uvec4(at.x + 1));
        }";
    let program = Program::compute(SOURCE).unwrap();
    // ES reads and writes only images of one channel.
    let suits = |info: &DeviceInfo| info.limits.image_bindings > 0 && info.api != Api::Gles;
    on_devices(suits, |device| {
        let job = (Job::new(&program, Grid::size([2, 1])))
            .input("deep", Array::from_slice(&[0, u16::MAX]).reshape(&[1, 2])?)
            .input("both", Array::from_slice(&[0_u8, 0, 255, 0, 255, 0]).reshape(&[1, 2, 3])?);
        let [both, plain] = run(device, job.output("both", None).output("plain", None))?.try_into().unwrap();
        assert_eq!((both.shape(), both.to_vec::<f32>()?), (&[1, 2, 3][..], vec![1.0, 1.0, 0.0, 2.0, 1.0, 2.0]));
        assert_eq!((plain.shape(), plain.to_vec::<u32>()?), (&[1, 2][..], vec![1, 2]));
        Ok(())
    });
}
