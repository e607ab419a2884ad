//! The client: its connection, and an entity for each actor that it gets.

pub(crate) mod components;
pub(crate) mod connect;
pub(crate) mod end;
pub(crate) mod entities;
pub(crate) mod link;
pub(crate) mod replicas;
pub(crate) mod scene;
pub(crate) mod systems;
pub(crate) mod withheld;
