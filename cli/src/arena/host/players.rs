//! The players' characters, and what they carry.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::DVec3;
use tickwire::{OwnerLeft, movement::MoveServer, prelude::*};

use super::world::{Body, Kind, Turn};
use crate::{
    arena::game::{
        Game,
        actors::{Gift, Inventory, Player, Weapon, WeaponKind},
        fighter::{Fighter, FighterState},
        figure::Figure,
    },
    trace::printable,
};

const FULL_HEALTH: u8 = 100;
const FULL_RIFLE: u8 = 30;
const FULL_LAUNCHER: u8 = 2;

/// A player's actor and its static subobjects.
#[derive(Clone, Copy)]
pub struct Pawn {
    pub client: ClientId,
    pub actor: Actor<Player>,
    pub figure: Actor<Figure>,
    pub inventory: Actor<Inventory>,
    /// Where its feet were when it was last published.
    pub position: DVec3,
}

struct Seat {
    name: String,
    pawn: Option<Pawn>,
}

pub struct Players {
    pub moves: MoveServer<Fighter>,
    seats: BTreeMap<ClientId, Seat>,
    /// The moves and the corrections of those who have left.
    departed: [u64; 2],
}

impl Players {
    pub fn new(game: &Game) -> Result<Self> {
        let moves = MoveServer::new(&game.movement, &game.protocol)?;
        Ok(Self { moves, seats: BTreeMap::new(), departed: [0; 2] })
    }

    pub fn seat(&mut self, client: ClientId, name: String) {
        self.seats.insert(client, Seat { name, pawn: None });
    }

    /// A client that has come back still has its pawn.
    pub fn spawn(&mut self, client: ClientId, turn: &mut Turn) -> Result<()> {
        let Some(seat) = self.seats.get_mut(&client).filter(|seat| seat.pawn.is_none()) else {
            return Ok(());
        };
        let (start, server) = (turn.map.free_spot(turn.map.yard(), turn.random), &mut *turn.server);
        // Once the match is over the world must not change, so a player who leaves then stays in it.
        let player = Player { name: seat.name.clone(), health: FULL_HEALTH, score: 0 };
        let actor =
            server.spawn_with(player, |player| player.when_owner_leaves(OwnerLeft::Keep))?;
        let state = FighterState::new(turn.game.character().spawn(start.into()));
        self.moves.insert(server, actor, state, client)?;
        server.set_viewers(client, &[Viewer::following(actor)])?;

        let pawn = Pawn {
            client,
            actor,
            figure: server.subobject(actor)?,
            inventory: server.subobject(actor)?,
            position: start,
        };
        seat.pawn = Some(pawn);
        pawn.receive(Gift::Bullets, server).map(drop)
    }

    /// Returns whether the client had a seat.
    pub fn unseat(&mut self, client: ClientId, server: &mut Server) -> Result<bool> {
        let Some(seat) = self.seats.remove(&client) else { return Ok(false) };
        if let Some(pawn) = seat.pawn {
            self.departed = self.counted_in(self.departed, &pawn);
            server.despawn(pawn.actor)?;
        }
        Ok(true)
    }

    /// Copies each character to the subobject that other clients draw it from.
    pub fn publish(&mut self, turn: &mut Turn) -> Result<()> {
        let (character, scene) = (turn.game.character(), &turn.map.scene);

        for pawn in self.seats.values_mut().flat_map(|seat| &mut seat.pawn) {
            let body = &self.moves.state(pawn.actor)?.body;
            if let Some(figure) = Figure::of(character, body, scene, turn.server.next_tick()) {
                turn.server.set(pawn.figure, &figure)?;
                pawn.position = figure.in_world.into();
            }
        }
        Ok(())
    }

    /// Stops every character where it is.
    pub fn freeze(&mut self, turn: &mut Turn) -> Result<()> {
        for pawn in self.seats.values().flat_map(|seat| &seat.pawn) {
            self.moves.edit(pawn.actor, |state| {
                state.is_frozen = true;
                state.body.set_velocity([0.0; 3]);
            })?;
        }
        self.publish(turn)
    }

