//! Keeps two predictors, or two move servers, from taking each other's bytes out of one section.

use std::sync::{Arc, Weak};

use crate::error::MoveError;

/// Identifies one predictor or move server, for as long as that lives.
pub(crate) struct SectionUser {
    pub section: String,
    /// The format of the user's movement. Its address is the user's identity.
    format: Arc<str>,
}

impl SectionUser {
    pub fn new(section: String, format: String) -> Self {
        Self { section, format: format.into() }
    }
}

/// Who uses one end of a connection's section.
pub(crate) struct SectionClaim {
    /// The format of the movement that was registered.
    format: Arc<str>,
    user: Option<Weak<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claimed {
    /// The user had the section already.
    Before,
    /// The connection is new.
    First,
    /// An earlier user had it, and has been dropped.
    TakenOver,
}

impl SectionClaim {
    pub fn new(format: Arc<str>) -> Self {
        Self { format, user: None }
    }

    pub fn is_held(&self) -> bool {
        self.user.as_ref().is_some_and(|user| user.strong_count() > 0)
    }

    pub fn claim(&mut self, user: &SectionUser) -> Result<Claimed, MoveError> {
        let identity = Arc::downgrade(&user.format);
        if self.user.as_ref().is_some_and(|holder| holder.ptr_eq(&identity)) {
            Ok(Claimed::Before)
        } else if self.is_held() {
            Err(MoveError::InUse(user.section.clone()))
        } else if self.format != user.format {
            Err(MoveError::OtherMovement(user.section.clone()))
        } else {
            Ok(self.user.replace(identity).map_or(Claimed::First, |_| Claimed::TakenOver))
        }
    }
}
