//! Freeing what a device owns.

use pyo3::Python;
use std::ops::Deref;

/// Something of a device's, which is dropped without the GIL.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> From<T> for Detached<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is taken only on drop")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        // While Python shuts down, the value goes with the process.
        let mut value = std::mem::ManuallyDrop::new(self.0.take());
        Python::try_attach(|py| py.detach(|| drop(value.take())));
    }
}
