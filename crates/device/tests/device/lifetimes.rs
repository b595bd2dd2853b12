//! Everything frees itself, in any order and from any thread.

use std::any::Any;
use std::fs;

use drypoint_device::{Api, Arguments, Device, Element, Error, Grid, Options, Program, Result, TextureFormat};

use crate::{DEVICES, SAXPY, alone, fails, kernel, open, with_compute};

/// One of each kind of object, all in use by work that may not have finished.
fn busy_objects(device: &Device, saxpy: &Program) -> Result<Vec<Box<dyn Any + Send>>> {
    let (kernel, x, y) =
        (device.kernel(saxpy)?, device.tensor(&[1.0_f32; 64])?, device.workspace().tensor(Element::F32, &[64])?);
    let (mut commands, pinned) = (device.commands(), device.pinned(256)?);
    commands.dispatch(&kernel, Grid::size([64]), &Arguments::new().set("a", 1).set("x", &x).set("y", &y))?;
    commands.copy(y.buffer(), &pinned)?;
    let texture =
        (device.info().limits.texture_size > 0).then(|| device.texture(TextureFormat::RGBA8, [8, 8])).transpose()?;
    let pending = commands.submit()?;
    Ok(vec![
        Box::new(kernel),
        Box::new(x),
        Box::new(y),
        Box::new(pinned),
        Box::new(texture),
        Box::new(commands),
        Box::new(pending),
    ])
}

#[test]
fn objects_drop_in_any_order_on_any_thread() {
    let (saxpy, mut random) = (Program::compute(SAXPY).unwrap(), fastrand::Rng::with_seed(5));
    for info in DEVICES.iter().filter(|info| info.compute) {
        for round in 0..6 {
            let device = open(info, round % 2 == 0);
            let mut objects = busy_objects(&device, &saxpy).unwrap();
            objects.push(Box::new(device));
            random.shuffle(&mut objects);
            objects.into_iter().for_each(|object| std::thread::spawn(|| drop(object)).join().unwrap());
        }
    }
    assert_eq!(drypoint_device::validation_messages(), [""; 0]);
}

#[test]
fn threads_share_one_device() {
    with_compute(|device| {
        let saxpy = kernel(device, SAXPY)?;
        let work = |a: u8| -> Result<()> {
            let (x, y) = (device.tensor(&[1.0_f32; 100])?, device.zeros(Element::F32, &[100])?);
            for count in 1..=25_u8 {
                saxpy.run(Grid::size([100]), &Arguments::new().set("a", a).set("x", &x).set("y", &y))?;
                assert_eq!(y.to_vec::<f32>()?, [f32::from(a * count); 100]);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            [1, 2, 3, 4].map(|a| scope.spawn(move || work(a))).into_iter().try_for_each(|it| it.join().unwrap())
        })
    });
}

/// A field of `/proc/self/status`.
fn status(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok()).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn ten_thousand_cycles_leak_nothing() {
    const CYCLES: usize = 10_000;
    /// Building a kernel takes a thousand times as long as the rest.
    const CYCLES_A_KERNEL: usize = 200;
    /// Less than 100 bytes a cycle, which is smaller than any driver's object.
    const SLACK_KIB: u64 = 900;
    alone(&[("MALLOC_ARENA_MAX", "1")], || {
        let program = Program::compute(SAXPY).unwrap();
        for info in DEVICES.iter().filter(|info| info.compute) {
            let device = Device::open_with(info.id, &Options::default()).unwrap();
            let cycles = |count: usize| -> Result<(u64, u64, usize)> {
                for _ in 0..count / CYCLES_A_KERNEL {
                    let saxpy = device.kernel(&program)?;
                    for _ in 0..CYCLES_A_KERNEL {
                        let (mut commands, x) = (device.commands(), device.tensor(&[1.0_f32; 64])?);
                        commands.dispatch(
                            &saxpy,
                            Grid::size([1]),
                            &Arguments::new().set("a", 1).set("x", &x).set("y", &x),
                        )?;
                        if info.limits.texture_size > 0 {
                            let texture = device.texture_from(TextureFormat::RGBA8, [8, 8], &[0_u8; 256])?;
                            commands.copy_to_texture(x.buffer(), &texture, texture.region())?;
                        }
                        commands.submit()?;
                    }
                }
                device.wait()?;
                Ok((status("VmRSS:"), status("Threads:"), fs::read_dir("/proc/self/fd").unwrap().count()))
            };
            let (before, after) = (cycles(CYCLES / 5).unwrap(), cycles(CYCLES).unwrap());
            assert!(after.0 <= before.0 + SLACK_KIB, "{}: from {before:?} to {after:?}", info.id);
            assert_eq!((after.1, after.2), (before.1, before.2), "{}", info.id);
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error_that_leaves_the_device_working() {
    const SIZE: usize = 1 << 30;
    alone(&[], || {
        let software = DEVICES.iter().filter(|info| info.software);
        let devices: Vec<_> = software.map(|info| Device::open_with(info.id, &Options::default()).unwrap()).collect();
        let room = format!("--as={}", (status("VmSize:") << 10) + SIZE as u64 * 3 / 4);
        let limited =
            std::process::Command::new("prlimit").args([&room, "--pid", &std::process::id().to_string()]).status();
        if devices.is_empty() || !limited.is_ok_and(|status| status.success()) {
            return crate::skip("it all: it needs a software device and prlimit");
        }
        for device in devices {
            assert!(matches!(
                fails(device.buffer(SIZE), &["out of memory", &SIZE.to_string()]),
                Error::OutOfMemory { .. }
            ));
            assert_eq!(device.tensor(&[5_u32]).and_then(|tensor| tensor.to_vec::<u32>()).unwrap(), [5]);
        }
    });
}

#[test]
fn a_device_that_is_missing_says_why() {
    assert!(matches!(fails(Device::open("metal"), &["`metal`", "vulkan"]), Error::Selector(_)));
    for info in DEVICES.iter() {
        fails(Device::open(&format!("{}:99", info.api)), &[":99"]);
    }
}

#[test]
fn a_container_without_graphics_is_told_what_to_set() {
    let hidden =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|it| (it, "/nonexistent"));
    alone(&[&hidden[..], &[("NVIDIA_DRIVER_CAPABILITIES", "compute,utility")]].concat(), || {
        for api in [Api::Vulkan, Api::Gl, Api::Gles] {
            let error =
                fails(Device::open(api.name()), &[api.name(), "`graphics` to NVIDIA_DRIVER_CAPABILITIES", "Mesa"]);
            assert!(matches!(error, Error::Unavailable { .. }));
        }
    });
}
