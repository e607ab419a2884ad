//! Everything that flows from a world to one peer: its interest, its channels, its state and its calls.
//!
//! A server has one for each client. A client has one for the server, from the objects that it writes.

mod packing;

use std::time::Duration;

use tickwire_codec::NetId;

pub(crate) use packing::Cargo;

use crate::{
    ClientId, LevelId, Priority, Protocol, Tick,
    delta::{Draft, Layouts, StateSender},
    interest::{Interest, Outlook, Profile, Rule},
    link::{Cost, Fate, Link, Seq},
    messages::{Call, Clearance},
    schedule::{Choice, Outbox, Pinning, Schedule, Terms, Views},
    timeline::Rests,
    world::{Place, World},
};

/// The settings that all feeds of one end share.
#[derive(Clone, Default)]
pub(crate) struct Policy {
    pub priority: Priority,
    pub recheck_interval: Duration,
    pub linger: Duration,
    pub rule: Option<Rule>,
}

/// What a feed is worked out from.
pub(crate) struct Scene<'a> {
    pub world: &'a World,
    pub policy: &'a Policy,
    pub client: ClientId,
    pub profile: &'a mut Profile,
}

impl Scene<'_> {
    fn outlook<'b>(&'b self, interest: &'b Interest) -> Outlook<'b> {
        Outlook {
            world: self.world,
            client: self.client,
            profile: self.profile,
            anchors: &interest.anchors,
            rule: self.policy.rule.as_ref(),
        }
    }

    /// Clients take their rechecks in different ticks.
    fn is_recheck(&self) -> bool {
        let interval = self.world.protocol.rate().ticks(self.policy.recheck_interval).max(1);
        self.world.tick.get().wrapping_add(self.client.0).is_multiple_of(interval)
    }
}

/// What the feeds of one thread use in turn.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    pub draft: Draft,
    views: Views,
    reviewed: Vec<Place>,
}

impl Workspace {
    /// Every feed has followed the world's changes.
    pub fn finish_tick(&mut self) {
        self.views.finish_tick();
        self.draft.finish_tick();
    }
}

/// What became of a call for one client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Posting {
    Queued,
    NotRelevant,
    QueueFull,
}

pub(crate) struct Feed {
    pub state: StateSender,
    pub schedule: Schedule,
    pub outbox: Outbox,
    pub saturated_ticks: u64,
    /// How many objects the peer was ever allowed to write.
    pub grants: usize,
    /// The ticks at which the peer was told that it had everything, if the world is rewound.
    pub rests: Rests,
    /// The fates that the state stream has yet to learn, oldest first.
    fates: Vec<(Seq, Fate)>,
    stalled_turns: u32,
    interest: Interest,
    /// Whether a recheck has passed since the client was last served.
    owes_ranking: bool,
    /// Levels whose despawned actors the client has yet to be told of.
    entered: Vec<LevelId>,
}

impl Feed {
    pub fn new(protocol: &Protocol, layouts: &Layouts) -> Self {
        Self {
            state: StateSender::new(layouts),
            schedule: Schedule::default(),
            outbox: Outbox::new(protocol),
            saturated_ticks: 0,
            grants: 0,
            rests: Rests::default(),
            fates: Vec::new(),
            stalled_turns: 0,
            interest: Interest::default(),
            owes_ranking: false,
            entered: Vec::new(),
        }
    }

    /// Takes in this tick's changes. It must see every tick's, whether it is served then or not.
    pub fn follow(&mut self, scene: &mut Scene, workspace: &mut Workspace) {
        let Workspace { views, reviewed, .. } = workspace;
        let is_recheck = scene.is_recheck();
        self.owes_ranking |= is_recheck;
        self.interest.update(scene.world, scene.profile, is_recheck, reviewed);
        self.schedule.follow(
            &scene.outlook(&self.interest),
            reviewed,
            scene.world.protocol.rate().ticks(scene.policy.linger),
            views,
        );
        self.entered.drain(..).for_each(|level| self.schedule.enter_level(scene.world, level));
    }

