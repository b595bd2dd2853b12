//! Creates headless contexts. It tries EGL's device platform, then Mesa's surfaceless platform, then the default
//! display.
//!
//! Displays are shared by the whole process, so none is ever terminated.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use glow::HasContext;
pub(super) use khronos_egl::Display;
use khronos_egl::{self as egl, Attrib, Boolean, Enum, Int};

use crate::driver::{self, Loaded};
use crate::{Api, Error, Result};

const PLATFORM_DEVICE_EXT: Enum = 0x313f;
const PLATFORM_SURFACELESS_MESA: Enum = 0x31dd;
const CONTEXT_OPENGL_ROBUST_ACCESS_EXT: Int = 0x30bf;
const CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: Int = 0x3138;
const MAX_DEVICES: usize = 64;

/// Newest first, since some drivers give exactly the version that is asked for.
const GL_VERSIONS: [[Int; 2]; 4] = [[4, 6], [4, 5], [4, 3], [3, 3]];
const ES_VERSIONS: [[Int; 2]; 3] = [[3, 2], [3, 1], [3, 0]];

type Egl = egl::DynamicInstance<egl::EGL1_5>;
type QueryDevices = unsafe extern "system" fn(Int, *mut *mut c_void, *mut Int) -> Boolean;
type QueryDeviceString = unsafe extern "system" fn(*mut c_void, Int) -> *const c_char;
type GetResetStatus = unsafe extern "system" fn() -> u32;

static LIBRARY: Loaded<Egl> = Loaded::new();

fn remedy() -> String {
    driver::remedy("libegl1 libegl-mesa0 libgl1-mesa-dri")
}

fn library(api: Api) -> Result<&'static Egl> {
    // SAFETY: libEGL is a well-behaved library, and is never unloaded.
    let load = || unsafe { Egl::load_required_from_filename("libEGL.so.1") };
    LIBRARY.get(api, || load().map_err(|error| format!("EGL 1.5 is missing ({error}); {}", remedy())))
}

/// Why an API has no device, given the first failure to open one.
pub(super) fn unavailable(api: Api, failure: Option<Error>) -> Error {
    let version = if api == Api::Gles { "OpenGL ES 3.0" } else { "OpenGL 3.3" };
    let cause = failure.map_or(String::new(), |error| format!(" ({error})"));
    Error::Unavailable {
        api,
        reason: format!("EGL has no driver that offers {version} with no window{cause}; {}", remedy()),
    }
}

fn failed(call: &'static str) -> impl Fn(egl::Error) -> Error {
    move |code| Error::Driver { call, code: format!("EGL error {code:?}") }
}

/// A display that may give a context.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    egl: &'static Egl,
    platform: Platform,
}

#[derive(Clone, Copy)]
enum Platform {
    /// The address of an `EGLDeviceEXT`, which lasts as long as the process.
    Device(usize),
    Surfaceless,
    /// The default display. It is the only one that ANGLE, and some vendors' drivers for Mali and Adreno, offer.
    Default,
}

/// Lists the displays to try, hardware first.
pub(super) fn candidates(api: Api) -> Result<Vec<Candidate>> {
    let egl = library(api)?;
    let extensions = egl.query_string(None, egl::EXTENSIONS).map(CStr::to_string_lossy).unwrap_or_default();
    let has = |wanted| extensions.split(' ').any(|name| name == wanted);
    let mut devices = Vec::new();
    if has("EGL_EXT_platform_device")
        && let Some(query) = egl.get_proc_address("eglQueryDevicesEXT")
        && let Some(describe) = egl.get_proc_address("eglQueryDeviceStringEXT")
    {
        // SAFETY: these are the extension's signatures, the array has the room that is stated, and a device's string
        // is null or lasts as long as the device.
        unsafe {
            let query = std::mem::transmute::<extern "system" fn(), QueryDevices>(query);
            let describe = std::mem::transmute::<extern "system" fn(), QueryDeviceString>(describe);
            let (mut found, mut count) = ([ptr::null_mut(); MAX_DEVICES], 0);
            query(MAX_DEVICES as Int, found.as_mut_ptr(), &mut count);
            devices.extend(found.into_iter().take(count as usize));
            devices.sort_by_key(|&device| {
                let extensions = describe(device, egl::EXTENSIONS);
                !extensions.is_null()
                    && CStr::from_ptr(extensions).to_string_lossy().contains("EGL_MESA_device_software")
            });
        }
    }
    let devices = devices.into_iter().map(|device| Platform::Device(device.expose_provenance()));
    let surfaceless = has("EGL_MESA_platform_surfaceless").then_some(Platform::Surfaceless);
    Ok(devices.chain(surfaceless).chain([Platform::Default]).map(|platform| Candidate { egl, platform }).collect())
}

