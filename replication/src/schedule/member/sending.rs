//! A member's entries, from the draft to their fate.

use super::Member;
use crate::{
    Moment, Schema, Tick,
    delta::{Action, Carrier, ChannelKey, Entry, Label, Outgoing},
    link::Fate,
    schema::Part,
    time::Shift,
    timeline::{Stamp, States},
    world::{Dating, World},
};

impl Member {
    /// What there is to say of it. While it is `held` for a call, a member that is ending can only
    /// open, and does if it `must_open` for the call to find it.
    pub fn action(&self, held: bool, must_open: bool) -> Option<Action> {
        match self.ending {
            None if self.introduced => Some(Action::Update),
            None => Some(Action::Open),
            Some(_) if held => (must_open && !self.has_closed).then_some(Action::Open),
            Some(_) => Some(Action::Close),
        }
    }

    #[inline]
    pub fn outgoing(&self, channel: ChannelKey, action: Action, tick: Tick) -> Outgoing<'_> {
        let (label, lanes, parts) = match self.ending.filter(|_| action == Action::Close) {
            Some(ending) => (Label { flags: ending.flags(), ..Label::default() }, &[][..], &[][..]),
            None => (self.label, self.wanted(), &self.parts[..self.parts.len() / 2]),
        };
        Outgoing {
            channel,
            stamp: self.stamp,
            id: self.id,
            action,
            kind: self.kind,
            shift: self.shift(tick).filter(|_| action != Action::Close),
            label,
            slot: self.slot,
            lanes,
            parts,
        }
    }

    /// When the row to send was true, if it is sent at `tick`.
    pub fn date(&self, tick: Tick) -> Moment {
        Shift::date(tick, self.shift(tick))
    }

    #[inline]
    fn shift(&self, tick: Tick) -> Option<Shift> {
        match self.dating {
            Dating::Tick => None,
            // A row that has waited, or has been sent before, is known to have held since.
            // A tolerance is a promise about the present.
            Dating::Own(date)
                if date.ticks_since(tick) < -2.0
                    || Some(date) <= self.dates[0]
                    || (self.is_lenient && self.changed_at < tick) =>
            {
                Some(Shift(0))
            }
            Dating::Own(date) | Dating::Relayed { date, .. } => Some(Shift::between(tick, date)),
        }
    }

    /// Its entry left. `rest` is the last tick at which the client knew that it had everything.
    #[inline]
    pub fn record(&mut self, entry: &Entry, carrier: Carrier, rest: Option<Tick>, schema: &Schema) {
        let (width, part_count) = (self.lanes.len() / 3, self.parts.len() / 2);
        self.has_closed |= entry.action == Action::Close;
        if self.is_due() {
            self.unconfirmed_since = Some(entry.tick);
        }
        // The last row with the last date is no second state.
        let (newest, date) = (self.dates[0], Some(Shift::date(entry.tick, entry.shift)));
        if let Some(date) = newest.filter(|_| newest < date || self.wanted() != self.sent()) {
            let rest = rest
                .map(Moment::from)
                .filter(|rest| rest.ticks_since(date) >= 1.0 && !self.is_relayed());
            self.lanes.copy_within(width..2 * width, 2 * width);
            (self.dates[1], self.carriers[1]) = (rest.or(Some(date)), self.carriers[0]);
        }
        if std::mem::take(&mut self.is_cut) {
            self.dates[1] = None;
        }
        self.lanes.copy_within(..width, width);
        let (wanted, sent) = self.parts.split_at_mut(part_count);
        sent.clone_from_slice(wanted);
        (self.dates[0], self.carriers[0]) = (newest.max(date), Some(carrier));
        (self.announced, self.forced, self.slot) = (true, false, entry.slot);
        // The server has states of its own from before a writer's first.
        let is_first = matches!(self.dating, Dating::Own(_)) && entry.action == Action::Open;
        self.coasting = if is_first || self.is_relayed() {
            self.may_move(schema)
        } else {
            self.is_moving(schema)
        };
        if let Dating::Relayed { date, is_still } = &mut self.dating {
            // Only a second row with a later date tells the client that it has stopped.
            self.forced = std::mem::take(&mut self.coasting) && *is_still;
            if let Some(sent) = self.dates[0].filter(|_| *is_still) {
                *date = Moment::from_raw(sent.raw() + Shift::RAW);
            }
        }
    }

    /// Keeps, for rewinding, the row that is about to be [recorded](Self::record).
    pub fn keep_shown(&mut self, entry: &Entry, world: &World) {
        if self.shown.is_none() {
            self.shown = world.level_states(self.id).map(Box::new);
        }
        let keep = world.rewind_ticks;
        let parts = self.parts[..self.parts.len() / 2].iter().enumerate();
        let parts: Vec<Part> = parts
            .map(|(index, part)| part.clone().unwrap_or_else(|| self.large.delivered(index)))
            .collect();
        let (stamp, row) = (
            Stamp { shift: entry.shift, is_cut: self.is_cut, ..Stamp::at(entry.tick) },
            &self.lanes[..self.lanes.len() / 3],
        );
        match &mut self.shown {
            Some(states) => states.push(stamp, row, &parts, keep),
            none => *none = Some(Box::new(States::new(stamp, row, &parts))),
        }
    }

    /// Learns an entry's fate, and returns whether the member has closed.
    #[inline]
    pub fn settle(&mut self, entry: &Entry, carrier: Carrier, fate: Fate) -> bool {
        if let Some(index) = self.carriers.iter().position(|&other| other == Some(carrier)) {
            self.carriers[index] = None;
            if fate == Fate::Lost {
                // Two equal rows say that the object has stopped, which takes them both.
                let is_still = matches!(self.dating, Dating::Relayed { is_still: true, .. })
                    || self.row(1) == self.row(2);
                self.forced |= index == 0 || (self.ending.is_none() && is_still);
                self.dates[index] = None;
            }
        }
        if let Some(states) = self.shown.as_mut().filter(|_| fate == Fate::Lost) {
            states.remove(entry.tick);
        }
        self.unconfirmed_since.take_if(|since| fate == Fate::Received && *since <= entry.tick);
        let is_current = fate == Fate::Received && entry.stamp == self.stamp;
        self.known |= fate == Fate::Received && entry.action == Action::Open;
        self.introduced |= is_current && entry.action == Action::Open;
        is_current && entry.action == Action::Close
    }
}
