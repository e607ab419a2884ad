//! What a member takes from its object.

use std::sync::Arc;

use super::{Exposure, Member};
use crate::{
    Moment, Schema, Tick,
    delta::{Grant, Label, Snapshot},
    schedule::{Views, large::is_large},
    schema::{Part, Sight, empty_part},
    time::Shift,
    world::{Dating, Object},
};

impl Member {
    /// Takes from the object what the client may see. The client that writes it gets nothing back but
    /// what the server has overruled.
    #[inline]
    pub fn follow(
        &mut self,
        object: &Object,
        schema: &Schema,
        mut exposure: Exposure,
        views: &mut Views,
    ) {
        if (object.dating, self.dating) == (Dating::Tick, Dating::Tick)
            && object.teleported_at < exposure.tick
        {
            return self.take_fields(object, schema, exposure, views);
        }
        let (mut grant, is_own) = (Grant::default(), matches!(object.dating, Dating::Own(_)));
        if exposure.standing.owner && exposure.limit == Sight::Live && object.epoch != 0 {
            let rate =
                exposure.update_rate.map_or(0, |rate| (rate * 1000.0).round().max(1.0) as u32);
            grant = Grant { epoch: object.epoch, rate };
            exposure.is_live = grant.epoch != self.label.grant.epoch || is_own;
        }
        self.take_fields(object, schema, exposure, views);

        let has_changed =
            self.changed_at == exposure.tick || self.has_new_parts() || !self.announced;
        let is_cut =
            has_changed && (self.announced || is_own) && object.teleported_at == exposure.tick;
        self.is_cut |= is_cut || (self.is_granted() && grant.epoch == 0);
        self.relabel(Label {
            grant,
            teleported: if is_cut { exposure.tick } else { self.label.teleported },
            ..self.label
        });
        if exposure.is_live || !self.announced {
            self.take_dating(object.dating, has_changed, schema);
        }
        self.is_lenient = schema.has_tolerance();
        if let (true, Dating::Relayed { date, is_still: false }) = (exposure.is_last, self.dating) {
            let after_sent = self.sent_date().map(|sent| Moment::from_raw(sent.raw() + Shift::RAW));
            self.dating = Dating::Relayed {
                date: after_sent.into_iter().fold(date, Moment::max),
                is_still: true,
            };
            self.forced |= self.may_move(schema);
        }
    }

    /// A change that the client cannot see must not show in the date.
    fn take_dating(&mut self, dating: Dating, has_changed: bool, schema: &Schema) {
        let is_first_date = self.dating == Dating::Tick && dating != Dating::Tick;
        let is_awaited =
            || self.is_relayed() && dating != self.dating && (self.forced || self.may_move(schema));
        if has_changed || is_first_date || is_awaited() {
            // Repeats have moved the date on, and one that went back would be no repeat to the client.
            self.dating = match (self.dating, dating) {
                (Dating::Relayed { date: sent, .. }, Dating::Relayed { date, is_still }) => {
                    Dating::Relayed { date: date.max(sent), is_still }
                }
                _ => dating,
            };
            self.forced |= self.is_relayed() || !has_changed;
        }
        if is_first_date {
            self.reintroduce();
        }
    }

    #[inline]
    fn take_fields(
        &mut self,
        object: &Object,
        schema: &Schema,
        exposure: Exposure,
        views: &mut Views,
    ) {
        if exposure.is_live && exposure.limit == Sight::Live && object.hides_nothing(schema) {
            return self.take_row(
                views.whole(exposure.place, self.kind, &object.row.lanes),
                exposure.tick,
            );
        }
        self.take_visible_fields(object, schema, exposure, views);
    }

    /// Takes a row that has no parts.
    #[inline]
    pub fn take_row(&mut self, row: &Arc<Snapshot>, tick: Tick) {
        if self.wanted != *row {
            self.changed_at = tick;
            self.want(row.clone());
        }
    }

