//! Who may see a field.

use std::ops::{BitAnd, BitOr, Not};

/// The clients to which a field or a subobject is sent. The rest get no bit of it: they read zero
/// (or the nearest that its range allows), `None` or an empty value, and cannot tell when it
/// changes.
///
/// Two things still show: a static actor's first change, of whatever field, and a hidden position's
/// crossing of the cull distance. Hiding a field whose adapter or `Deserialize` refuses the blank
/// value is an error; put it in an `Option`.
///
/// Audiences combine with `|`, `&` and `!`. In an attribute they are written in lower case, as in
/// `#[wire(to = owner | replay)]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Audience(u64);

/// The facts about a client and an actor that decide whether the client is in an [`Audience`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Relation {
    pub owner: bool,
    pub autonomous: bool,
    pub physics: bool,
    pub replay: bool,
    pub team: bool,
}

/// How much of a field a client gets, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    Hidden,
    /// The client gets the value when the channel opens, and keeps that.
    Initial,
    Live,
}

// An audience is a truth table with a bit for each combination of six facts. From the lowest bit of
// a bit's index they are: owner, autonomous, physics, replay, initial value, and team.
impl Audience {
    /// Every client. This is the default.
    pub const ALL: Self = Self(u64::MAX);
    /// No client.
    pub const NOBODY: Self = Self(0);
    /// The client that owns the actor.
    pub const OWNER: Self = Self(0xaaaa_aaaa_aaaa_aaaa);
    /// Every client but the owner.
    pub const OTHERS: Self = Self(!Self::OWNER.0);
    /// The clients in the actor's [team](crate::ActorConfig::team), and its owner.
    pub const TEAM: Self = Self(0xffff_ffff_0000_0000 | Self::OWNER.0);
    /// The client on which the actor is an [autonomous proxy](crate::Role::AutonomousProxy).
    pub const AUTONOMOUS: Self = Self(0xcccc_cccc_cccc_cccc);
    /// The clients on which the actor is a [simulated proxy](crate::Role::SimulatedProxy).
    pub const SIMULATED: Self = Self(!Self::AUTONOMOUS.0);
    /// Every client, while the actor is [under physics](crate::ActorConfig::physics).
    pub const PHYSICS: Self = Self(0xf0f0_f0f0_f0f0_f0f0);
    /// The same as `SIMULATED | PHYSICS`.
    pub const SIMULATED_OR_PHYSICS: Self = Self(Self::SIMULATED.0 | Self::PHYSICS.0);
    /// The clients that [record a replay](crate::Server::set_replay).
    pub const REPLAY: Self = Self(0xff00_ff00_ff00_ff00);
    /// The clients that do not.
    pub const NO_REPLAY: Self = Self(!Self::REPLAY.0);
    /// Every client, but only the value at the time that the actor reaches it.
    pub const INITIAL: Self = Self(0xffff_0000_ffff_0000);

    /// The bits as a capture stores them. There the upper half is set only where being in the team
    /// changes the answer.
    pub(crate) fn to_stored(self) -> u64 {
        self.0 ^ self.0 << 32
    }

    pub(crate) fn from_stored(bits: u64) -> Self {
        Self(bits ^ bits << 32)
    }

    /// The audiences that have a name in an attribute.
    pub(super) const NAMED: [(&str, Self); 12] = [
        ("all", Self::ALL),
        ("nobody", Self::NOBODY),
        ("owner", Self::OWNER),
        ("others", Self::OTHERS),
        ("team", Self::TEAM),
        ("autonomous", Self::AUTONOMOUS),
        ("simulated", Self::SIMULATED),
        ("physics", Self::PHYSICS),
        ("simulated_or_physics", Self::SIMULATED_OR_PHYSICS),
        ("replay", Self::REPLAY),
        ("no_replay", Self::NO_REPLAY),
        ("initial", Self::INITIAL),
    ];

    pub(super) fn name(self) -> Option<&'static str> {
        Self::NAMED.into_iter().find(|&(_, named)| named == self).map(|(name, _)| name)
    }

    /// The name, or for a combination its [stored bits](Self::to_stored).
    pub(super) fn name_or_bits(self) -> String {
        self.name().map_or_else(|| self.to_stored().to_string(), Into::into)
    }

    #[inline]
    pub(crate) fn visibility(self, relation: Relation) -> Visibility {
        let Relation { owner, autonomous, physics, replay, team } = relation;
        let row = u32::from(owner)
            | u32::from(autonomous) << 1
            | u32::from(physics) << 2
            | u32::from(replay) << 3
            | u32::from(team) << 5;
        match (self.0 >> row & 1, self.0 >> (row + 16) & 1) {
            (1, _) => Visibility::Live,
            (_, 1) => Visibility::Initial,
            _ => Visibility::Hidden,
        }
    }
}

impl BitOr for Audience {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Audience {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Audience {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
