//! One peer of the server, from its first packet to its goodbye.

mod answer;
mod arrears;

use std::time::Duration;

use super::{intake::Intake, roster::Roster, sections::FromClient};
use crate::{
    base::{ClientId, ConnectionId, Error, PacketError, Time, limits::MAX_REQUEST_RATE, require},
    delta::RowLayouts,
    entropy::RangeEncoder,
    link::{ConnectionConfig, Link, PacketQueue, Turn},
    messages::{
        Control, ControlMessage, DisconnectReason, Inbox, LINGER, RateLimiter, RpcMessage,
        SectionSet, VERSION, VERSION_MARK,
    },
    schema::{Direction, Protocol, SchemaMismatch, Side},
    send::{Payload, Policy, Recipient, Sender, Traffic, Workspace},
    world::World,
};

/// How many time-outs a peer may take to say who it is: a long login crawls on a small budget.
const HANDSHAKE_TIMEOUTS: u32 = 6;

/// How long a peer may go without sending more of its login, if that is at least `LOGIN_STALL_TICKS`.
const LOGIN_STALL: Duration = Duration::from_secs(5);
const LOGIN_STALL_TICKS: u64 = 20;

/// While early acknowledgements take the place of probes, one probe in this many still tells the time.
const DATED_PROBES: u64 = 8;

#[derive(Debug)]
enum Phase {
    /// Nothing valid has come yet.
    Silent,
    Greeting,
    /// The protocols differ, and the peer was asked to describe its own.
    Describing {
        login: Vec<u8>,
    },
    /// It is for the game to decide.
    Waiting {
        client: ClientId,
        mismatch: Option<SchemaMismatch>,
    },
    /// State waits for the welcome to arrive, so that the client hears of that first.
    Welcoming(ClientId),
    Joined(ClientId),
    /// A goodbye is on its way to the peer.
    Leaving,
    /// The peer said goodbye.
    Left,
    /// The peer is of another version, and is told so once for each tick in which it sends.
    Foreign {
        owes_answer: bool,
    },
}

/// The working memory of one thread, which its connections use in turn.
#[derive(Default)]
pub(super) struct Worker {
    workspace: Workspace,
    encoder: RangeEncoder,
}

