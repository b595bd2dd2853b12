//! `drypoint run --check` and `drypoint shader ptx`.

use crate::Sandbox;

/// It reverses 64 numbers through shared memory, and races unless `SYNC` is a barrier.
const REVERSE: &str = "#version 450
layout(local_size_x = 64) in;
buffer Out { uint result[]; };
shared uint tile[64];
void main() {
    tile[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
    SYNC;
    uint unused = tile[63 - gl_LocalInvocationIndex];
    result[gl_GlobalInvocationID.x] = 1;
}";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("reverse.comp", REVERSE);
    sandbox
}

#[test]
fn a_fault_is_reported_with_its_lines_and_nothing_is_written() {
    let sandbox = sandbox();
    for flags in ["", "-O", "--device cpu"] {
        let line = format!("run reverse.comp -D SYNC=0 --out result=out.npy --size 64 --check {flags}");
        sandbox.run(&line).fails(1, "reverse.comp:8: data race in shared memory").fails(1, "at reverse.comp:6");
        assert!(!sandbox.path("out.npy").exists());
    }
    let sound = "run reverse.comp -D SYNC=barrier() --out result=out.npy --check";
    sandbox.run(&format!("{sound} --size 60")).fails(1, "reverse.comp:9: out of range: invocation (60, 0, 0)");
    assert_eq!(sandbox.run(&format!("{sound} --size 64")).succeeds().stderr, "");
    sandbox.run(&format!("{sound} --size 64 --device vulkan")).fails(2, "--check");
}

#[test]
fn an_endless_loop_stops_at_the_step_limit() {
    let line = "run reverse.comp -D SYNC=while(true) --out result=out.npy --size 64 --device cpu --max-steps 5000";
    sandbox().run(line).fails(1, "reverse.comp:7: endless loop");
}

#[test]
fn ptx_goes_to_standard_output_or_a_file() {
    let sandbox = sandbox();
    let printed = sandbox.run("shader ptx reverse.comp -D SYNC=barrier()").succeeds();
    assert!(printed.text().contains(".reqntid 64, 1, 1") && printed.text().contains("bar.sync 0"));
    sandbox.run("shader ptx reverse.comp -D SYNC=barrier() -o reverse.ptx").succeeds();
    assert_eq!(sandbox.read("reverse.ptx"), printed.stdout);
    sandbox.write(
        "image.comp",
        "#version 450\nlayout(r32f) uniform image2D i; void main() { imageStore(i, ivec2(0), vec4(1)); }",
    );
    sandbox.run("shader ptx image.comp").succeeds();
    sandbox.write("cube.comp", "uniform samplerCube c; buffer B { ivec2 s; }; void main() { s = textureSize(c, 0); }");
    sandbox.run("shader ptx cube.comp").fails(1, "samplerCube");
}

#[test]
fn faults_are_suppressed_and_subgroups_have_the_size_that_is_asked_for() {
    let sandbox = sandbox();
    let run = |flags: &str| sandbox.run(&format!("run reverse.comp --out result=out.npy --size 64 {flags}"));
    run("-D SYNC=0 --check --suppress data-race").succeeds();
    run("-D SYNC=0 --check --suppress out-of-range,reverse.comp:6").succeeds();
    run("-D SYNC=0 --check --suppress 7").fails(1, "data race");
    run("-D SYNC=0 --check --suppress everything").fails(2, "data-race");
    let flags = "-D SYNC=subgroupBarrier() --check";
    sandbox.write("reverse.comp", REVERSE.replace("450\n", "450\n#extension GL_KHR_shader_subgroup_basic : require\n"));
    run(flags).fails(1, "data race");
    run(&format!("{flags} --subgroup-size 64")).succeeds();
    run("-D SYNC=0 --subgroup-size 8 --device vulkan").fails(2, "--subgroup-size runs on cpu");
}

#[test]
fn constants_are_set_for_ptx_and_stats_and_printing_reaches_standard_error() {
    const SOURCE: &str = "#version 450
        #extension GL_EXT_debug_printf : require
        layout(constant_id = 3) const int MODE = 0; buffer O { float o; };
        void main() { debugPrintfEXT(\"mode %d\", MODE); if (MODE > 0) o = sin(o) * MODE; }";
    let sandbox = Sandbox::new();
    sandbox.write("k.comp", SOURCE);
    assert!(!sandbox.run("shader ptx k.comp").succeeds().text().contains("sin."));
    assert!(sandbox.run("shader ptx k.comp --set MODE=2").succeeds().text().contains("sin."));
    let alu =
        |value| sandbox.run(&format!("shader stats k.comp -O --json --set 3={value}")).succeeds().json()["alu"].clone();
    assert_eq!([alu(0), alu(2)], [0, 2]);
    sandbox.run("shader stats k.comp --set mode=2").fails(1, "MODE");
    assert_eq!(
        sandbox.run("run k.comp --set MODE=4 --out o=o.npy --size 1 --device cpu").succeeds().stderr,
        "mode 4\n"
    );
}
