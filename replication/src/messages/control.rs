//! The messages with which a connection starts, is steered and ends, and the section that carries them.

use std::{collections::VecDeque, fmt, time::Duration};

use tickwire_codec::NetId;

use crate::{
    base::{
        ClientId, LevelId, PacketError, PacketNumber,
        limits::{MAX_LOGIN, MAX_REASON},
        read_bytes, read_varint, require, write_varint,
    },
    entropy::{Cost, RangeDecoder, RangeEncoder},
    link::{Delivery, MessageReceiver, Segment, StreamSender},
};

/// The version of the live protocol. It changes whenever any packet's meaning does.
pub(crate) const VERSION: u8 = 2;

/// Starts a client's packets until the server has answered, and is the whole answer of a server of
/// another version. No other packet starts with a zero, and every version keeps this form.
pub(crate) const VERSION_MARK: [u8; 2] = [0, VERSION];

/// How long an end goes on answering after the other's goodbye, to acknowledge it.
pub(crate) const LINGER: Duration = Duration::from_secs(1);

/// What lets a client [come back](crate::ClientConfig::resume) as itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResumeTicket {
    pub(crate) client: ClientId,
    pub(crate) signature: u128,
}

impl ResumeTicket {
    const SIZE: usize = 24;
    /// Starts a stored ticket, so that a later release can tell its own form from this one.
    const FORMAT_VERSION: u8 = 1;

    /// The ticket as bytes, to keep across a crash.
    pub fn to_bytes(self) -> Vec<u8> {
        [&[Self::FORMAT_VERSION], &self.pack()[..]].concat()
    }

    /// The ticket with these bytes, if they have the form of one. Only the server can tell whether
    /// it is genuine.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.strip_prefix(&[Self::FORMAT_VERSION])?.try_into().ok().map(Self::unpack)
    }

    fn pack(self) -> [u8; Self::SIZE] {
        let (client, signature) = (self.client.0.to_le_bytes(), self.signature.to_le_bytes());
        std::array::from_fn(|at| if at < 8 { client[at] } else { signature[at - 8] })
    }

    fn unpack(bytes: [u8; Self::SIZE]) -> Self {
        let client = ClientId(u64::from_le_bytes(std::array::from_fn(|at| bytes[at])));
        Self { client, signature: u128::from_le_bytes(std::array::from_fn(|at| bytes[at + 8])) }
    }
}

