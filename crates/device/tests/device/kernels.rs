//! Compute kernels, from sources written for Vulkan and for OpenGL.

use drypoint_device::shader::{self, Client, Source};
use drypoint_device::{Api, Argument, Arguments, Device, Element, Error, Grid, Program};

use crate::{SAXPY, fails, kernel, load, on_devices, with_compute};

#[test]
fn saxpy_covers_a_length_that_is_no_whole_number_of_groups() {
    with_compute(|device| {
        let x = device.tensor(&(0..1000).map(|i| i as f32).collect::<Vec<_>>())?;
        let y = device.tensor(&[1.0_f32; 1000])?;
        kernel(device, SAXPY)?.run(Grid::size([1000]), &Arguments::new().set("a", 2).set("x", &x).set("y", &y))?;
        assert_eq!(y.to_vec::<f32>()?, (0..1000).map(|i| 2.0 * i as f32 + 1.0).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn phis_are_assigned_all_at_once() {
    let program = load("phi_rotate.spvasm", include_str!("../cases/phi_rotate.spvasm")).unwrap();
    with_compute(|device| {
        let out = device.zeros(Element::U32, &[3])?;
        device.kernel(&program)?.run(Grid::groups([1]), &Arguments::new().set("0", &out))?;
        assert_eq!(out.to_vec::<u32>()?, [20, 30, 10]);
        Ok(())
    });
}

#[test]
fn what_is_past_a_limit_is_refused_before_dispatch() {
    with_compute(|device| {
        let limits = &device.info().limits;
        let too_large = kernel(device, include_str!("../cases/group_too_large.comp"));
        let error = fails(too_large, &["4096", &limits.workgroup_invocations.to_string()]);
        assert!(matches!(error, Error::Limit { asked: 4096, .. }));
        let sharing = "layout(local_size_x = 1) in; shared uint all[1 << 20]; buffer B { uint b; };
            void main() { all[b] = 1u; b = all[0]; }";
        fails(kernel(device, sharing), &["shared memory", "4194304", &limits.shared_memory.to_string()]);
        Ok(())
    });
}

#[test]
fn three_axes_reach_every_invocation_once() {
    const SOURCE: &str = "layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in; buffer Seen { uint seen[]; };
        void main() { uvec3 i = gl_GlobalInvocationID; atomicAdd(seen[(i.z * 6u + i.y) * 4u + i.x], gl_NumWorkGroups.z); }";
    with_compute(|device| {
        let seen = device.zeros(Element::U32, &[6, 6, 4])?;
        kernel(device, SOURCE)?.run(Grid::size([3, 4, 5]), &Arguments::new().set("seen", &seen))?;
        assert_eq!(seen.to_vec::<u32>()?, [3; 144]);
        Ok(())
    });
}

#[test]
fn sets_push_constants_and_specialisation_constants_work_everywhere() {
    const SOURCE: &str = "#version 450
        layout(local_size_x_id = 3) in;
        layout(constant_id = 0) const bool NEGATE = false;
        layout(constant_id = 1) const float BIAS = 0.0;
        layout(set = 5, binding = 90) readonly buffer In { float data[]; } source;
        layout(set = 0, binding = 90) writeonly buffer Out { float data[]; } result;
        layout(set = 2, binding = 0) uniform Table { float steps[3]; mat2 turn; } table;
        layout(set = 2, binding = 1) buffer Unused { int unused[]; };
        layout(push_constant) uniform Push { float gains[4]; int pad; vec3 offset; } push;
        void main() {
            uint i = gl_LocalInvocationID.x;
            float sum = source.data[i] * push.gains[i] + table.steps[i % 3u] + table.turn[1][0] + push.offset.z + BIAS;
            result.data[i] = NEGATE ? -sum : sum;
        }";
    let constants = [("3", 4.into()), ("NEGATE", true.into()), ("BIAS", 0.5.into())];
    let program = Program::compute(SOURCE).unwrap().specialize(&constants).unwrap();
    assert_eq!(program.interface().workgroup_size, [4, 1, 1]);
    with_compute(|device| {
        let (source, result) = (device.tensor(&[1.0_f32, 2.0, 3.0, 4.0])?, device.zeros(Element::F32, &[4])?);
        let arguments = (Arguments::new().set("In", &source).set("0.90", &result))
            .set("table.steps", [100, 200, 300])
            .set("turn", [0, 0, 1000, 0])
            .set("gains", [1, 2, 3, 4])
            .set("push.offset", [0, 0, 10_000]);
        device.kernel(&program)?.run(Grid::groups([1]), &arguments)?;
        assert_eq!(result.to_vec::<f32>()?, [-11_101.5, -11_204.5, -11_309.5, -11_116.5]);
        Ok(())
    });
}

const FOR_OPENGL: &str = "#version 430
    layout(local_size_x = 2) in;
    struct Light { vec3 colour; int power; };
    layout(location = 0) uniform Light light;
    layout(location = 2) uniform bool flip;
    layout(location = 3) uniform float weights[2];
    layout(location = 5) uniform vec2 shift = vec2(0.25, 0.5);
    layout(location = 6) uniform float unused;
    layout(binding = 0) uniform atomic_uint calls;
    layout(binding = 0, std430) buffer Out { float values[]; };
    void main() {
        uint i = gl_GlobalInvocationID.x;
        atomicCounterIncrement(calls);
        values[i] = (flip ? -1.0 : 1.0) * light.colour.y * float(light.power) * weights[i] + shift[i];
    }";

#[test]
fn loose_uniforms_work_everywhere_from_glsl_and_from_spirv() {
    let for_opengl = shader::Options { client: Client::OpenGl, ..Default::default() };
    let module = shader::compile(&Source::new("loose.comp", FOR_OPENGL), &for_opengl).unwrap().module;
    let programs = [Program::compute(FOR_OPENGL).unwrap(), load("loose.spv", module.to_bytes()).unwrap()];
    assert_eq!(programs[0].warnings(), []);
    with_compute(|device| {
        for program in &programs {
            let (values, calls) = (device.zeros(Element::F32, &[2])?, device.tensor(&[5_u32])?);
            let arguments = (Arguments::new().set("values", &values).set("calls", &calls))
                .set("light.colour", [0, 2, 0])
                .set("light.power", 3)
                .set("flip", true)
                .set("weights", [1, 10]);
            let kernel = device.kernel(program)?;
            kernel.run(Grid::size([2]), &arguments)?;
            assert_eq!(values.to_vec::<f32>()?, [-5.75, -59.5]);
            kernel.run(Grid::size([2]), &arguments.set("shift", [6, 60]))?;
            assert_eq!((values.to_vec::<f32>()?, calls.to_vec::<u32>()?), (vec![0.0, 0.0], vec![9]));
        }
        Ok(())
    });
}

#[test]
fn a_block_of_values_can_be_bytes_or_a_buffer() {
    const SOURCE: &str = "#version 310 es
        layout(local_size_x = 1) in;
        layout(binding = 0) uniform Pair { uint low; uint high; } pair;
        layout(push_constant) uniform Push { uint low; uint high; } push;
        layout(binding = 1) buffer Out { uint sum; };
        void main() { sum = pair.low + 10u * pair.high + 100u * push.low + 1000u * push.high; }";
    with_compute(|device| {
        let (kernel, sum, pair) =
            (kernel(device, SOURCE)?, device.zeros(Element::U32, &[1])?, device.tensor(&[1_u32, 2])?);
        for given in [Argument::from(&pair), Argument::bytes_of(&[1_u32, 2])] {
            let arguments = Arguments::new().set("pair", given).set("push", Argument::bytes_of(&[3_u32, 4]));
            sum.write(0, &[0_u32])?;
            kernel.run(Grid::size([1]), &arguments.set("sum", &sum))?;
            assert_eq!(sum.to_vec::<u32>()?, [4321]);
        }
        Ok(())
    });
}

#[test]
fn two_blocks_on_one_binding_view_one_buffer() {
    const SOURCE: &str = "layout(local_size_x = 1) in;
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 0) buffer Floats { float floats[]; };
        void main() { floats[1] = float(words[0]); }";
    with_compute(|device| {
        let words = device.tensor(&[3_u32, 0])?;
        kernel(device, SOURCE)?.run(Grid::size([1]), &Arguments::new().set("words", &words))?;
        assert_eq!(words.to_vec::<u32>()?, [3, 3.0_f32.to_bits()]);
        Ok(())
    });
}

#[test]
fn accesses_out_of_range_stay_inside_the_arguments() {
    const SOURCE: &str = "layout(local_size_x = 8) in;
        buffer Data { uint data[]; };
        uniform Table { uvec4 table[2]; };
        layout(push_constant) uniform Push { uint far; uint more[2]; };
        shared uint common_[8];
        uint private_[300];
        void main() {
            uint local[300];
            uvec4 vector = uvec4(far);
            uint own = far + gl_LocalInvocationID.x;
            data[own] = 1u; common_[own] = 2u; private_[own] = 3u; local[own] = 4u; vector[own] = 5u;
            atomicAdd(data[far], 1u); atomicAdd(common_[far], 1u);
            barrier();
            data[0] = data[far] + data[own] + common_[own] + private_[own] + local[own] + vector[own] + table[far].x
                + table[own].y + more[own];
        }";
    with_compute(|device| {
        let (kernel, whole) = (kernel(device, SOURCE)?, device.buffer_from(&[9_u32; 4096])?);
        let inside = whole.slice(4096..4096 + 256)?;
        for far in [64, 1000, 1 << 20, 1 << 28, (1 << 30) - 4, i32::MAX as u32, u32::MAX - 100] {
            let arguments =
                Arguments::new().set("data", &inside).set("far", far).set("more", [0, 0]).set("table", [0; 8]);
            kernel.run(Grid::groups([4]), &arguments)?;
        }
        let words = whole.to_vec::<u32>()?;
        assert!(words[..1024].iter().chain(&words[1024 + 64..]).all(|&word| word == 9));
        Ok(())
    });
}

#[test]
fn a_layout_whose_parts_overlap_or_are_misaligned_is_refused() {
    let program = Program::compute("buffer B { uint a; mat2 m; uvec2 v[]; }; void main() { v[a].x = uint(m[1].y); }");
    let text = shader::disassemble(program.unwrap().module().words(), shader::Ids::Raw).unwrap();
    assert_eq!(load("a.spvasm", &text).unwrap().interface().descriptors().len(), 1);
    for (right, wrong, cause) in [
        ("ArrayStride 8", "ArrayStride 4", "stride of 4 bytes in uvec2[]"),
        ("ArrayStride 8", "ArrayStride 9", "stride of 9 bytes"),
        ("MatrixStride 8", "MatrixStride 4", "stride of 4 bytes in mat2"),
        ("Offset 24", "Offset 25", "at offset 25"),
        ("Offset 24", "Offset 20", "at offset 20"),
        ("Offset 0", "Offset 64", "at offset 64"),
    ] {
        fails(load("a.spvasm", text.replace(right, wrong)), &["a.spvasm", cause]);
    }
}

#[test]
fn inlining_that_would_explode_is_refused() {
    let source = format!("buffer B {{ uint b; }}; {} void main() {{ f40(); }}", crate::doubling(40));
    with_compute(|device| {
        fails(kernel(device, &source), &["with calls inlined", "limit"]);
        Ok(())
    });
}

#[test]
fn variables_that_would_overflow_a_drivers_stack_are_refused() {
    const SOURCE: &str = "layout(local_size_x = 1) in; buffer B { uint b; };
        void main() { uint huge[1 << 24]; huge[b] = 1u; b = huge[b + 1u]; }";
    on_devices(
        |info| info.compute && !matches!(info.api, Api::Cpu | Api::Cuda),
        |device| {
            fails(kernel(device, SOURCE), &["variables", "67108864", "262144"]);
            Ok(())
        },
    );
}

#[test]
fn the_loop_cap_is_reported_exactly_where_loops_are_cut() {
    const SOURCE: &str = "layout(local_size_x = 1) in; buffer State { uint turns; uint state; };
        void main() { uint x = 1u; for (uint i = 0u; i < turns; i++) x = x * 3u + 1u; state = x; }";
    const TURNS: u32 = 70_000;
    let right = (0..TURNS).fold(1_u32, |x, _| x.wrapping_mul(3).wrapping_add(1));
    let run = |device: &Device| {
        let state = device.tensor(&[TURNS, 0])?;
        kernel(device, SOURCE)?.run(Grid::size([1]), &Arguments::new().set("State", &state))?;
        Ok(state.to_vec::<u32>()?[1])
    };
    with_compute(|device| {
        assert_eq!(run(device)? == right, device.loop_cap()?.is_none());
        Ok(())
    });
    match Device::choose(Default::default(), &Default::default(), drypoint_device::Workload::Large, run) {
        Ok(state) => assert_eq!(state, right),
        Err(error) => assert!(matches!(error, Error::NoDevice { .. }), "{error}"),
    }
}

#[test]
fn what_is_no_kernel_is_refused_with_the_reason() {
    fails(load("a.vert", "void main() {}"), &["a.vert", "no compute or fragment entry point", "vertex"]);
    fails(load("a.spv", [0_u8; 40]), &["a.spv", "magic"]);
    fails(Program::compute("void main() { oops; }"), &["oops"]);
    let with = |declaration: &str, read: &str| {
        Program::compute(&format!("{declaration}; buffer B {{ vec4 b; }}; void main() {{ b = {read}; }}"))
    };
    fails(with("uniform samplerCube cube", "textureLod(cube, vec3(1), 0.0)"), &["`cube`", "samplerCube"]);
    fails(with("uniform sampler2D many[2000]", "texelFetch(many[1], ivec2(0), 0)"), &["`many`", "over 1024"]);
    let sized = Program::compute(include_str!("../cases/spec_sizes.comp")).unwrap();
    fails(sized.specialize(&[("TAP", 3.into())]), &["`TAP`", "TAPS"]);
    fails(sized.specialize(&[("TAPS", 1.5.into())]), &["`TAPS`", "1.5", "int"]);
    fails(sized.specialize(&[("TAPS", 0.into())]).unwrap().ptx(), &["at least 1"]);
}

#[test]
fn pipelines_come_back_from_the_disk_cache_and_survive_its_corruption() {
    let folder = tempfile::tempdir().unwrap();
    let entries = || {
        let (mut found, mut folders) = (Vec::new(), vec![folder.path().to_owned()]);
        while let Some(next) = folders.pop() {
            let paths = std::fs::read_dir(next).unwrap().map(|entry| entry.unwrap().path());
            paths.for_each(|path| (if path.is_dir() { &mut folders } else { &mut found }).push(path));
        }
        found
    };
    let run =
        || crate::run_child(&["kernels::saxpy_covers"], &[("DRYPOINT_CACHE_DIR", folder.path().to_str().unwrap())]);
    run();
    let first = entries();
    assert!(
        first.len() > crate::DEVICES.iter().filter(|info| info.api == Api::Vulkan).count() || crate::DEVICES.is_empty()
    );
    run();
    assert_eq!(entries().len(), first.len());
    first.iter().for_each(|path| std::fs::write(path, [0x55; 100]).unwrap());
    run();
}
