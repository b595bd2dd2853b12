//! Links the C++ library into the command, where the compiler has it as an archive.
//!
//! Loading the shared one takes half a millisecond, which is a tenth of the time from a small SVG file to a PNG file.

use std::env::var;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_native_linux =
        var("TARGET") == var("HOST") && var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu"));
    if !(is_native_linux && var("CARGO_FEATURE_GPU").is_ok()) {
        return;
    }
    // The compiler prints the bare name of a file that it does not have.
    let Ok(output) = Command::new("c++").arg("-print-file-name=libstdc++.a").output() else { return };
    let archive = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    if archive.is_absolute() {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{},--no-whole-archive", archive.display());
        // Drivers load the machine's own C++ library, and must not bind to this copy.
        println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,libstdc++.a");
    }
}
