//! The messages with which a connection starts, is steered and ends, and the section that carries them.

use std::{collections::VecDeque, time::Duration};

use tickwire_codec::NetId;

use super::{disconnect::DisconnectReason, ticket::ResumeTicket};
use crate::{
    base::{
        ClientId, LevelId, PacketError,
        limits::{MAX_LOGIN, MAX_REASON},
        read_bytes, read_varint, require, write_varint,
    },
    entropy::RangeDecoder,
    link::{MessageReceiver, MessageSender},
};

/// The version of the live protocol. It changes whenever any packet's meaning does.
pub(crate) const VERSION: u8 = 2;

/// Starts a client's packets until the server has answered, and is the whole answer of a server of
/// another version. No other packet starts with a zero, and every version keeps this form.
pub(crate) const VERSION_MARK: [u8; 2] = [0, VERSION];

/// How long an end goes on answering after the other's goodbye, to acknowledge it.
pub(crate) const LINGER: Duration = Duration::from_secs(1);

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
    /// An end's protocol as text. A client's is empty if it would be over the server's limit. The server's
    /// comes just before the welcome of a client that was asked for its own.
    Description(String),
    /// The game has accepted the client.
    Welcome(ClientId, Option<ResumeTicket>),
    Goodbye(DisconnectReason),
    /// The client has loaded a level with this digest.
    LevelLoaded(LevelId, u64),
    /// The client has unloaded a level, or from the server, that it must.
    LevelUnloaded(LevelId),
    /// The client asks for the field with this index, which is sent on request.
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
                (4, [kind, 0], None, truncate(text, MAX_REASON).as_bytes())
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
            read_bytes(&mut body, if tag >> 7 == 1 { ResumeTicket::SIZE as _ } else { 0 })?;
        let ticket = ticket.try_into().ok().map(ResumeTicket::unpack);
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
                let reason = reasons.get(first as usize).ok_or(MALFORMED)?;
                Self::Goodbye(reason(truncate(text()?, MAX_REASON).into()))
            }
            5 => Self::LevelLoaded(level()?, second),
            6 => Self::LevelUnloaded(level()?),
            7 => Self::Request(NetId::from_bits(first).ok_or(MALFORMED)?, second as usize),
            _ => return Err(MALFORMED),
        })
    }
}

/// At most the first `limit` bytes of `text`, in whole characters.
fn truncate(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Both directions of one end's control section.
#[derive(Debug)]
pub(crate) struct Control {
    pub sender: MessageSender,
    receiver: MessageReceiver,
    received: VecDeque<ControlMessage>,
    staged: Vec<ControlMessage>,
}

impl Control {
    /// A section that takes descriptions of up to `max_description` bytes.
    pub fn new(max_description: usize) -> Self {
        Self {
            sender: MessageSender::default(),
            receiver: MessageReceiver::new(max_description.max(MAX_LOGIN) + 64),
            received: VecDeque::new(),
            staged: Vec::new(),
        }
    }

    pub fn send(&mut self, message: &ControlMessage) {
        self.sender.push_message(&[], &message.encode());
    }

    pub fn poll(&mut self) -> Option<ControlMessage> {
        self.received.pop_front()
    }

    pub fn bytes_received(&self) -> u64 {
        self.receiver.bytes_received()
    }

    pub fn stage(&mut self, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        self.receiver.stage(decoder)?;
        self.staged =
            self.receiver.messages().map(ControlMessage::decode).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub fn commit_received(&mut self) {
        self.receiver.commit();
        self.received.extend(self.staged.drain(..));
    }

    pub fn abort(&mut self) {
        self.receiver.abort();
        self.staged.clear();
    }
}
