//! Collects what kernels print with `debugPrintfEXT`, until the GIL is held again and it can go to `sys.stderr`.

use drypoint::device::{Options, Printer};
use std::cell::RefCell;

thread_local! {
    static PRINTED: RefCell<String> = RefCell::default();
}

/// The default options of a device, with a printer that collects its lines.
pub fn options() -> Options {
    let printer = Printer::new(|line| PRINTED.with_borrow_mut(|text| text.extend([line, "\n"])));
    Options { printer: Some(printer), ..Options::default() }
}

/// Takes what kernels have printed on this thread since the last call.
pub fn take() -> String {
    PRINTED.take()
}
