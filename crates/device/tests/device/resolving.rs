//! Arguments as people have them: aliased, raw, structured, unnamed, or for constants that must be set.

use drypoint_device::shader::{self, Module, Source};
use drypoint_device::{Arguments, Array, Device, Element, Grid, Job, Primitive, Program, Record, Result};

use crate::{fails, load, on_devices, with_compute};

fn case(name: &str) -> Result<Program> {
    load(name, std::fs::read(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

fn once(program: &Program) -> Job<'static> {
    Job::new(program, Grid::groups([1]))
}

fn first_output<T: Primitive>(device: &Device, job: Job<'_>) -> Result<Vec<T>> {
    job.run_on(&device.kernel(&job.specialized()?)?)?.outputs[0].to_vec()
}

#[test]
fn one_array_given_twice_is_one_buffer() {
    let program = |item: &str| {
        Program::compute(&format!(
            "buffer A {{ {item} a[]; }}; buffer D {{ {item} d[]; }}; void main() {{ a[0] = {item}(1); d[1] = {item}(2); }}"
        ))
    };
    with_compute(|device| {
        let zeros = vec![0; 1024];
        let run = |item, a, d| {
            let job =
                once(&program(item)?).in_place().input("a", Array::from_slice(a)).input("d", Array::from_slice(d));
            first_output::<i32>(device, job.output("a", None))
        };
        assert_eq!(run("int", &zeros[..2], &zeros[..2])?, [1, 2]);
        assert_eq!(run("int", &zeros[..2], &zeros[2..4])?, [1, 0]);
        assert_eq!(run("ivec3", &zeros[..6], &zeros[..6])?, [1, 1, 1, 2, 2, 2]);
        assert_eq!(run("int", &zeros[..66], &zeros[64..])?[65], 2);
        fails(run("ivec3", &zeros[..6], &zeros[3..9]), &["`d` overlaps `a`"]);
        Ok(())
    });
}

#[test]
fn a_block_of_values_takes_raw_words_as_a_buffer_does() {
    let source = include_str!("../cases/mixed_ubo.comp");
    let (words, floats) = ([4, 3.0_f32.to_bits()], [4.0_f64, 3.0]);
    with_compute(|device| {
        for kind in ["uniform", "buffer"] {
            let program = Program::compute(&source.replace("KIND", kind))?;
            let run = |array| first_output::<f32>(device, once(&program).input("params", array).output("o", None));
            assert_eq!(run(Array::from_slice(&words))?, [4.0, 3.0]);
            assert_eq!(run(Array::raw(bytemuck::cast_slice(&words)))?, [4.0, 3.0]);
            fails(run(Array::from_slice(bytemuck::cast_slice::<_, i32>(&words))), &["`params`", "int32"]);
            if kind == "uniform" {
                assert_eq!(run(Array::from_slice(&floats))?, [4.0, 3.0]);
            }
        }
        Ok(())
    });
}

#[test]
fn records_get_the_kernels_padding_or_bring_their_own() {
    const SOURCE: &str = "struct Body { uint id; vec3 place; };
        buffer Bodies { Body bodies[]; };
        void main() { for (int i = 0; i < bodies.length(); i++) bodies[i].place.z += float(bodies[i].id); }";
    let record = |size, offsets: [usize; 4]| Record {
        size,
        scalars: offsets.into_iter().zip([Element::U32, Element::F32, Element::F32, Element::F32]).collect(),
    };
    let [half, one_and_half, two_and_half] = [0.5_f32, 1.5, 2.5].map(f32::to_bits);
    with_compute(|device| {
        let program = Program::compute(SOURCE)?;
        let run = |array: Array<'_>| -> Result<Vec<u32>> {
            let bytes = first_output::<u8>(device, once(&program).input("bodies", array).output("bodies", None))?;
            Ok(bytemuck::pod_collect_to_vec(&bytes))
        };
        let (packed, padded) = ([1, 0, 0, half, 2, 0, 0, half], [1, 7, 7, 7, 0, 0, half, 7, 2, 7, 7, 7, 0, 0, half, 7]);
        let (packed_bytes, padded_bytes): (&[u8], &[u8]) =
            (bytemuck::cast_slice(&packed), bytemuck::cast_slice(&padded));
        assert_eq!(
            run(Array::records(record(16, [0, 4, 8, 12]), packed_bytes)?)?,
            [1, 0, 0, one_and_half, 2, 0, 0, two_and_half]
        );
        let right = [1, 7, 7, 7, 0, 0, one_and_half, 7, 2, 7, 7, 7, 0, 0, two_and_half, 7];
        assert_eq!(run(Array::records(record(32, [0, 16, 20, 24]), padded_bytes)?)?, right);
        // The last item may lack its trailing padding, and nothing else.
        assert_eq!(run(Array::raw(&padded_bytes[..60]))?, right[..15]);
        fails(run(Array::raw(&padded_bytes[..56])), &["`bodies`"]);
        let doubles = Record { size: 32, scalars: (0..4).map(|index| (8 * index, Element::F64)).collect() };
        fails(run(Array::records(doubles, padded_bytes)?), &["`bodies`", "float64 at 8"]);

        let buffer = device.buffer_from(&padded[..15])?;
        device.kernel(&program)?.run(Grid::groups([1]), &Arguments::new().set("bodies", &buffer))?;
        assert_eq!(buffer.to_vec::<u32>()?, right[..15]);
        Ok(())
    });
}

#[test]
fn a_name_means_the_same_with_arrays_and_with_tensors() {
    with_compute(|device| {
        let (program, tensor) = (case("same_name.comp")?, device.zeros(Element::I32, &[2])?);
        let values = Arguments::new().set("w", 3).set("0", 5);
        assert_eq!(first_output::<i32>(device, once(&program).arguments(values.clone()).output("o", None))?, [5, 3]);
        let job = once(&program).arguments(values.set("o", &tensor));
        job.run_on(&device.kernel(&job.specialized()?)?)?;
        assert_eq!(tensor.to_vec::<i32>()?, [5, 3]);
        Ok(())
    });
}

#[test]
fn lengths_and_shared_ids_are_judged_once_constants_are_set() {
    with_compute(|device| {
        let (zero, shared) = (case("spec_zero.comp")?, case("shared_id.comp")?);
        fails(device.kernel(&zero), &["length is 0"]);
        let job = once(&zero).arguments(Arguments::new().set("WIDTH", 8)).output("x", None);
        assert_eq!(first_output::<f32>(device, job)?, [5.0]);
        fails(device.kernel(&shared), &["id 0", "two defaults", "`BLOCK`"]);
        let job = once(&shared).arguments(Arguments::new().set("BLOCK", 4)).output("o", None);
        assert_eq!(first_output::<u32>(device, job)?, [4; 4]);
        Ok(())
    });
}

#[test]
fn a_double_is_rounded_to_a_half_once() {
    on_devices(
        |info| matches!(info.api, drypoint_device::Api::Cpu | drypoint_device::Api::Cuda),
        |device| {
            let job = once(&case("to_half.comp")?).arguments(Arguments::new().set("x", 1.000_488_281_250_909_5));
            assert_eq!(first_output::<f32>(device, job.output("o", None))?, [1.0 + 1.0 / 1024.0]);
            Ok(())
        },
    );
}

#[test]
fn a_module_with_no_names_takes_numbers() {
    let source = Source::new("stripped.comp", include_str!("../cases/stripped.comp"));
    let named = shader::compile(&source, &Default::default()).unwrap().module;
    let is_kept = |it: &shader::spirv::Instruction<'_>| !format!("{:?}", it.op).ends_with("Name");
    let code = named.instructions().filter(is_kept).flat_map(|instruction| named.words_of(&instruction));
    let module = Module::from_words(named.words()[..5].iter().chain(code).copied().collect()).unwrap();
    let (program, values) = (Program::from_module("stripped", module, None).unwrap(), [0.0_f32, 1.0, 2.0, 3.0]);
    with_compute(|device| {
        let run = |arguments| {
            let job = once(&program).arguments(arguments).input("0", Array::from_slice(&values)).output("0", None);
            first_output::<f32>(device, job)
        };
        assert_eq!(run(Arguments::new().set("#0", 4).set("push.#1", 3))?, [0.0, 3.0, 6.0, 9.0]);
        assert_eq!(run(Arguments::new().set("push", [2, 3]))?, [0.0, 3.0, 2.0, 3.0]);
        fails(run(Arguments::new().set("#1", 3)), &["`#0` is missing"]);
        fails(run(Arguments::new().set("n", 3)), &["0.0, #0, #1"]);
        Ok(())
    });
}

#[test]
fn wgsl_runs_with_shared_memory_overrides_and_textures() {
    const SOURCE: &str = "
        struct Pair { low: f32, high: array<f32, 2> }
        struct Settings { gain: f32, shift: vec2f }
        override GROUP: u32; @id(3) override BIAS = 0.5;
        @group(0) @binding(0) var<storage, read_write> pairs: array<Pair>;
        @group(0) @binding(1) var<uniform> settings: Settings;
        @group(1) @binding(0) var picture: texture_2d<f32>;
        @group(1) @binding(1) var smooth_sampler: sampler;
        var<workgroup> kept: array<Pair, GROUP>;
        @compute @workgroup_size(GROUP) fn reverse(@builtin(local_invocation_index) t: u32) {
            kept[t] = pairs[t];
            workgroupBarrier();
            pairs[t] = kept[GROUP - 1u - t];
            pairs[t].low = pairs[t].low * settings.gain + BIAS + textureSampleLevel(picture, smooth_sampler, settings.shift, 0.0).r;
        }";
    let (pairs, picture) = ([1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0], [100.0_f32, 300.0]);
    with_compute(|device| {
        let job = Job::new(&case("wgsl_shared.wgsl")?, Grid::size([64])).output("dst", None);
        assert!(first_output::<u32>(device, job)?.into_iter().eq((0..64).rev()));

        let program = Program::compute(SOURCE)?;
        fails(device.kernel(&program), &["override `GROUP`"]);
        let values = Arguments::new().set("GROUP", 2).set("3", 0.25).set("gain", 10).set("settings.shift", [0.5, 0.5]);
        let job = once(&program).arguments(values).input("pairs", Array::from_slice(&pairs)).output("pairs", None);
        let found = first_output::<f32>(device, job.input("picture", Array::from_slice(&picture)))?;
        assert_eq!(found, [240.25, 5.0, 6.0, 210.25, 2.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_capability_newer_than_the_validator_is_dropped_if_nothing_needs_it() {
    let mut words =
        Program::compute("buffer O { uint o; }; void main() { o = 7u; }").unwrap().module().words().to_vec();
    words.splice(5..5, [0x0002_0011, 60_000]);
    let program = Program::from_module("new", Module::from_words(words).unwrap(), None).unwrap();
    with_compute(|device| {
        assert_eq!(first_output::<u32>(device, once(&program).output("o", None))?, [7]);
        Ok(())
    });
}
