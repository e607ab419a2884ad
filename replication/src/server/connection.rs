//! One peer of the server, from its first packet to its goodbye.
//!
//! What the server sends is here. [`receive`] acts on what the peer sends, and [`lifecycle`]
//! accepts and ends a connection.

mod lifecycle;
mod reader;
mod receive;

use std::{collections::VecDeque, time::Duration};

use super::{client_table::ClientTable, uplink::UplinkReceiver};
use crate::{
    base::{ClientId, ConnectionId, Time, limits::MAX_REQUEST_RATE},
    delta::RowLayouts,
    entropy::RangeEncoder,
    link::{ConnectionConfig, Link, PacketQueue, Turn},
    messages::{Control, Inbox, RateLimiter, ResumeTicket, RpcMessage, SectionSet, VERSION_MARK},
    schema::{Description, Direction, Protocol, SchemaMismatch, Side},
    send::{DraftStatus, Payload, Policy, Posting, Recipient, Sender, Traffic, Workspace},
    world::World,
};

/// An early ack makes the tick's probe needless, but has no tick for the client's clock to follow.
/// So the probe is still sent once in this many ticks.
const CLOCK_PROBE_INTERVAL: u64 = 8;

/// How far a connection has come.
#[derive(Debug)]
enum ConnectionState {
    /// No valid packet has come yet.
    Silent,
    /// The peer's hello, with its login, has yet to arrive whole.
    AwaitingHello,
    /// The protocols differ, and the peer was asked to describe its own.
    AwaitingDescription { login: Vec<u8>, ticket: Option<ResumeTicket> },
    /// The game has yet to accept or refuse the client.
    AwaitingGame { client: ClientId, version: PeerVersion },
    /// The client is accepted. It is sent nothing else until it has acked the welcome.
    Welcoming(ClientId),
    /// The client is sent state and RPCs.
    Joined(ClientId),
    /// The server's goodbye is on its way to the peer.
    Leaving,
    /// The peer has said goodbye. The connection stays for a while, to ack that.
    Left,
    /// The peer speaks another version of the protocol, and is told so after each tick in which it
    /// sends.
    WrongVersion { owes_answer: bool },
}

/// How a peer's protocol stands to the server's.
#[derive(Debug)]
enum PeerVersion {
    Same,
    /// It differs in ways that are allowed, so the peer needs the server's description.
    Compatible,
    Incompatible(SchemaMismatch),
}

/// The working memory of one thread, which its connections use in turn. It is aligned so that two
/// threads never write to the same cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Worker {
    workspace: Workspace,
    encoder: RangeEncoder,
}

pub(super) struct Connection {
    /// The packets that wait for the transport.
    pub packets: PacketQueue,
    pub sender: Sender,
    pub control: Control,
    pub sections: SectionSet,
    /// Whether the game was last told that the link is congested.
    pub is_congested: bool,
    id: ConnectionId,
    state: ConnectionState,
    /// When the handshake or the goodbye began. A goodbye's is set by the next tick, which knows
    /// the time.
    pending_since: Option<Time>,
    /// When the peer last sent more of its control messages.
    last_progress: Time,
    pub link: Link,
    inbox: Inbox,
    /// The RPCs that have been read, and have yet to be checked and passed to the game.
    rpcs: VecDeque<RpcMessage>,
    /// One for each RPC stream, and a last one for control messages.
    rate_limiters: Vec<RateLimiter>,
    was_accepted: bool,
    rejected_rpcs: u64,
    uplink: UplinkReceiver,
    /// The bytes sent in the last tick. Nothing once an early ack has followed them.
    bytes_sent: Option<usize>,
}

impl Connection {
    pub fn new(
        id: ConnectionId,
        now: Time,
        config: ConnectionConfig,
        world: &World,
        layouts: &RowLayouts,
    ) -> Self {
        let protocol = &world.protocol;
        let rates = protocol.streams().iter().map(|stream| stream.rate_limit);
        let limiter = |rate| RateLimiter::for_receiver(now, rate, config.timeout);
        Self {
            packets: PacketQueue::default(),
            sender: Sender::new(world, layouts),
            control: Control::new(description_limit(protocol)),
            sections: SectionSet::new(protocol, Side::Server),
            is_congested: false,
            id,
            state: ConnectionState::Silent,
            pending_since: Some(now),
            last_progress: now,
            inbox: Inbox::new(protocol, Direction::ToServer),
            rpcs: VecDeque::new(),
            rate_limiters: rates.chain([MAX_REQUEST_RATE]).map(limiter).collect(),
            link: Link::new(now, config, protocol.rate()),
            was_accepted: false,
            rejected_rpcs: 0,
            uplink: UplinkReceiver::new(layouts),
            bytes_sent: Some(0),
        }
    }

