//! Stopping work that has started.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A token that stops the work it is given to, on request or at a deadline. Its clones are cancelled together.
///
/// ```
/// use drypoint_scene::{Cancel, Cancelled};
/// use std::time::Duration;
///
/// let token = Cancel::new();
/// assert_eq!(token.with_timeout(Duration::ZERO).check(), Err(Cancelled::TimedOut));
/// assert_eq!(token.check(), Ok(()));
///
/// token.clone().cancel();
/// assert_eq!(token.check(), Err(Cancelled::Requested));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    is_requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

/// Why work was stopped before it was finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cancelled {
    /// [`Cancel::cancel`] was called.
    #[error("the work was cancelled")]
    Requested,
    /// The token's deadline passed.
    #[error("the work did not finish within its time limit")]
    TimedOut,
}

impl Cancel {
    /// A token that has not been cancelled and has no deadline.
    pub fn new() -> Self {
        Self::default()
    }

    /// A clone that also stops work at `deadline`. If this token has an earlier deadline, that one stays.
    pub fn with_deadline(&self, deadline: Instant) -> Self {
        let deadline = self.deadline.map_or(deadline, |earlier| earlier.min(deadline));
        Self { is_requested: self.is_requested.clone(), deadline: Some(deadline) }
    }

    /// A clone that also stops work once `timeout` has passed, counted from now.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).map_or_else(|| self.clone(), |deadline| self.with_deadline(deadline))
    }

    /// The time at which work stops by itself, if there is one.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Asks all work that holds this token or a clone of it to stop. This cannot be undone.
    ///
    /// It is a single atomic store, so any thread or a signal handler may call it.
    pub fn cancel(&self) {
        self.is_requested.store(true, Ordering::Relaxed);
    }

    /// Returns an error if work should stop. It reads the clock only if the token has a deadline.
    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_requested.load(Ordering::Relaxed) {
            Err(Cancelled::Requested)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Cancelled::TimedOut)
        } else {
            Ok(())
        }
    }
}
