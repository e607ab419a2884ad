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
            None if self.introduced && self.stale_since.is_none() => Some(Action::Update),
            None => Some(Action::Open),
            Some(_) if held => (must_open && !self.has_closed).then_some(Action::Open),
            Some(_) => Some(Action::Close),
        }
    }

    #[inline]
    pub fn entry(&self, channel: ChannelKey, action: Action, tick: Tick) -> Entry {
        let (label, shift, row) = match self.ending.filter(|_| action == Action::Close) {
            Some(ending) => (Label { flags: ending.flags(), ..Label::default() }, None, None),
            None => {
                let true_until = self.stale_since.map_or(0, |stale| stale.get().saturating_sub(1));
                (
                    Label { true_until: Tick::new(true_until), ..self.label },
                    self.shift(tick),
                    Some(self.wanted.clone()),
                )
            }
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

#[cfg(test)]
mod tests {
    use super::{super::trial::*, *};
    use crate::presence::Ending;

    #[test]
    fn a_writers_state_keeps_its_date_unless_it_has_waited_over_two_ticks() {
        for (date, sent) in [(10.5, 10.5), (9.0, 9.0), (9.0 - STEP, 11.0)] {
            assert_eq!(Trial::new().step(1, own(date)).deliver(), [at(sent)]);
        }
    }

    #[test]
    fn a_writers_state_that_is_repeated_is_dated_now() {
        let mut trial = Trial::after([own(10.5), own(11.5)]);
        assert_eq!(trial.send().date, at(12.0));
        assert_eq!(trial.course(), [(at(12.0), 2), (at(11.5), 2)]);
    }

    #[test]
    fn a_writers_state_that_a_tolerance_held_back_is_dated_now() {
        for (is_lenient, later) in [(false, 10.5), (true, 12.0)] {
            let mut trial = Trial::new();
            trial.step(1, own(10.5)).member.is_lenient = is_lenient;
            assert_eq!(
                [11, 12].map(|tick| trial.member.date(Tick::new(tick))),
                [10.5, later].map(at)
            );
        }
    }

    #[test]
    fn a_relayed_state_keeps_its_date_however_old() {
        let mut trial = Trial::after([moving(2.25), moving(3.5)]);
        assert_eq!(trial.step(3, moving(4.75)).deliver(), [at(4.75)]);
    }

    #[test]
    fn the_last_row_with_the_last_date_is_no_second_state_but_another_row_is() {
        let mut trial = Trial::after([moving(8.0), moving(9.0)]);
        trial.send();
        assert_eq!(trial.course(), [(at(9.0), 2), (at(8.0), 1)]);
        trial.step(3, moving(9.0)).deliver();
        assert_eq!(trial.course(), [(at(9.0), 3), (at(9.0), 2)]);
    }

    #[test]
    fn a_row_held_until_the_clients_last_complete_tick_unless_it_was_relayed() {
        for (dating, rest, held_until) in [
            ([Dating::Tick; 3], 11, 12.0),
            ([Dating::Tick; 3], 13, 13.0),
            ([own(11.0), own(12.5), own(13.5)], 13, 12.5),
            ([moving(11.0), moving(12.0), moving(14.0)], 13, 12.0),
        ] {
            let mut trial = Trial::after([dating[0], dating[1]]);
            (trial.exposure.tick, trial.rest) = (Tick::new(13), Some(Tick::new(rest)));
            trial.step(3, dating[2]).deliver();
            assert_eq!(trial.course()[1], (at(held_until), 2), "{dating:?}");
        }
    }

    #[test]
    fn the_server_may_carry_a_writers_first_state_on_from_states_of_its_own() {
        for (dating, is_coasting) in [(Dating::Tick, false), (own(11.0), true)] {
            let mut trial = Trial::new();
            trial.step(1, dating).deliver();
            assert_eq!(trial.member.coasting, is_coasting);
        }
    }

    #[test]
    fn a_relayed_stop_takes_two_equal_rows_with_different_dates() {
        let mut trial = Trial::after([moving(8.0), moving(9.0)]);
        assert_eq!(trial.step(3, still(10.0)).deliver(), [at(10.0), at(10.0 + STEP)]);
        assert_eq!(trial.course(), [(at(10.0 + STEP), 3), (at(10.0), 3)]);
    }

    #[test]
    fn the_loss_of_either_row_of_a_stop_is_made_good() {
        for datings in [[Dating::Tick; 2], [still(10.0); 2]] {
            for fates in [[Fate::Lost, Fate::Received], [Fate::Received, Fate::Lost]] {
                let mut trial = Trial::new();
                let sent = datings.map(|dating| trial.step(3, dating).send());
                for (sent, fate) in sent.iter().zip(fates) {
                    trial.settle(sent, fate);
                }
                trial.step(3, datings[1]).deliver();
                let [(newest, 3), (before, 3)] = trial.course()[..] else {
                    panic!("{:?} after {fates:?}", trial.course())
                };
                assert!(before < newest);
            }
        }
    }

    #[test]
    fn a_lost_row_is_not_sent_again_after_a_newer_one_or_a_close() {
        for closes in [false, true] {
            let mut trial = Trial::after([moving(8.0), moving(9.0)]);
            let lost = trial.step(3, moving(10.0)).send();
            if closes {
                trial.member.end(Ending::Left, false, trial.exposure.tick);
            } else {
                trial.step(4, moving(11.0));
            }
            trial.send();
            trial.settle(&lost, Fate::Lost);
            assert!(!trial.member.is_due());
        }
    }

    #[test]
    fn a_change_is_unconfirmed_until_an_entry_that_says_it_has_arrived() {
        let mut trial = Trial::after([Dating::Tick; 2]);
        let [older, lost] = [3, 4].map(|x| trial.step(x, Dating::Tick).send());
        for (sent, fate) in [(older, Fate::Received), (lost, Fate::Lost)] {
            trial.settle(&sent, fate);
            assert!(trial.member.is_unconfirmed());
        }
        trial.deliver();
        assert!(!trial.member.is_unconfirmed());
    }

    #[test]
    fn it_opens_until_an_open_with_its_present_label_has_arrived() {
        for (fate, flags, known, action) in [
            (Fate::Lost, 0, false, Action::Open),
            (Fate::Received, 1, true, Action::Open),
            (Fate::Received, 0, true, Action::Update),
        ] {
            let mut trial = Trial::new();
            let open = trial.step(1, Dating::Tick).send();
            trial.member.set_flags(flags);
            assert!(!trial.settle(&open, fate));
            assert_eq!(trial.member.known, known);
            assert_eq!(trial.member.action(false, false), Some(action));
        }
    }

    #[test]
    fn no_open_follows_a_close_and_only_its_arrival_ends_the_member() {
        let mut trial = Trial::after([Dating::Tick; 2]);
        trial.member.end(Ending::Left, false, trial.exposure.tick);
        assert_eq!(trial.member.action(true, true), Some(Action::Open));
        for (fate, has_ended) in [(Fate::Lost, false), (Fate::Received, true)] {
            let close = trial.send();
            assert_eq!(trial.member.action(true, true), None);
            assert_eq!(trial.settle(&close, fate), has_ended);
        }
    }
}
