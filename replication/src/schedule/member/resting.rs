//! The little that is left to remember of a member that the client has, and that has stopped changing.

use std::sync::Arc;

use tickwire_codec::NetId;

use super::Member;
use crate::{
    Moment, Tick,
    delta::{Label, Snapshot},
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
            && self.rare.is_none()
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
        member
    }
}
