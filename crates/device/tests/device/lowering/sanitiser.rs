//! What `--check` reports, and what it lets pass.

use drypoint_device::{Api, Device, Options};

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
    let error = device.kernel(&case.program).unwrap().run(drypoint_device::Grid::groups([2]), &arguments).unwrap_err();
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