    /// A victim with no health left starts again elsewhere, without its launcher.
    pub fn hurt(&mut self, victim: Pawn, by: NetId, damage: u8, turn: &mut Turn) -> Result<()> {
        let player = turn.server.get_mut(victim.actor)?;
        player.health = player.health.saturating_sub(damage);
        if player.health > 0 {
            return Ok(());
        }
        player.health = FULL_HEALTH;
        // A rocket may outlive its shooter.
        if by != victim.actor.id()
            && let Ok(shooter) = turn.server.get_mut::<Player>(by)
        {
            shooter.score += 1;
        }
        let (spot, character) =
            (turn.map.free_spot(turn.map.yard(), turn.random), turn.game.character());
        self.moves.teleport(turn.server, victim.actor, |state| {
            character.teleport(&mut state.body, spot.into());
        })?;
        turn.tally.respawns += 1;
        victim.drop_launcher(turn.server)?;
        victim.receive(Gift::Bullets, turn.server).map(drop)
    }

    pub fn pawns(&self) -> impl Iterator<Item = Pawn> {
        self.seats.values().filter_map(|seat| seat.pawn)
    }

    pub fn pawn_of(&self, client: ClientId) -> Option<Pawn> {
        self.seats.get(&client)?.pawn
    }

    /// Safe to print.
    pub fn name_of(&self, client: ClientId) -> Option<String> {
        self.seats.get(&client).map(|seat| printable(&seat.name))
    }

    /// The actor and the name of each player that has a pawn.
    pub fn names(&self) -> impl Iterator<Item = (NetId, String)> {
        self.seats.values().filter_map(|seat| Some((seat.pawn?.actor.id(), seat.name.clone())))
    }

    pub fn riders(&self) -> usize {
        self.moves.states().filter(|(_, state)| state.body.base().is_some()).count()
    }

    /// Those of every player so far.
    pub fn moves_and_corrections(&self) -> [u64; 2] {
        self.pawns().fold(self.departed, |counts, pawn| self.counted_in(counts, &pawn))
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let body = |it: Pawn| Body { id: it.actor.id(), kind: Kind::Player, position: it.position };
        self.pawns().map(body)
    }

    fn counted_in(&self, [moves, corrections]: [u64; 2], pawn: &Pawn) -> [u64; 2] {
        let stats = self.moves.stats(pawn.actor).unwrap_or_default();
        [moves + stats.moves, corrections + stats.corrections]
    }
}

impl Pawn {
    /// Returns whether the player had a use for it.
    pub fn receive(&self, gift: Gift, server: &mut Server) -> Result<bool> {
        let (kind, ammunition) = match gift {
            Gift::Health => {
                let is_hurt = server.get(self.actor)?.health < FULL_HEALTH;
                server.get_mut(self.actor)?.health = FULL_HEALTH;
                return Ok(is_hurt);
            }
            Gift::Bullets => (WeaponKind::Rifle, FULL_RIFLE),
            Gift::Launcher => (WeaponKind::Launcher, FULL_LAUNCHER),
        };
        if let Some(weapon) = server.get(self.inventory)?.slot(kind) {
            let before = std::mem::replace(&mut server.get_mut(weapon)?.ammunition, ammunition);
            return Ok(before < ammunition);
        }
        let weapon = Some(server.add_subobject(self.inventory, Weapon { kind, ammunition })?.id());
        let inventory = server.get_mut(self.inventory)?;
        match kind {
            WeaponKind::Rifle => inventory.rifle = weapon,
            WeaponKind::Launcher => inventory.launcher = weapon,
        }
        inventory.in_hand = weapon;
        Ok(true)
    }

    /// Returns whether there was a round to spend.
    pub fn spend_round(&self, kind: WeaponKind, server: &mut Server) -> Result<bool> {
        let Some(weapon) = server.get(self.inventory)?.slot(kind) else { return Ok(false) };
        let Some(left) = server.get(weapon)?.ammunition.checked_sub(1) else { return Ok(false) };
        server.get_mut(weapon)?.ammunition = left;
        server.get_mut(self.inventory)?.in_hand = Some(weapon.id());
        if kind == WeaponKind::Launcher && left == 0 {
            self.drop_launcher(server)?;
        }
        Ok(true)
    }

    fn drop_launcher(&self, server: &mut Server) -> Result<()> {
        let inventory = server.get_mut(self.inventory)?;
        inventory.in_hand = inventory.rifle;
        Ok(inventory.launcher.take().map_or(Ok(()), |launcher| server.despawn(launcher))?)
    }
}
