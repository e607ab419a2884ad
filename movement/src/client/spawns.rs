//! The spawns of a predictor's moves, from the event that predicts each until its actor can be drawn.

use std::time::Duration;

use tickwire_replication::{NetId, Time};

use crate::{
    predictions::{Prediction, Source},
    simulation::{MoveNumber, Simulation},
    spawn::{SpawnKey, SpawnTracker},
};

/// How long a confirmed spawn is drawn beyond the back time, if its actor has not come by then.
const ACTOR_WAIT: Duration = Duration::from_millis(300);

/// A spawn that the client draws by itself.
struct Preview<E> {
    key: SpawnKey,
    event: E,
    born: Time,
    /// Whether the server's move had the event too, so that the server will say what became of it.
    is_on_server: bool,
    /// Its actor, and when the client heard of that.
    confirmed: Option<(NetId, Time)>,
}

pub(super) struct SpawnPreviews<S: Simulation> {
    pub tracker: SpawnTracker,
    previews: Vec<Preview<S::Event>>,
    /// The time of the present frame.
    pub now: Time,
}

impl<S: Simulation> SpawnPreviews<S> {
    pub fn new() -> Self {
        Self { tracker: SpawnTracker::new(), previews: Vec::new(), now: Time::ZERO }
    }

    /// Takes the events of a move that `actor` has made for the first time.
    pub fn predict(
        &mut self,
        actor: NetId,
        number: MoveNumber,
        events: &[S::Event],
        simulation: &S,
    ) {
        let spawning = events.iter().filter(|event| is_spawn(simulation, event));
        for (count, event) in (0..).zip(spawning.cloned()) {
            let key = SpawnKey::new(actor.into(), number.0, count);
            self.tracker.predict(key);
            self.previews.push(Preview {
                key,
                event,
                born: self.now,
                is_on_server: false,
                confirmed: None,
            });
        }
    }

    /// The server's move `number` had `event`.
    pub fn on_server_event(&mut self, number: MoveNumber, event: &S::Event, simulation: &S) {
        let mut unmatched =
            self.previews.iter_mut().filter(|it| !it.is_on_server && it.key.step() == number.0);
        if let Some(preview) = unmatched.next().filter(|_| is_spawn(simulation, event)) {
            preview.is_on_server = true;
        }
    }

    /// The server has sent all events of the moves up to `last`.
    pub fn on_answered(&mut self, last: MoveNumber) {
        self.cancel(|preview| !preview.is_on_server && preview.key.step() <= last.0);
    }

    /// The server's game has made `actor` for a spawn, or none.
    pub fn on_server_spawn(&mut self, key: SpawnKey, actor: Option<NetId>) {
        let Some(actor) = actor else { return self.cancel(|preview| preview.key == key) };
        self.tracker.confirm(key, actor);
        for preview in self.previews.iter_mut().filter(|preview| preview.key == key) {
            preview.confirmed.get_or_insert((actor, self.now));
        }
    }

    /// The server will say no more.
    pub fn on_connection_end(&mut self) {
        self.cancel(|_| true);
    }

    /// Where to draw each spawn now. Those whose actors must have come by now are dropped.
    pub fn draw(
        &mut self,
        back_time: Duration,
        simulation: &S,
    ) -> impl Iterator<Item = Prediction> {
        let now = self.now;
        self.previews.retain(|it| {
            it.confirmed.is_none_or(|(_, time)| now.since(time) <= back_time + ACTOR_WAIT)
        });
        self.previews.iter().map(move |preview| Prediction {
            actor: preview.confirmed.map(|(actor, _)| actor),
            pose: simulation.spawn_pose(&preview.event, now.since(preview.born)),
            ..Prediction::new(preview.key.into(), Source::Preview)
        })
    }

    fn cancel(&mut self, has_failed: impl Fn(&Preview<S::Event>) -> bool) {
        for preview in self.previews.extract_if(.., |it| it.confirmed.is_none() && has_failed(it)) {
            self.tracker.cancel(|key| key == preview.key);
        }
    }
}

/// Whether an event spawns an actor.
pub(crate) fn is_spawn<S: Simulation>(simulation: &S, event: &S::Event) -> bool {
    simulation.spawn_pose(event, Duration::ZERO).is_some()
}
