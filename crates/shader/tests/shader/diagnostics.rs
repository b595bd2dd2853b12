//! Diagnostics as data, and snapshots of their text in `snapshots/`. `UPDATE_SNAPSHOTS=1` rewrites those.

use std::path::Path;
use std::{env, fs};

use drypoint_shader::{Options, Severity, Source, Stage, assemble, compile};

use crate::{compile_error, options};

#[track_caller]
fn assert_snapshot(name: &str, text: impl ToString) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/snapshots/{name}.txt"));
    let text = text.to_string() + "\n";
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(text == fs::read_to_string(path).unwrap(), "{name} has changed:\n{text}");
}

const TWO_FAULTS: &str = "#version 450
layout(location = 0) out vec4 color;
void main() {
\tcolor = vec4(/* é */ brightness, 0, 0, 1);
    int count = 1.5;
}
";

#[test]
fn each_fault_has_its_place_and_lines() {
    let error = compile_error("shaders/glow.frag", TWO_FAULTS, &options());
    assert_snapshot("two_faults", &error);
    assert!(matches!(error, drypoint_shader::Error::Compile { stage: Stage::Fragment, .. }));
    let location = error.diagnostics()[0].location.as_ref().unwrap();
    assert_eq!((location.file.as_str(), location.line, location.column), ("shaders/glow.frag", 4, 23));
    let excerpt = location.excerpt.as_ref().unwrap();
    assert_eq!((excerpt.first_line, &excerpt.text[excerpt.span.clone()]), (3, "brightness"));
}

#[test]
fn a_fault_in_an_include_shows_the_chain() {
    let headers = vec![
        Source::new("light.glsl", "// Lighting.\n#include \"math.glsl\"\n"),
        Source::new("math.glsl", "float square(float x) {\n    return x * y;\n}"),
    ];
    let text = "#version 450\n\n#include \"light.glsl\"\nvoid main() { after; }\n";
    assert_snapshot("include_chain", compile_error("a.comp", text, &Options { headers, ..options() }));
}

#[test]
fn a_fault_in_the_preamble_shows_the_preamble() {
    let options = Options { preamble: "#define FINE 1\nconst floot broken = 1;".into(), ..options() };
    assert_snapshot("preamble", compile_error("a.vert", "#version 450\nvoid main() {}\n", &options));
}

#[test]
fn missing_and_cyclic_includes() {
    let options = Options { include_dirs: vec!["library".into()], ..options() };
    assert_snapshot(
        "missing_include",
        compile_error("source/a.comp", "#version 450\n#include \"absent.glsl\"\n", &options),
    );
    let headers = vec![Source::new("a.glsl", "#include \"b.glsl\""), Source::new("b.glsl", "#include \"a.glsl\"")];
    assert_snapshot(
        "include_cycle",
        compile_error("a.comp", "#version 450\n#include \"a.glsl\"\n", &Options { headers, ..options }),
    );
}

#[test]
fn the_sources_own_line_directives_are_followed() {
    let text = "#version 450\n#extension GL_GOOGLE_cpp_style_line_directive : enable\n#line 70 \"model.py\"\n\
        void main() {\n  oops;\n}\n";
    assert_snapshot("line_directive", compile_error("generated.comp", text, &options()));
}

#[test]
fn faults_of_the_whole_shader() {
    assert_snapshot("no_main", compile_error("a.comp", "#version 450\nvoid other() {}\n", &options()));
    assert_snapshot("unfinished", compile_error("a.comp", "#version 450\nvoid main() {\n  int a = 1;\n", &options()));
    assert_snapshot("old_version", compile_error("a.frag", "#version 300 es\nvoid main() {}\n", &options()));
    assert_snapshot(
        "loose_uniform",
        compile_error("a.frag", "#version 450\nuniform float time;\nvoid main() {}\n", &options()),
    );
}

#[test]
fn a_warning_does_not_stop_the_compile() {
    let warnings =
        compile(&Source::new("a.comp", "#version 450\n#extension GL_NO_such : warn\nvoid main() {}"), &options())
            .unwrap()
            .warnings;
    assert_eq!(warnings[0].severity, Severity::Warning);
    assert_snapshot("warning", &warnings[0]);
}

#[test]
fn a_fault_in_assembly_has_its_place() {
    let source = Source::new("a.spvasm", "OpCapability Shader\nOpMemoryModel Logical GLSL451\n%void = OpTypeVoid\n");
    assert_snapshot("assembly", assemble(&source, None).unwrap_err());
}
