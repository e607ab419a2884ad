//! A server and its players on the harness, at 60 ticks a second.

use std::time::Duration;

use tickwire_movement::{collision::Collision, rollback::*, *};
use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

use crate::rink::Rink;

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn link(round_trip: u64) -> Conditions {
    Conditions::new().round_trip(ms(round_trip))
}

pub fn rough_link() -> Conditions {
    link(100).jitter(ms(10)).loss(0.05)
}

pub struct Player<S: SharedSimulation> {
    pub peer: Peer,
    pub id: ClientId,
    pub rollback: RollbackClient<S>,
    pub poses: Poses<S::State>,
    pub events: Vec<PredictedBodyEvent<S::Event>>,
    pub spawns: Vec<PredictedSpawn>,
    /// How far each correction has moved the player's own body.
    pub corrections: Vec<f64>,
    /// What each frame has drawn.
    pub frames: Vec<Vec<Drawn>>,
}

impl<S: SharedSimulation> Player<S> {
    /// The positions at which a body was drawn.
    pub fn path(&self, body: impl Into<BodyKey>) -> Vec<[f64; 3]> {
        let key = body.into();
        let is_it =
            |drawn: &&Drawn| drawn.key == key || drawn.actor.map(BodyKey::Actor) == Some(key);
        self.frames
            .iter()
            .filter_map(|frame| frame.iter().find(is_it))
            .map(|it| it.pose.position())
            .collect()
    }

    pub fn count_events(&self, event: S::Event, stage: EventStage) -> usize {
        self.events.iter().filter(|it| it.event == event && it.stage == stage).count()
    }
}

pub struct Rig<S: SharedSimulation = Rink> {
    pub harness: Harness,
    pub settings: Rollback<S>,
    pub bodies: RollbackServer<S>,
    pub players: Vec<Player<S>>,
    pub server_events: Vec<BodyEvent<S>>,
    pub frame_rate: f64,
}

impl<S: SharedSimulation> Rig<S> {
    pub fn with(settings: Rollback<S>, seed: u64) -> Self {
        let protocol = settings.register(Protocol::builder().tick_rate(60)).build().unwrap();
        let config = ServerConfig::new().resumption(ms(10_000), [7; 16]);
        let harness = Harness::new(Server::with_config(&protocol, config), seed);
        let bodies = RollbackServer::new(&settings, &protocol).unwrap();
        Self {
            harness,
            settings,
            bodies,
            players: Vec::new(),
            server_events: Vec::new(),
            frame_rate: 60.0,
        }
    }

    pub fn server(&mut self) -> &mut Server {
        self.harness.server_mut()
    }

    pub fn spawn(&mut self, state: S::State) -> Actor<S::State> {
        self.bodies.spawn(self.harness.server_mut(), state).unwrap()
    }

    /// Adds a player without a body, and returns its index.
    pub fn join(&mut self, conditions: Conditions) -> usize {
        let peer = self.harness.join(conditions).unwrap();
        let id = self.harness.client_id(peer).unwrap();
        let rollback =
            RollbackClient::new(&self.settings, self.harness.server().protocol()).unwrap();
        let (poses, events, spawns, corrections, frames) = Default::default();
        self.players.push(Player {
            peer,
            id,
            rollback,
            poses,
            events,
            spawns,
            corrections,
            frames,
        });
        self.players.len() - 1
    }

    /// Adds a player in a new body.
    pub fn join_in(&mut self, conditions: Conditions, state: S::State) -> Actor<S::State> {
        let (index, body) = (self.join(conditions), self.spawn(state));
        self.possess(index, body);
        body
    }

    pub fn possess(&mut self, index: usize, seat: impl Into<Seat>) {
        self.bodies.possess(self.harness.server_mut(), self.players[index].id, seat).unwrap();
    }

    pub fn set_link(&mut self, index: usize, link: Conditions) {
        self.harness.set_conditions(self.players[index].peer, link.clone(), link);
    }

    pub fn state(&self, body: Actor<S::State>) -> S::State {
        self.harness.server().get(body).unwrap().clone()
    }

    pub fn stats(&self, index: usize) -> RollbackStats {
        self.players[index].rollback.stats()
    }

    /// Runs ticks in a world. `input` is given a player's index and its own body.
    pub fn run_in(
        &mut self,
        (world, scene): (&S::World<'_>, &dyn Collision),
        ticks: u64,
        mut input: impl FnMut(usize, &S::State) -> S::Input,
    ) {
        for _ in 0..ticks {
            self.bodies.update(self.harness.now(), self.harness.server_mut(), world).unwrap();
            self.server_events.extend(std::iter::from_fn(|| self.bodies.poll_event()));
            self.harness.tick_with_frames(self.frame_rate, |peer, client, now| {
                let is_it = |(_, it): &(usize, &mut Player<S>)| it.peer == peer;
                let Some((index, player)) = self.players.iter_mut().enumerate().find(is_it) else {
                    return;
                };
                let replays = player.rollback.stats().replays;
                player.rollback.update(now, client, world, |own| input(index, own)).unwrap();
                assert!(player.rollback.stats().replays <= replays + 1);
                player.poses.update(now, client, scene).unwrap();
                player.frames.push(player.poses.iter().collect());
                player.events.extend(std::iter::from_fn(|| player.rollback.poll_event()));
                player.spawns.extend(std::iter::from_fn(|| player.rollback.poll_spawn()));
                player
                    .corrections
                    .extend(player.rollback.correction().map(|[old, new]| old.distance(&new)));
                while client.poll_event().is_some() {}
            });
            assert_eq!(self.harness.refusals(), []);
        }
    }

    /// Forgets what the players have drawn and been told.
    pub fn forget(&mut self) {
        self.server_events.clear();
        for player in &mut self.players {
            (player.events, player.spawns, player.corrections, player.frames) = Default::default();
        }
    }
}

impl Rig {
    pub fn new(seed: u64) -> Self {
        Self::with(Rollback::new(Rink), seed)
    }

    pub fn run(
        &mut self,
        ticks: u64,
        input: impl FnMut(usize, &crate::rink::Disc) -> crate::rink::Controls,
    ) {
        self.run_in((&(), &()), ticks, input);
    }

    pub fn idle(&mut self, ticks: u64) {
        self.run(ticks, |_, _| Default::default());
    }

    /// Lets all come to rest, and checks that each player predicts and draws what the server has.
    #[track_caller]
    pub fn assert_converges(&mut self) {
        self.idle(240);
        for player in &self.players {
            let predicted = player.rollback.bodies();
            assert_eq!(predicted.len(), self.bodies.predicted_by(player.id).len());
            for body in predicted {
                let (actor, client) =
                    (body.actor().unwrap().into(), self.harness.client(player.peer));
                assert_eq!(client.get(actor).unwrap(), self.state(actor));
            }
            for Drawn { actor, pose, .. } in player.poses.iter() {
                let truth = self.bodies.drawn(actor.unwrap(), self.harness.now()).unwrap();
                // A full set may lack a body that rests against one of its own.
                assert!(pose.distance(&truth) < 0.005, "{pose:?} for {truth:?}");
            }
        }
    }
}

/// The least and the most by which a coordinate changes from one frame to the next.
pub fn steps_of(path: &[[f64; 3]], axis: usize) -> (f64, f64) {
    let steps = path.windows(2).map(|pair| pair[1][axis] - pair[0][axis]);
    steps.fold((f64::MAX, f64::MIN), |(least, most), step| (least.min(step), most.max(step)))
}
