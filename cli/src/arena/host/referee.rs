//! Compares each client with the server, once the world has settled.
//!
//! What a client should have is worked out here from the distances and the audiences. The library is
//! not asked, since it is what is being checked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tickwire::prelude::*;

use super::{Kind, LINGER, World};
use crate::arena::game::{
    Game, RANGE,
    actors::Phase,
    calls::Verdict,
    holdings::{Blanks, Holdings, Object},
    map::ground_distance,
};

/// Covers the next recheck of relevancy, and the half second after which a resting actor is exact.
const QUIET_SECONDS: f64 = 0.75;

/// So near the edge of the range, quantisation decides whether a client has an actor.
const EDGE: f64 = 0.1;

/// The server waits for a client this long, and for the ticks in which its budget lets through
/// [`PATIENCE_BYTES`].
const PATIENCE_SECONDS: f64 = 30.0;
const PATIENCE_BYTES: usize = 400_000;

/// The most differences that are described.
pub const MAX_EXAMPLES: usize = 10;

#[derive(Clone, Default)]
pub struct Findings {
    pub clients: usize,
    pub objects: usize,
    pub differences: usize,
    pub examples: Vec<String>,
}

pub struct Referee {
    pub findings: Findings,
    judged: BTreeSet<ClientId>,
    /// The ticks for which the world must still rest.
    quiet: u64,
    /// The ticks for which the clients are still awaited.
    patience: u64,
}

/// What one client should have of an object.
struct Expectation {
    object: Object,
    is_optional: bool,
}

impl Referee {
    pub fn new(game: &Game, budget: usize) -> Self {
        Self {
            findings: Findings::default(),
            judged: BTreeSet::new(),
            quiet: game.ticks_in(LINGER.as_secs_f64() + QUIET_SECONDS),
            patience: game.ticks_in(PATIENCE_SECONDS) + (PATIENCE_BYTES / budget) as u64,
        }
    }

    /// Asked once a tick after the play.
    pub fn has_rested(&mut self, world: &World) -> bool {
        self.quiet = self.quiet.saturating_sub(world.is_at_rest().into());
        self.quiet == 0
    }

    /// Asked once a tick from then on. A client leaves when it has its verdict.
    pub fn has_finished(&mut self, world: &World, server: &Server) -> bool {
        self.patience = self.patience.saturating_sub(1);
        if self.patience == 0 {
            for client in server.clients().filter(|&client| self.judged.insert(client)) {
                self.findings.note(client, world, "never came to have the settled world");
            }
        }
        self.patience == 0 || server.clients().next().is_none()
    }

    pub fn judge(
        &mut self,
        client: ClientId,
        holdings: &Holdings,
        world: &World,
        server: &mut Server,
    ) -> Result<()> {
        if !matches!(world.phase(), Phase::Settled(_)) {
            return Ok(());
        }
        let mut differences = compare(expectations(client, world, server)?, &holdings.objects);
        let pawn = world.players.pawn_of(client);
        let truth = pawn.and_then(|pawn| world.players.moves.state(pawn.actor).ok());
        if holdings.predicted.as_ref() != truth {
            differences.push(format!("predicts {:?}, not {truth:?}", holdings.predicted));
        }
        // One that dropped out before its verdict came asks again, and counts once.
        if self.judged.insert(client) {
            self.findings.clients += 1;
            self.findings.objects += holdings.objects.len();
            differences.iter().for_each(|difference| self.findings.note(client, world, difference));
        }
        match server.send(client, &Verdict { differences: differences.len() as u32 }) {
            // It asks without end, and reads no answer.
            Err(tickwire::Error::QueueFull { .. }) => Ok(server.kick(client, "too many calls")?),
            sent => Ok(sent?),
        }
    }
}

impl Findings {
    fn note(&mut self, client: ClientId, world: &World, difference: &str) {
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
) -> Result<BTreeMap<NetId, Expectation>> {
    // A client without a pawn has no viewer, and so no actor is in its range.
    let eye = world.players.pawn_of(client).map(|pawn| pawn.position);
    let distance = |position| eye.map_or(f64::INFINITY, |eye| ground_distance(eye, position));
    let mut expected = BTreeMap::new();
    let mut expect = |id, is_owner, distance: f64| -> Result<()> {
        if distance <= RANGE + EDGE {
            let blanks = if is_owner { Blanks::ForOwner } else { Blanks::ForOthers };
            let object = Object::of(server, id, blanks).context("an object is of no known type")?;
            let is_optional = distance >= RANGE - EDGE;
            expected.insert(id, Expectation { object, is_optional });
        }
        Ok(())
    };
    expect(world.contest.id(), false, 0.0)?;
    for body in world.bodies().filter(|body| body.kind != Kind::Player) {
        expect(body.id, false, distance(body.position))?;
    }
    for pawn in world.players.pawns() {
        let inventory = server.get(pawn.inventory)?;
        let parts = [pawn.actor.id(), pawn.figure.id(), pawn.inventory.id()];
        for id in parts.into_iter().chain(inventory.rifle).chain(inventory.launcher) {
            expect(id, pawn.client == client, distance(pawn.position))?;
        }
    }
    Ok(expected)
}

fn compare(mut expected: BTreeMap<NetId, Expectation>, held: &[(NetId, Object)]) -> Vec<String> {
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

    fn object(value: impl Replicate, blanks: Blanks) -> Object {
        let mut server = Server::new(&Game::new(30.0).unwrap().protocol);
        let actor = server.spawn(value).unwrap();
        Object::of(&server, actor.id(), blanks).unwrap()
    }

    fn door(is_open: bool) -> Object {
        object(Door { position: [0.0; 3], is_open }, Blanks::None)
    }

    fn ball(x: f64, rotation: [f64; 4]) -> Object {
        let (position, still) = ([x, 0.0, 0.0], [0.0; 3]);
        object(Ball { position, rotation, velocity: still, spin: still }, Blanks::None)
    }

    fn differences(truth: Option<Object>, is_optional: bool, held: Option<Object>) -> Vec<String> {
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
        let rifle = |blanks| object(Weapon { kind: WeaponKind::Rifle, ammunition: 7 }, blanks);
        assert!(rifle(Blanks::ForOwner).matches(&rifle(Blanks::None)));
        assert!(!rifle(Blanks::ForOthers).matches(&rifle(Blanks::None)));
    }
}
