//! What the command does about signals.

#![allow(unsafe_code, reason = "the standard library can neither read nor set the action of a signal")]

use drypoint_codecs::file;
use libc::{SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ, c_int};

/// Sees to it that no signal that can be caught leaves an unfinished file behind.
pub fn prepare() {
    // A write past the limit on file size then fails with a message, and does not end the process.
    // SAFETY: it takes no pointers.
    unsafe { libc::signal(SIGXFSZ, SIG_IGN) };
    // The first process of a container gets only the signals that it handles. Any other process needs no handler, nor
    // the thread that comes with it, as long as its unfinished files have no names.
    if std::process::id() == 1 { handle() } else { file::on_first_named_draft(handle) }
}

/// Makes each signal that ends the process remove the unfinished files first. If no thread can be started, the signals
/// keep their usual effect.
fn handle() {
    let (installed, wait_until_installed) = std::sync::mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || {
        // `nohup`, and a shell's background jobs, ignore some of these on purpose.
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
        drop(installed);
        for signal in &mut signals {
            file::discard_unfinished(|| {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
    let _ = wait_until_installed.recv();
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`. With no new action, the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == SIG_IGN
    }
}
