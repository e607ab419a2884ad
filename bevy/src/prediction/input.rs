//! What a player does in a tick.

use bevy::prelude::*;
use tickwire::{Wire, codec::lanes::Lanes};

/// What a player does in one tick. Its default is hands off.
///
/// In the [`Simulation`](crate::Simulation) schedule, each body that is [controlled](crate::ControlledBy) has this tick's
/// input as a component, rounded as it is sent.
pub trait PlayerInput: Component + Wire + Lanes + Clone + Default + PartialEq {
    /// What is left of the input while the player changes nothing: its sticks and the buttons that are held down, but
    /// no press that acts once, such as a shot. Other clients guess with this, and so does the server if an input is late.
    fn held(&self) -> Self;

    /// The input of a player who has let go, or who has been silent for 0.7 s. Keep an aim here.
    fn neutral(&self) -> Self {
        Self::default()
    }

    /// Brings the input within what an honest player can do, beyond the ranges of its fields. The server calls it on
    /// whatever a client sends.
    fn bound(&mut self) {}

    /// Takes over the presses of an earlier frame, which no tick has used. By default that frame's whole input is used
    /// in place of this one, unless this has a press too.
    fn carry_over(&mut self, unused: &Self) {
        if self.held() == *self {
            self.clone_from(unused);
        }
    }
}

/// Gives a body that no client controls an input, as from an AI. Insert or change it on the server. Clients get it as
/// they get a player's, and predict the body with it. Each tick leaves only what is [held](PlayerInput::held) of it.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
pub struct BotInput<I: PlayerInput>(pub I);

/// The input for the next tick of this app's own player.
#[derive(Resource, Default)]
pub(super) struct LocalInput<I>(I);

impl<I: PlayerInput> LocalInput<I> {
    /// A short frame has no tick, and a press in it waits for one.
    pub fn set(&mut self, mut input: I) {
        if self.0.held() != self.0 {
            input.carry_over(&self.0);
        }
        self.0 = input;
    }

    /// A long frame has several ticks, and only the first gets the press.
    pub fn take(&mut self) -> I {
        let held = self.0.held();
        std::mem::replace(&mut self.0, held)
    }
}

/// Takes the input from an entity that is no longer stepped.
pub(super) fn remove_input<I: PlayerInput>(world: &mut World, entity: Entity) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.remove::<I>();
    }
}
