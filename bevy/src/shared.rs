//! What both ends have: the list of replicated types, and the way between entities and actors.

pub(crate) mod actors;
pub(crate) mod batch;
pub(crate) mod closing;
pub(crate) mod deferred;
pub(crate) mod error;
pub(crate) mod kind;
pub(crate) mod markers;
pub(crate) mod references;
pub(crate) mod registry;
pub(crate) mod row;
pub(crate) mod rule;
pub(crate) mod scene;
pub(crate) mod stored;
pub(crate) mod time;
pub(crate) mod transform;
