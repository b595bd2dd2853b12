//! Code shared by the back ends whose drivers are loaded at run time.

use std::path::Path;
use std::sync::{Mutex, OnceLock};

use crate::sync::lock;
use crate::{Api, Error, Result};

/// A driver's entry points. They load once and stay, since drivers do not survive being unloaded.
pub(crate) struct Loaded<T>(OnceLock<(u32, Result<T, String>)>);

impl<T> Loaded<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The driver, or why `api` is missing. `load` returns the cause and the remedy when it fails.
    pub fn get(&self, api: Api, load: impl FnOnce() -> Result<T, String>) -> Result<&T> {
        let reason = match self.0.get_or_init(|| (std::process::id(), load())) {
            (process, Ok(driver)) if *process == std::process::id() => return Ok(driver),
            (_, Ok(_)) => "its driver was loaded before this process forked; start workers with spawn, not fork".into(),
            (_, Err(reason)) => reason.clone(),
        };
        Err(Error::Unavailable { api, reason })
    }
}

/// What to do about a missing graphics driver, given the Debian packages that provide one.
pub(crate) fn remedy(packages: &str) -> String {
    let install = format!("install the GPU's driver, or Mesa (Debian and Ubuntu: {packages})");
    let capabilities = std::env::var("NVIDIA_DRIVER_CAPABILITIES");
    let in_nvidia_container = capabilities.is_ok() || Path::new("/dev/nvidiactl").exists();
    let has_graphics = capabilities.is_ok_and(|list| list.split(',').any(|name| matches!(name, "graphics" | "all")));
    if in_nvidia_container && !has_graphics {
        format!("in a container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES; otherwise {install}")
    } else {
        install
    }
}

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Limits the stored messages, so that an error repeated in a loop cannot fill the memory.
const MAX_MESSAGES: usize = 1000;

/// Takes the errors and warnings that drivers have reported since the last call, for all devices that were opened with
/// [`Options::validate`](crate::Options::validate). Leaks are reported when a device closes.
pub fn validation_messages() -> Vec<String> {
    std::mem::take(&mut lock(&MESSAGES))
}

pub(crate) fn report(message: String) {
    let mut messages = lock(&MESSAGES);
    if messages.len() < MAX_MESSAGES {
        messages.push(message);
    }
}
