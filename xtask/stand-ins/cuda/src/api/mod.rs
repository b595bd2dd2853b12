//! The exported functions, grouped as in NVIDIA's reference. Handles are numbers that point to nothing.

/// Exports functions whose bodies have the driver, return `Result<(), Failure>`, and may follow their pointers.
macro_rules! export {
    ($(fn $name:ident($driver:tt $(, $parameter:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            #[allow(unused_unsafe, reason = "not every function takes a pointer")]
            // SAFETY: the caller gives the pointers that NVIDIA's reference asks for.
            $crate::api::serve(stringify!($name), |$driver| unsafe { $body })
        }
    )*};
}

mod context;
mod launch;
mod memory;
mod stream;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, Mutex};

use crate::Fault;
use crate::driver::Driver;

const INVALID_VALUE: Failure = Failure::Code(1);
const OUT_OF_MEMORY: Failure = Failure::Code(2);
const INVALID_DEVICE: Failure = Failure::Code(101);
const NOT_FOUND: Failure = Failure::Code(500);
const NOT_READY: Failure = Failure::Code(600);

enum Failure {
    /// A `CUresult` that a right program may meet.
    Code(u32),
    Fault(Fault),
}

impl<Text: Into<String>> From<Text> for Failure {
    fn from(fault: Text) -> Self {
        Self::Fault(fault.into())
    }
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    let devices = std::env::var("CUDA_STAND_IN_DEVICES").map_or(1, |count| count.parse().expect("a number of devices"));
    Mutex::new(Driver::new(devices))
});

static INJECTED: LazyLock<Option<(String, u32)>> = LazyLock::new(|| {
    let setting = std::env::var("CUDA_STAND_IN_FAIL").ok()?;
    let (function, code) = setting.split_once(':').expect("FUNCTION:CODE");
    Some((function.into(), code.parse().expect("a CUresult")))
});

thread_local! {
    /// How many times this thread has found an event unfinished, with no other work in between.
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

fn serve(name: &'static str, body: impl FnOnce(&mut Driver) -> Result<(), Failure>) -> u32 {
    let mut driver = DRIVER.lock().expect("a panic in a C function aborts");
    *driver.counts.entry(name).or_default() += 1;
    if !matches!(name, "cuEventQuery" | "cuCtxPushCurrent_v2" | "cuCtxPopCurrent_v2") {
        POLLS.set(0);
    }
    let outcome = match &*INJECTED {
        Some((function, code)) if function == name => Err(Failure::Code(*code)),
        _ if driver.is_initialised || matches!(name, "cuInit" | "cuDriverGetVersion" | "cuGetErrorName") => {
            body(&mut driver)
        }
        _ => Err("cuInit has not been called".into()),
    };
    match outcome {
        Ok(()) => 0,
        Err(Failure::Code(code)) => code,
        Err(Failure::Fault(fault)) => {
            eprintln!("CUDA stand-in: {name}: {fault}");
            std::process::abort()
        }
    }
}

/// Writes a function's result.
unsafe fn give<T>(to: *mut T, value: T) -> Result<(), Failure> {
    // SAFETY: the caller gives null or room for a `T`.
    (!to.is_null()).then(|| unsafe { to.write(value) }).ok_or_else(|| "a result has nowhere to go".into())
}

fn require(condition: bool, rule: &str) -> Result<(), Failure> {
    if condition { Ok(()) } else { Err(rule.into()) }
}

/// One of [`Driver::counts`].
#[unsafe(no_mangle)]
unsafe extern "C" fn standInCount(name: *const c_char) -> u64 {
    // SAFETY: the caller gives a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    DRIVER.lock().expect("a panic in a C function aborts").counts.get(&*name).copied().unwrap_or(0)
}
