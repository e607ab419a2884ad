//! Compares each client with the server, once the world has settled.
//!
//! What a client should have is worked out here from the distances and the audiences. The library is
//! not asked, since it is what is being checked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tickwire::prelude::*;

use super::{step::ActorKind, world::World};
use crate::arena::game::{
    Game, LINGER, RANGE,
    actors::Phase,
    map::ground_distance,
    rpcs::ComparisonResult,
    world_dump::{ObjectDump, Redaction, WorldDump},
};
use crate::{arena::options::WorldOptions, detail};

/// How long the world must rest before the comparison. It covers the next recheck of relevancy, and the
/// half second after which a resting actor is exact.
const REST_SECONDS: f64 = 0.75;

/// Within this many metres of the edge of the range, quantisation decides whether a client has an actor.
const EDGE: f64 = 0.1;

/// The server waits for a client this long, and for the ticks in which its budget lets through
/// [`TIMEOUT_BYTES`].
const TIMEOUT_SECONDS: f64 = 30.0;
const TIMEOUT_BYTES: usize = 400_000;

/// The most differences that are described.
pub const MAX_EXAMPLES: usize = 10;

/// How many clients and objects were compared, and how they differed from the server.
#[derive(Clone, Default)]
pub struct Comparison {
    pub clients: usize,
    pub objects: usize,
    pub differences: usize,
    pub examples: Vec<String>,
}

pub struct ConvergenceCheck {
    pub comparison: Comparison,
    compared: BTreeSet<ClientId>,
    full_detail: Option<f64>,
    /// The ticks for which the world must still rest.
    rest_ticks_left: u64,
    /// The ticks for which the clients are still awaited.
    wait_ticks_left: u64,
}

/// What one client should have of an object.
struct Expectation {
    object: ObjectDump,
    is_optional: bool,
}

impl ConvergenceCheck {
    pub fn new(game: &Game, &WorldOptions { budget, full_detail, .. }: &WorldOptions) -> Self {
        Self {
            comparison: Comparison::default(),
            compared: BTreeSet::new(),
            full_detail,
            rest_ticks_left: game.ticks_in(LINGER.as_secs_f64() + REST_SECONDS),
            wait_ticks_left: game.ticks_in(TIMEOUT_SECONDS) + (TIMEOUT_BYTES / budget) as u64,
        }
    }

    /// Whether the world has rested long enough. Call it once a tick after the play.
    pub fn has_rested(&mut self, world: &World) -> bool {
        self.rest_ticks_left = self.rest_ticks_left.saturating_sub(world.is_at_rest().into());
        self.rest_ticks_left == 0
    }

    /// Whether every client has left, as each does once it has its result, or the wait has timed out.
    /// Call it once a tick after the world has settled.
    pub fn has_finished(&mut self, world: &World, server: &Server) -> bool {
        self.wait_ticks_left = self.wait_ticks_left.saturating_sub(1);
        if self.wait_ticks_left == 0 {
            for client in server.clients().filter(|&client| self.compared.insert(client)) {
                self.comparison.add_difference(
                    client,
                    world,
                    "never came to have the settled world",
                );
            }
        }
        self.wait_ticks_left == 0 || server.clients().next().is_none()
    }

    pub fn compare_client(
        &mut self,
        client: ClientId,
        dump: &WorldDump,
        world: &World,
        server: &mut Server,
    ) -> Result<()> {
        if !matches!(world.phase(), Phase::Settled(_)) {
            return Ok(());
        }
        let expected = expectations(client, world, server, self.full_detail)?;
        let mut differences = compare(expected, &dump.objects);
        let pawn = world.players.pawn_of(client);
        let truth = pawn.and_then(|pawn| world.players.moves.state(pawn.actor).ok());
        if dump.predicted.as_ref() != truth {
            differences.push(format!("predicts {:?}, not {truth:?}", dump.predicted));
        }
        // A client that dropped out before its result came sends its dump again, and counts once.
        if self.compared.insert(client) {
            self.comparison.clients += 1;
            self.comparison.objects += dump.objects.len();
            differences
                .iter()
                .for_each(|difference| self.comparison.add_difference(client, world, difference));
        }
        match server.send(client, &ComparisonResult { differences: differences.len() as u32 }) {
            // The client keeps sending dumps, and acks no result.
            Err(tickwire::Error::QueueFull { .. }) => Ok(server.kick(client, "too many RPCs")?),
            sent => Ok(sent?),
        }
    }
}

impl Comparison {
    fn add_difference(&mut self, client: ClientId, world: &World, difference: &str) {
        self.differences += 1;
        if self.examples.len() < MAX_EXAMPLES {
            let name = world.players.name_of(client).unwrap_or_default();
            self.examples.push(format!("{name} {difference}"));
        }
    }
}

