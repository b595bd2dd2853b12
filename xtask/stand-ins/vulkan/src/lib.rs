//! A Vulkan driver that passes every call on to a software one, and makes that look like a discrete GPU whose own
//! memory the host cannot map. Tests then take the paths for staging, read-back and polling. It is no GPU.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `VULKAN_STAND_IN_DRIVER` | The library of the software driver, which must have one type of memory |
//! | `VULKAN_STAND_IN_FAIL=vkCreateComputePipelines` | The driver's compiler fails |
//! | `VULKAN_STAND_IN_FAIL=vkGetFenceStatus` | The device is lost |
//!
//! `scripts/with-driver discrete COMMAND` runs a command on it, under the validation layer's eye where that is asked for.

#![allow(unsafe_code, reason = "it is a driver's C interface")]
#![allow(non_snake_case, reason = "they are Vulkan's names")]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{LazyLock, OnceLock};

use ash::vk::{self, MemoryPropertyFlags as Memory};
use libloading::Library;

const NAME: &CStr = c"Vulkan stand-in (not a GPU)";
const HEAP_BYTES: u64 = 4 << 30;
/// The types of memory that a discrete GPU with no window onto its own has, each with its heap.
const MEMORY_TYPES: [(Memory, u32); 3] = [
    (Memory::DEVICE_LOCAL, 0),
    (Memory::from_raw(Memory::HOST_VISIBLE.as_raw() | Memory::HOST_COHERENT.as_raw()), 1),
    (
        Memory::from_raw(Memory::HOST_VISIBLE.as_raw() | Memory::HOST_COHERENT.as_raw() | Memory::HOST_CACHED.as_raw()),
        1,
    ),
];
const ALL_TYPES: u32 = (1 << MEMORY_TYPES.len()) - 1;

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    let path = std::env::var_os("VULKAN_STAND_IN_DRIVER").expect("VULKAN_STAND_IN_DRIVER names a driver");
    // SAFETY: a Vulkan driver is a well-behaved library.
    unsafe { Library::new(path) }.expect("the driver loads")
});

fn is_to_fail(function: &str) -> bool {
    std::env::var("VULKAN_STAND_IN_FAIL").is_ok_and(|name| name == function)
}

fn disguise(properties: &mut vk::PhysicalDeviceProperties) {
    *properties = properties.device_type(vk::PhysicalDeviceType::DISCRETE_GPU).device_name(NAME).expect("it is short");
}

fn memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    let heaps = [vk::MemoryHeapFlags::DEVICE_LOCAL, vk::MemoryHeapFlags::empty()];
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_heaps(&heaps.map(|flags| vk::MemoryHeap { size: HEAP_BYTES, flags }))
        .memory_types(&MEMORY_TYPES.map(|(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index }))
}

/// Defines `replace`, which swaps each of these functions in for the driver's. A body may follow its pointers, and
/// has the driver's own function under the first name in its list.
macro_rules! replacements {
    ($(fn $name:ident($real:ident $(, $parameter:ident: $type:ty)* $(,)?) $(-> $result:ty)? $body:block)*) => {
        /// # Safety
        ///
        /// `found` must be the driver's function of that name.
        unsafe fn replace(name: *const c_char, found: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
            // SAFETY: the name is a C string.
            let (name, found) = (unsafe { CStr::from_ptr(name) }.to_bytes(), found?);
            $(if name == stringify!($name).as_bytes() {
                type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
                static REAL: OnceLock<Function> = OnceLock::new();
                unsafe extern "system" fn $name($($parameter: $type),*) $(-> $result)? {
                    let $real = REAL.get().expect("it was set when this function was handed out");
                    // SAFETY: the caller keeps to Vulkan's rules for this function.
                    unsafe { $body }
                }
                // SAFETY: Vulkan hands out every function under one type, and its name says which it has.
                unsafe {
                    REAL.get_or_init(|| transmute::<unsafe extern "system" fn(), Function>(found));
                    return Some(transmute::<Function, unsafe extern "system" fn()>($name));
                }
            })*
            Some(found)
        }
    };
}

replacements! {
    fn vkGetDeviceProcAddr(real, device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        replace(name, real(device, name))
    }

    fn vkGetPhysicalDeviceProperties(real, device: vk::PhysicalDevice, found: *mut vk::PhysicalDeviceProperties) {
        real(device, found);
        disguise(&mut *found);
    }

    fn vkGetPhysicalDeviceProperties2(real, device: vk::PhysicalDevice, found: *mut vk::PhysicalDeviceProperties2<'_>) {
        real(device, found);
        disguise(&mut (*found).properties);
    }

    fn vkGetPhysicalDeviceMemoryProperties(
        real, device: vk::PhysicalDevice, found: *mut vk::PhysicalDeviceMemoryProperties,
    ) {
        real(device, found);
        *found = memory_properties();
    }

    fn vkGetPhysicalDeviceMemoryProperties2(
        real, device: vk::PhysicalDevice, found: *mut vk::PhysicalDeviceMemoryProperties2<'_>,
    ) {
        real(device, found);
        (*found).memory_properties = memory_properties();
    }

    fn vkGetBufferMemoryRequirements(real, device: vk::Device, buffer: vk::Buffer, found: *mut vk::MemoryRequirements) {
        real(device, buffer, found);
        (*found).memory_type_bits = ALL_TYPES;
    }

    fn vkGetImageMemoryRequirements(real, device: vk::Device, image: vk::Image, found: *mut vk::MemoryRequirements) {
        real(device, image, found);
        (*found).memory_type_bits = 1;
    }

    fn vkAllocateMemory(
        real,
        device: vk::Device,
        asked: *const vk::MemoryAllocateInfo<'_>,
        allocator: *const vk::AllocationCallbacks<'_>,
        memory: *mut vk::DeviceMemory,
    ) -> vk::Result {
        real(device, &(*asked).memory_type_index(0), allocator, memory)
    }

    fn vkGetFenceStatus(real, device: vk::Device, fence: vk::Fence) -> vk::Result {
        match real(device, fence) {
            vk::Result::SUCCESS if is_to_fail("vkGetFenceStatus") => vk::Result::ERROR_DEVICE_LOST,
            status => status,
        }
    }

    fn vkCreateComputePipelines(
        real,
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        asked: *const vk::ComputePipelineCreateInfo<'_>,
        allocator: *const vk::AllocationCallbacks<'_>,
        pipelines: *mut vk::Pipeline,
    ) -> vk::Result {
        if is_to_fail("vkCreateComputePipelines") {
            pipelines.write_bytes(0, count as usize);
            return vk::Result::ERROR_UNKNOWN;
        }
        real(device, cache, count, asked, allocator, pipelines)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    /// The last version of the interface in which a driver exports no more than these two functions need.
    const NEWEST: u32 = 5;
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    // SAFETY: every driver exports this function, and the loader gives a version.
    unsafe {
        *version = NEWEST.min(*version);
        DRIVER.get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion").expect("it is a driver")(version)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: every driver exports this function.
    unsafe {
        let find = DRIVER.get::<vk::PFN_vkGetInstanceProcAddr>(b"vk_icdGetInstanceProcAddr").expect("it is a driver");
        replace(name, find(instance, name))
    }
}