impl Candidate {
    /// True if this display only duplicates an earlier candidate, so that it is worth trying only if none of those
    /// works.
    pub fn is_last_resort(self) -> bool {
        !matches!(self.platform, Platform::Device(_))
    }

    pub fn display(self) -> Result<Display> {
        let (egl, no_attributes) = (self.egl, [egl::NONE as Attrib]);
        // SAFETY: the device platform is given one of its devices, and the others the null that they want.
        let display = unsafe {
            match self.platform {
                Platform::Device(address) => egl.get_platform_display(
                    PLATFORM_DEVICE_EXT,
                    ptr::with_exposed_provenance_mut(address),
                    &no_attributes,
                ),
                Platform::Surfaceless => {
                    egl.get_platform_display(PLATFORM_SURFACELESS_MESA, ptr::null_mut(), &no_attributes)
                }
                Platform::Default => egl.get_display(egl::DEFAULT_DISPLAY).ok_or(egl::Error::BadDisplay),
            }
        };
        let display = display.map_err(failed("eglGetPlatformDisplay"))?;
        egl.initialize(display).map(|_| display).map_err(failed("eglInitialize"))
    }
}

/// Detects a GPU reset. After one, fences read as signalled and the contents of memory are undefined.
pub(super) struct ResetWatch {
    /// `glGetGraphicsResetStatus`, if the context has it.
    pub get_status: Option<GetResetStatus>,
    /// The driver reports a reset only until it is over.
    has_seen_one: bool,
}

impl ResetWatch {
    /// The context must be current.
    pub fn check(&mut self) -> Result<()> {
        if let Some(get_status) = self.get_status {
            crate::activity::count(|activity| activity.driver_calls += 1);
            // SAFETY: the function takes nothing.
            self.has_seen_one |= unsafe { get_status() } != glow::NO_ERROR;
        }
        if self.has_seen_one { Err(super::RESET) } else { Ok(()) }
    }
}

/// An EGL context. It starts current on the thread that made it.
pub(super) struct EglContext {
    egl: &'static Egl,
    display: Display,
    context: egl::Context,
    /// Whether the driver keeps accesses inside their buffers.
    pub is_robust: bool,
}

impl EglContext {
    pub fn new(display: Display, api: Api, debug: bool) -> Result<(Self, glow::Context)> {
        let egl = library(api)?;
        let (client, renderable, versions) = match api {
            Api::Gles => (egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, &ES_VERSIONS[..]),
            _ => (egl::OPENGL_API, egl::OPENGL_BIT, &GL_VERSIONS[..]),
        };
        egl.bind_api(client).map_err(failed("eglBindAPI"))?;
        let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).and_then(|config| config.ok_or(egl::Error::BadConfig));
        let config = config.map_err(failed("eglChooseConfig"))?;

