//! Drivers that fail, and what CUDA's is asked to do. Most need an implementation from `scripts/with-driver`.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering};

use drypoint_device::{Api, Arguments, Device, Error, Grid, Options, Program, Selector, Workload};

use crate::{alone, fails, kernel, on_devices, skip};

const NOTHING: &str = "buffer B { uint b; }; void main() { b = 1u; }";

/// Runs `body` in a process of its own, if the tests are running on this implementation.
fn with_driver(name: &str, variables: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var("DRYPOINT_TEST_DRIVER").as_deref() == Ok(name) {
        alone(variables, body);
    } else {
        skip(&format!("it all: it needs `scripts/with-driver {name}`"));
    }
}

/// How many times the CUDA stand-in has seen something.
fn count(name: &CStr) -> u64 {
    // SAFETY: the library is the stand-in, and this is its function's signature.
    unsafe {
        let library = libloading::Library::new("libcuda.so.1").unwrap();
        library.get::<unsafe extern "C" fn(*const c_char) -> u64>(b"standInCount").unwrap()(name.as_ptr())
    }
}

fn chosen_for_a_kernel() -> Api {
    let program = Program::compute(NOTHING).unwrap();
    let build = |device: &Device| device.kernel(&program).map(|_| device.info().api);
    Device::choose(Selector::Auto, &Options::default(), Workload::Large, build).unwrap()
}

#[test]
fn auto_goes_on_when_cuda_cannot_compile() {
    with_driver("cuda", &[("CUDA_STAND_IN_FAIL", "cuModuleLoadDataEx:221")], || {
        fails(kernel(&Device::open("cuda").unwrap(), NOTHING), &["PTX", "CUDA_ERROR_JIT_COMPILER_NOT_FOUND"]);
        assert_eq!(chosen_for_a_kernel(), Api::Cpu);
    });
}

#[test]
fn auto_goes_on_when_vulkan_cannot_compile() {
    with_driver("discrete", &[("VULKAN_STAND_IN_FAIL", "vkCreateComputePipelines")], || {
        fails(kernel(&Device::open("vulkan").unwrap(), NOTHING), &["vkCreateComputePipelines", "VK_ERROR_UNKNOWN"]);
        assert_eq!(chosen_for_a_kernel(), Api::Cpu);
    });
}

#[test]
fn auto_tries_es_on_a_gpu_whatever_became_of_desktop_opengl() {
    with_driver("gl-hardware", &[], || {
        let only_es = |device: &Device| match device.info().api {
            Api::Gl => Err(Error::Unsupported { feature: "this job".into(), remedy: "use ES".into() }),
            api => Ok(api),
        };
        assert_eq!(Device::choose(Selector::Auto, &Options::default(), Workload::Large, only_es).unwrap(), Api::Gles);
    });
}

#[test]
fn a_lost_vulkan_device_gives_no_data() {
    with_driver("discrete", &[("VULKAN_STAND_IN_FAIL", "vkGetFenceStatus")], || {
        let read = Device::open("vulkan").unwrap().buffer_from(&[1_u32]).and_then(|buffer| buffer.to_vec::<u32>());
        assert!(matches!(read, Err(Error::Lost { .. })), "{read:?}");
    });
}

#[test]
fn a_code_from_a_newer_cuda_driver_is_reported_by_number() {
    with_driver("cuda", &[("CUDA_STAND_IN_FAIL", "cuStreamCreate:12345")], || {
        fails(Device::open("cuda"), &["cuStreamCreate failed with error 12345"]);
    });
}

#[test]
fn the_toolkits_stub_is_never_loaded() {
    let folder = tempfile::tempdir().unwrap();
    // Any library that is not the driver will do.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    if let Some(library) = maps.split_whitespace().find(|word| word.contains("/libc.so")) {
        std::fs::copy(library, folder.path().join("libcuda.so")).unwrap();
    }
    let path = format!("{}:{}", folder.path().display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    with_driver("cuda", &[("LD_LIBRARY_PATH", &path)], || drop(Device::open("cuda").unwrap()));
}

#[test]
fn the_cuda_pool_still_caches_beside_much_live_memory() {
    with_driver("cuda", &[], || {
        let device = Device::open("cuda").unwrap();
        let _weights = device.buffer(300 << 20).unwrap();
        let step = || device.buffer(1 << 20).map(drop).and_then(|()| device.wait()).unwrap();
        (0..3).for_each(|_| step());
        let grown = count(c"pool growth");
        (0..10).for_each(|_| step());
        assert_eq!(count(c"pool growth"), grown);
    });
}

#[test]
fn exported_memory_outlasts_foreign_work_without_a_wait_for_each_tensor() {
    with_driver("cuda", &[], || {
        let [lender, borrower] = [(); 2].map(|()| Device::open("cuda").unwrap());
        let (ours, theirs, copy) = (lender.cuda().unwrap(), borrower.cuda().unwrap(), borrower.buffer(4).unwrap());
        for value in 0..100_u32 {
            let lent = lender.buffer_from(&[value]).unwrap();
            // SAFETY: as with DLPack, the borrower's work is queued before the buffer is given up.
            unsafe {
                ours.hand_to(theirs.stream()).unwrap();
                copy.copy_from(&theirs.borrow(ours.export(&lent).unwrap(), 4, ()).unwrap()).unwrap();
            }
            drop(lent);
            lender.wait().unwrap();
        }
        assert_eq!((copy.to_vec::<u32>().unwrap(), count(c"cuCtxSynchronize")), (vec![99], 0));
    });
}

#[test]
fn another_thread_can_submit_while_one_waits() {
    let spin =
        "buffer B { uint b; }; uniform uint turns; void main() { for (uint i = 0u; i < turns; i++) b = b * 3u + i; }";
    with_driver("discrete", &[], || {
        let device = Device::open("vulkan").unwrap();
        let (spin, b, is_waiting) = (kernel(&device, spin).unwrap(), device.buffer(4).unwrap(), AtomicBool::new(false));
        let mut commands = device.commands();
        commands.dispatch(&spin, Grid::groups([64]), &Arguments::new().set("b", &b).set("turns", 60_000_u32)).unwrap();
        std::thread::scope(|scope| {
            // However fast the kernel is, the work in flight grows until the other thread gets in before its end.
            for count in (0..8).map(|round| 1 << round) {
                let pending = (0..count).map(|_| commands.submit().unwrap()).last().unwrap();
                let (awaited, is_waiting) = (pending.clone(), &is_waiting);
                let waiter = scope.spawn(move || {
                    is_waiting.store(true, Ordering::Relaxed);
                    awaited.wait().unwrap();
                });
                while !is_waiting.swap(false, Ordering::Relaxed) {
                    std::thread::yield_now();
                }
                std::thread::sleep(std::time::Duration::from_millis(5));
                device.commands().submit().unwrap();
                let got_in = !pending.is_done().unwrap();
                waiter.join().unwrap();
                if got_in {
                    return;
                }
            }
            panic!("the waiting thread held the device");
        });
    });
}

#[test]
fn a_software_opengl_driver_reports_no_memory() {
    on_devices(
        |info| info.software && matches!(info.api, Api::Gl | Api::Gles),
        |device| {
            assert_eq!(device.info().memory, None);
            Ok(())
        },
    );
}