/// Leaves out the secret.
impl fmt::Debug for ResumeTicket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResumeTicket").field("client", &self.client).finish_non_exhaustive()
    }
}

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client said goodbye.
    #[error("the client left")]
    Left,
    /// The game did not accept the login.
    #[error("refused: {0}")]
    Refused(String),
    /// The game sent the client away.
    #[error("kicked: {0}")]
    Kicked(String),
    /// The two ends were built with different protocols; the text names the difference.
    #[error("the protocols differ: {0}")]
    SchemaMismatch(String),
    /// The two ends run versions of tickwire that cannot talk to each other.
    #[error("the server speaks version {server} of the wire protocol, the client {client}")]
    #[non_exhaustive]
    VersionMismatch {
        /// The server's version.
        server: u8,
        /// The client's version.
        client: u8,
    },
    /// The other end was silent, or acknowledged nothing, for longer than the time-out.
    #[error("timed out")]
    TimedOut,
    /// The transport said that the connection is gone.
    #[error("the transport closed the connection")]
    TransportClosed,
    /// The server has as many clients as it allows.
    #[error("the server is full")]
    ServerFull,
    /// The server was shut down.
    #[error("the server was shut down")]
    ShutDown,
    /// The client did not accept the server's certificate; the text says why.
    #[error("the server is not trusted: {0}")]
    Untrusted(String),
    /// The transport could not make a connection, for another cause; the text names it.
    #[error("the handshake failed: {0}")]
    HandshakeFailed(String),
    /// One end did what the protocol does not allow.
    #[error("the protocol was broken: {0}")]
    Violation(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ControlMessage {
    /// The client's first message, with the digest of its protocol's description.
    Hello {
        digest: u64,
        ticket: Option<ResumeTicket>,
        login: Vec<u8>,
    },
    /// The digests differ, so the server asks for up to this many bytes of the description.
    Describe(u64),
    Description(String),
    Welcome(ClientId, Option<ResumeTicket>),
    Goodbye(DisconnectReason),
    /// With the level's digest.
    LevelLoaded(LevelId, u64),
    LevelUnloaded(LevelId),
    /// For a field of an object.
    Request(NetId, usize),
}

impl ControlMessage {
    pub const OUT_OF_TURN: &str = "a control message came out of turn";

    /// A tag, two varints of which those not needed are zero, a ticket if the tag's top bit says so,
    /// and bytes.
    fn encode(&self) -> Vec<u8> {
        use DisconnectReason::*;
        let (tag, numbers, ticket, body): (u8, _, _, &[u8]) = match self {
            Self::Hello { digest, ticket, login } => (0, [*digest, 0], *ticket, login),
            Self::Describe(limit) => (1, [*limit, 0], None, &[]),
            Self::Description(text) => (2, [0; 2], None, text.as_bytes()),
            Self::Welcome(client, ticket) => (3, [client.0, 0], *ticket, &[]),
            Self::Goodbye(reason) => {
                let (kind, text) = match reason {
                    Refused(text) => (1, text.as_str()),
                    Kicked(text) => (2, text.as_str()),
                    SchemaMismatch(text) => (3, text.as_str()),
                    Violation(text) => (4, text.as_str()),
                    ServerFull => (5, ""),
                    _ => (0, ""),
                };
                (4, [kind, 0], None, cut(text, MAX_REASON).as_bytes())
            }
            Self::LevelLoaded(level, digest) => (5, [level.0.into(), *digest], None, &[]),
            Self::LevelUnloaded(level) => (6, [level.0.into(), 0], None, &[]),
            Self::Request(id, field) => (7, [id.to_bits(), *field as u64], None, &[]),
        };
        let mut bytes = vec![tag | u8::from(ticket.is_some()) << 7];
        numbers.into_iter().for_each(|number| write_varint(&mut bytes, number));
        bytes.extend(ticket.into_iter().flat_map(ResumeTicket::pack));
        [&bytes, body].concat()
    }

    fn decode(bytes: &[u8]) -> Result<Self, PacketError> {
        use DisconnectReason::*;
        const MALFORMED: PacketError = PacketError::Invalid("has a malformed control message");
        let (&tag, mut body) = bytes.split_first().ok_or(MALFORMED)?;
        let (first, second): (u64, u64) = (read_varint(&mut body)?, read_varint(&mut body)?);
        let ticket =
            read_bytes(&mut body, if tag >> 7 == 1 { ResumeTicket::SIZE as _ } else { 0 })?
                .try_into()
                .ok()
                .map(ResumeTicket::unpack);
        let text = || str::from_utf8(body).map_err(|_| MALFORMED);
        let level = || first.try_into().map(LevelId).map_err(|_| MALFORMED);
        Ok(match tag & 127 {
            0 => {
                require(body.len() <= MAX_LOGIN, "has a login that is longer than its limit")?;
                Self::Hello { digest: first, ticket, login: body.to_vec() }
            }
            1 => Self::Describe(first),
            2 => Self::Description(text()?.to_owned()),
            3 => Self::Welcome(ClientId(first), ticket),
            4 => {
                let reasons: [fn(String) -> DisconnectReason; 6] =
                    [|_| Left, Refused, Kicked, SchemaMismatch, Violation, |_| ServerFull];
                Self::Goodbye(reasons.get(first as usize).ok_or(MALFORMED)?(
                    cut(text()?, MAX_REASON).into(),
                ))
            }
            5 => Self::LevelLoaded(level()?, second),
            6 => Self::LevelUnloaded(level()?),
            7 => Self::Request(NetId::from_bits(first).ok_or(MALFORMED)?, second as usize),
            _ => return Err(MALFORMED),
        })
    }
}

/// At most the first `limit` bytes of `text`, in whole characters.
pub(crate) fn cut(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Both directions of one end's control section.
#[derive(Debug)]
pub(crate) struct Control {
    pub spent: Cost,
    sender: StreamSender,
    planned: Option<(Segment, Cost)>,
    receiver: MessageReceiver,
    inbox: VecDeque<ControlMessage>,
    staged: Vec<ControlMessage>,
}

impl Control {
    /// Takes descriptions of up to `max_description` bytes.
    pub fn new(max_description: usize) -> Self {
        Self {
            spent: Cost::ZERO,
            sender: StreamSender::default(),
            planned: None,
            receiver: MessageReceiver::new(max_description.max(MAX_LOGIN) + 64),
            inbox: VecDeque::new(),
            staged: Vec::new(),
        }
    }

    pub fn send(&mut self, message: &ControlMessage) {
        self.sender.push_message(&[], &message.encode());
    }

    pub fn poll(&mut self) -> Option<ControlMessage> {
        self.inbox.pop_front()
    }

    /// Whether everything sent has arrived.
    pub fn is_delivered(&self) -> bool {
        self.sender.is_empty()
    }

    pub fn bytes_received(&self) -> u64 {
        self.receiver.bytes_received()
    }

    pub fn backlog(&self) -> usize {
        self.sender.backlog()
    }

    /// The bytes from the first that is not known to have arrived.
    pub fn unacked_len(&self) -> usize {
        self.sender.unacked_len()
    }

    pub fn has_content(&self) -> bool {
        self.sender.next_segment().is_some()
    }

    /// Plans the next packet's section, and returns its cost if there is one.
    pub fn plan(&mut self, room: Cost) -> Option<Cost> {
        self.planned = self.sender.plan(room);
        self.planned.map(|(_, cost)| cost)
    }

    pub fn write(&self, encoder: &mut RangeEncoder) {
        if let Some((piece, _)) = self.planned {
            self.sender.write(piece, encoder);
        }
    }

    pub fn commit_sent(&mut self, number: PacketNumber) {
        if let Some((piece, cost)) = self.planned.take() {
            self.sender.on_sent(number, piece);
            self.spent += cost;
        }
    }

    pub fn on_ack(&mut self, number: PacketNumber, delivery: Delivery) {
        self.sender.on_ack(number, delivery);
    }

    pub fn stage(&mut self, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        self.receiver.stage(decoder)?;
        self.staged =
            self.receiver.messages().map(ControlMessage::decode).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub fn commit_received(&mut self) {
        self.receiver.commit();
        self.inbox.extend(self.staged.drain(..));
    }

    pub fn abort(&mut self) {
        self.receiver.abort();
        self.staged.clear();
    }
}
