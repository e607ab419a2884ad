//! naia's server.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use naia_server::{
    ConnectEvent, DisconnectEvent, ErrorEvent, RoomKey, Server, ServerConfig, UserKey,
    transport::Socket,
};
use naia_shared::Protocol;

use super::{
    clock::set_clock,
    gameplay,
    model::{Model, wire_id},
    socket::{Queues, client_at},
    world::{Entity, World},
};
use crate::{
    ends::{Outbox, Packet, ServerEnd, Setup, WireId},
    gameplay::{Gear, Rpc},
};

pub struct NaiaServer<S> {
    model: Arc<dyn Model<S>>,
    server: Server<Entity>,
    world: World,
    socket: Queues,
    /// It holds every actor. With culling it holds no users, and each is given its actors one by
    /// one, so that the server keeps nothing for the others.
    room: RoomKey,
    is_culling: bool,
    users: Vec<Option<UserKey>>,
    rpcs: VecDeque<(UserKey, Rpc)>,
}

impl<S> NaiaServer<S> {
    pub fn new(model: Arc<dyn Model<S>>, protocol: Protocol, setup: Setup) -> Self {
        let mut config = ServerConfig { require_auth: false, ..ServerConfig::default() };
        config.connection.bandwidth.target_bytes_per_sec =
            setup.budget.map_or(u32::MAX, |bytes| (bytes as f64 * setup.tick_rate) as u32);
        let (mut server, socket) = (Server::new(config, protocol), Queues::default());
        server.listen(Box::new(socket.clone()) as Box<dyn Socket>);
        Self {
            model,
            room: server.create_room().key(),
            server,
            world: World::default(),
            socket,
            is_culling: setup.cull_distance.is_some(),
            users: vec![None; setup.clients],
            rpcs: VecDeque::new(),
        }
    }

    fn take_events(&mut self) -> Result<()> {
        let mut events = self.server.take_world_events();
        if let Some(error) = events.read::<ErrorEvent>().next() {
            bail!("the server failed: {error}");
        }
        if events.has::<DisconnectEvent>() {
            bail!("a client has left");
        }
        for user in events.read::<ConnectEvent>() {
            self.users[client_at(&self.server.user(&user).address())] = Some(user);
            if !self.is_culling {
                self.server.room_mut(&self.room).add_user(&user);
            }
        }
        gameplay::read_from_clients(&mut events, &mut self.rpcs);
        Ok(())
    }
}

impl<S> ServerEnd<S> for NaiaServer<S> {
    fn spawn(&mut self, state: &S) -> Result<()> {
        let mut entity = self.server.spawn_entity(&mut self.world);
        self.model.insert(state, &mut entity);
        entity.enter_room(&self.room);
        Ok(())
    }

    fn set(&mut self, actor: usize, state: &S) -> Result<()> {
        let component = self.world.state_mut(Entity::nth(actor));
        component.and_then(|it| self.model.write(state, it)).context("an entity has no component")
    }

    fn despawn(&mut self, actor: usize) -> Result<()> {
        self.server.entity_mut(&mut self.world, &Entity::nth(actor)).despawn();
        Ok(())
    }

    fn set_gear(&mut self, player: usize, gear: &Gear) -> Result<()> {
        gameplay::set_gear(self.server.entity_mut(&mut self.world, &Entity::nth(player)), gear);
        Ok(())
    }

    fn send(&mut self, _: usize, rpc: Rpc, clients: &[usize]) -> Result<()> {
        let users = clients.iter().filter_map(|&client| self.users[client]);
        gameplay::send_to_clients(&mut self.server, users, rpc)
    }

    fn poll_rpc(&mut self) -> Option<(usize, Rpc)> {
        let (user, rpc) = self.rpcs.pop_front()?;
        Some((client_at(&self.server.user(&user).address()), rpc))
    }

    fn set_relevant(&mut self, client: usize, actor: usize, is_relevant: bool) {
        let user = self.users[client].expect("the client has joined");
        let mut scope = self.server.user_scope_mut(&user);
        match is_relevant {
            true => scope.include(&Entity::nth(actor)),
            false => scope.exclude(&Entity::nth(actor)),
        };
    }

    fn receive(&mut self, _: Duration, packet: &Packet) -> Result<()> {
        self.socket.deliver(packet);
        Ok(())
    }

    fn tick(&mut self, now: Duration, outbox: &mut Outbox) -> Result<()> {
        let now = set_clock(now);
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.world, &now);
        self.take_events()?;
        self.server.take_tick_events(&now);
        self.server.mark_scope_checks_pending_handled();
        self.server.send_all_packets(&self.world);
        self.socket.flush(outbox);
        Ok(())
    }

    fn has_joined(&self, client: usize) -> bool {
        self.users[client].is_some()
    }

    fn wire_id(&self, client: usize, actor: usize) -> Option<WireId> {
        let entity = self.server.entity(&self.world, &Entity::nth(actor));
        entity.local_entity(&self.users[client]?).map(wire_id)
    }
}
