//! Which channel matters most.

use std::cmp::Reverse;

use tickwire_codec::{NetId, lanes::Encoding};

use super::{Terms, channel::Channel, member::Member};
use crate::{
    Field, Protocol, Tick,
    interest::Outlook,
    timeline::{self, distance},
};

/// How the channels that are due share a short budget. Under both rules an actor counts for its
/// [priority](crate::ActorConfig::priority), for being near, in view or the client's own, and for
/// how long it has waited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Priority {
    /// Bytes go first where the client's picture is most wrong.
    #[default]
    Error,
    /// Unreal's rule: by the time since the actor was last sent.
    Age,
}

/// What errors count as, in metres of position.
const RADIAN: f64 = 0.25;
const OTHER_CHANGE: f64 = 0.1;
const LEAST_ERROR: f64 = 0.001;
/// When the client has nothing to show, or shows what is gone.
const NO_ESTIMATE: f64 = 10.0;

/// A wrong rate counts for where it leads in this many seconds.
const RATE_SECONDS: f64 = 0.1;

/// An error this many metres away counts half.
const HALF_DISTANCE: f64 = 30.0;

/// An error counts double after this many seconds, triple after twice as many, and so on.
const PATIENCE: f64 = 1.0;

/// On a slower link than this, in seconds, waiting for the baseline costs more than it saves.
const LONGEST_RIPENING: f64 = 0.2;

/// The channel that has waited longest goes first once that is this many seconds.
const STARVING_SECONDS: f64 = 2.0;

/// Puts the spawns of a client's own actors before all others.
const OWN_FIRST: f64 = 1e20;

/// The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64, Reverse<NetId>);

impl Rank {
    /// `score` is not negative, so its bits sort as it does.
    pub fn new(score: f64, id: NetId) -> Self {
        Self(score.to_bits(), Reverse(id))
    }

    /// The rank of the channel that has `waited` the most ticks.
    pub fn unless_starving(self, waited: u64, outlook: &Outlook) -> Self {
        let is_starving = waited as f64 > STARVING_SECONDS * outlook.world.protocol.tick_rate();
        if is_starving { Self::new(f64::INFINITY, self.1.0) } else { self }
    }
}

/// How what a client would show, without an update, differs from the truth.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Miss {
    pub metres: f64,
    /// Whether it is more than some field's tolerance allows.
    pub is_intolerable: bool,
}

impl Miss {
    /// `rest` is the last tick at which the client knew that it had everything.
    pub fn of(channel: &Channel, outlook: &Outlook, rest: Option<Tick>) -> Self {
        let (world, mut miss) = (outlook.world, Self::default());
        for (member, _) in
            channel.sendable().filter(|(member, _)| member.is_due() || member.coasting)
        {
            miss.add(member, &world.protocol, world.tick, rest, world.space.metre);
        }
        miss
    }

    fn add(
        &mut self,
        member: &Member,
        protocol: &Protocol,
        tick: Tick,
        rest: Option<Tick>,
        metre: f64,
    ) {
        self.is_intolerable |= member.is_forced() || member.has_new_parts();
        let Some(course) = member.course().filter(|_| member.ending.is_none()) else {
            self.metres += NO_ESTIMATE;
            return;
        };
        self.metres += if member.has_new_parts() { OTHER_CHANGE } else { 0.0 };
        let schema = protocol.schema_at(member.kind);
        let (shown, truth) = (
            course.extrapolate(
                schema,
                protocol.smoothing_at(member.kind),
                protocol.tick_rate(),
                rest.map(Into::into),
                member.date(tick),
            ),
            timeline::dequantise(schema, member.wanted()),
        );
        let place = schema.shown_position();
        for field in schema.fields() {
            let apart = distance(field, &shown, &truth);
            let has_changed =
                member.wanted()[field.lanes.clone()] != member.sent()[field.lanes.clone()];
            if apart == 0.0 && !has_changed {
                continue;
            }
            self.is_intolerable |=
                field.tolerance.is_none_or(|tolerance| apart + quantisation(field) > tolerance);
            self.metres += match field.encodings() {
                _ if place.is_some_and(|place| place.lanes == field.lanes) => apart / metre,
                [Encoding::Rotation(_) | Encoding::Quaternion(_)] => apart * RADIAN,
                [Encoding::Angle(angle), ..] => {
                    apart * std::f64::consts::TAU / angle.turn() * RADIAN
                }
                _ if place.and_then(Field::rate_name) == Some(field.name()) => {
                    apart / metre * RATE_SECONDS
                }
                _ => OTHER_CHANGE,
            };
        }
        // What is no number must not outrank everything for ever.
        self.metres = self.metres.min(1e12);
    }
}

/// How far the game's own value can be from the quantised one.
fn quantisation(field: &Field) -> f64 {
    let errors = field.encodings().iter().map(|encoding| match encoding {
        Encoding::Scalar(quantiser) => quantiser.max_error(),
        Encoding::Angle(quantiser) => quantiser.max_error(),
        Encoding::Rotation(quantiser) => quantiser.max_error(),
        _ => 0.0,
    });
    errors.map(|error| error * error).sum::<f64>().sqrt()
}

impl Terms {
    /// `miss` is called only by the rule that needs it.
    pub(super) fn rank(
        &self,
        channel: &Channel,
        outlook: &Outlook,
        miss: impl FnOnce() -> Miss,
    ) -> Rank {
        let (weight, distance) = channel.place.map_or((1.0, 0.0), |place| outlook.weight(place));
        let (now, tick_rate) = (outlook.world.tick, outlook.world.protocol.tick_rate());
        let nearness = 1.0 / (1.0 + distance / HALF_DISTANCE);
        let impatience = 1.0 + now.since(channel.due_since) as f64 / tick_rate / PATIENCE;
        let age = now.since(channel.last_sent).max(1) as f64;
        let score = match self.priority {
            // Among new actors the nearer comes first under either rule.
            // Their waiting counts for little, or a long backlog would hold up every later one.
            _ if !channel.is_announced() => {
                let is_own = channel.place.is_some_and(|place| outlook.is_own(place));
                weight * nearness * impatience.min(2.0) * if is_own { OWN_FIRST } else { 1.0 }
            }
            Priority::Age => weight * age,
            Priority::Error => {
                // Within a round trip of the last update the baseline is still the older one, so
                // the same change would be paid for again.
                let ripening = self.baseline_delay.min((LONGEST_RIPENING * tick_rate) as u64);
                let ripeness = (age / ripening.max(1) as f64).min(1.0);
                weight
                    * nearness
                    * impatience
                    * (miss().metres + LEAST_ERROR)
                    * ripeness
                    * ripeness.sqrt()
            }
        };
        Rank::new(score, channel.id)
    }
}
