//! The module reader on damaged and extreme input.

use std::fmt::Write;

use drypoint_shader::spirv::{Error, MAX_TYPE_DEPTH, header};
use drypoint_shader::{Ids, Module, Options, Source, assemble, disassemble, validate};

use crate::{BUSY_FRAGMENT, compiled, options};

fn busy() -> Module {
    compiled("a.frag", BUSY_FRAGMENT, &Options { debug_info: true, ..options() })
}

fn read(text: &str) -> Result<Module, Error> {
    Module::from_words(assemble(&Source::new("a", format!("; Version: 1.0\n{text}")), None).unwrap())
}

#[test]
fn a_byte_swapped_module_reads_the_same() {
    let module = busy();
    let swapped: Vec<u8> = module.words().iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(Module::from_bytes(&swapped).unwrap().words(), module.words());
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = busy().to_bytes();
    for length in 0..bytes.len() {
        let outcome = Module::from_bytes(&bytes[..length]).and_then(|module| module.reflect().and(module.stats()));
        assert!(outcome.is_err(), "{length} of {} bytes", bytes.len());
    }
}

#[test]
fn a_damaged_header_is_named() {
    let with = |index: usize, value| {
        let mut words = busy().into_words();
        words[index] = value;
        Module::from_words(words).unwrap_err()
    };
    assert_eq!(Module::from_bytes(b"").unwrap_err(), Error::TooShort { bytes: 0 });
    assert_eq!(with(0, 7), Error::Magic { found: 7 });
    assert_eq!(with(header::BOUND, u32::MAX), Error::Bound { bound: u32::MAX });
    assert!(matches!(with(header::BOUND, 9), Error::IdOutOfRange { bound: 9, .. }));
    assert_eq!(with(header::WORDS, 17), Error::EmptyInstruction { offset: header::WORDS });
}

#[test]
fn damaged_modules_give_a_result_or_an_error_and_valid_ones_always_a_result() {
    let (original, mut random) = (busy(), fastrand::Rng::with_seed(5));
    let mut read = 0;
    for _ in 0..1500 {
        let mut words = original.words().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(header::WORDS..words.len());
            words[at] =
                [random.u32(..original.bound()), words[at] ^ 1 << random.u32(..32), u32::MAX][random.usize(..3)];
        }
        _ = disassemble(&words, Ids::Friendly);
        let Ok(module) = Module::from_words(words) else { continue };
        read += 1;
        module.embedded_files();
        let analysed = module.reflect().and(module.stats());
        assert!(analysed.is_ok() || validate(&module, None).is_err(), "{analysed:?}");
    }
    assert!(read > 300);
}

const START: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%t0 = OpTypeFloat 32\n";

#[test]
fn a_type_cannot_hold_itself() {
    assert!(matches!(read(&format!("{START}%a = OpTypeStruct %b\n%b = OpTypeStruct %a")), Err(Error::NotAType { .. })));
}

#[test]
fn types_past_the_limits_are_refused() {
    let nested = |depth: u32, members: usize| {
        let mut text = START.to_owned();
        (1..=depth).for_each(|at| {
            writeln!(text, "%t{at} = OpTypeStruct{}", format!(" %t{}", at - 1).repeat(members)).unwrap()
        });
        read(&format!("{text}%pointer = OpTypePointer Uniform %t{depth}\n%block = OpVariable %pointer Uniform"))
    };
    assert_eq!(nested(MAX_TYPE_DEPTH, 1).unwrap().reflect().unwrap().unused_bindings[0].layout.size, 4);
    assert!(matches!(nested(MAX_TYPE_DEPTH + 1, 1), Err(Error::TypeTooDeep { .. })));
    assert!(matches!(nested(60, 2).unwrap().reflect(), Err(Error::LayoutTooLarge { .. })));
}

#[test]
fn operations_on_composite_constants_are_folded() {
    let module = read(&format!(
        "{START}%int = OpTypeInt 32 1\n%ivec2 = OpTypeVector %int 2\n%pair = OpTypeStruct %int %ivec2
        %minus_seven = OpSpecConstant %int -7\n%three = OpConstant %int 3\n%zero = OpConstantNull %pair
        %inserted = OpSpecConstantOp %pair CompositeInsert %minus_seven %zero 1 0
        %1 = OpSpecConstantOp %int CompositeExtract %inserted 1 0\n\
        %2 = OpSpecConstantOp %int CompositeExtract %inserted 1 1
        %3 = OpSpecConstantOp %int SMod %1 %three\n%4 = OpSpecConstantOp %int SRem %1 %three\n\
        %5 = OpSpecConstantOp %int SDiv %1 %2"
    ));
    assert_eq!([1, 2, 3, 4, 5].map(|id| module.as_ref().unwrap().constant_u32(id).unwrap() as i32), [-7, 0, 2, -1, 0]);
}
