//! What `--check` reports, and what it lets pass.

use std::sync::{Arc, Mutex};

use drypoint_device::{Api, Array, Device, Grid, Job, Options, Printer, Program, shader};

use super::{Case, checked};

/// A kernel of 64 invocations with 128 words in each buffer. `body` starts on line 2.
fn case(declarations: &str, body: &str) -> Case<'static, u32> {
    let glsl = format!(
        "layout(local_size_x = 64) in; layout(binding = 0) coherent buffer A {{ uint a[]; }}; \
         layout(binding = 1) buffer B {{ uint b[]; }}; shared uint s[64]; {declarations} \
         void main() {{ uint t = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x; if (t == 99) b[0] = 0;\n{body} }}"
    );
    Case::new(&glsl, &[0; 128], 128).groups(2)
}

fn report(body: &str) -> String {
    let case = case("", body);
    case.run_on::<u32>(&checked(), &case.program).expect_err(body).to_string()
}

fn assert_reports(body: &str, start: &str) {
    let report = report(body);
    assert!(report.starts_with(start) && report.lines().count() == 1, "{body}\n{report}");
}

#[test]
fn a_report_names_the_lines_and_the_invocations() {
    assert_eq!(
        report("s[t] = t;\nb[i + 1] = s[63 - t];"),
        "test.comp:3: data race in shared memory: invocation (31, 0, 0) of workgroup (0, 0, 0) reads `s[32]`, while \
         invocation (32, 0, 0) of workgroup (0, 0, 0) writes `s[32]` at test.comp:2, with no barrier between\n\
         test.comp:3: out of range: invocation (63, 0, 0) of workgroup (1, 0, 0) writes `b` at index 128, and the length is 128"
    );
}

#[test]
fn indices_out_of_range_are_found_in_every_kind_of_memory() {
    for body in [
        "b[i] = a[int(i) - 1];",
        "uint unused = a[i + 1];",
        "atomicAdd(b[128], 1u);",
        "s[t + 1] = 1u;",
        "uint own[4] = { 1, 2, 3, 4 }; b[i] = own[t];",
        "uint own[4]; for (int j = 0; j <= 4; j++) own[j] = t;",
        "uint rows[2][4]; rows[0][t % 5] = 1u;",
        "uvec2 v = uvec2(t); b[i] = v[t % 3];",
    ] {
        assert_reports(body, "test.comp:2: out of range");
    }
}

#[test]
fn races_are_found_within_and_between_workgroups() {
    for body in [
        "s[0] = t;",
        "s[t] = t; b[i] = s[t ^ 1];",
        "s[t] = t; memoryBarrierShared(); b[i] = s[t ^ 32];",
        "s[t] = t; subgroupBarrier(); b[i] = s[t ^ 32];",
        "s[t] = t; barrier(); b[i] = s[0]; if (t == 0) s[0] = 1;",
        "s[t] = t; barrier(); b[i] = s[0]; if (t == 63) s[0] = 1;",
        "if (t == 0) s[0] = 0; atomicAdd(s[0], 1u);",
        "s[t] = 0; barrier(); atomicAdd(s[0], 1u); if (t == 63) b[i] = s[0];",
    ] {
        assert_reports(body, "test.comp:2: data race in shared memory");
    }
    for body in [
        "b[t] = i;",
        "b[i / 2] = i;",
        "b[i] = 1; barrier(); a[i] = b[127 - i];",
        "if (i == 0) b[0] = 0; barrier(); atomicAdd(b[0], 1u);",
        "if (t == 0) { a[1 + i] = 1; if (atomicAdd(a[0], 1u) == 1u) b[0] = a[1]; }",
    ] {
        let report = report(body);
        assert!(report.lines().all(|line| line.starts_with("test.comp:2: data race in a buffer")), "{body}\n{report}");
    }
}

#[test]
fn a_race_through_two_bindings_of_one_buffer_is_found() {
    let (case, device) = (case("", "b[i] = a[127 - i];"), checked());
    let buffer = device.buffer(512).unwrap();
    let arguments = drypoint_device::Arguments::new().set("a", &buffer).set("b", &buffer);
    let error = device.kernel(&case.program).unwrap().run(Grid::groups([2]), &arguments).unwrap_err();
    assert!(error.to_string().contains("data race in a buffer"), "{error}");
}