        let create = |robustness: &[Int], [major, minor]: [Int; 2]| {
            let version = [egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor];
            let debug: &[Int] = if debug { &[egl::CONTEXT_OPENGL_DEBUG, egl::TRUE as Int] } else { &[] };
            let context =
                egl.create_context(display, config, None, &[&version, robustness, debug, &[egl::NONE]].concat())?;
            Ok(Self { egl, display, context, is_robust: !robustness.is_empty() })
        };
        // Asks for robust access and reset notification, with the attributes of EGL 1.5 and of the ES extension. Then
        // falls back to less.
        let [core, extension] = [
            (egl::CONTEXT_OPENGL_ROBUST_ACCESS, egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY),
            (CONTEXT_OPENGL_ROBUST_ACCESS_EXT, CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT),
        ]
        .map(|(access, strategy)| [access, egl::TRUE as Int, strategy, egl::LOSE_CONTEXT_ON_RESET]);
        let robustness = [&core[..], &extension, &core[..2], &extension[..2], &[]];
        let attempts = robustness.into_iter().flat_map(|it| versions.iter().map(move |&version| (it, version)));
        let mut attempts = attempts.map(|(robustness, version)| create(robustness, version));
        let binding = attempts.find(Result::is_ok).unwrap_or(Err(egl::Error::BadMatch));
        let binding = binding.map_err(failed("eglCreateContext"))?;
        binding.enter()?;
        let address = |name: &str| egl.get_proc_address(name).map_or(ptr::null(), |function| function as *const c_void);
        // SAFETY: a context is current, and EGL 1.5 gives the addresses of all its functions.
        Ok((binding, unsafe { glow::Context::from_loader_function(address) }))
    }

    /// Stops desktop OpenGL from reading the negative texels of a signed normalised texture as zero. glow lacks the call.
    pub fn read_without_clamping(&self) {
        type ClampColor = extern "system" fn(target: u32, clamp: u32);
        if let Some(function) = self.egl.get_proc_address("glClampColor") {
            // SAFETY: this is the function's signature.
            let clamp_color = unsafe { std::mem::transmute::<extern "system" fn(), ClampColor>(function) };
            clamp_color(glow::CLAMP_READ_COLOR, glow::FALSE.into());
        }
    }

    pub fn reset_watch(&self, gl: &glow::Context) -> ResetWatch {
        let (version, has) = (gl.version(), |name| gl.supported_extensions().contains(name));
        let is_core = (version.major, version.minor) >= if version.is_embedded { (3, 2) } else { (4, 5) };
        let suffixes = [("", is_core), ("ARB", has("GL_ARB_robustness")), ("EXT", has("GL_EXT_robustness"))];
        let suffixes = suffixes.into_iter().chain([("KHR", version.is_embedded && has("GL_KHR_robustness"))]);
        let mut offered = suffixes.filter(|&(_, is_offered)| is_offered);
        let found =
            offered.find_map(|(suffix, _)| self.egl.get_proc_address(&format!("glGetGraphicsResetStatus{suffix}")));
        // SAFETY: this is the function's signature.
        let get_status = found.map(|it| unsafe { std::mem::transmute::<extern "system" fn(), GetResetStatus>(it) });
        ResetWatch { get_status, has_seen_one: false }
    }

    /// Makes it current on this thread. It must be current on no other.
    pub fn enter(&self) -> Result<()> {
        self.egl.make_current(self.display, None, None, Some(self.context)).map_err(failed("eglMakeCurrent"))
    }

    /// As [`enter`](Self::enter), unless that would displace a context of the program's own. EGL itself refuses to
    /// displace one of GLX's.
    pub fn try_enter(&self) -> bool {
        self.egl.get_current_context().is_none() && self.enter().is_ok()
    }

    /// Leaves this thread with no current context. That fails only for a context that is lost already.
    pub fn leave(&self) {
        let _ = self.egl.make_current(self.display, None, None, None);
    }
}

impl Drop for EglContext {
    fn drop(&mut self) {
        self.leave();
        let _ = self.egl.destroy_context(self.display, self.context);
        let _ = self.egl.release_thread();
    }
}
