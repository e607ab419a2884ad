//! The little that is left to remember of a member that the client has, and that has stopped changing.

use std::sync::Arc;

use tickwire_codec::NetId;

use super::Member;
use crate::{
    Moment, Tick,
    delta::{Label, Snapshot},
    timeline::{Stamp, States},
    world::Dating,
};

impl Member {
    /// Its row and its flags, if with its id and the tick of its `last` entry they say all there is.
    pub fn at_rest(&self, last: Tick) -> Option<(Arc<Snapshot>, u8)> {
        let flags = self.label.flags;
        let is_confirmed = self.known
            && self.introduced
            && self.carriers == [None; 2]
            && !(self.is_due() || self.is_unconfirmed() || self.coasting || self.is_cut);
        let is_ordinary = self.ending.is_none()
            && self.pins == 0
            && self
                .rare
                .as_ref()
                .is_none_or(|rare| rare.requests.is_empty() && self.sent.parts().is_empty())
            && self.label == Label { flags, ..Label::default() }
            && (self.dating, self.dates[0]) == (Dating::Tick, Some(Moment::from(last).into()))
            && !(self.is_static || self.was_granted);
        (is_confirmed && is_ordinary).then(|| (self.sent.clone(), flags))
    }

    /// The reverse. The client has seen it stand still, so the row before is the same.
    pub fn woken(id: NetId, row: Arc<Snapshot>, flags: u8, last: Tick) -> Self {
        let mut member = Self::new(id, None, row, last);
        (member.announced, member.known, member.introduced, member.forced) =
            (true, true, true, false);
        (member.label.flags, member.dates) = (flags, [Some(Moment::from(last).into()); 2]);
        let shown = States::new(Stamp::at(last), member.sent(), &[]);
        member.rare.get_or_insert_default().shown = Some(shown);
        member
    }
}

#[cfg(test)]
mod tests {
    use super::{super::trial::*, *};
    use crate::{delta::Carrier, presence::Ending};

    const LAST: Tick = Tick::new(13);

    fn stopped() -> Trial {
        let mut trial = Trial::after([Dating::Tick; 2]);
        trial.step(2, Dating::Tick).member.set_flags(3);
        trial.deliver();
        trial
    }

    #[test]
    fn it_wakes_as_it_was_put_to_rest() {
        let mut trial = stopped();
        let (row, flags) = trial.member.at_rest(LAST).unwrap();
        assert_eq!((row.lanes()[0], flags), (2, 3));
        trial.member = Member::woken(trial.member.id, row.clone(), flags, LAST);
        assert_eq!(trial.member.at_rest(LAST), Some((row, flags)));
        assert_eq!(trial.step(3, Dating::Tick).deliver(), [at(14.0)]);
        assert_eq!(trial.course(), [(at(14.0), 3), (at(13.0), 2)]);
    }

    #[test]
    fn anything_that_a_rest_would_forget_keeps_it_awake() {
        let reasons: [fn(&mut Member); 15] = [
            |member| member.known = false,
            |member| member.introduced = false,
            |member| member.carriers[1] = Some(Carrier::Pipe),
            |member| member.forced = true,
            |member| member.is_unconfirmed = true,
            |member| member.coasting = true,
            |member| member.is_cut = true,
            |member| member.ending = Some(Ending::Left),
            |member| member.pins = 1,
            |member| member.request(0),
            |member| member.label.teleported = LAST,
            |member| member.dating = still(13.0),
            |member| member.dates[0] = None,
            |member| member.is_static = true,
            |member| member.was_granted = true,
        ];
        for (index, reason) in reasons.iter().enumerate() {
            let mut member = stopped().member;
            reason(&mut member);
            assert_eq!(member.at_rest(LAST), None, "reason {index}");
        }
    }
}
