//! Links the command so that it starts quickly on Linux, where starting is most of the job for a usual SVG file.
//!
//! - It is loaded at a fixed address, which spares the loader 36,000 relocations and the 130 pages that they write to.
//! - The unwinder is linked in and not loaded. So is the C++ library, where the compiler has it as an archive.
//! - The C++ constructors run only when a shader library is first used: see `deferred.ld`.

use std::env::var;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=deferred.ld");
    let is_native_linux =
        var("TARGET") == var("HOST") && var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu"));
    // Whoever sets flags or a linker, as distributions do to harden programs, has made these choices already.
    let is_customised =
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"].iter().any(|name| var(name).is_ok_and(|it| !it.is_empty()));
    if !is_native_linux {
        return;
    }
    if !is_customised {
        link_with("-no-pie");
        link_unwinder();
    }
    if var("CARGO_FEATURE_SHADERS").is_ok() {
        link_cpp_library();
        if !is_customised {
            link_with(&format!("-T{}/deferred.ld", env!("CARGO_MANIFEST_DIR")));
        }
    }
}

/// Does what GCC's `-static-libgcc` would, if rustc did not ask for `-lgcc_s` by name.
fn link_unwinder() {
    let folder = var("OUT_DIR").expect("Cargo sets it");
    std::fs::write(format!("{folder}/libgcc_s.a"), "GROUP(-lgcc_eh -lgcc)").expect("the folder is this script's own");
    link_with(&format!("-L{folder}"));
}

fn link_cpp_library() {
    // The compiler prints the bare name of a file that it does not have.
    let Ok(output) = Command::new("c++").arg("-print-file-name=libstdc++.a").output() else { return };
    let archive = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    if archive.is_absolute() {
        link_with(&format!("-Wl,--whole-archive,{},--no-whole-archive", archive.display()));
        // Drivers load the machine's own C++ library, and must not bind to this copy.
        link_with("-Wl,--exclude-libs,libstdc++.a");
    }
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}
