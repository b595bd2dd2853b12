//! Random image kernels against Vulkan's texture units, and what the sanitiser sees in images.

use drypoint_device::{
    Api, Arguments, Array, Device, Grid, Job, Program, Result, TextureFilter, TextureSampling, Wrap,
};
use fastrand::Rng;

use super::{assert_passes_ptxas, checked, compile, optimised, random::seeds, unchecked};
use crate::{DEVICES, open, skip};

const INVOCATIONS: usize = 64;
const CALLS: usize = 6;

/// A call on the texture `source` that gives a `vec4`. `p` is a point in and around it, and `t` is a texel inside it.
fn call(random: &mut Rng, dimension: &str) -> String {
    let axes = if dimension == "2D" { "xy" } else { "xyz" };
    let offset: Vec<_> = (0..if dimension == "3D" { 3 } else { 2 }).map(|_| random.i32(-8..8).to_string()).collect();
    let (offset, channel) = (format!("ivec{}({})", offset.len(), offset.join(", ")), random.u32(0..4));
    match random.usize(..if dimension == "3D" { 3 } else { 5 }) {
        0 => format!("textureLod(source, p.{axes}, 0.0)"),
        1 => format!("textureLodOffset(source, p.{axes}, 0.0, {offset})"),
        2 => format!("texelFetch(source, t.{axes} % textureSize(source, 0), 0)"),
        3 => format!("textureGather(source, p.{axes}, {channel})"),
        _ => format!("textureGatherOffset(source, p.{axes}, {offset}, {channel})"),
    }
}

fn outputs(device: &Device, program: &Program, job: &Job<'_>) -> Vec<f32> {
    job.run_on(&device.kernel(program).unwrap()).unwrap().outputs[0].to_vec().unwrap()
}

#[test]
fn random_image_kernels_give_what_vulkan_gives() {
    let Some(vulkan) = DEVICES.iter().find(|info| info.api == Api::Vulkan).map(|info| open(info, false)) else {
        return skip("it all: there is no Vulkan device");
    };
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let dimension = ["2D", "2DArray", "3D"][seed as usize % 3];
        let stores: String = (0..CALLS)
            .map(|row| format!("imageStore(target, ivec2(i, {row}), {});\n", call(&mut random, dimension)))
            .collect();
        let glsl = format!(
            "layout(local_size_x = 32) in; uniform sampler{dimension} source; buffer Points {{ vec4 points[]; }};
            layout(rgba32f) writeonly uniform image2D target;
            void main() {{ uint i = gl_GlobalInvocationID.x; vec4 p = points[i]; ivec4 t = ivec4(abs(p) * 50.0);\n{stores} }}"
        );
        let size = [random.usize(1..6), random.usize(1..10), random.usize(1..10)];
        let shape = [&size[usize::from(dimension == "2D")..], &[random.usize(1..=4)]].concat();
        let bytes: Vec<_> = (0..shape.iter().product()).map(|_: usize| random.u8(..)).collect();
        let floats: Vec<_> = bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect();
        // Points keep an eighth of a texel from every edge and centre, where a GPU's rounding may choose either side.
        let mut coordinate = |length: usize| (2 * random.i32(-40..60) + 1) as f32 / (8 * length) as f32;
        let depth = if dimension == "3D" { size[0] } else { 1 };
        let points: Vec<_> = (0..INVOCATIONS).flat_map(|_| [size[2], size[1], depth, 1].map(&mut coordinate)).collect();
        let (filter, wrap) = (
            random.choice([TextureFilter::Linear, TextureFilter::Nearest]),
            random.choice([Wrap::Clamp, Wrap::Repeat, Wrap::Mirror]),
        );
        let sampling = TextureSampling { filter: filter.unwrap(), wrap: wrap.unwrap() };
        let texels = if random.bool() { Array::from_slice(&bytes) } else { Array::from_slice(&floats) };

        let program = compile(&glsl);
        let job = (Job::new(&program, Grid::size([INVOCATIONS])).arguments(Arguments::new().sampling(sampling)))
            .input("source", texels.reshape(&shape).unwrap())
            .input("points", Array::from_slice(&points))
            .output("target", Some(vec![CALLS, INVOCATIONS, 4]));
        let expected = outputs(&vulkan, &program, &job);
        assert_passes_ptxas(&program);
        let runs = unchecked()
            .iter()
            .flat_map(|device| [outputs(device, &program, &job), outputs(device, &optimised(&program), &job)]);
        for found in runs.chain([outputs(&checked(), &program, &job)]) {
            // A driver may round to 8 bits after the blend along each axis.
            let wrong =
                found.iter().zip(&expected).position(|(found, expected)| (found - expected).abs() > 3.0 / 255.0);
            assert_eq!(wrong, None, "seed {seed}, {sampling:?}, {shape:?}:\n{glsl}");
        }
    }
}

fn check(body: &str) -> Result<()> {
    let program = compile(&format!(
        "layout(local_size_x = 64) in; layout(r32ui) coherent uniform uimage2D counts; uniform usampler2D table; \
         void main() {{ int t = int(gl_LocalInvocationIndex); uvec4 v = texelFetch(table, ivec2(0), 0);\n{body} }}"
    ));
    let zeros = [0_u32; 128];
    let picture = || Array::from_slice(&zeros).reshape(&[2, 64]).unwrap();
    let job = Job::new(&program, Grid::groups([1])).input("counts", picture()).input("table", picture());
    job.run_on(&checked().kernel(&program)?).map(drop)
}

#[test]
fn the_sanitiser_sees_the_ranges_and_races_of_images() {
    let exchange = |between: &str| {
        format!(
            "imageStore(counts, ivec2(t, 1), v); {between} imageStore(counts, ivec2(t, 0), imageLoad(counts, ivec2(63 - t, 1)));"
        )
    };
    check(&exchange("memoryBarrierImage(); barrier();")).unwrap();
    check("imageAtomicAdd(counts, ivec2(0), textureLod(table, vec2(t), 0.0).r);").unwrap();
    for (body, report) in [
        ("imageStore(counts, ivec2(t + 1, 0), v);", "writes `counts` at index 64, and the length is 64"),
        ("imageAtomicAdd(counts, ivec2(0, t - 1), 1u);", "atomically writes `counts` at index -1, and the length is 2"),
        (
            "imageStore(counts, ivec2(t, 0), texelFetch(table, ivec2(0, 2), 0));",
            "reads `table` at index 2, and the length is 2",
        ),
        (
            "imageStore(counts, ivec2(5, 1), v);",
            "data race in an image: invocation (1, 0, 0) of workgroup (0, 0, 0) writes `counts[5, 1]`",
        ),
        (&exchange("memoryBarrierBuffer(); barrier();"), "does not order that memory: use memoryBarrierImage()"),
    ] {
        crate::fails(check(body), &["test.comp:2:", report]);
    }
}
