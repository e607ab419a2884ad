//! Which channel matters most.

use std::cmp::Reverse;

use tickwire_codec::{NetId, lanes::Encoding};

use super::{
    channel::{Channel, ChannelIndex, Life, Pending, Phase},
    channels::Channels,
    relevancy::RelevancyContext,
};
use crate::{
    base::{Tick, TickOffset},
    link::PeerCompleteTicks,
    schema::{DetailLevel, Field},
    timeline::distance,
    world::{ObjectIndex, RowId, Rows, World},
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
const LONGEST_BASELINE_WAIT: f64 = 0.2;

/// The channel that has waited longest goes first once that is this many seconds.
const STARVING_SECONDS: f64 = 2.0;

/// Puts the spawns of a client's own actors before all others.
const OWN_FIRST: f64 = 1e20;

/// The greatest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64, Reverse<NetId>);

impl Rank {
    /// `score` is not negative, so its bits sort as it does.
    fn new(score: f64, id: NetId) -> Self {
        Self(score.to_bits(), Reverse(id))
    }
}

/// How what a client would show, without an update, differs from the truth.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ShownError {
    pub metres: f64,
    /// Whether it is more than some field's tolerance allows.
    pub is_intolerable: bool,
}

impl ShownError {
    pub fn of(
        channels: &Channels,
        actor: ChannelIndex,
        world: &World,
        rows: Rows,
        complete: PeerCompleteTicks,
    ) -> Self {
        let mut error = Self::default();
        for channel in channels.sendable(actor).map(|(index, _)| &channels[index]) {
            if channel.is_due() || channel.is_extrapolated(complete.acked, world, rows) {
                error.add(channel, world, rows, complete.assumed);
            }
        }
        error
    }

    /// `complete` is the last tick at which the client knew that it had everything.
    fn add(&mut self, channel: &Channel, world: &World, rows: Rows, complete: Option<Tick>) {
        let (protocol, metre) = (&world.protocol, world.space.metre);
        self.is_intolerable |= channel.pending == Pending::Urgent;
        let schema = protocol.schema_at(channel.kind);
        let Some(sent) = Some(channel)
            .filter(|channel| channel.life == Life::Live)
            .and_then(|channel| channel.sent_states(world.tick, rows, schema))
        else {
            self.metres += NO_ESTIMATE;
            return;
        };
        let (trajectory, wanted) = (sent.trajectory(), rows.get(channel.wanted, schema));
        if channel.sent[0].row != RowId::NONE
            && rows.get(channel.sent[0].row, schema).parts != wanted.parts
        {
            (self.metres, self.is_intolerable) = (self.metres + OTHER_CHANGE, true);
        }
        let moment = TickOffset::apply(world.tick, channel.offset(world.tick, protocol));
        let smoothing = protocol.smoothing_at(channel.kind);
        let shown = trajectory.extrapolate(
            schema,
            smoothing,
            protocol.tick_rate(),
            complete.map(Into::into),
            moment,
        );
        // An update would bring the rounded row, but a tolerance is a promise about the exact one.
        let (level, rounded) = (channel.wanted.level(), rows.rounded(channel.wanted, schema));
        let updated = schema.values_of(&rounded);
        let exact = (level != DetailLevel::FULL).then(|| schema.values_of(wanted.lanes));
        let position = schema.shown_position();
        for field in schema.fields() {
            let apart = distance(field, &shown, &updated);
            let has_changed =
                rounded[field.lanes.clone()] != trajectory.newest.1[field.lanes.clone()];
            if apart == 0.0 && !has_changed {
                continue;
            }
            self.is_intolerable |= field.tolerance.is_none_or(|tolerance| {
                let error = exact.as_ref().map_or(apart, |exact| distance(field, &shown, exact));
                error + quantisation(field) > tolerance * schema.tolerance_factor(field, level)
            });
            self.metres += match field.encodings() {
                _ if position.is_some_and(|position| position.lanes == field.lanes) => {
                    apart / metre
                }
                [Encoding::Rotation(_) | Encoding::Quaternion(_)] => apart * RADIAN,
                [Encoding::Angle(angle), ..] => {
                    apart * std::f64::consts::TAU / angle.turn() * RADIAN
                }
                _ if position.and_then(Field::rate_name) == Some(field.name()) => {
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

/// Ranks the actors that are due on one connection.
pub(super) struct Ranking<'a> {
    pub context: &'a RelevancyContext<'a>,
    pub rows: Rows<'a>,
    pub priority: Priority,
    pub complete: PeerCompleteTicks,
    /// The ticks until a row that is sent becomes a baseline.
    pub baseline_delay: u64,
}

impl Ranking<'_> {
    /// Fills `ranked` with the `actors`. The one that has waited longest goes first once it is starving.
    pub fn rank(
        &self,
        channels: &Channels,
        actors: &[ChannelIndex],
        ranked: &mut Vec<(Rank, ChannelIndex)>,
    ) {
        let world = self.context.world;
        let mut longest = ((STARVING_SECONDS * world.protocol.tick_rate()) as u64, None);
        ranked.clear();
        for &actor in actors {
            let waited = channels.ticks_waited(actor, world.tick);
            longest = if waited > longest.0 { (waited, Some(ranked.len())) } else { longest };
            ranked
                .push((Rank::new(self.score(channels, actor, waited), channels[actor].id), actor));
        }
        if let Some(position) = longest.1 {
            ranked[position].0.0 = f64::INFINITY.to_bits();
        }
    }

    fn score(&self, channels: &Channels, actor: ChannelIndex, waited: u64) -> f64 {
        let (world, channel) = (self.context.world, &channels[actor]);
        let object = Some(channel.object).filter(|&object| object != ObjectIndex::NONE);
        let (weight, distance) = object.map_or((1.0, 0.0), |object| self.context.weight(object));
        let tick_rate = world.protocol.tick_rate();
        let nearness = 1.0 / (1.0 + distance / HALF_DISTANCE);
        let impatience = 1.0 + waited as f64 / tick_rate / PATIENCE;
        let age = world.tick.since(channels.last_sent(actor, world.tick)).max(1) as f64;
        match self.priority {
            // Among new actors the nearer comes first under either rule. Their waiting counts for little,
            // or a long backlog would hold up every later one.
            _ if channel.phase == Phase::Unsent => {
                let is_own = object.is_some_and(|object| self.context.is_own(object));
                weight * nearness * impatience.min(2.0) * if is_own { OWN_FIRST } else { 1.0 }
            }
            Priority::Age => weight * age,
            Priority::Error => {
                // Within a round trip of the last update the baseline is still the older one, so the same
                // change would be paid for again.
                let delay = self.baseline_delay.min((LONGEST_BASELINE_WAIT * tick_rate) as u64);
                let share = (age / delay.max(1) as f64).min(1.0);
                // Only a repeat can stop an actor that the client may be extrapolating.
                let complete = if channels.is_due(actor) {
                    self.complete
                } else {
                    self.complete.without_assuming()
                };
                let error = ShownError::of(channels, actor, world, self.rows, complete);
                weight * nearness * impatience * (error.metres + LEAST_ERROR) * share * share.sqrt()
            }
        }
    }
}
