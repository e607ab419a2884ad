//! A member's entries, from the draft to their fate.

use super::{Date, Member, Rare};
use crate::{
    Moment, Schema, Tick,
    delta::{Action, Carrier, ChannelKey, Entry, Label, Outcome, Receipt},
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
    pub fn entry(&self, channel: ChannelKey, action: Action, tick: Tick) -> Entry {
        let (label, shift, row) = match self.ending.filter(|_| action == Action::Close) {
            Some(ending) => (Label { flags: ending.flags(), ..Label::default() }, None, None),
            None => (self.label, self.shift(tick), Some(self.wanted.clone())),
        };
        let Self { id, kind, stamp, slot, .. } = *self;
        Entry { id, action, kind, tick, shift, label, channel, stamp, slot: Some(slot), row }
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
                    || Some(date) <= self.sent_date()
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
        self.has_closed |= entry.action == Action::Close;
        if self.is_due() {
            (self.said_at, self.is_unconfirmed) = (entry.tick, true);
        }
        let sent_at = Shift::date(entry.tick, entry.shift);
        // The last row with the last date is no second state.
        let (newest, date) = (self.sent_date(), Some(sent_at));
        if let Some(date) = newest.filter(|_| newest < date || self.wanted() != self.sent()) {
            let rest = rest
                .map(Moment::from)
                .filter(|rest| rest.ticks_since(date) >= 1.0 && !self.is_relayed());
            std::mem::swap(&mut self.before, &mut self.sent);
            (self.dates[1], self.carriers[1]) =
                (Some(rest.unwrap_or(date).into()), self.carriers[0]);
        }
        if std::mem::take(&mut self.is_cut) {
            self.dates[1] = None;
        }
        (self.sent, self.has_changed) = (self.wanted.clone(), false);
        (self.dates[0], self.carriers[0]) = (newest.max(date).map(Date::from), Some(carrier));
        (self.announced, self.forced, self.slot) = (true, false, entry.slot.unwrap_or_default());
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
            if let Some(sent) = newest.max(Some(sent_at)).filter(|_| *is_still) {
                *date = Moment::from_raw(sent.raw() + Shift::RAW);
            }
        }
    }

    /// Keeps, for rewinding, the row that is about to be [recorded](Self::record).
    pub fn keep_shown(&mut self, entry: &Entry, world: &World) {
        let Rare { shown, large, .. } = &mut **self.rare.get_or_insert_default();
        if shown.is_none() {
            *shown = world.level_states(self.id);
        }
        let parts = self.wanted.parts().iter().enumerate();
        let parts: Vec<Part> = parts
            .map(|(index, part)| part.clone().unwrap_or_else(|| large.delivered(index)))
            .collect();
        let stamp = Stamp { shift: entry.shift, is_cut: self.is_cut, ..Stamp::at(entry.tick) };
        match shown {
            Some(states) => states.push(stamp, self.wanted.lanes(), &parts, world.rewind_ticks),
            none => *none = Some(States::new(stamp, self.wanted.lanes(), &parts)),
        }
    }

    /// Learns an entry's fate, and returns whether the member has closed.
    #[inline]
    pub fn settle(&mut self, receipt: &Receipt, outcome: Outcome) -> bool {
        let Outcome { tick, carrier, fate } = outcome;
        if let Some(index) = self.carriers.iter().position(|&other| other == Some(carrier)) {
            self.carriers[index] = None;
            if fate == Fate::Lost {
                // Two equal rows say that the object has stopped, which takes them both.
                let is_still = matches!(self.dating, Dating::Relayed { is_still: true, .. })
                    || self.sent() == self.before.lanes();
                self.forced |= index == 0 || (self.ending.is_none() && is_still);
                self.dates[index] = None;
            }
        }
        if fate == Fate::Lost
            && let Some(states) = self.rare.as_mut().and_then(|rare| rare.shown.as_mut())
        {
            states.remove(tick);
        }
        self.is_unconfirmed &= fate == Fate::Lost || tick < self.said_at;
        let is_current = fate == Fate::Received && receipt.stamp == self.stamp;
        self.known |= fate == Fate::Received && receipt.action == Action::Open;
        self.introduced |= is_current && receipt.action == Action::Open;
        is_current && receipt.action == Action::Close
    }
}
