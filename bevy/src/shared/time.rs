//! When the plugin's systems run, and the clock that they give to tickwire.

use bevy::prelude::*;

/// The plugin's systems, to order a game's own by.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TickwireSystems {
    /// Takes in packets, and applies them to the world. It is in `PreUpdate`.
    Receive,
    /// Runs the [`Simulation`](crate::Simulation) schedule. A server does so in `FixedLast`, and a client in
    /// `RunFixedMainLoop`, before the fixed schedules.
    Simulate,
    /// Sends what has changed. A server does so in `FixedLast`, and a client in `PostUpdate`.
    Send,
}

/// The steps of [`TickwireSystems::Receive`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReceiveStep {
    Packets,
    DecodeMessages,
    Entities,
    DeliverMessages,
}

/// The steps of [`TickwireSystems::Send`], in order. A client has only some.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SendStep {
    Entities,
    Components,
    CollectMessages,
    Messages,
    Packets,
}

/// The time of this frame. It is real time, since a connection goes on while the game is paused.
pub(crate) fn now(world: &World) -> tickwire::Time {
    world.resource::<Time<Real>>().elapsed().into()
}
