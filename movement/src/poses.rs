//! [`Poses`]: where to draw everything, whether it is predicted or interpolated.

mod drawn;
mod entry;

use std::collections::{BTreeMap, HashMap};

use tickwire_replication::{Actor, Client, Moment, NetId, Time};

pub use self::drawn::Drawn;
use self::entry::Entry;
use crate::{
    client::stream::ClientStream,
    collision::queries::Collision,
    error::MoveError,
    limits::MAX_ATTACHMENT_DEPTH,
    placement::{Base, Placed, Placement},
    pose::Pose,
    predictions::{Prediction, Predictions},
    remote::handover::actor_of,
    rollback::stream::RollbackStream,
    spawn::BodyKey,
    wire::section::MoveSection,
};

/// Where to draw each actor that is or has a `T`, and each that the client predicts or has spawned.
///
/// What the client predicts, in either way, is drawn as predicted, and the rest is interpolated. An
/// actor that changes from one to the other is blended, and one that is attached moves with its parent.
///
/// ```
/// # use tickwire_movement::*;
/// # use tickwire_replication::{harness::*, *};
/// let protocol = Protocol::builder().actor::<Placement>().build()?;
/// let mut harness = Harness::new(Server::new(&protocol), 0);
/// let peer = harness.join(Conditions::new())?;
/// let barrel = harness.server_mut().spawn(Placement::at(Pose::at([3.0, 0.0, 0.0])))?;
/// harness.run(10);
///
/// let mut poses = Poses::<Placement>::new();
/// poses.update(harness.now(), harness.client(peer), &())?;
/// assert_eq!(poses.get(barrel).unwrap().position(), [3.0, 0.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Poses<T = Placement> {
    entries: BTreeMap<BodyKey, Entry<T>>,
    /// The key of each actor that has an entry, and of its `T`.
    keys: HashMap<NetId, BodyKey>,
    moment: Option<Moment>,
}

impl<T: Placed> Default for Poses<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Placed> Poses<T> {
    /// With nothing to draw until the first update.
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), keys: HashMap::new(), moment: None }
    }

    /// Works out the poses at `now`. Call it once a frame, after the client's predictors have been
    /// updated. `world` has the moving bodies that actors may stand on, or is `&()`.
    pub fn update<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        world: &W,
    ) -> Result<(), MoveError> {
        self.update_among(now, client, world, client.drawn::<T>(now))
    }

    /// Like [`update`](Self::update), for a game that draws most `T`s in another way. Beside what is
    /// predicted, it takes up only these `objects`, which must be among those that `Client::drawn` lists.
    pub fn update_among<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        world: &W,
        objects: impl IntoIterator<Item = Actor<T>>,
    ) -> Result<(), MoveError> {
        let has_rollback = client.sections::<MoveSection<RollbackStream>>().next().is_some();
        if has_rollback && !client.protocol().has_type::<T>() {
            return Err(MoveError::WrongPoses(std::any::type_name::<T>()));
        }
        self.moment = predictions_of(client).find_map(|it| it.moment).or(client.render_time(now));
        let predictions = || predictions_of(client).flat_map(|it| &it.bodies);
        self.entries.values_mut().for_each(Entry::begin_frame);
        predictions().for_each(|&prediction| self.list_prediction(prediction, now));
        objects.into_iter().for_each(|object| self.list_object(object, client, now));
        self.entries.retain(|_, entry| entry.stays_listed(client));
        self.keys.retain(|_, key| self.entries.contains_key(key));

        // An actor may turn out to be a spawn that is drawn already, and must not be drawn twice.
        let unconfirmed = || predictions().filter(|prediction| prediction.actor.is_none());
        let (has_unconfirmed, has_overdue) =
            (unconfirmed().count() > 0, unconfirmed().any(|it| it.is_overdue));
        let mut attached = Vec::new();
        for (&key, entry) in &mut self.entries {
            let may_be_spawn =
                has_overdue || (has_unconfirmed && entry.actor.is_some_and(|it| client.owns(it)));
            match entry.locate(
                now,
                client,
                (world, self.moment.unwrap_or_default()),
                may_be_spawn,
            )? {
                Some(target) if target.parent.is_some() => attached.push((key, target)),
                Some(target) => entry.draw(now, target, Pose::IDENTITY),
                None => {}
            }
        }
        for _ in 0..MAX_ATTACHMENT_DEPTH {
            let with_parent = |&(key, target): &(BodyKey, entry::Target)| {
                Some((key, target, self.get(target.parent?)?))
            };
            let ready: Vec<_> = attached.iter().filter_map(with_parent).collect();
            attached.retain(|attached| with_parent(attached).is_none());
            for (key, target, parent) in ready {
                self.entries.entry(key).and_modify(|entry| entry.draw(now, target, parent));
            }
        }
        Ok(())
    }

    /// Where to draw an actor, its `T` or a predicted spawn, unless it is not there in this frame.
    pub fn get(&self, actor: impl Into<BodyKey>) -> Option<Pose> {
        let key = match actor.into() {
            BodyKey::Actor(id) => *self.keys.get(&id)?,
            key => key,
        };
        Some(self.entries.get(&key)?.drawn(key)?.pose)
    }

    /// All that there is to draw, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = Drawn> {
        self.entries.iter().filter_map(|(&key, entry)| entry.drawn(key))
    }

    /// The moment at which to draw the world's moving bodies, so that riders stay on them.
    pub fn moment(&self) -> Option<Moment> {
        self.moment
    }

    fn list_prediction(&mut self, prediction: Prediction, now: Time) {
        // A spawn that was interpolated before it was predicted keeps the key that it had then.
        let known = prediction.actor.and_then(|actor| self.keys.get(&actor).copied());
        let key =
            known.filter(|_| !self.entries.contains_key(&prediction.key)).unwrap_or(prediction.key);
        if let Some(known) = known.filter(|&known| known != key) {
            self.entries.remove(&known);
            self.keys.retain(|_, key| *key != known);
        }
        self.keys.extend(prediction.actor.map(|actor| (actor, key)));
        let entry = self.entries.entry(key).or_insert_with(|| Entry::new(now));
        (entry.actor, entry.prediction) = (prediction.actor, Some(prediction));
    }

    fn list_object(&mut self, object: Actor<T>, client: &Client, now: Time) {
        let id = object.id();
        let key = self.keys.get(&id).copied().unwrap_or_else(|| {
            // A subobject says where its actor is, unless it is attached to that, or another one does.
            let actor = actor_of(id, client);
            let is_attached =
                client.get(object).is_ok_and(|it| it.placement().base() == Base::Actor(actor));
            let key = self.keys.get(&actor).copied().unwrap_or(actor.into());
            let is_taken = self.entries.get(&key).is_some_and(Entry::has_object);
            let (actor, key) = if is_attached || is_taken { (id, id.into()) } else { (actor, key) };
            self.keys.extend([(id, key), (actor, key)]);
            self.entries.entry(key).or_insert_with(|| Entry::new(now)).actor = Some(actor);
            key
        });
        self.entries.entry(key).and_modify(|entry| entry.set_object(object));
    }
}

/// What each of a client's predictors draws.
fn predictions_of(client: &Client) -> impl Iterator<Item = &Predictions> {
    let of_predictors = client
        .sections::<MoveSection<ClientStream>>()
        .filter_map(|(_, it)| it.stream.predictions());
    let of_rollback = client
        .sections::<MoveSection<RollbackStream>>()
        .filter_map(|(_, it)| it.stream.predictions());
    of_predictors.chain(of_rollback)
}
