//! What does not count when two schemas are compared.

use std::ops::{Deref, DerefMut};

/// Equal whatever it holds, so that a schema that is built at run time, or read from a capture, can equal a
/// derived one with the same rows.
#[derive(Clone, Debug, Default)]
pub(super) struct Uncompared<T>(pub T);

impl<T> PartialEq for Uncompared<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Deref for Uncompared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Uncompared<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