#[test]
fn reads_of_unwritten_shared_memory_are_found() {
    for body in [
        "if (t < 63) s[t] = t; barrier(); b[i] = s[63 - t];",
        "atomicAdd(s[t % 4], 1u);",
        "if (gl_WorkGroupID.x == 0) s[t] = t; barrier(); b[i] = s[t];",
    ] {
        assert_reports(body, "test.comp:2: uninitialised shared memory");
    }
}

#[test]
fn barriers_under_divergence_are_found() {
    for body in [
        "if (t < 5) barrier();",
        "if (t < 32) barrier();",
        "if (i > 100) return; barrier();",
        "if (t < 32) barrier(); else barrier();",
        "for (uint j = 0; j < t / 32 + 1; j++) barrier();",
    ] {
        assert_reports(body, "test.comp:2: divergent barrier");
    }
}

#[test]
fn sound_kernels_pass() {
    for (declarations, body) in [
        (
            "",
            "s[t] = t; for (uint n = 32; n > 0; n /= 2) { barrier(); if (t < n) s[t] += s[t + n]; } if (t == 0) b[i] = s[0];",
        ),
        ("", "s[t] = t; subgroupBarrier(); b[i] = s[t ^ 31];"),
        ("", "if (gl_WorkGroupID.x == 1) return; b[i] = t; memoryBarrierBuffer(); barrier(); a[i] = b[63 - i];"),
        ("", "b[atomicAdd(a[0], 1u)] = 1u;"),
        ("", "if (i + 1 < b.length()) b[i + 1] = t < 200 ? 1u : a[i + 500];"),
        ("shared uint8_t bytes[64];", "bytes[t] = uint8_t(t); barrier(); b[i] = bytes[63 - t];"),
        (
            "shared uvec4 rows[64];",
            "rows[t].x = t; rows[t].y = t; barrier(); uvec4 row = rows[63 - t]; b[i] = row.x + row.y;",
        ),
        ("shared uvec4 rows[64];", "rows[t] = uvec4(t); uvec4 own = rows[t]; b[i] = own.y;"),
        // The last workgroup to finish reads what the others have published.
        (
            "",
            "a[i] = t; memoryBarrierBuffer(); barrier(); if (t == 0) s[0] = atomicAdd(b[127], 1u); barrier();
              if (s[0] == 1) b[t] = a[t] + a[64 + t];",
        ),
        // A lock, which a subgroup must give up before the next can take it.
        (
            "",
            "for (bool done = t % 32 != 0; !done;) if (atomicCompSwap(a[0], 0u, 1u) == 0u) {
                  memoryBarrierBuffer(); a[1]++; memoryBarrierBuffer(); atomicExchange(a[0], 0u); done = true; }",
        ),
        // The first subgroup waits for the second.
        ("", "s[t] = 0; barrier(); if (t == 0) while (atomicAdd(s[0], 0u) == 0u); if (t == 63) atomicAdd(s[0], 1u);"),
    ] {
        let case = case(declarations, body);
        case.run_on::<u32>(&checked(), &case.program).unwrap_or_else(|error| panic!("{body}\n{error}"));
    }
}

#[test]
fn an_endless_loop_is_an_error_with_or_without_the_sanitiser() {
    for body in ["\nwhile (i == 70 && a[0] == 0u) b[i]++;", "\nfor (;;) barrier();"] {
        for check in [false, true] {
            let device =
                Device::open_with(Api::Cpu, &Options { check, step_limit: Some(100_000), ..Options::default() });
            let case = case("", body);
            let message = case.run_on::<u32>(&device.unwrap(), &case.program).unwrap_err().to_string();
            assert!(message.starts_with("test.comp:3: endless loop") && message.contains("100000"), "{message}");
        }
    }
}

