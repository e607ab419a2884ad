//! One actor on one connection, with its subobjects.

use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::{
    Views,
    member::{Exposure, Member},
};
use crate::{
    Tick,
    delta::{Action, ChannelKey},
    interest::Outlook,
    presence::{Ending, Presence},
    schema::Sight,
    world::Place,
};

/// Where an actor's channel to one client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelState {
    /// The client is not yet known to have the actor.
    Opening,
    /// It has, and gets its changes.
    Open,
    /// It has acknowledged all that there is, and gets no changes: the actor is dormant, or kept out
    /// of range.
    Dormant,
    /// It is not yet known to have dropped the actor.
    Closing,
}

/// A channel's key, and which of the key's uses is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handle {
    pub key: ChannelKey,
    pub generation: u32,
}

/// The lists of a schedule that a channel can be on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Listings {
    pub opens: bool,
    pub due: bool,
    pub coasting: bool,
    pub transferring: bool,
    pub unfinished: bool,
}

#[derive(Debug)]
pub(super) struct Channel {
    pub id: NetId,
    /// Nothing once the actor is despawned.
    pub place: Option<Place>,
    /// The actor, then its subobjects, each after its parent.
    pub members: SmallVec<[Member; 1]>,
    pub is_closing: bool,
    /// Out of range, but left on the client.
    pub is_kept: bool,
    /// Dormant for this client alone.
    pub is_asleep: bool,
    pub is_flushed: bool,
    /// Whether the actor may have an update rate of its own. To look each time would be a cache miss.
    pub may_have_rate: bool,
    /// Whether something that is closing is to open again once that is confirmed.
    pub awaits_reopening: bool,
    /// Nothing else may be sent while fragments are on their way.
    pub in_pipe: bool,
    pub lingering_since: Option<Tick>,
    /// Since when the client has lacked something. A loss does not reset it.
    pub due_since: Tick,
    pub last_sent: Tick,
    pub listed: Listings,
}

impl Channel {
    pub fn new(id: NetId, place: Option<Place>, tick: Tick) -> Self {
        Self {
            id,
            place,
            members: SmallVec::new(),
            is_closing: false,
            is_kept: false,
            is_asleep: false,
            is_flushed: false,
            may_have_rate: true,
            awaits_reopening: false,
            in_pipe: false,
            lingering_since: None,
            due_since: tick,
            last_sent: tick,
            listed: Listings::default(),
        }
    }

    #[inline]
    pub fn position_of(&self, id: NetId) -> Option<usize> {
        self.members.iter().position(|member| member.id == id)
    }

    /// The members that the client cannot have `id` without: it, those above it, and the static
    /// subobjects of each.
    pub fn needed_by(&self, id: NetId) -> SmallVec<[usize; 8]> {
        let parent_of = |&index: &usize| self.position_of(self.members[index].parent()?);
        let mut needed: SmallVec<_> =
            std::iter::successors(self.position_of(id), parent_of).collect();
        for index in (0..self.members.len()).filter(|&index| self.members[index].is_static) {
            if !needed.contains(&index)
                && parent_of(&index).is_some_and(|parent| needed.contains(&parent))
            {
                needed.push(index);
            }
        }
        needed
    }

    pub fn is_announced(&self) -> bool {
        self.members.first().is_some_and(|actor| actor.announced)
    }

    pub fn is_pinned(&self) -> bool {
        self.members.iter().any(|member| member.pins > 0)
    }

    /// Whether the client lacks something that cannot be sent yet: a reopening, or a close that
    /// waits for a call.
    #[inline]
    pub fn is_unfinished(&self) -> bool {
        self.awaits_reopening
            || self.members.iter().any(|member| member.ending.is_some() && member.pins > 0)
    }

    /// Whether the actor's changes reach the channel.
    #[inline]
    pub fn is_following(&self) -> bool {
        !(self.is_closing || self.is_kept || self.is_asleep)
    }

    /// Each member that an update may carry, with what it would say of it. An object waits for the
    /// first version of its large values, and a new actor for all of its family's.
    #[inline]
    pub fn sendable(&self) -> impl Iterator<Item = (&Member, Action)> {
        let is_held = self.is_closing && self.is_pinned();
        // If one member of a closing channel has to open, all do, so that they are of one time.
        let all_open = is_held && self.members.iter().any(|member| !member.known);
        let is_waiting = |member: &Member| !member.announced && member.large().is_missing();
        let count = if self.is_announced() {
            // Static subobjects directly follow what they were made with, which waits with them.
            let waiting = self.members.iter().position(is_waiting);
            waiting.and_then(|index| {
                self.members[..=index].iter().rposition(|member| !member.is_static)
            })
        } else {
            self.members.iter().any(is_waiting).then_some(0)
        };
        let members = self.members[..count.unwrap_or(self.members.len())].iter();
        members.filter_map(move |member| {
            Some((member, member.action(is_held || member.pins > 0, all_open || !member.known)?))
        })
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.sendable().any(|(member, _)| member.is_due())
    }