pub(super) struct Connection {
    pub packets: PacketQueue,
    pub sender: Sender,
    pub control: Control,
    pub sections: SectionSet,
    /// Whether the game was last told that the link is congested.
    pub is_congested: bool,
    id: ConnectionId,
    phase: Phase,
    /// When the handshake, or the goodbye, was first seen under way.
    since: Option<Time>,
    /// When the peer last sent more of its control messages.
    last_progress: Time,
    pub link: Link,
    inbox: Inbox,
    calls: Vec<RpcMessage>,
    /// For each stream, and last for requests.
    allowances: Vec<RateLimiter>,
    was_accepted: bool,
    rejected_calls: u64,
    intake: Intake,
    /// The bytes sent in the last tick, unless an early acknowledgement has followed them.
    spent: Option<usize>,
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
        let rates =
            protocol.streams().iter().map(|stream| stream.rate_limit).chain([MAX_REQUEST_RATE]);
        Self {
            packets: PacketQueue::default(),
            sender: Sender::new(world, layouts),
            control: Control::new(description_limit(protocol)),
            sections: SectionSet::new(protocol, Side::Server),
            is_congested: false,
            id,
            phase: Phase::Silent,
            since: Some(now),
            last_progress: now,
            inbox: Inbox::new(protocol, Direction::ToServer),
            calls: Vec::new(),
            allowances: rates
                .map(|rate| RateLimiter::for_receiver(now, rate, config.timeout))
                .collect(),
            link: Link::new(now, config, protocol.rate()),
            was_accepted: false,
            rejected_calls: 0,
            intake: Intake::new(layouts),
            spent: Some(0),
        }
    }

    pub fn client(&self) -> Option<ClientId> {
        if let Phase::Waiting { client, .. } = self.phase { Some(client) } else { self.accepted() }
    }

    pub fn accepted(&self) -> Option<ClientId> {
        if let Phase::Welcoming(client) | Phase::Joined(client) = self.phase {
            Some(client)
        } else {
            None
        }
    }

    /// How long the handshake, or the goodbye, has taken so far.
    pub fn time_pending(&self, now: Time) -> Duration {
        now.since(self.since.unwrap_or(now))
    }

    pub fn is_joined(&self) -> bool {
        matches!(self.phase, Phase::Joined(_))
    }

    pub fn traffic(&self, world: &World) -> Traffic {
        let traffic = Traffic::new(
            world,
            &self.link,
            self.control.sender.spent,
            &self.sender,
            &self.sections,
        );
        Traffic { rejected_rpcs: self.rejected_calls, ..traffic }
    }

    pub fn configure(
        &mut self,
        change: impl FnOnce(ConnectionConfig) -> ConnectionConfig,
    ) -> Result<(), Error> {
        let config = change(self.link.config.clone());
        config.check()?;
        self.link.config = config;
        Ok(())
    }

    pub fn accept(
        &mut self,
        client: ClientId,
        is_full: bool,
        roster: &mut Roster,
    ) -> Result<bool, Error> {
        let Phase::Waiting { mismatch, .. } = &mut self.phase else {
            return Err(Error::NotWaiting(client));
        };
        let mismatch =
            mismatch.take().map(|found| DisconnectReason::SchemaMismatch(found.to_string()));
        if let Some(reason) = mismatch.or(is_full.then_some(DisconnectReason::ServerFull)) {
            self.say_goodbye(reason, roster);
            return Ok(false);
        }
        roster.seat(client)?.is_accepted = true;
        self.control.send(&ControlMessage::Welcome(client, roster.ticket(client)));
        (self.phase, self.was_accepted) = (Phase::Welcoming(client), true);
        tracing::info!(%client, connection = self.id.0, "accepted");
        Ok(true)
    }

    pub fn say_goodbye(&mut self, reason: DisconnectReason, roster: &mut Roster) {
        self.control.send(&ControlMessage::Goodbye(reason.clone()));
        self.end(reason, roster);
        self.phase = Phase::Leaving;
    }

    /// Tells the game that the client is gone, if it knew of one.
    pub fn end(&mut self, reason: DisconnectReason, roster: &mut Roster) {
        if let Some(client) = self.client() {
            tracing::info!(%client, connection = self.id.0, %reason, "disconnected");
            roster.depart(client, reason);
        }
        (self.phase, self.since) = (Phase::Left, None);
    }

    pub fn receive(
        &mut self,
        now: Time,
        packet: &[u8],
        world: &mut World,
        roster: &mut Roster,
    ) -> Result<(), PacketError> {
        let unproven = matches!(self.phase, Phase::Silent | Phase::Foreign { .. });
        let body = match *packet {
            [0, VERSION, ref body @ ..] if !matches!(self.phase, Phase::Foreign { .. }) => body,
            [0, _, _, ..] if unproven => {
                self.phase = Phase::Foreign { owes_answer: true };
                return Ok(());
            }
            _ => require(!unproven, "does not start a handshake").map(|()| packet)?,
        };
        let received = self.control.bytes_received();
        if self.read(world, roster, |link, reader| link.receive(now, body, reader))? && unproven {
            self.phase = Phase::Greeting;
        }
        if self.control.bytes_received() > received {
            self.last_progress = now;
        }
        self.answer(now, world, roster);
        Ok(())
    }

    /// The sooner a client hears that its states have arrived, the smaller its next ones are. So if the
    /// next tick would bring it nothing but that, it is told now. Returns whether it was.
    pub fn acknowledge(&mut self, now: Time, world: &World, worker: &mut Worker) -> bool {
        let Some(spent) = self.spent.filter(|_| self.intake.take_news()) else { return false };
        if !self.link.is_idle() {
            return false;
        }
        self.sender.apply_acks(world, &mut worker.workspace);
        let turn = Turn {
            now,
            tick: world.tick,
            probes_have_tick: false,
            budget: self.link.budget().map(|budget| budget.saturating_sub(spent)),
            repeat_after: Duration::ZERO,
            ack_delay: Duration::ZERO,
            prefix: &[],
            encoder: &mut worker.encoder,
            queue: &mut self.packets,
        };
        let is_sent = self.link.acknowledge(turn, self.sender.state.digest()).is_some();
        self.spent = self.spent.filter(|_| !is_sent);
        is_sent
    }

    /// Takes the packets whose wait for an earlier one is over.
    pub fn release(&mut self, now: Time, world: &mut World, roster: &mut Roster) {
        self.read(world, roster, |link, reader| link.apply_reordered(now, reader));
        self.answer(now, world, roster);
    }

    /// Runs the timers. Returns whether the connection is still of use.
    pub fn keep(&mut self, now: Time, world: &World, roster: &mut Roster) -> bool {
        if let Some(arrears) = self.client().and_then(|_| self.arrears(world)) {
            self.say_goodbye(DisconnectReason::Violation(arrears.into()), roster);
        }
        let (age, timeout) = (now.since(*self.since.get_or_insert(now)), self.link.config.timeout);
        let is_overdue = age > timeout.saturating_mul(HANDSHAKE_TIMEOUTS);
        let is_over = match self.phase {
            Phase::Silent | Phase::Greeting | Phase::Describing { .. } | Phase::Foreign { .. } => {
                let stall = LOGIN_STALL.max(world.protocol.duration_of(LOGIN_STALL_TICKS));
                is_overdue || now.since(self.last_progress) > stall
            }
            Phase::Leaving => is_overdue || self.control.sender.is_delivered(),
            Phase::Left => age > LINGER,
            _ => false,
        };
        if is_over || self.link.has_timed_out(now) {
            self.end(DisconnectReason::TimedOut, roster);
            return false;
        }
        true
    }

    /// The client that the sender serves, once it is accepted.
    pub fn recipient<'a>(
        &self,
        policy: &'a Policy,
        roster: &'a mut Roster,
    ) -> Option<Recipient<'a>> {
        let client = self.accepted()?;
        Some(Recipient { client, interest: &mut roster.seats.get_mut(&client)?.interest, policy })
    }

    /// This connection's part of a tick. Unless it `is_served`, it only follows the world.
    pub fn tick(
        &mut self,
        now: Time,
        world: &World,
        mut recipient: Option<Recipient>,
        is_served: bool,
        worker: &mut Worker,
    ) {
        self.sender.apply_acks(world, &mut worker.workspace);
        if let Some(recipient) = &mut recipient {
            self.sender.follow_world(world, recipient, &mut worker.workspace);
        }
        if is_served {
            self.send(now, world, recipient.as_ref(), worker);
        }
    }

    fn send(
        &mut self,
        now: Time,
        world: &World,
        recipient: Option<&Recipient>,
        worker: &mut Worker,
    ) {
        match &mut self.phase {
            Phase::Silent => return,
            Phase::Foreign { owes_answer } => {
                if std::mem::take(owes_answer) && !self.packets.is_full() {
                    self.packets.push(&VERSION_MARK, &[]);
                }
                return;
            }
            _ => {}
        }

        let Worker { workspace, encoder } = worker;
        self.sender.begin_draft(world, &self.link, &mut workspace.draft);
        let status = recipient.filter(|_| self.is_joined()).map(|recipient| {
            self.sender.prepare_messages(world, recipient, &self.link);
            self.sender.draft(world, recipient, &self.link, workspace)
        });
        let is_answered = self.spent.is_none() && !world.tick.get().is_multiple_of(DATED_PROBES);
        let turn = Turn {
            now,
            tick: world.tick,
            probes_have_tick: true,
            budget: self.link.budget(),
            repeat_after: if is_answered { Duration::MAX } else { Duration::ZERO },
            ack_delay: Duration::ZERO,
            prefix: &[],
            encoder,
            queue: &mut self.packets,
        };
        self.sections.begin_turn(now, world.tick, status.is_some());
        let payload = Payload {
            control: &mut self.control,
            registered: &mut self.sections,
            draft: &mut workspace.draft,
            status,
        };
        self.spent = Some(self.sender.send(world, &mut self.link, turn, payload));
    }

    fn read<R>(
        &mut self,
        world: &mut World,
        roster: &mut Roster,
        step: impl FnOnce(&mut Link, &mut FromClient) -> R,
    ) -> R {
        let (client, was_accepted, grants) =
            (self.accepted(), self.was_accepted, self.sender.grants);
        let Self { link, control, intake, inbox, sections: registered, calls, .. } = self;
        step(
            link,
            &mut FromClient {
                control,
                intake,
                inbox,
                registered,
                calls,
                world,
                roster,
                client,
                was_accepted,
                grants,
            },
        )
    }
}

/// Enough of a peer's description to hold a difference from ours, and no more for a stranger to fill.
fn description_limit(protocol: &Protocol) -> usize {
    2 * protocol.description().text().len() + 1024
}
