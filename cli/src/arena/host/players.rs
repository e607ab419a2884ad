//! The players' characters, and what they carry.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::DVec3;
use tickwire::{OwnerLeft, movement::MoveServer, prelude::*};

use super::step::{ActorKind, ActorPosition, StepContext};
use crate::{
    arena::game::{
        Game,
        actors::{Inventory, PickupKind, Player, Weapon, WeaponKind},
        fighter::{Fighter, FighterState},
        player_pose::PlayerPose,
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
    pub pose: Actor<PlayerPose>,
    pub inventory: Actor<Inventory>,
    /// Where the character's feet were when its pose was last published.
    pub position: DVec3,
}

struct PlayerState {
    name: String,
    pawn: Option<Pawn>,
}

pub struct Players {
    pub moves: MoveServer<Fighter>,
    by_client: BTreeMap<ClientId, PlayerState>,
    /// The numbers of moves and of corrections of the players who have left.
    departed: [u64; 2],
}

impl Players {
    pub fn new(game: &Game) -> Result<Self> {
        let moves = MoveServer::new(&game.movement, &game.protocol)?;
        Ok(Self { moves, by_client: BTreeMap::new(), departed: [0; 2] })
    }

    pub fn add(&mut self, client: ClientId, name: String) {
        self.by_client.insert(client, PlayerState { name, pawn: None });
    }

    /// Gives a player a pawn, unless it has resumed and still has one.
    pub fn spawn(&mut self, client: ClientId, context: &mut StepContext) -> Result<()> {
        let Some(player) = self.by_client.get_mut(&client).filter(|player| player.pawn.is_none())
        else {
            return Ok(());
        };
        let (start, server) =
            (context.map.free_spot(context.map.play_area(), context.random), &mut *context.server);
        // Once the match is over the world must not change, so a player who leaves then stays in it.
        let value = Player { name: player.name.clone(), health: FULL_HEALTH, score: 0 };
        let actor = server.spawn_with(value, |actor| actor.when_owner_leaves(OwnerLeft::Keep))?;
        let state = FighterState::new(context.game.character().spawn(start.into()));
        self.moves.insert(server, actor, state, client)?;
        server.set_viewers(client, &[Viewer::following(actor)])?;

        let pawn = Pawn {
            client,
            actor,
            pose: server.subobject(actor)?,
            inventory: server.subobject(actor)?,
            position: start,
        };
        player.pawn = Some(pawn);
        pawn.receive(PickupKind::Bullets, server).map(drop)
    }

    /// Despawns a player's pawn. Returns whether the client was a player.
    pub fn remove(&mut self, client: ClientId, server: &mut Server) -> Result<bool> {
        let Some(player) = self.by_client.remove(&client) else { return Ok(false) };
        if let Some(pawn) = player.pawn {
            self.departed = self.add_counts(self.departed, &pawn);
            server.despawn(pawn.actor)?;
        }
        Ok(true)
    }

    /// Copies each character to the subobject that other clients draw it from.
    pub fn publish(&mut self, context: &mut StepContext) -> Result<()> {
        let (character, scene) = (context.game.character(), &context.map.scene);

        for pawn in self.by_client.values_mut().flat_map(|player| &mut player.pawn) {
            let body = &self.moves.state(pawn.actor)?.body;
            if let Some(pose) = PlayerPose::of(character, body, scene, context.server.next_tick()) {
                context.server.set(pawn.pose, &pose)?;
                pawn.position = pose.in_world.into();
            }
        }
        Ok(())
    }

    /// Stops every character where it is.
    pub fn freeze(&mut self, context: &mut StepContext) -> Result<()> {
        for pawn in self.by_client.values().flat_map(|player| &player.pawn) {
            self.moves.edit(pawn.actor, |state| {
                state.is_frozen = true;
                state.body.set_velocity([0.0; 3]);
            })?;
        }
        self.publish(context)
    }

    /// A victim with no health left starts again elsewhere, without its launcher.
    pub fn hurt(
        &mut self,
        victim: Pawn,
        by: NetId,
        damage: u8,
        context: &mut StepContext,
    ) -> Result<()> {
        let player = context.server.get_mut(victim.actor)?;
        player.health = player.health.saturating_sub(damage);
        if player.health > 0 {
            return Ok(());
        }
        player.health = FULL_HEALTH;
        // A rocket may outlive its shooter.
        if by != victim.actor.id()
            && let Ok(shooter) = context.server.get_mut::<Player>(by)
        {
            shooter.score += 1;
        }
        let (spot, character) = (
            context.map.free_spot(context.map.play_area(), context.random),
            context.game.character(),
        );
        self.moves.teleport(context.server, victim.actor, |state| {
            character.teleport(&mut state.body, spot.into());
        })?;
        context.counts.respawns += 1;
        victim.drop_launcher(context.server)?;
        victim.receive(PickupKind::Bullets, context.server).map(drop)
    }

    pub fn pawns(&self) -> impl Iterator<Item = Pawn> {
        self.by_client.values().filter_map(|player| player.pawn)
    }

    pub fn pawn_of(&self, client: ClientId) -> Option<Pawn> {
        self.by_client.get(&client)?.pawn
    }

    /// A player's name, made safe to print.
    pub fn name_of(&self, client: ClientId) -> Option<String> {
        self.by_client.get(&client).map(|player| printable(&player.name))
    }

    /// The actor and the name of each player that has a pawn.
    pub fn names(&self) -> impl Iterator<Item = (NetId, String)> {
        self.by_client
            .values()
            .filter_map(|player| Some((player.pawn?.actor.id(), player.name.clone())))
    }

    pub fn riders(&self) -> usize {
        self.moves.states().filter(|(_, state)| state.body.base().is_some()).count()
    }

    /// The numbers of moves and of corrections of every player so far.
    pub fn moves_and_corrections(&self) -> [u64; 2] {
        self.pawns().fold(self.departed, |counts, pawn| self.add_counts(counts, &pawn))
    }

    pub fn positions(&self) -> impl Iterator<Item = ActorPosition> {
        let body = |it: Pawn| ActorPosition {
            id: it.actor.id(),
            kind: ActorKind::Player,
            position: it.position,
        };
        self.pawns().map(body)
    }

    fn add_counts(&self, [moves, corrections]: [u64; 2], pawn: &Pawn) -> [u64; 2] {
        let stats = self.moves.stats(pawn.actor).unwrap_or_default();
        [moves + stats.moves, corrections + stats.corrections]
    }
}

impl Pawn {
    /// Applies a pickup. Returns whether the player had a use for it.
    pub fn receive(&self, pickup: PickupKind, server: &mut Server) -> Result<bool> {
        let (kind, ammunition) = match pickup {
            PickupKind::Health => {
                let is_hurt = server.get(self.actor)?.health < FULL_HEALTH;
                server.get_mut(self.actor)?.health = FULL_HEALTH;
                return Ok(is_hurt);
            }
            PickupKind::Bullets => (WeaponKind::Rifle, FULL_RIFLE),
            PickupKind::Launcher => (WeaponKind::Launcher, FULL_LAUNCHER),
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