fn expectations(
    client: ClientId,
    world: &World,
    server: &Server,
    full_detail: Option<f64>,
) -> Result<BTreeMap<NetId, Expectation>> {
    // A client without a pawn has no viewer, and so no actor is in its range.
    let eye = world.players.pawn_of(client).map(|pawn| pawn.position);
    let distance = |position| eye.map_or(f64::INFINITY, |eye| ground_distance(eye, position));
    let mut expected = BTreeMap::new();
    let mut expect = |id, is_owner, distance: f64| -> Result<()> {
        if distance <= RANGE + EDGE {
            let redaction = if is_owner { Redaction::ForOwner } else { Redaction::ForOthers };
            let object =
                ObjectDump::of(server, id, redaction).context("an object is of no known type")?;
            let factor = full_detail.map_or(1.0, |full| detail::error_factor(distance, full));
            let object = object.with_errors_times(factor);
            let is_optional = distance >= RANGE - EDGE;
            expected.insert(id, Expectation { object, is_optional });
        }
        Ok(())
    };
    expect(world.match_actor.id(), false, 0.0)?;
    for actor in world.positions().filter(|actor| actor.kind != ActorKind::Player) {
        expect(actor.id, false, distance(actor.position))?;
    }
    for pawn in world.players.pawns() {
        let inventory = server.get(pawn.inventory)?;
        let parts = [pawn.actor.id(), pawn.pose.id(), pawn.inventory.id()];
        for id in parts.into_iter().chain(inventory.rifle).chain(inventory.launcher) {
            expect(id, pawn.client == client, distance(pawn.position))?;
        }
    }
    Ok(expected)
}

fn compare(
    mut expected: BTreeMap<NetId, Expectation>,
    held: &[(NetId, ObjectDump)],
) -> Vec<String> {
    let mut differences = Vec::new();
    for (id, object) in held {
        match expected.remove(id).map(|expectation| expectation.object) {
            Some(truth) if truth.matches(object) => {}
            Some(truth) => differences.push(format!("has {id} as {object}, not {truth}")),
            None => differences.push(format!("should not have {id} {object}")),
        }
    }
    let missing = expected.iter().filter(|(_, expectation)| !expectation.is_optional);
    differences.extend(missing.map(|(id, it)| format!("lacks {id} {}", it.object)));
    differences
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::game::actors::{Ball, Door, Weapon, WeaponKind};

    fn object(value: impl Replicate, redaction: Redaction) -> ObjectDump {
        let mut server = Server::new(&Game::new(30.0).unwrap().protocol);
        let actor = server.spawn(value).unwrap();
        ObjectDump::of(&server, actor.id(), redaction).unwrap()
    }

    fn door(is_open: bool) -> ObjectDump {
        object(Door { position: [0.0; 3], is_open }, Redaction::None)
    }

    fn ball(x: f64, rotation: [f64; 4]) -> ObjectDump {
        let (position, still) = ([x, 0.0, 0.0], [0.0; 3]);
        object(Ball { position, rotation, velocity: still, spin: still }, Redaction::None)
    }

    fn differences(
        truth: Option<ObjectDump>,
        is_optional: bool,
        held: Option<ObjectDump>,
    ) -> Vec<String> {
        let id = NetId::dynamic(1);
        let expected = truth.map(|object| (id, Expectation { object, is_optional }));
        compare(expected.into_iter().collect(), &Vec::from_iter(held.map(|object| (id, object))))
    }

    #[test]
    fn a_missing_a_surplus_and_a_stale_object_are_each_named() {
        assert!(differences(Some(door(true)), false, None)[0].starts_with("lacks"));
        assert!(differences(None, false, Some(door(true)))[0].starts_with("should not have"));
        assert!(differences(Some(door(true)), false, Some(door(false)))[0].contains("true"));
        assert!(differences(Some(door(true)), false, Some(door(true))).is_empty());
    }

    #[test]
    fn an_object_on_the_edge_of_the_range_may_be_absent_but_not_wrong() {
        assert!(differences(Some(door(true)), true, None).is_empty());
        assert_eq!(differences(Some(door(true)), true, Some(door(false))).len(), 1);
    }

    #[test]
    fn only_quantisation_is_forgiven() {
        let (upright, tilted) = ([0.0, 0.0, 0.0, 1.0], [0.02, 0.0, 0.0, 1.0]);
        assert!(ball(1.004, upright).matches(&ball(1.0, upright.map(|part| -part))));
        assert!(!ball(1.006, upright).matches(&ball(1.0, upright)));
        assert!(!ball(1.0, tilted).matches(&ball(1.0, upright)));
    }

    #[test]
    fn ammunition_that_reached_another_player_is_a_difference() {
        let rifle =
            |redaction| object(Weapon { kind: WeaponKind::Rifle, ammunition: 7 }, redaction);
        assert!(rifle(Redaction::ForOwner).matches(&rifle(Redaction::None)));
        assert!(!rifle(Redaction::ForOthers).matches(&rifle(Redaction::None)));
    }
}
