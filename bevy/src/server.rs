//! The server: its clients as entities, and its entities as actors.

pub(crate) mod actor_settings;
pub(crate) mod client_entities;
pub(crate) mod client_settings;
pub(crate) mod end;
pub(crate) mod entity_settings;
pub(crate) mod mirror;
pub(crate) mod pending;
pub(crate) mod serve;
pub(crate) mod systems;
