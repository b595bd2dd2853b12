//! Instructions and shapes that other compilers emit, and glslang does not.

use std::path::Path;

use drypoint_device::Program;

use super::Case;

/// A kernel whose `body` sees the inputs `%x` (-7) and `%y` (2), and ends by defining the `%v4` that is its output.
fn expect(body: &str, expected: [i32; 4]) {
    let constants: String = (0..5).map(|value| format!("%k{value} = OpConstant %int {value}\n")).collect();
    let text = format!(
        "; Version: 1.6
        OpCapability Shader
        OpCapability Int64
        OpCapability DotProduct
        OpCapability DotProductInput4x8BitPacked
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %in %out
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %in DescriptorSet 0
        OpDecorate %in Binding 0
        OpDecorate %out DescriptorSet 0
        OpDecorate %out Binding 1
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %long = OpTypeInt 64 1
        %float = OpTypeFloat 32
        %v4 = OpTypeVector %int 4
        %Block = OpTypeStruct %v4
        %pBlock = OpTypePointer StorageBuffer %Block
        %pV4 = OpTypePointer StorageBuffer %v4
        {constants}
        %nan = OpConstant %float 0x1.8p+128
        %null = OpConstantNull %v4
        %in = OpVariable %pBlock StorageBuffer
        %out = OpVariable %pBlock StorageBuffer
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %source = OpAccessChain %pV4 %in %k0
        %inputs = OpLoad %v4 %source
        %x = OpCompositeExtract %int %inputs 0
        %y = OpCompositeExtract %int %inputs 1
        {body}
        %target = OpAccessChain %pV4 %out %k0
        OpStore %target %result
        OpReturn
        OpFunctionEnd"
    );
    let program = Program::load(Path::new("test.spvasm"), text.as_bytes(), &Default::default(), None);
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    Case { program, groups: 1, inputs: &[-7, 2, 0, i32::MIN], outputs: 4 }.expect(&expected);
}

#[test]
fn a_remainder_takes_the_dividends_sign_and_a_modulus_the_divisors() {
    expect(
        "%rem = OpSRem %int %x %y
        %mod = OpSMod %int %x %y
        %fx = OpConvertSToF %float %x
        %fy = OpConvertSToF %float %y
        %frem = OpFRem %float %fx %fy
        %fmod = OpFMod %float %fx %fy
        %c = OpConvertFToS %int %frem
        %d = OpConvertFToS %int %fmod
        %result = OpCompositeConstruct %v4 %rem %mod %c %d",
        [-1, 1, -1, 1],
    );
}

#[test]
fn division_by_zero_and_overflow_do_not_trap() {
    expect(
        "%ones = OpNot %v4 %null
        %a = OpSDiv %v4 %inputs %ones
        %b = OpSRem %v4 %a %inputs
        %c = OpSDiv %v4 %b %inputs
        %low = OpBitwiseAnd %v4 %c %inputs
        %result = OpVectorShuffle %v4 %a %low 0 1 4 6",
        [7, -2, 0, 0],
    );
}

#[test]
fn unordered_comparisons_hold_for_nan() {
    expect(
        "%f = OpConvertSToF %float %x
        %p = OpFUnordLessThan %bool %f %nan
        %q = OpFOrdNotEqual %bool %f %nan
        %r = OpFUnordEqual %bool %f %nan
        %s = OpFOrdGreaterThanEqual %bool %f %nan
        %a = OpSelect %int %p %k1 %k0
        %b = OpSelect %int %q %k1 %k0
        %c = OpSelect %int %r %k1 %k0
        %d = OpSelect %int %s %k1 %k0
        %result = OpCompositeConstruct %v4 %a %b %c %d",
        [1, 0, 1, 0],
    );
}

#[test]
fn components_are_picked_at_run_time_and_bytes_multiplied() {
    expect(
        "%wide = OpSConvert %long %k0
        %picked = OpVectorExtractDynamic %int %inputs %wide
        %dot = OpSDot %int %x %x PackedVectorFormat4x8Bit
        %some = OpVectorInsertDynamic %v4 %null %picked %y
        %result = OpCompositeInsert %v4 %dot %some 0",
        [52, 0, -7, 0],
    );
}

/// The case that is entered first stands last in the module, and falls into the default, which has a phi.
#[test]
fn a_switch_falls_through_with_phis() {
    expect(
        "OpSelectionMerge %end None
        OpSwitch %y %default 2 %two 4 %four 5 %end
        %default = OpLabel
        %p = OpPhi %int %k0 %entry %k3 %two
        OpBranch %four
        %four = OpLabel
        %q = OpPhi %int %k1 %entry %p %default
        OpBranch %end
        %two = OpLabel
        OpBranch %default
        %end = OpLabel
        %r = OpPhi %int %k4 %entry %q %four
        %result = OpCompositeInsert %v4 %r %null 0",
        [3, 0, 0, 0],
    );
}

/// A loop of one block, which continues at its own header, and whose phi is read after it.
#[test]
fn a_value_outlives_its_loop() {
    expect(
        "OpBranch %loop
        %loop = OpLabel
        %now = OpPhi %int %x %entry %next %loop
        %next = OpIAdd %int %now %y
        %again = OpSLessThan %bool %next %k4
        OpLoopMerge %end %loop None
        OpBranchConditional %again %loop %end
        %end = OpLabel
        %result = OpCompositeConstruct %v4 %now %next %k0 %k0",
        [3, 5, 0, 0],
    );
}
