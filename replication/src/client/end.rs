//! The client itself: its connection, from the hello to the goodbye.

use std::{collections::BTreeMap, fmt, time::Duration};

use super::{
    config::ClientConfig, event::ClientEvent, reader::FromServer, replicas::Replicas,
    uplink::Uplink,
};
use crate::{
    base::{
        ClientId, Error, LevelId, PacketError, Tick, Time,
        limits::{MAX_DESCRIPTION, MAX_LOGIN, MAX_REQUEST_RATE, MIN_BUDGET},
    },
    delta::{RowLayouts, StateReceiver},
    entropy::RangeEncoder,
    link::{Link, LinkEvent, PacketQueue, Turn},
    messages::{
        Control, ControlMessage, DisconnectReason, Inbox, LINGER, RateLimiter, Readiness,
        ResumeTicket, SectionSet, VERSION, VERSION_MARK,
    },
    schema::{Direction, Protocol, Section, SharedProtocol, Side},
    send::{Change, Payload, Traffic},
    timeline::Playout,
    world::Level,
};

/// Acks wait at least this long for a packet with content, so that thirty of those a second carry them
/// all even at a high tick rate.
const MIN_ACK_DELAY: Duration = Duration::from_millis(40);

/// The longest that acks wait for a section that is gathering.
const MAX_ACK_DELAY: Duration = Duration::from_millis(250);

#[derive(Debug, PartialEq)]
pub(super) enum Phase {
    Joining,
    /// The server asked for the protocol's description, and got it.
    Described,
    /// The server's description has come, and the welcome follows.
    Adopted,
    Joined(ClientId),
    /// The last RPCs and states are on their way, and a goodbye will follow.
    Draining,
    /// A goodbye is on its way to the server.
    Leaving,
    /// The server said goodbye at this time, and the client stays to acknowledge that.
    Lingering(Time),
    Closed,
}

/// Turns a server's packets back into actors.
///
/// It does no I/O and reads no clock. Each frame, pass it the packets that have arrived with
/// [`receive`](Self::receive), call [`update`](Self::update), send what
/// [`poll_packet`](Self::poll_packet) gives, and take its [events](Self::poll_event). The
/// [crate's front page](crate) has an example.
pub struct Client {
    /// The protocol that the game made the client with.
    pub(super) own_protocol: Protocol,
    /// The one that packets and rows are in. It is the server's, once that is known to differ.
    pub(super) protocol: Protocol,
    pub(super) shared: SharedProtocol,
    pub(super) phase: Phase,
    disconnect_reason: Option<DisconnectReason>,
    /// Whether any packet has come from the server. Until then, packets start with the version.
    pub(super) has_heard: bool,
    /// Whether the game was last told that the link is congested.
    pub(super) is_congested: bool,
    pub(super) link: Link,
    pub(super) control: Control,
    pub(super) state: StateReceiver,
    pub(super) replicas: Replicas,
    pub(super) playout: Playout,
    pub(super) inbox: Inbox,
    pub(super) uplink: Uplink,
    pub(super) sections: SectionSet,
    /// One for each stream.
    pub(super) rpc_limiters: Vec<RateLimiter>,
    pub(super) request_limiter: RateLimiter,
    /// The loaded levels, with their digests.
    pub(super) levels: BTreeMap<LevelId, u64>,
    /// The same levels, until it is known which protocol their rows must be in.
    pub(super) early_levels: Vec<Level>,
    pub(super) ticket: Option<ResumeTicket>,
    /// The latest time that the game has passed in.
    pub(super) now: Time,
    /// The tick of the client's own clock in which it last sent, and the bytes that it has sent in that tick.
    pub(super) spent: Option<(Tick, usize)>,
    pub(super) encoder: RangeEncoder,
    pub(super) packets: PacketQueue,
}

