//! One object on one channel: what the client should have of it, and what it has been sent.

mod following;
mod sending;

use tickwire_codec::NetId;

use super::large::LargeValues;
use crate::{
    Moment, Schema, Tick,
    delta::{Carrier, Label, Slot, WirePart},
    presence::Ending,
    schema::{Sight, Standing, TypeIndex, empty_part},
    timeline::{Course, States},
    world::Dating,
};

/// How far a member follows its object.
#[derive(Clone, Copy)]
pub(super) struct Exposure {
    pub standing: Standing,
    /// The most that any field may be seen.
    pub limit: Sight,
    /// Whether changes are taken without being asked for.
    pub is_live: bool,
    pub tick: Tick,
    /// Whether nothing of the actor has been sent. Otherwise a member that has not must stay of one time
    /// with those that have.
    pub is_new: bool,
    /// Whether the client will get no more changes for now.
    pub is_last: bool,
    /// The actor's own update rate.
    pub update_rate: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Member {
    pub id: NetId,
    pub kind: TypeIndex,
    /// Whether it is a subobject that comes and goes with its parent.
    pub is_static: bool,
    /// Older entries with its id are of an earlier member.
    pub born: Tick,
    /// When the numbers that the client may see last changed.
    pub changed_at: Tick,
    /// Whether anything of it was ever sent.
    pub announced: bool,
    /// Whether the client is known to have it.
    pub known: bool,
    /// Whether the client may be carrying its motion on, past where it has stopped.
    pub coasting: bool,
    pub ending: Option<Ending>,
    /// The reliable calls that need it and have not arrived. It does not close before they have.
    pub pins: u32,
    /// The fields that the client has asked for since the last look.
    pub requests: Vec<usize>,
    pub large: LargeValues,
    /// Whether the client was ever sent a right to write it.
    pub was_granted: bool,
    /// What the client has been sent lately, if the server rewinds.
    pub shown: Option<Box<States>>,
    dating: Dating,
    /// Whether the next row is reached by a jump.
    is_cut: bool,
    /// Whether a close has left. Its confirmation ends the member, so no open may follow it.
    has_closed: bool,
    /// Whether its type has a tolerance.
    is_lenient: bool,
    label: Label,
    slot: Option<Slot>,
    /// Counts the changes of the label and of the ending, so that an older one's fate is not taken
    /// for theirs.
    stamp: u32,
    /// Whether an open with the present label has arrived.
    introduced: bool,
    /// Whether it must be sent even if its row is the last one sent.
    forced: bool,
    /// Three rows: the one to send, the last one sent, and the one before that.
    lanes: Box<[i64]>,
    /// The first two of those.
    parts: Box<[WirePart]>,
    /// When the last two rows were true; nothing for one that was lost, or never sent.
    dates: [Option<Moment>; 2],
    /// How they left, while their fates are unknown.
    carriers: [Option<Carrier>; 2],
    /// When what it last had to say first left, until some entry that says it has arrived.
    unconfirmed_since: Option<Tick>,
}

impl Member {
    pub fn new(
        id: NetId,
        kind: TypeIndex,
        parent: Option<NetId>,
        blank: &[i64],
        part_count: usize,
        born: Tick,
    ) -> Self {
        Self {
            id,
            kind,
            is_static: false,
            born,
            changed_at: born,
            announced: false,
            known: false,
            coasting: false,
            ending: None,
            pins: 0,
            requests: Vec::new(),
            large: LargeValues::default(),
            was_granted: false,
            shown: None,
            dating: Dating::Tick,
            is_cut: false,
            has_closed: false,
            is_lenient: false,
            label: Label { parent, ..Label::default() },
            slot: None,
            stamp: 0,
            introduced: false,
            forced: true,
            lanes: blank.repeat(3).into(),
            parts: (0..2 * part_count).map(|_| Some(empty_part())).collect(),
            dates: [None; 2],
            carriers: [None; 2],
            unconfirmed_since: None,
        }
    }

    pub fn parent(&self) -> Option<NetId> {
        self.label.parent
    }

    fn row(&self, index: usize) -> &[i64] {
        let width = self.lanes.len() / 3;
        &self.lanes[index * width..][..width]
    }

    pub fn wanted(&self) -> &[i64] {
        self.row(0)
    }

    pub fn sent(&self) -> &[i64] {
        self.row(1)
    }

    pub fn has_new_parts(&self) -> bool {
        let (wanted, sent) = self.parts.split_at(self.parts.len() / 2);
        wanted != sent
    }

    /// What the client extrapolates from, if nothing more is lost.
    pub fn course(&self) -> Option<Course<'_>> {
        let mut rows = [1, 2]
            .into_iter()
            .zip(self.dates)
            .filter_map(|(index, date)| Some((date?, self.row(index))));
        Some(Course { newest: rows.next()?, previous: rows.next() })
    }

    /// Whether the client writes it.
    pub fn is_granted(&self) -> bool {
        self.label.grant.epoch != 0
    }

    /// Whether it is due whatever its turn and its tolerance say.
    pub fn is_forced(&self) -> bool {
        self.forced
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.forced
            || (self.ending.is_none() && (self.wanted() != self.sent() || self.has_new_parts()))
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.unconfirmed_since.is_some()
    }

    pub fn is_in_flight(&self) -> bool {
        self.carriers[0].is_some()
    }

    fn is_relayed(&self) -> bool {
        matches!(self.dating, Dating::Relayed { .. })
    }

    /// Whether the receiver may be carrying it on, if its states before these are not the ones sent here.
    fn may_move(&self, schema: &Schema) -> bool {
        let has_stopped = self.dates.iter().all(Option::is_some) && self.row(1) == self.row(2);
        self.ending.is_none() && !has_stopped && schema.can_move()
    }

    fn is_moving(&self, schema: &Schema) -> bool {
        self.ending.is_none() && self.course().is_some_and(|course| course.is_moving(schema))
    }

    /// A despawn replaces a leaving, but not the other way round. One that a call holds, by itself or
    /// with its whole channel, may have yet to open, and needs its large values for that.
    pub fn end(&mut self, ending: Ending, is_channel_held: bool) {
        if self.ending != Some(ending) && self.ending != Some(Ending::Despawned) {
            (self.ending, self.stamp, self.forced) =
                (Some(ending), self.stamp.wrapping_add(1), true);
            self.coasting = false;
            if self.announced || !(is_channel_held || self.pins > 0) {
                self.large.abandon();
            }
        }
    }

    /// A pin was released; what was held back for it is due.
    pub fn release(&mut self) {
        self.forced |= self.ending.is_some();
    }
}