    /// This connection's part of a tick. It has a `recipient` once its client is accepted. Unless
    /// it `is_served` in this tick, and its send rate allows it, it sends nothing.
    pub fn tick(
        &mut self,
        now: Time,
        world: &World,
        mut recipient: Option<Recipient>,
        is_served: bool,
        worker: &mut Worker,
    ) {
        let workspace = &mut worker.workspace;

        // The rows that the client has acked become baselines, and lost ones are due again.
        self.sender.apply_acks(world, workspace);

        // Update relevancy, and note which of the client's objects have changed.
        if let Some(recipient) = &mut recipient {
            self.sender.follow_world(world, recipient, workspace);
        }
        let is_urgent = !self.is_joined() || self.sender.has_urgent(&self.control, &self.sections);
        let is_held = self.is_joined() && (self.link.is_blocked() || self.link.is_peer_away());
        if !is_served || is_held || !self.link.begin_turn(world.tick, is_urgent) {
            return;
        }
        if !self.speaks_our_version() {
            return self.answer_wrong_version();
        }

        // Choose this tick's RPCs and updates, and encode the updates into a draft.
        self.sender.begin_draft(world, &self.link, &mut workspace.draft);
        let status = recipient.filter(|_| self.is_joined()).map(|recipient| {
            self.sender.prepare_messages(world, &recipient, &self.link);
            self.sender.draft(world, &recipient, &self.link, workspace)
        });

        // Pack the draft and the messages into packets, which wait in `packets` for the
        // transport.
        self.pack(now, world, status, worker);
    }

    /// Makes the tick's packets. Without a draft's `status`, they have control messages alone.
    fn pack(&mut self, now: Time, world: &World, status: Option<DraftStatus>, worker: &mut Worker) {
        let skips_probe =
            self.bytes_sent.is_none() && !world.tick.get().is_multiple_of(CLOCK_PROBE_INTERVAL);
        let turn = Turn {
            now,
            tick: world.tick,
            probes_have_tick: true,
            budget: self.link.budget(),
            repeat_after: if skips_probe { Duration::MAX } else { Duration::ZERO },
            ack_delay: Duration::ZERO,
            prefix: &[],
            encoder: &mut worker.encoder,
            queue: &mut self.packets,
        };
        self.sections.begin_turn(now, world.tick, status.is_some());
        let payload = Payload {
            control: &mut self.control,
            registered: &mut self.sections,
            draft: &mut worker.workspace.draft,
            status,
        };
        self.bytes_sent = Some(self.sender.send::<true>(world, &mut self.link, turn, payload));
    }

    /// Acks a client's states between two ticks, if the next tick would bring it nothing but that
    /// ack. The sooner a client has it, the smaller its next states are. Returns whether a packet
    /// was made.
    pub fn send_early_ack(&mut self, now: Time, world: &World, worker: &mut Worker) -> bool {
        let Some(bytes_sent) = self.bytes_sent else { return false };
        if !std::mem::take(&mut self.uplink.has_new_states) || !self.link.is_idle() {
            return false;
        }
        self.sender.apply_acks(world, &mut worker.workspace);
        let turn = Turn {
            now,
            tick: world.tick,
            probes_have_tick: false,
            budget: self.link.budget().map(|budget| budget.saturating_sub(bytes_sent)),
            repeat_after: Duration::ZERO,
            ack_delay: Duration::ZERO,
            prefix: &[],
            encoder: &mut worker.encoder,
            queue: &mut self.packets,
        };
        let is_sent = self.link.acknowledge(turn, self.sender.state.digest()).is_some();
        self.bytes_sent = self.bytes_sent.filter(|_| !is_sent);
        is_sent
    }

    /// Queues an RPC. An unreliable one is dropped for a client that is away, as it would be stale.
    pub fn post(&mut self, world: &World, recipient: &mut Recipient, rpc: &RpcMessage) -> Posting {
        if self.link.is_peer_away() && !rpc.kind(&world.protocol).config.reliable {
            return Posting::Dropped;
        }
        self.sender.post(world, recipient, rpc)
    }

    /// Tells a peer of another version which one the server speaks, if it has sent since it was
    /// last told.
    fn answer_wrong_version(&mut self) {
        if let ConnectionState::WrongVersion { owes_answer } = &mut self.state
            && std::mem::take(owes_answer)
            && !self.packets.is_full()
        {
            self.packets.push(&VERSION_MARK, &[]);
        }
    }

    /// Whether a valid packet has come from the peer.
    fn speaks_our_version(&self) -> bool {
        !matches!(self.state, ConnectionState::Silent | ConnectionState::WrongVersion { .. })
    }

    /// The client, from when it asks to join until it leaves.
    pub fn client(&self) -> Option<ClientId> {
        match self.state {
            ConnectionState::AwaitingGame { client, .. } => Some(client),
            _ => self.accepted_client(),
        }
    }

    /// The client, from when the game accepts it until it leaves.
    pub fn accepted_client(&self) -> Option<ClientId> {
        match self.state {
            ConnectionState::Welcoming(client) | ConnectionState::Joined(client) => Some(client),
            _ => None,
        }
    }

    pub fn is_joined(&self) -> bool {
        matches!(self.state, ConnectionState::Joined(_))
    }

    /// The accepted client, with all that decides which actors it gets.
    pub fn recipient<'a>(
        &self,
        policy: &'a Policy,
        clients: &'a mut ClientTable,
    ) -> Option<Recipient<'a>> {
        let client = self.accepted_client()?;
        Some(Recipient { client, interest: clients.interest_mut(client).ok()?, policy })
    }

    pub fn traffic(&self, world: &World) -> Traffic {
        let traffic = Traffic::new(
            world,
            &self.link,
            self.control.sender.spent,
            &self.sender,
            &self.sections,
        );
        Traffic { rejected_rpcs: self.rejected_rpcs, ..traffic }
    }
}

/// The most bytes of a peer's description of its protocol that the server takes.
fn description_limit(protocol: &Protocol) -> usize {
    Description::limit_for_clients(protocol.description_text().len())
}