impl Client {
    /// A client that starts to ask a server to let it join.
    pub fn new(now: Time, protocol: &Protocol, config: ClientConfig) -> Result<Self, Error> {
        config.connection.check()?;
        Error::check("the login's length", config.login.len(), 0, MAX_LOGIN)?;
        let mut control = Control::new(MAX_DESCRIPTION);
        control.send(&ControlMessage::Hello {
            digest: protocol.digest(),
            ticket: config.ticket,
            login: config.login.clone(),
        });
        let layouts = RowLayouts::new(protocol);
        Ok(Self {
            own_protocol: protocol.clone(),
            protocol: protocol.clone(),
            shared: SharedProtocol::default(),
            phase: Phase::Joining,
            disconnect_reason: None,
            has_heard: false,
            is_congested: false,
            control,
            state: StateReceiver::new(&layouts),
            replicas: Replicas::new(protocol, &config),
            playout: Playout::new(protocol.rate(), config.back_time, config.connection.timeout),
            link: Link::new(now, config.connection, protocol.rate()),
            inbox: Inbox::new(protocol, Direction::ToClients),
            uplink: Uplink::new(protocol, &layouts, config.priority),
            sections: SectionSet::new(protocol, Side::Client),
            rpc_limiters: rpc_limiters(now, protocol),
            request_limiter: RateLimiter::for_sender(now, MAX_REQUEST_RATE),
            levels: BTreeMap::new(),
            early_levels: Vec::new(),
            ticket: config.ticket,
            now,
            spent: None,
            encoder: RangeEncoder::default(),
            packets: PacketQueue::default(),
        })
    }

    /// The protocol that the client was made with.
    #[expect(clippy::misnamed_getters, reason = "the game has no use for an adopted one")]
    pub fn protocol(&self) -> &Protocol {
        &self.own_protocol
    }

    /// The id that the server gave the client, while it is connected.
    pub fn id(&self) -> Option<ClientId> {
        match self.phase {
            Phase::Joined(id) => Some(id),
            _ => None,
        }
    }

    /// What a new client needs to [take this one's place](ClientConfig::resume), if the server allows
    /// that. Whoever has it can, so keep it secret.
    pub fn ticket(&self) -> Option<ResumeTicket> {
        self.ticket
    }

    /// Whether the client has nothing more to say or hear. The transport can then be dropped.
    pub fn is_closed(&self) -> bool {
        self.phase == Phase::Closed
    }