    /// Takes the rows of the members that there are, after the world's change at `index`.
    #[inline]
    pub fn follow_change(&mut self, outlook: &Outlook, index: usize, views: &mut Views) {
        if let [actor] = &mut self.members[..]
            && actor.is_undated()
            && let Some(row) = views.plain_change(outlook.world, index)
        {
            return actor.take_row(row, outlook.world.tick);
        }
        let place = outlook.world.changes.changed[index];
        let (world, root) = (outlook.world, outlook.world.root(place));
        if self.members.len() > 1 || !root.subobjects.is_empty() {
            return self.follow(outlook, place, true, views);
        }
        let exposure = Exposure {
            place,
            standing: outlook.standing(root),
            limit: Sight::Live,
            is_live: true,
            tick: world.tick,
            is_last: false,
            is_new: false,
            update_rate: root.config.update_rate,
        };
        self.members[0].follow(
            &world[place],
            world.protocol.schema_at(world[place].kind),
            exposure,
            views,
        );
    }

    /// Makes the members those that the client should have, with what it may see of each. Unless
    /// `is_live`, it only takes away, and answers the requests of a client that is in range.
    pub fn follow(&mut self, outlook: &Outlook, place: Place, is_live: bool, views: &mut Views) {
        let world = outlook.world;
        let standing = outlook.standing(world.root(place));
        let presence = Presence {
            owned: standing.owner,
            autonomous: standing.autonomous,
            out_of_range: self.is_kept,
        };
        let mut present: SmallVec<[(Place, Sight); 16]> = SmallVec::new();
        let is_new = !self.is_announced();
        self.awaits_reopening = false;
        self.may_have_rate = world.root(place).config.update_rate.is_some();
        for member_place in world.family(place) {
            let object = &world[member_place];
            let above = object.parent.map_or(Some(Sight::Live), |parent| {
                present.iter().find(|(other, _)| *other == parent).map(|&(_, sight)| sight)
            });
            // A static subobject exists wherever its parent does, if only with blank fields.
            let sight = above
                .map(|above| above.min(object.audience.sight(standing)))
                .filter(|&sight| sight > Sight::Hidden || object.is_static);
            let index = self.position_of(object.id);
            let is_there = index.map_or(is_live, |index| self.members[index].ending.is_none());
            let Some(sight) = sight.filter(|_| is_there) else {
                self.awaits_reopening |= index.is_some() && sight.is_some();
                index
                    .into_iter()
                    .for_each(|index| self.members[index].end(Ending::Left, false, world.tick));
                continue;
            };
            present.push((member_place, sight));

            let schema = world.protocol.schema_at(object.kind);
            let index = index.unwrap_or_else(|| {
                let parent = object.parent.map(|parent| world[parent].id);
                let blank = views.blank(object.kind, schema);
                self.members.push(Member::new(object.id, parent, blank, world.tick));
                self.members.len() - 1
            });
            let member = &mut self.members[index];
            member.is_static = object.is_static;
            if self.is_kept {
                member.forget_requests();
            }
            member.follow(
                object,
                schema,
                Exposure {
                    place: member_place,
                    standing,
                    limit: sight,
                    is_live,
                    is_new,
                    is_last: self.is_kept || self.is_asleep,
                    tick: world.tick,
                    update_rate: world.root(place).config.update_rate,
                },
                views,
            );
            member.stale_since = match is_live {
                true if self.is_asleep => Some(world.tick + 1),
                true => object.stale_since,
                false => member.stale_since.or(Some(world.tick)),
            };
            member.set_flags(if index == 0 { presence.flags() } else { 0 });
        }
        if self.members.len() > present.len() {
            self.members
                .iter_mut()
                .filter(|member| world.place(member.id).is_err())
                .for_each(|member| member.end(Ending::Despawned, false, world.tick));
        }
    }

    /// The client has lost the actor, and a closing channel that opens for a call must not say otherwise.
    pub fn disown(&mut self) {
        self.members.iter_mut().for_each(Member::disown);
    }

    pub fn close(&mut self, ending: Ending, tick: Tick) {
        (self.is_closing, self.awaits_reopening, self.lingering_since) = (true, false, None);
        let is_held = self.is_pinned();
        self.members.iter_mut().for_each(|member| member.end(ending, is_held, tick));
    }

    pub fn state(&self, is_dormant: bool) -> ChannelState {
        let is_quiet = !self.is_due()
            && !self
                .members
                .iter()
                .any(|member| member.is_in_flight() || member.large().is_behind());
        match () {
            () if self.is_closing => ChannelState::Closing,
            () if !self.members[0].known => ChannelState::Opening,
            () if is_quiet && (is_dormant || !self.is_following()) => ChannelState::Dormant,
            () => ChannelState::Open,
        }
    }
}
