//! How the plugin tells a game of a mistake that it has found and gone on from.

use std::fmt::Display;

use bevy::prelude::*;

/// Something that could not be replicated or sent, such as a value that does not fit its field. Everything
/// else was. Each is logged as an error too.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct NetworkError(pub String);

/// Logs an error, and writes it as a [`NetworkError`].
pub(crate) fn report(world: &mut World, error: impl Display) {
    error!("{error}");
    world.write_message(NetworkError(error.to_string()));
}

/// Reports the error of a result, if it has one.
pub(crate) fn checked<T>(world: &mut World, result: Result<T, impl Display>) -> Option<T> {
    result.map_err(|error| report(world, error)).ok()
}