    /// Why the connection has ended, if it has. The event [`Disconnected`](ClientEvent::Disconnected) says
    /// the same.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.disconnect_reason.as_ref()
    }

    /// Says goodbye, after the RPCs that are still queued. Go on calling [`update`](Self::update)
    /// until [closed](Self::is_closed), or the server has to wait for its time-out.
    pub fn disconnect(&mut self) {
        self.end(DisconnectReason::Left, Phase::Draining);
    }

    /// Takes a packet from the server. Duplicates and packets out of order are fine.
    ///
    /// Any bytes are safe to pass in. But there is no checksum: it is for the transport to keep out
    /// packets that were damaged or forged.
    pub fn receive(&mut self, now: Time, packet: &[u8]) -> Result<(), PacketError> {
        match *packet {
            _ if self.is_closed() => {}
            [0, server] if server != VERSION && !self.has_heard => {
                self.close_with(DisconnectReason::VersionMismatch { server, client: VERSION });
            }
            _ => {
                self.has_heard |=
                    self.read(now, |link, reader| link.receive(now, packet, reader))?
            }
        }
        Ok(())
    }

    /// Runs the timers, and writes acknowledgements. Call it once a frame, at any frame rate, after
    /// the frame's packets: the sooner the server hears of them, the smaller its next ones are.
    pub fn update(&mut self, now: Time) {
        let keep = self.replicas.keep;
        self.replicas.forget_ended(|_, arrived| now.since(arrived) > keep);
        if self.is_closed() {
            return;
        }
        self.read(now, |link, reader| link.apply_reordered(now, reader));
        if self.phase == Phase::Draining && self.uplink.is_delivered() {
            self.control.send(&ControlMessage::Goodbye(DisconnectReason::Left));
            self.phase = Phase::Leaving;
        }
        let is_over = match self.phase {
            Phase::Leaving => self.control.sender.is_delivered(),
            Phase::Lingering(at) => now.since(at) > LINGER,
            _ => false,
        };
        if is_over || self.link.has_timed_out(now) {
            self.close_with(DisconnectReason::TimedOut);
        } else {
            self.transmit(now);
        }
    }

    /// The next packet to send to the server.
    pub fn poll_packet(&mut self) -> Option<&[u8]> {
        self.packets.pop()
    }

    /// The next thing that the game should know. Take them all, each frame: a client with a million
    /// events waiting refuses packets.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.replicas.events.pop(None, &self.protocol).inspect(|event| self.on_event_taken(event))
    }

    /// The same, but holds each event back until [render time](Self::render_time) has reached it, so that
    /// a spawn, a despawn or an RPC comes in the frame that shows it. Events about the client's
    /// connection, its authority and its clock do not wait.
    pub fn poll_due_event(&mut self, now: Time) -> Option<ClientEvent> {
        let render_time =
            self.replicas.playhead.or(self.render_time(now).filter(|_| !self.is_closed()));
        let event = self.replicas.events.pop(render_time, &self.protocol);
        event.inspect(|event| self.on_event_taken(event))
    }

    /// Changes [how many times a second](crate::ConnectionConfig::send_rate) the client sends, from its
    /// next update on.
    pub fn set_send_rate(&mut self, per_second: impl Into<f64>) -> Result<(), Error> {
        self.link.configure(|config| config.send_rate(per_second))
    }

    /// What the client has sent.
    pub fn traffic(&self) -> Traffic {
        let Uplink { world, sender, .. } = &self.uplink;
        Traffic::new(world, &self.link, self.control.sender.spent, sender, &self.sections)
    }

    /// The client's end of a registered section.
    pub fn section<S: Section>(&self) -> Result<&S, Error> {
        self.sections.get()
    }

    /// The same, to change. It is offered room once the client has joined.
    pub fn section_mut<S: Section>(&mut self) -> Result<&mut S, Error> {
        self.sections.get_mut()
    }

    /// The client's ends of all sections of one type, with their names, in the order of those.
    pub fn sections<S: Section>(&self) -> impl Iterator<Item = (&str, &S)> {
        self.sections.all()
    }

    /// [`section_mut`](Self::section_mut) for a type that is registered under several names.
    pub fn named_section_mut<S: Section>(&mut self, name: &str) -> Result<&mut S, Error> {
        self.sections.named_mut(name)
    }

    /// Lets `step` feed packets to the link, and then acts on their acks, control messages and grants.
    fn read<R>(&mut self, now: Time, step: impl FnOnce(&mut Link, &mut FromServer) -> R) -> R {
        self.now = self.now.max(now);
        let is_joined = self.id().is_some();
        let Self { protocol, control, state, sections, inbox, replicas, playout, .. } = self;
        let mut reader = FromServer {
            protocol,
            control,
            state,
            sections,
            inbox,
            replicas,
            playout,
            now,
            is_joined,
            violation: None,
        };
        let result = step(&mut self.link, &mut reader);
        if let Some(violation) = reader.violation {
            self.end(DisconnectReason::Violation(violation.to_string()), Phase::Closed);
        }
        while let Some(event) = self.link.poll_event() {
            match event {
                LinkEvent::Acked(number, delivery) => {
                    self.control.sender.on_ack(number, delivery);
                    self.sections.on_ack(number, delivery);
                    self.uplink.on_ack(number, delivery);
                }
                LinkEvent::Restart => self.uplink.restart(),
            }
        }
        while let Some(message) = self.control.poll() {
            self.on_control_message(now, message);
        }
        self.apply_grants();
        result
    }

    fn on_control_message(&mut self, now: Time, message: ControlMessage) {
        match (message, &self.phase) {
            (ControlMessage::Goodbye(_), Phase::Draining) => self.phase = Phase::Lingering(now),
            (ControlMessage::Goodbye(reason), _) => self.end(reason, Phase::Lingering(now)),
            (ControlMessage::Describe(limit), Phase::Joining) => {
                self.phase = Phase::Described;
                let text = Some(self.protocol.description_text());
                let text = text.filter(|text| text.len() as u64 <= limit).unwrap_or_default();
                self.control.send(&ControlMessage::Description(text.into()));
            }
            (ControlMessage::Description(text), Phase::Described) => match self.adopt(now, &text) {
                Ok(()) => self.phase = Phase::Adopted,
                Err(found) => {
                    self.end(DisconnectReason::SchemaMismatch(found.to_string()), Phase::Closed)
                }
            },
            (ControlMessage::Welcome(client, ticket), Phase::Joining | Phase::Adopted) => {
                (self.phase, self.ticket) = (Phase::Joined(client), ticket);
                self.early_levels = Vec::new();
                self.replicas.recording.record(|| Change::Joined(client));
                for (&level, &digest) in &self.levels {
                    self.control.send(&ControlMessage::LevelLoaded(level, digest));
                }
                self.report_connected(client, self.replicas.newest_tick);
            }
            (ControlMessage::LevelUnloaded(level), Phase::Joined(_)) => {
                if self.levels.remove(&level).is_some() {
                    self.control.send(&ControlMessage::LevelUnloaded(level));
                    self.replicas.unload_level(level, now);
                }
            }
            _ => self.end(
                DisconnectReason::Violation(ControlMessage::OUT_OF_TURN.into()),
                Phase::Closed,
            ),
        }
    }

    pub(crate) fn report_connected(&mut self, client: ClientId, tick: Tick) {
        self.replicas.events.push_urgent(ClientEvent::Connected { client, tick });
    }

    /// Moves to `phase` and tells the game, unless the connection has ended already.
    pub(super) fn end(&mut self, reason: DisconnectReason, phase: Phase) {
        if matches!(
            self.phase,
            Phase::Joining | Phase::Described | Phase::Adopted | Phase::Joined(_)
        ) {
            tracing::info!(%reason, "disconnected");
            (self.phase, self.disconnect_reason) = (phase, Some(reason.clone()));
            let tick = self.replicas.newest_tick;
            self.replicas.events.push(tick, ClientEvent::Disconnected { reason, tick });
        }
    }

    fn transmit(&mut self, now: Time) {
        let moment = self.protocol.rate().moment(self.now.as_nanos().into());
        let tick = moment.tick();
        self.uplink.set_timestamps(moment);
        if self.replicas.recording.sender.is_open() {
            self.end_predictions();
            self.record_own_states();
        }
        let is_urgent =
            self.id().is_none() || self.uplink.sender.has_urgent(&self.control, &self.sections);
        if !self.link.begin_turn(tick, is_urgent) {
            return;
        }
        let spent = self.spent.filter(|&(last, _)| last == tick).map(|(_, bytes)| bytes);
        let budget = self.link.budget().map(|budget| budget.saturating_sub(spent.unwrap_or(0)));
        if budget.is_some_and(|left| left < MIN_BUDGET) {
            return;
        }
        let outbox = &mut self.uplink.sender.outbox;
        if spent.is_none() {
            outbox.set_budget(self.link.message_room());
        }
        outbox.start_ready(self.link.largest_packet(), |_, _| Readiness::Ready);
        self.sections.begin_turn(now, tick, self.id().is_some());
        let status = self.uplink.prepare(moment, &mut self.link);
        // Only a probe in this very frame can say that what was moving has stopped.
        let complete = self.link.complete_ticks(tick).acked;
        self.link.owes_probe |= status.is_drafted
            && status.is_complete
            && self.uplink.sender.has_just_stopped(
                &self.uplink.world,
                complete,
                self.link.send_interval(),
            );
        let ack_delay = if self.sections.is_gathering() { MAX_ACK_DELAY } else { MIN_ACK_DELAY };
        let turn = Turn {
            now,
            tick,
            probes_have_tick: self.uplink.is_active(),
            budget,
            // Each packet from the server is acknowledged anyway, so repeat only once a tick has brought none.
            repeat_after: self.protocol.duration_of(3) / 2,
            ack_delay: ack_delay.max(self.protocol.duration_of(3) / 2),
            prefix: if self.has_heard { &[] } else { &VERSION_MARK },
            encoder: &mut self.encoder,
            queue: &mut self.packets,
        };
        let send = self.uplink.send_fn();
        let Uplink { sender, workspace, world, .. } = &mut self.uplink;
        let payload = Payload {
            control: &mut self.control,
            registered: &mut self.sections,
            draft: &mut workspace.draft,
            status: Some(status),
        };
        let sent = send(sender, world, &mut self.link, turn, payload);
        if status.is_drafted {
            self.uplink.finish(status);
        }
        self.spent = Some((tick, spent.unwrap_or(0) + sent));
    }
}

pub(super) fn rpc_limiters(now: Time, protocol: &Protocol) -> Vec<RateLimiter> {
    protocol
        .streams()
        .iter()
        .map(|stream| RateLimiter::for_sender(now, stream.rate_limit))
        .collect()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("phase", &self.phase).finish_non_exhaustive()
    }
}