    fn take_visible_fields(
        &mut self,
        object: &Object,
        schema: &Schema,
        exposure: Exposure,
        views: &mut Views,
    ) {
        self.wanted.lanes().clone_into(&mut views.lanes);
        self.wanted.parts().clone_into(&mut views.parts);
        for ((index, field), sight) in schema.fields().iter().enumerate().zip(object.sights(
            schema,
            exposure.standing,
            exposure.limit,
        )) {
            let is_taken = match sight {
                Sight::Live | Sight::Initial if field.on_request => {
                    self.rare.as_ref().is_some_and(|rare| rare.requests.contains(&index))
                        && (sight == Sight::Live || !self.announced)
                }
                Sight::Hidden => true,
                Sight::Live if exposure.is_live => true,
                Sight::Live | Sight::Initial => {
                    !self.announced
                        && (exposure.is_live || exposure.is_new)
                        && !self.large().is_sending(&field.parts)
                }
            };
            if is_taken {
                let source =
                    if sight == Sight::Hidden { schema.blank() } else { &object.row.lanes };
                views.lanes[field.lanes.clone()].copy_from_slice(&source[field.lanes.clone()]);
                for part in field.parts.clone() {
                    let value = if sight == Sight::Hidden {
                        empty_part()
                    } else {
                        object.row.parts[part].clone()
                    };
                    if let Some(small) = self.divert(part, value) {
                        views.parts[part] = Some(small);
                    }
                }
            }
        }
        self.forget_requests();
        if self.wanted() != views.lanes {
            self.changed_at = exposure.tick;
        } else if self.wanted.parts() == views.parts {
            return;
        }
        self.want(views.finish(exposure.place, self.kind, exposure.standing.owner));
    }

    #[inline]
    fn want(&mut self, row: Arc<Snapshot>) {
        (self.has_changed, self.wanted) = (row != self.sent, row);
    }

    /// Takes a part's newest value, or gives it back if it is small.
    fn divert(&mut self, part: usize, value: Part) -> Option<Part> {
        if self.rare.is_none() && !is_large(&value) {
            return Some(value);
        }
        self.rare.get_or_insert_default().large.divert(part, value)
    }

    /// The large value of `part` has arrived, so the row can name it.
    pub fn show_large(&mut self, part: usize) {
        let mut parts = self.wanted.parts().to_vec();
        parts[part] = None;
        self.want(Arc::new(Snapshot::new(self.kind, self.wanted(), &parts)));
        self.forced = true;
    }

    pub fn set_flags(&mut self, flags: u8) {
        self.relabel(Label { flags, ..self.label });
    }

    fn relabel(&mut self, label: Label) {
        if std::mem::replace(&mut self.label, label) != label {
            self.reintroduce();
        }
    }

    fn reintroduce(&mut self) {
        (self.stamp, self.introduced, self.forced) = (self.stamp.wrapping_add(1), false, true);
    }
}

#[cfg(test)]
mod tests {
    use super::{super::trial::*, *};
    use crate::delta::Action;

    #[test]
    fn a_change_that_the_client_cannot_see_does_not_show_in_a_date() {
        for datings in [[moving(8.0), still(9.0), moving(12.0)], [own(10.0), own(11.0), own(12.0)]]
        {
            let mut trial = Trial::after([datings[0], datings[1]]);
            assert_eq!(trial.step(2, datings[2]).deliver(), []);
        }
    }

    #[test]
    fn a_client_that_may_be_carrying_it_on_is_told_each_new_date_once() {
        let mut trial = Trial::after([moving(8.0), moving(9.0)]);
        assert_eq!(trial.step(2, moving(9.0)).deliver(), []);
        assert_eq!(trial.step(2, moving(10.0)).deliver(), [at(10.0)]);
        assert_eq!(trial.step(2, moving(11.0)).deliver(), []);
    }

    #[test]
    fn a_relayed_date_never_goes_back_behind_its_repeats() {
        let mut trial = Trial::after([moving(8.0), still(9.0)]);
        let repeated = trial.course()[0].0;
        assert!(trial.step(3, moving(9.0)).deliver()[0] > repeated);
    }

