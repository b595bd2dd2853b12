//! The interpreter catches what it claims to catch.

use std::sync::Arc;

use super::{Launch, Module, run};
use crate::Fault;
use crate::memory::{Memory, Source};

/// Runs `body` on one warp, with its lane in `%lane` and the address of one word in `%out`. Returns that word.
fn warp(body: &str) -> Result<u32, Fault> {
    let text = format!(
        ".visible .entry test(.param .b8 arguments[8])\n.reqntid 32, 1, 1\n.shared .b8 tile[16]
        ld.param.u64 %out, [arguments+0]\nmov.u32 %lane, %tid.x\nsetp.lt.u32 %low, %lane, 4\n{}\nret",
        body.replace("; ", "\n")
    );
    let mut memory = Memory::default();
    let out = memory.allocate(4, 0, Source::Device).unwrap();
    let module = Arc::new(Module::parse(&text)?);
    run(&Launch { module, grid: [1; 3], parameter: out.to_le_bytes().into() }, &mut memory)?;
    Ok(u32::from_le_bytes(memory.bytes(out, 4)?.try_into().unwrap()))
}

#[test]
fn undefined_behaviour_is_a_fault() {
    for (body, fault) in [
        ("st.global.u32 [%out+0], %never", "never set"),
        ("st.global.u16 [%out+1], %lane", "misaligned"),
        ("st.global.u32 [%out+4], %lane", "no allocation"),
        ("ld.shared.u32 %r, [tile+16]", "no variable"),
        ("vote.sync.ballot.b32 %r, %low, 15", "lacks this lane"),
        ("@%low bra $L; bar.sync 0; $L:; bar.warp.sync -1", "deadlock"),
        ("@%low bra $L; bar.sync 0; $L:; bar.sync 0", "different barriers"),
        ("redux.sync.add.u32 %r, %lane, -1", "not modelled"),
    ] {
        assert!(warp(body).unwrap_err().contains(fault), "{body}");
    }
}

#[test]
fn instructions_give_what_the_reference_says() {
    for (body, expected) in [
        ("@%low exit; not.pred %p, %low; bar.sync 0; vote.sync.ballot.b32 %r, %p, -1", 0xffff_fff0),
        ("ld.shared.u32 %r, [tile+0]", 0xa5a5_a5a5),
        ("shl.b32 %r, 1, 33", 0),
        ("shr.s32 %r, -8, 40", u32::MAX),
        ("mul.hi.s32 %r, -1, 2", u32::MAX),
        ("cvt.rzi.s32.f64 %r, 0d7FF8000000000000", 1 << 31),
        ("cvt.rzi.s32.f32 %r, 0f7FC00000", 0),
        ("div.approx.f32 %r, 0f7F000000, 0f7F000000", 0),
        ("cvt.rn.f16.f64 %r, 0d3FF0020000001000", 0x3c01),
    ] {
        assert_eq!(warp(&format!("{body}; st.global.u32 [%out+0], %r")), Ok(expected), "{body}");
    }
}
