//! Runs the C++ libraries' static constructors, in a program that has deferred them.
//!
//! They usually run before `main`, whether or not a shader is ever seen. A linker script, such as the command's, can
//! move them from `.init_array` to the section `drypoint_constructors`. In any other program that section has only the
//! one entry below.

/// Runs the deferred constructors, the first time that it is called. It must be called before any C++ code.
pub(crate) fn run() {
    #[cfg(target_os = "linux")]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(run_section);
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "it calls the functions that the linker has listed")]
fn run_section() {
    type Constructor = unsafe extern "C" fn();
    extern "C" fn nothing() {}
    /// The linker defines the ends of a section only if there is one.
    #[unsafe(link_section = "drypoint_constructors")]
    static PLACEHOLDER: Constructor = nothing;
    unsafe extern "C" {
        static __start_drypoint_constructors: [Constructor; 0];
        static __stop_drypoint_constructors: [Constructor; 0];
    }
    std::hint::black_box(&PLACEHOLDER);
    let mut next = (&raw const __start_drypoint_constructors).cast::<Constructor>();
    while next < (&raw const __stop_drypoint_constructors).cast() {
        // SAFETY: the section holds only pointers to constructors, none of which has run or reads its arguments.
        unsafe {
            next.read()();
            next = next.add(1);
        }
    }
}