    /// Readies the tick's calls and chunks, and drafts its state.
    pub fn prepare(&mut self, scene: &Scene, link: &Link, workspace: &mut Workspace) -> Choice {
        let Workspace { views, draft, .. } = workspace;
        let (outlook, schedule) = (scene.outlook(&self.interest), &mut self.schedule);
        self.outbox.admit(link.largest_packet(), |call, pin| {
            let Some(target) = call.target else { return Clearance::Go };
            match pin.map_or_else(|| schedule.reach(&outlook, target, views), Pinning::Possible) {
                Pinning::Possible(reached) => {
                    pin.get_or_insert_with(|| schedule.pin(reached));
                    if schedule.has_arrived(reached) { Clearance::Go } else { Clearance::Wait }
                }
                Pinning::Later => Clearance::Wait,
                Pinning::Never => Clearance::Drop,
            }
        });
        schedule.transfer(&mut self.outbox, link.message_room(), scene.world.tick);
        self.outbox.grant(link.message_room());
        self.draft(scene, link, draft)
    }

    /// Drafts the tick's state.
    pub fn draft(&mut self, scene: &Scene, link: &Link, draft: &mut Draft) -> Choice {
        let (outlook, schedule) = (scene.outlook(&self.interest), &mut self.schedule);
        schedule.withdraw(&mut self.state);

        let is_recheck = std::mem::take(&mut self.owes_ranking);
        let delay = link.round_trip().filter(|_| !draft.is_optimistic());
        let terms = Terms {
            room: Cost::bytes(link.room()),
            priority: scene.policy.priority,
            baseline_delay: scene.world.protocol.rate().ticks(delay.unwrap_or_default()),
            rests: link.rests(scene.world.tick),
            is_recheck,
        };
        let choice = schedule.choose(&outlook, &terms, &mut self.state, draft);
        draft.seal(link.config.max_packet_size(), terms.room);
        choice
    }

    pub fn post(&mut self, scene: &mut Scene, call: &Call, workspace: &mut Workspace) -> Posting {
        self.interest.prepare(scene.world, scene.profile);
        let is_reliable = call.kind(&scene.world.protocol).config.reliable;
        let pinning = call.target.map(|target| {
            self.schedule.reach(&scene.outlook(&self.interest), target, &mut workspace.views)
        });
        let pin = match pinning {
            Some(Pinning::Never) => return Posting::NotRelevant,
            _ if !self.outbox.has_room(call, usize::MAX) => return Posting::QueueFull,
            Some(Pinning::Possible(pin)) if is_reliable => Some(self.schedule.pin(pin)),
            _ => None,
        };
        self.outbox.push(call.clone(), scene.world.tick, pin);
        Posting::Queued
    }

    /// `tick` is the next to be sent. The state stream learns of it when it [catches up](Self::catch_up).
    pub fn settle(&mut self, seq: Seq, fate: Fate, tick: Tick) {
        self.fates.push((seq, fate));
        self.outbox.settle(seq, fate, |pin| self.schedule.unpin(pin, tick));
    }

    /// Whether a loss has yet to take back what the peer was thought to have.
    pub fn has_lost(&self) -> bool {
        self.fates.iter().any(|&(_, fate)| fate == Fate::Lost)
    }

    /// Folds the settled packets into history, which must be done before anything is sent. It is half
    /// of a feed's work, so a server leaves it to the tick, and the tick's threads.
    pub fn catch_up(&mut self, workspace: &mut Workspace) {
        for (seq, fate) in self.fates.drain(..) {
            let report = |receipt: &_, outcome| self.schedule.settle(receipt, outcome);
            self.state.settle(seq, fate, &mut workspace.draft, report);
        }
    }

    /// Starts again from a client that has nothing but its levels.
    pub fn restart(&mut self, levels: impl Iterator<Item = LevelId>) {
        self.state.restart();
        self.fates.clear();
        (self.schedule, self.interest) = Default::default();
        self.entered = levels.collect();
        self.entered.sort_unstable();
    }

    pub fn enter_level(&mut self, level: LevelId) {
        if !self.entered.contains(&level) {
            self.entered.push(level);
        }
    }

    pub fn request(&mut self, world: &World, profile: &mut Profile, id: NetId, field: usize) {
        profile.reviewed.extend(self.schedule.request(world, id, field));
    }
}
