//! The loader, and the process's instances: one plain, and one under the validation layer.

use std::ffi::{CStr, c_void};

use ash::ext::debug_utils;
use ash::vk;

use crate::driver::{self, Loaded};
use crate::{Api, Result};

/// The newest version whose features are used.
pub(super) const NEWEST_VERSION: u32 = vk::API_VERSION_1_3;
const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

static INSTANCES: [Loaded<(ash::Entry, ash::Instance)>; 2] = [Loaded::new(), Loaded::new()];

pub(super) fn remedy() -> String {
    driver::remedy("libvulkan1 mesa-vulkan-drivers")
}

pub(super) fn get(validate: bool) -> Result<&'static ash::Instance> {
    INSTANCES[usize::from(validate)].get(Api::Vulkan, || create(validate)).map(|(_, instance)| instance)
}

fn create(validate: bool) -> Result<(ash::Entry, ash::Instance), String> {
    // SAFETY: the loader is a well-behaved library, and is never unloaded.
    let entry =
        unsafe { ash::Entry::load() }.map_err(|error| format!("the loader is missing ({error}); {}", remedy()))?;
    let application = vk::ApplicationInfo::default().engine_name(c"Drypoint").api_version(NEWEST_VERSION);
    let layers = [VALIDATION_LAYER.as_ptr()];
    let mut extensions = Vec::new();
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if validate {
        extensions.extend([debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
        info = info.enabled_layer_names(&layers).push_next(&mut checks);
    }
    // Apple's only driver, MoltenVK, is listed only on request.
    if cfg!(target_vendor = "apple") {
        extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    let info = info.enabled_extension_names(&extensions);
    // SAFETY: all that `info` points to outlives the call.
    let instance = unsafe { entry.create_instance(&info, None) }.map_err(|code| match code {
        vk::Result::ERROR_LAYER_NOT_PRESENT => {
            "the validation layer is missing; install it (Debian and Ubuntu: vulkan-validationlayers)".into()
        }
        _ => format!("the loader found no working driver (VK_{code:?}); {}", remedy()),
    })?;
    if validate {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(Kind::VALIDATION)
            .pfn_user_callback(Some(report));
        // SAFETY: the extension is enabled, and the messenger lasts as long as the instance: for ever.
        unsafe { debug_utils::Instance::new(&entry, &instance).create_debug_utils_messenger(&messenger, None) }
            .map_err(|code| format!("the validation layer cannot report (VK_{code:?})"))?;
    }
    Ok((entry, instance))
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes data, and a message, that are valid during the call.
    if let Some(message) = unsafe { (*data).message_as_c_str() } {
        driver::report(message.to_string_lossy().into_owned());
    }
    vk::FALSE
}
