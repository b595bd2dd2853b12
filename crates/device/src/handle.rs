//! Type-erased ownership of driver objects, safe across `fork`.

use std::any::Any;
use std::sync::Arc;

use crate::{Error, Result};

/// An object that belongs to a back end. It frees itself on drop, on any thread, before or after its
/// [`Backend`](crate::backend::Backend).
#[derive(Clone)]
pub(crate) struct Handle(Arc<dyn Any + Send + Sync>);

impl Handle {
    pub fn new(object: impl Any + Send + Sync) -> Self {
        Self(Arc::new(ProcessBound::new(object)))
    }

    /// The object, as the type that its back end made it with.
    pub fn get<T: Any>(&self) -> &T {
        let bound = self.0.downcast_ref::<ProcessBound<T>>();
        bound.and_then(|bound| bound.object.as_ref()).expect("a back end is given only its own handles")
    }

    /// A number that distinguishes this object from every other live one.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

/// An object that is usable, and is freed, only in the process that made it. In a forked child the driver's threads are
/// gone, and its memory belongs to the parent.
pub(crate) struct ProcessBound<T> {
    process: u32,
    object: Option<T>,
}

impl<T> ProcessBound<T> {
    pub fn new(object: T) -> Self {
        Self { process: std::process::id(), object: Some(object) }
    }

    pub fn get(&self) -> Result<&T> {
        self.object.as_ref().filter(|_| self.process == std::process::id()).ok_or(Error::Forked)
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.get().is_err() {
            std::mem::forget(self.object.take());
        }
    }
}
