//! The character as a body of a rollback.

use tickwire_replication::{Replicate, Tick};

use crate::{
    character::{
        definition::Character,
        state::{CharacterState, Place},
    },
    collision::queries::{BodyId, Collision},
    placement::{Base, Placed, Placement},
    pose::Pose,
    vector::Vector,
};

/// A character's whole state as a replicated type, which those who predict it can step, and the others
/// can draw. [`Crowd::spawn`](crate::rollback::Crowd::spawn) makes one.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct CharacterBody {
    /// The position in the world, for relevancy alone. Sending it would make a rider at rest cost bytes.
    #[wire(position, step = 0.01, to = nobody)]
    in_world: [f64; 3],
    base: Option<BodyId>,
    #[wire(step = 0.0001, rate = velocity)]
    anchor: [f64; 3],
    #[wire(step = 0.0001)]
    velocity: [f64; 3],
    /// The state with zeros in place of those three, which are apart so that they are interpolated.
    #[wire(discrete)]
    rest: CharacterState,
    /// From the anchor to the feet, and the rotation, both relative to the base. Only drawing uses them.
    #[wire(step = 0.001)]
    to_feet: [f64; 3],
    #[wire(rotation, bits = 11)]
    rotation: [f64; 4],
}

impl CharacterBody {
    pub(crate) fn new(character: &Character, state: CharacterState) -> Self {
        let (in_world, base, anchor, velocity, rest, to_feet) = Default::default();
        let mut body = Self {
            in_world,
            base,
            anchor,
            velocity,
            rest,
            to_feet,
            rotation: Pose::IDENTITY.rotation(),
        };
        body.edit(|own| *own = state);
        body.place(character, &(), Tick::default());
        body
    }

    /// The character's state.
    pub fn state(&self) -> CharacterState {
        let place = Place { base: self.base, anchor: self.anchor };
        CharacterState { place, velocity: self.velocity, ..self.rest.clone() }
    }

    /// Changes the state, as for a knock-back or a respawn.
    pub fn edit(&mut self, change: impl FnOnce(&mut CharacterState)) {
        let mut state = self.state();
        change(&mut state);
        Place { base: self.base, anchor: self.anchor } = std::mem::take(&mut state.place);
        (self.velocity, self.rest) = (std::mem::take(&mut state.velocity), state);
    }

    /// Works out the fields that follow from the state, unless the world lacks its base.
    pub(crate) fn place<W: Collision + ?Sized>(
        &mut self,
        character: &Character,
        world: &W,
        tick: Tick,
    ) {
        let Some((placement, _)) = character.replicated(&self.state(), world, tick) else { return };
        let local = placement.local().unwrap_or_default();
        self.to_feet = (Vector(local.position()) - Vector(self.anchor)).0;
        (self.in_world, self.rotation) = (placement.in_world(), local.rotation());
    }
}

impl Placed for CharacterBody {
    fn placement(&self) -> Placement {
        let local = Pose::new((Vector(self.anchor) + Vector(self.to_feet)).0, self.rotation);
        let base = self.base.map_or(Base::World, Base::Body);
        let base_pose = Pose::at((Vector(self.in_world) - Vector(local.position())).0);
        Placement::on(base, if self.base.is_some() { base_pose } else { Pose::IDENTITY }, local)
            .moving(self.velocity)
    }
}