#[test]
fn a_barrier_orders_only_the_memory_that_it_or_a_fence_names() {
    let exchange = |between: &str| format!("a[i] = t; {between} b[i] = a[i ^ 63];");
    for between in ["memoryBarrierBuffer(); barrier();", "groupMemoryBarrier(); b[i] = 1u; barrier();"] {
        case("", &exchange(between)).judge(|found: &[u32]| assert_eq!(found[0], 63));
    }
    for between in ["barrier();", "memoryBarrierShared(); barrier();", "if (t < 32) memoryBarrierBuffer(); barrier();"]
    {
        assert!(
            report(&exchange(between)).contains("does not order that memory: use memoryBarrierBuffer()"),
            "{between}"
        );
    }
    // A read needs no fence to come before a write.
    case("", "uint v = a[i ^ 63]; barrier(); a[i] = v;").judge(|_: &[u32]| ());

    let options = shader::Options { debug_info: true, ..Default::default() };
    for (name, text, output, place) in [
        (
            "wrong_fence.wgsl",
            include_str!("../../cases/wrong_fence.wgsl"),
            "dst",
            "wrong_fence.wgsl:6: data race in shared",
        ),
        ("no_fence.comp", include_str!("../../cases/no_fence.comp"), "o", "no_fence.comp:9: data race in a buffer"),
    ] {
        let program = Program::compile(&shader::Source::new(name, text), &options).unwrap();
        let mut job = Job::new(&program, Grid::size([64])).output(output, None);
        if output == "o" {
            job = job.output("scratch", None);
        }
        crate::fails(job.run_on(&checked().kernel(&program).unwrap()), &[place, "does not order that memory"]);
    }
}

#[test]
fn races_are_found_between_overlapping_arguments() {
    let (program, zeros, device) = (case("", "a[t] = 1u; b[t] = 2u;").program, [0_u32; 200], checked());
    let kernel = device.kernel(&program).unwrap();
    let run = |start: usize| {
        let job = Job::new(&program, Grid::groups([1])).in_place().input("a", Array::from_slice(&zeros[..128]));
        job.input("b", Array::from_slice(&zeros[start..])).run_on(&kernel)
    };
    run(0).unwrap();
    run(64).unwrap();
    crate::fails(run(63), &["data race", "`a[63]`", "`b[0]`"]);
}

#[test]
fn faults_are_suppressed_by_kind_and_by_line() {
    let case = case("", "s[t] = t;\nb[i + 1] = s[63 - t];");
    let left = |suppress: &[&str]| {
        let suppress = suppress.iter().map(|text| text.parse().unwrap()).collect();
        let device = Device::open_with(Api::Cpu, &Options { check: true, suppress, ..Options::default() }).unwrap();
        case.run_on::<u32>(&device, &case.program).map_or_else(|error| error.to_string().lines().count(), |_| 0)
    };
    assert_eq!(left(&["uninitialised", "4", "other.comp:3", "out-of-range:2"]), 2);
    assert_eq!([left(&["data-race"]), left(&["2"]), left(&["out-of-range:test.comp:3"])], [1; 3]);
    assert_eq!([left(&["test.comp:3"]), left(&["race", "out of range"])], [0; 2]);
    assert!("races".parse::<drypoint_device::Suppression>().unwrap_err().to_string().contains("data-race"));
}

#[test]
fn the_interpreter_prints_and_drivers_do_not_mind() {
    const SOURCE: &str = r#"#version 450
        #extension GL_EXT_debug_printf : require
        layout(local_size_x = 2) in; buffer O { int o; };
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            if (i == 0) o = 1;
            if (i != 1) debugPrintfEXT("%d: %.1v2f %03x 100%% %q\n", -i, vec2(i, 0.5), 10u);
        }"#;
    let (program, lines) = (Program::compute(SOURCE).unwrap(), Arc::new(Mutex::new(Vec::new())));
    let kept = lines.clone();
    let printer = Some(Printer::new(move |line| kept.lock().unwrap().push(line.to_owned())));
    let job = Job::new(&program, Grid::groups([2])).output("o", None);
    job.run(Api::Cpu.into(), &Options { printer, ..Options::default() }).unwrap();
    assert_eq!(
        *lines.lock().unwrap(),
        ["0: 0.0, 0.5 00a 100% %q", "-2: 2.0, 0.5 00a 100% %q", "-3: 3.0, 0.5 00a 100% %q"]
    );
    crate::with_compute(|device| job.run_on(&device.kernel(&program)?).map(drop));
}
