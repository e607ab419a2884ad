//! A server and a client whose packets a scenario carries by hand, to lose, delay or damage them.

use tickwire_replication::*;

use crate::game::{self, events, server_events};

pub type Packets = Vec<Vec<u8>>;

pub struct Pair {
    pub server: Server,
    pub client: Client,
    pub connection: ConnectionId,
    pub now: Time,
    /// Whether the scenario damages packets, and so may make history start again.
    pub may_restart: bool,
    ticks: u64,
}

impl Pair {
    /// The two ends before any packet.
    pub fn unconnected(protocol: &Protocol, config: ConnectionConfig) -> Self {
        let mut server = Server::new(protocol);
        let connection = server.open(Time::ZERO, config.clone()).unwrap();
        let client = Client::new(
            Time::ZERO,
            protocol,
            ClientConfig::new().back_time(std::time::Duration::from_millis(100)).connection(config),
        );
        let (client, now) = (client.unwrap(), Time::ZERO);
        Self { server, client, connection, now, may_restart: false, ticks: 0 }
    }

    pub fn joined() -> Self {
        Self::joined_with(&game::protocol(), ConnectionConfig::new())
    }

    pub fn joined_with(protocol: &Protocol, config: ConnectionConfig) -> Self {
        let mut pair = Self::unconnected(protocol, config);
        pair.run(10);
        pair.server.accept(pair.client_id()).unwrap();
        pair.run(10);
        assert!(pair.server.is_receiving(pair.client_id()));
        events(&mut pair.client);
        server_events(&mut pair.server);
        pair
    }

    pub fn client_id(&self) -> ClientId {
        self.server.client_on(self.connection).expect("the client is connected")
    }

    pub fn traffic(&self) -> Traffic {
        self.server.traffic(self.client_id()).unwrap()
    }

    /// Ticks the server, and takes its packets.
    pub fn send(&mut self) -> Packets {
        self.ticks += 1;
        self.now = self.server.protocol().duration_of(self.ticks).into();
        self.server.tick(self.now).unwrap();
        std::iter::from_fn(|| self.server.poll_packet().map(|(_, packet)| packet.into())).collect()
    }

    #[track_caller]
    pub fn deliver(&mut self, packets: &Packets) {
        for packet in packets {
            self.client.receive(self.now, packet).unwrap();
        }
    }

    /// Updates the client, and takes its packets.
    pub fn update_client(&mut self) -> Packets {
        self.client.update(self.now);
        std::iter::from_fn(|| self.client.poll_packet().map(Vec::from)).collect()
    }

    #[track_caller]
    pub fn deliver_to_server(&mut self, packets: &Packets) {
        for packet in packets {
            self.server.receive(self.now, self.connection, packet).unwrap();
        }
    }

    /// One tick on a perfect link. Returns the packets of the server and of the client.
    #[track_caller]
    pub fn tick(&mut self) -> (Packets, Packets) {
        let down = self.send();
        self.deliver(&down);
        let up = self.update_client();
        self.deliver_to_server(&up);
        (down, up)
    }

    #[track_caller]
    pub fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.tick();
        }
    }

    /// One tick in which the server's packets arrive and the client's do not.
    pub fn tick_unacknowledged(&mut self) -> Packets {
        let down = self.send();
        self.deliver(&down);
        self.update_client();
        down
    }

    /// One tick in which every packet is passed on if it will go, as after damage.
    pub fn tick_regardless(&mut self) {
        for packet in self.send() {
            self.client.receive(self.now, &packet).ok();
        }
        for packet in self.update_client() {
            self.server.receive(self.now, self.connection, &packet).ok();
        }
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        if !self.may_restart && !std::thread::panicking() {
            assert_eq!(self.client.traffic().restarts, 0, "the two ends' histories differed");
        }
    }
}