    #[test]
    fn only_the_first_date_takes_a_new_open() {
        let mut trial = Trial::after([Dating::Tick; 2]);
        for (x, date, action) in [(2, 12.5, Action::Open), (3, 13.5, Action::Update)] {
            assert_eq!(trial.step(x, moving(date)).member.action(false, false), Some(action));
            assert_eq!(trial.deliver(), [at(date)]);
        }
    }

    #[test]
    fn a_client_that_gets_no_more_is_told_that_it_has_stopped_where_it_is() {
        let mut trial = Trial::after([moving(8.0), moving(9.0)]);
        (trial.exposure.is_live, trial.exposure.is_last) = (false, true);
        assert_eq!(trial.step(3, moving(10.0)).deliver(), [at(9.0 + STEP)]);
        assert_eq!(trial.course(), [(at(9.0 + STEP), 2), (at(9.0), 2)]);
        assert_eq!(trial.step(4, moving(11.0)).deliver(), []);
    }

    #[test]
    fn a_teleport_shows_only_to_a_client_that_sees_the_object_move() {
        for (x, teleported, states) in [(2, 0, 2), (3, 13, 1)] {
            let mut trial = Trial::after([Dating::Tick; 2]);
            trial.object().teleported_at = Tick::new(13);
            trial.step(x, Dating::Tick).deliver();
            assert_eq!(
                (trial.member.label.teleported.get(), trial.course().len()),
                (teleported, states)
            );
        }
    }

    #[test]
    fn a_teleport_shows_in_a_first_state_only_if_that_is_a_writers() {
        for (dating, teleported) in [(Dating::Tick, 0), (moving(10.0), 0), (own(10.0), 11)] {
            let mut trial = Trial::new();
            trial.object().teleported_at = Tick::new(11);
            assert_eq!(trial.step(0, dating).member.label.teleported.get(), teleported);
        }
    }

    #[test]
    fn only_an_owner_that_sees_its_changes_is_given_the_right_to_write() {
        for (owner, limit, epoch, grant) in [
            (true, Sight::Live, 7, Grant { epoch: 7, rate: 2500 }),
            (true, Sight::Live, 0, Grant::default()),
            (true, Sight::Initial, 7, Grant::default()),
            (false, Sight::Live, 7, Grant::default()),
        ] {
            let mut trial = Trial::new();
            (trial.exposure.standing.owner, trial.exposure.limit) = (owner, limit);
            (trial.exposure.update_rate, trial.object().epoch) = (Some(2.5), epoch);
            assert_eq!(trial.step(1, moving(10.0)).member.label.grant, grant);
        }
    }

    /// The client has just been given the right to write an object that is at 1.
    fn granted() -> Trial {
        let mut trial = Trial::new();
        (trial.exposure.standing.owner, trial.object().epoch) = (true, 1);
        trial.step(1, moving(10.0)).deliver();
        trial
    }

    #[test]
    fn a_writer_gets_nothing_back_but_what_the_server_overruled() {
        for (epoch, x) in [(1, 1), (2, 5)] {
            let mut trial = granted();
            trial.object().epoch = epoch;
            trial.step(5, moving(11.0)).deliver();
            assert_eq!(trial.member.sent()[0], x);
        }
    }

    #[test]
    fn a_client_that_loses_the_right_to_write_does_not_glide_from_its_old_state() {
        let mut trial = granted();
        trial.object().epoch = 0;
        trial.step(5, moving(11.0)).deliver();
        assert_eq!(trial.course(), [(at(11.0), 5)]);
    }

    #[test]
    fn only_a_relayed_change_goes_ahead_of_its_turn_and_tolerance() {
        for (date, is_forced) in [(moving as fn(f64) -> Dating, true), (own, false)] {
            let mut trial = Trial::after([10.5, 11.5].map(date));
            assert_eq!(trial.step(3, date(12.5)).member.is_forced(), is_forced);
        }
    }
}
