//! Assembling, disassembling and validating.

use drypoint_shader::spirv::header;
use drypoint_shader::{
    Error, Ids, InputKind, Module, Options, Source, TargetEnv, assemble, disassemble, optimize, validate,
};

use crate::{BUSY_FRAGMENT, assembled, compiled, options};

const ROUND_TRIP: &str = include_str!("../cases/round_trip.spvasm");

#[track_caller]
fn assert_round_trips(words: &[u32]) {
    let mut again = assemble(&Source::new("a.spvasm", disassemble(words, Ids::Raw).unwrap()), None).unwrap();
    again[header::GENERATOR] = words[header::GENERATOR];
    assert_eq!(again, words);
}

#[test]
fn sparse_ids_and_awkward_floats_survive_a_round_trip() {
    let module = assembled(ROUND_TRIP);
    assert_eq!([61, 12, 55, 31].map(|id| module.constant_u32(id).unwrap()), [0x4000_0001, 0x8000_0000, 1, 0x7fc0_1230]);
    assert_round_trips(module.words());
}

#[test]
fn the_version_the_bound_and_embedded_text_survive_a_round_trip() {
    for target_env in [TargetEnv::Vulkan1_0, TargetEnv::Vulkan1_2] {
        let text = format!("{BUSY_FRAGMENT}\n/* \"quoted\" \\ é\n; Bound: 1\n*/");
        let options = Options { target_env: Some(target_env), debug_info: true, ..options() };
        let mut words = compiled("a.frag", &text, &options).into_words();
        words[header::BOUND] += 100;
        assert_round_trips(&words);
    }
}

#[test]
fn carriage_returns_and_latin_1_in_a_string_survive_a_round_trip() {
    let text = ROUND_TRIP.replace("%40 = OpTypeVoid", "%1 = OpString \"ab\"\n%40 = OpTypeVoid");
    for string in [b"\r\n\r\0", b"\xe9t\xe9\0"] {
        let mut words = assembled(&text).into_words();
        *words.iter_mut().find(|word| **word == u32::from_le_bytes(*b"ab\0\0")).unwrap() = u32::from_le_bytes(*string);
        assert_round_trips(&words);
    }
}

#[test]
fn instructions_newer_than_spirv_tools_disassemble_and_survive_a_round_trip() {
    let text =
        "#version 460\n#extension GL_EXT_descriptor_heap : require\n#extension GL_EXT_nonuniform_qualifier : require
        layout(descriptor_heap) buffer B { float value; } heap[]; void main() { heap[3].value = 2.5; }";
    let options = Options { target_env: Some(TargetEnv::Vulkan1_3), ..options() };
    let module = drypoint_shader::compile(&Source::new("a.comp", text), &options).unwrap().module;
    assert!(disassemble(module.words(), Ids::Friendly).unwrap().contains("OpBufferPointerEXT"));
    assert_round_trips(module.words());
    assert!(validate(&module, None).unwrap_err().to_string().contains("DescriptorHeapEXT is newer"));
    assert_eq!((module.reflect().unwrap().entry_points.len(), module.stats().unwrap().module.stores), (1, 1));
}

#[test]
fn a_bfloat16_constant_survives_a_round_trip() {
    let text = "#version 450\n#extension GL_EXT_bfloat16 : require\n\
        buffer B { bfloat16_t x; }; void main() { x = bfloat16_t(1.5); }";
    assert_round_trips(compiled("a.comp", text, &options()).words());
}

#[test]
fn the_version_comes_from_the_option_then_the_comment_then_the_code() {
    let minor = |text: &str, target_env| {
        Module::from_words(assemble(&Source::new("a", text), target_env).unwrap()).unwrap().version().minor
    };
    let commented = format!("; SPIR-V\r\n; Version: 1.4\r\n{ROUND_TRIP}");
    assert_eq!(minor(&commented, Some(TargetEnv::Vulkan1_1)), 3);
    assert_eq!(minor(&commented, None), 4);
    assert_eq!(minor(ROUND_TRIP, None), 0);
    assert_eq!(
        minor(&ROUND_TRIP.replace("OpCapability Shader", "OpCapability Shader\nOpCapability GroupNonUniform"), None),
        3
    );
}

#[test]
fn friendly_names_come_from_the_source() {
    let text = disassemble(compiled("a.frag", BUSY_FRAGMENT, &options()).words(), Ids::Friendly).unwrap();
    assert!(text.contains("OpStore %color") && text.contains("%float_0_5 = OpConstant %float 0.5"), "{text}");
}

#[test]
fn an_invalid_module_assembles_and_disassembles_but_goes_no_further() {
    let words = assemble(&Source::new("a", ROUND_TRIP.replace("OpReturn", "OpReturnValue %89")), None).unwrap();
    assert!(disassemble(&words, Ids::Raw).unwrap().contains("OpReturnValue %89"));
    let module = Module::from_words(words).unwrap();
    assert!(validate(&module, None).unwrap_err().to_string().contains("89"));
    assert!(matches!(optimize(&module), Err(Error::Invalid { .. })));
    assert!(matches!(drypoint_shader::decompile(&module, &Default::default()), Err(Error::Invalid { .. })));
}

#[test]
fn a_target_environment_adds_its_own_rules() {
    let module = assembled(&format!("; Version: 1.5\n{ROUND_TRIP}"));
    assert_eq!(
        [TargetEnv::Vulkan1_1, TargetEnv::Vulkan1_2].map(|env| validate(&module, Some(env)).is_ok()),
        [false, true]
    );
}

#[test]
fn the_kind_of_input_is_told_from_its_contents() {
    let kind = |name: &str, bytes: &[u8]| InputKind::of(name.as_ref(), bytes);
    assert_eq!(kind("a.frag", &assembled(ROUND_TRIP).to_bytes()), InputKind::Binary);
    assert_eq!(kind("A.SPV", b""), InputKind::Binary);
    assert_eq!(kind("-", "\u{feff}\n  OpCapability Shader".as_bytes()), InputKind::Assembly);
    assert_eq!(kind("a.asm.frag", ROUND_TRIP.as_bytes()), InputKind::Assembly);
    assert_eq!(kind("-", b"Options options;"), InputKind::Glsl);
}
