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
    sandbox.run("shader ptx image.comp").fails(1, "images");
}
