//! The harness, with short methods for what the tests do often.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

use crate::game;

pub fn perfect() -> Conditions {
    Conditions::new()
}

pub fn slow() -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(100))
}

pub fn lossy() -> Conditions {
    slow().loss(0.2).jitter(Duration::from_millis(15)).duplication(0.05)
}

/// A client's event, reduced to what the tests compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Spawned(NetId),
    Changed(NetId),
    Left(NetId),
    Despawned(NetId),
    GotRpc(Option<NetId>),
    Resolved(NetId, NetId),
    Unresolved(NetId, NetId),
}

pub struct Rig(Harness);

impl Rig {
    pub fn new() -> Self {
        Self::of(game::protocol(), 1)
    }

    pub fn seeded(seed: u64) -> Self {
        Self::of(game::protocol(), seed)
    }

    /// Actors that go out of range leave at once.
    pub fn of(protocol: ProtocolBuilder, seed: u64) -> Self {
        let config = ServerConfig::new().linger(Duration::ZERO);
        Self(Harness::new(Server::with_config(&protocol.build().unwrap(), config), seed))
    }

    pub fn add_client(&mut self, link: Conditions) -> Peer {
        self.add_client_with(ClientConfig::new(), None, link)
    }

    /// Adds a client, and drops the events of its joining.
    pub fn add_client_with(
        &mut self,
        config: ClientConfig,
        budget: Option<usize>,
        link: Conditions,
    ) -> Peer {
        let peer = self.join_with(config, ConnectionConfig::new().budget(budget), link).unwrap();
        self.server_events();
        peer
    }

    pub fn id(&self, peer: Peer) -> ClientId {
        self.client_id(peer).expect("the client is connected")
    }

    pub fn spawn<T: State>(&mut self, value: T) -> Actor<T> {
        self.server_mut().spawn(value).unwrap()
    }

    pub fn spawn_for<T: State>(&mut self, owner: Peer, value: T) -> Actor<T> {
        let owner = self.id(owner);
        self.server_mut().spawn_with(value, |actor| actor.owner(owner)).unwrap()
    }

    pub fn add<T: State>(&mut self, parent: impl Into<NetId>, value: T) -> Actor<T> {
        self.server_mut().add_subobject(parent, value).unwrap()
    }

    pub fn despawn(&mut self, object: impl Into<NetId>) {
        self.server_mut().despawn(object).unwrap();
    }

    pub fn edit<T: State>(&mut self, object: Actor<T>) -> &mut T {
        self.server_mut().get_mut(object).unwrap()
    }

    pub fn give(&mut self, actor: impl Into<NetId>, owner: Peer) {
        let owner = self.id(owner);
        self.server_mut().configure(actor, |actor| actor.owner(owner)).unwrap();
    }

    pub fn hide(&mut self, actor: impl Into<NetId>, peer: Peer, hidden: bool) {
        let client = self.id(peer);
        self.server_mut().set_hidden_from(actor, client, hidden).unwrap();
    }

    pub fn set_viewer(&mut self, peer: Peer, x: f32) {
        let client = self.id(peer);
        self.server_mut().set_viewers(client, &[Viewer::at([x, 0.0])]).unwrap();
    }

    #[track_caller]
    pub fn read<T: State>(&self, peer: Peer, object: Actor<T>) -> T {
        self.client(peer).get(object).unwrap()
    }

    pub fn has(&self, peer: Peer, object: impl Into<NetId>) -> bool {
        self.client(peer).contains(object)
    }

    pub fn traffic(&self, peer: Peer) -> Traffic {
        self.server().traffic(self.id(peer)).unwrap()
    }

    /// Runs until every client has the world as it is, and the link has gone quiet.
    #[track_caller]
    pub fn catch_up(&mut self) {
        assert!(self.settle(3000), "the clients did not catch up");
        self.run(30);
        for client in self.server().clients() {
            assert_eq!(self.server().traffic(client).unwrap().restarts, 0, "histories differed");
        }
    }

    /// The bytes that a client is sent because of `change`, and of what else happens meanwhile.
    #[track_caller]
    pub fn cost(&mut self, peer: Peer, change: impl FnOnce(&mut Self)) -> u64 {
        self.catch_up();
        let before = self.traffic(peer);
        change(self);
        self.catch_up();
        let after = self.traffic(peer);
        let content = |traffic: &Traffic| traffic.bytes as f64 - traffic.header_bits / 8.0;
        (content(&after) - content(&before) - 1e-6).ceil() as u64
    }

    pub fn events(&mut self, peer: Peer) -> Vec<ClientEvent> {
        std::iter::from_fn(|| self.client_mut(peer).poll_event()).collect()
    }

    pub fn server_events(&mut self) -> Vec<ServerEvent> {
        std::iter::from_fn(|| self.server_mut().poll_event()).collect()
    }

    /// Takes a client's events.
    pub fn event_log(&mut self, peer: Peer) -> Vec<Seen> {
        let seen = |event| match event {
            ClientEvent::Spawned { id, .. } => Some(Seen::Spawned(id)),
            ClientEvent::Changed { id, .. } => Some(Seen::Changed(id)),
            ClientEvent::Left { id, .. } => Some(Seen::Left(id)),
            ClientEvent::Despawned { id, .. } => Some(Seen::Despawned(id)),
            ClientEvent::Rpc { rpc, .. } => Some(Seen::GotRpc(rpc.target())),
            ClientEvent::Resolved { id, target, .. } => Some(Seen::Resolved(id, target)),
            ClientEvent::Unresolved { id, target, .. } => Some(Seen::Unresolved(id, target)),
            _ => None,
        };
        self.events(peer).into_iter().filter_map(seen).collect()
    }

    /// Takes a client's events, and keeps the RPCs.
    pub fn rpcs(&mut self, peer: Peer) -> Vec<Rpc> {
        let rpc = |event| if let ClientEvent::Rpc { rpc, .. } = event { Some(rpc) } else { None };
        self.events(peer).into_iter().filter_map(rpc).collect()
    }

    /// Takes a client's events, and keeps the RPCs of one type.
    pub fn rpcs_of<T: Wire + 'static>(&mut self, peer: Peer) -> Vec<T> {
        self.rpcs(peer).iter().filter_map(Rpc::read).collect()
    }

    /// Takes the server's events, and keeps the RPCs of one type, with their callers and targets.
    pub fn server_rpcs<T: Wire + 'static>(&mut self) -> Vec<(Option<ClientId>, Option<NetId>, T)> {
        let rpc = |event| match event {
            ServerEvent::Rpc { client, rpc, .. } => Some((client, rpc.target(), rpc.read()?)),
            _ => None,
        };
        self.server_events().into_iter().filter_map(rpc).collect()
    }
}

impl Deref for Rig {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.0
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.0
    }
}
