//! One body, as a step sees it.

use tickwire_replication::NetId;

use crate::spawn::BodyKey;

/// A body with a state `T`, inputs `I` and events `E`. [`Body`](super::Body) names it by its simulation.
#[derive(Clone, Debug)]
pub struct BodyOf<T, I, E> {
    /// The state, which the step changes.
    pub state: T,
    /// The input of this tick from the first [seat](super::Seat), or the default if that is empty.
    pub input: I,
    /// What the step reports of the body. Push events here.
    pub events: Vec<E>,
    pub(super) key: BodyKey,
    pub(super) actor: Option<NetId>,
    pub(super) is_driven: bool,
    /// The inputs from the other seats that are taken, each with its number.
    pub(super) passengers: Vec<(u8, I)>,
    pub(super) spawns: Vec<T>,
    pub(super) is_despawned: bool,
    pub(super) has_teleported: bool,
}

impl<T, I: Default, E> BodyOf<T, I, E> {
    /// A body with nobody in it, for calling a step directly, as in a test.
    pub fn new(actor: NetId, state: T) -> Self {
        Self::with_key(actor.into(), Some(actor), state)
    }

    pub(super) fn with_key(key: BodyKey, actor: Option<NetId>, state: T) -> Self {
        let (input, events, is_driven, passengers, spawns, is_despawned, has_teleported) =
            Default::default();
        Self {
            state,
            input,
            events,
            key,
            actor,
            is_driven,
            passengers,
            spawns,
            is_despawned,
            has_teleported,
        }
    }

    /// What names the body on every end, from its spawn on.
    pub fn key(&self) -> BodyKey {
        self.key
    }

    /// Its actor. A spawn has none on a client until the server has confirmed it.
    pub fn actor(&self) -> Option<NetId> {
        self.actor
    }

    /// The input of this tick from a seat, if that is taken. Seat zero's is also [`input`](Self::input).
    pub fn seat(&self, number: u8) -> Option<&I> {
        let passenger = self.passengers.iter().find(|(seat, _)| *seat == number);
        passenger.map(|(_, input)| input).or((number == 0 && self.is_driven).then_some(&self.input))
    }

    /// Adds a body that this one has caused, as a car does a rocket. It is stepped from the next tick on.
    pub fn spawn(&mut self, state: T) {
        self.spawns.push(state);
    }

    /// Removes the body at the end of the step.
    pub fn despawn(&mut self) {
        self.is_despawned = true;
    }

    /// Says that the body gets to its new state by a jump, which no end then smooths.
    pub fn teleport(&mut self) {
        self.has_teleported = true;
    }

    /// Puts an input in a seat, for calling a step directly.
    pub fn set_input(&mut self, seat: u8, input: I) {
        match seat {
            0 => (self.input, self.is_driven) = (input, true),
            _ => self.passengers.push((seat, input)),
        }
    }

    /// Empties the seats for another step.
    pub(super) fn begin_step(&mut self) {
        (self.input, self.is_driven, self.has_teleported) = Default::default();
        self.passengers.clear();
    }
}
