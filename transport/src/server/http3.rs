//! The little of HTTP/3 (RFC 9114) with which a server opens and closes one WebTransport session.
//!
//! The crates that speak all of HTTP/3 need an async runtime. Header compression is `qpack`'s.

use qpack::HeaderField;
use quinn_proto::{VarInt, coding::Codec};

/// The most bytes of a request, up to the end of its headers. A browser's has about 150.
pub(super) const MAX_REQUEST: usize = 2048;

const CONTROL_STREAM: u8 = 0x00;

const DATA_FRAME: u32 = 0x00;
const HEADERS_FRAME: u32 = 0x01;
const SETTINGS_FRAME: u32 = 0x04;
const CLOSE_SESSION_CAPSULE: u32 = 0x2843;

/// The settings that the server sets to 1. All others keep their defaults, so QPACK has no dynamic table.
const SETTINGS: [u32; 4] = [
    0x08,        // Extended CONNECT (RFC 9220).
    0x33,        // HTTP datagrams (RFC 9297).
    0x2b60_3742, // WebTransport, as draft 2 of its specification turns it on.
    0xc671_706a, // The most WebTransport sessions, which turns it on in draft 7.
];

/// A request for a WebTransport session.
#[derive(Debug, PartialEq)]
pub(super) struct SessionRequest {
    pub origin: Option<Vec<u8>>,
}

/// Reads what has come on a request's stream. Nothing if its headers are not whole yet.
pub(super) fn parse_request(stream: &[u8]) -> Result<Option<SessionRequest>, &'static str> {
    const TOO_LONG: &str = "the HTTP/3 request is longer than 2,048 bytes";
    let mut rest = &stream[..stream.len().min(MAX_REQUEST)];
    while let (Ok(kind), Ok(length)) = (VarInt::decode(&mut rest), VarInt::decode(&mut rest)) {
        if length.into_inner() > MAX_REQUEST as u64 {
            return Err(TOO_LONG);
        }
        let Some(payload) = rest.split_off(..length.into_inner() as usize) else { break };
        match u32::try_from(kind.into_inner()) {
            Ok(HEADERS_FRAME) => return parse_headers(payload).map(Some),
            Ok(DATA_FRAME | SETTINGS_FRAME) => {
                return Err("the HTTP/3 request starts without headers");
            }
            // Browsers send frames of unknown kinds on purpose, which must be skipped.
            _ => {}
        }
    }
    if stream.len() < MAX_REQUEST { Ok(None) } else { Err(TOO_LONG) }
}

fn parse_headers(mut block: &[u8]) -> Result<SessionRequest, &'static str> {
    let headers = qpack::decode_stateless(&mut block, 4 * MAX_REQUEST as u64)
        .map_err(|_| "the HTTP/3 request's headers cannot be read")?;
    let value = |name: &str| {
        headers
            .fields
            .iter()
            .find(|field| *field.name == *name.as_bytes())
            .map(|field| &*field.value)
    };
    if value(":method") != Some(b"CONNECT") || value(":protocol") != Some(b"webtransport") {
        return Err("the HTTP/3 request is not for WebTransport");
    }
    Ok(SessionRequest { origin: value("origin").map(Vec::from) })
}

/// All that the server sends on its control stream.
pub(super) fn control_stream() -> Vec<u8> {
    let mut settings = Vec::new();
    for number in SETTINGS.into_iter().flat_map(|setting| [setting, 1]) {
        VarInt::from_u32(number).encode(&mut settings);
    }
    [vec![CONTROL_STREAM], frame(SETTINGS_FRAME, &settings)].concat()
}

pub(super) fn response(status: &str) -> Vec<u8> {
    let fields = [(":status", status), ("sec-webtransport-http3-draft", "draft02")];
    let mut block = Vec::new();
    qpack::encode_stateless(&mut block, fields.map(|(name, value)| HeaderField::new(name, value)))
        .expect("short ASCII fields can be encoded");
    frame(HEADERS_FRAME, &block)
}

/// Ends a session with a code that the page gets.
pub(super) fn close_session(code: u32) -> Vec<u8> {
    frame(DATA_FRAME, &frame(CLOSE_SESSION_CAPSULE, &code.to_be_bytes()))
}

/// A frame, or a capsule, which has the same layout.
fn frame(kind: u32, payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    VarInt::from_u32(kind).encode(&mut frame);
    VarInt::from_u32(payload.len() as u32).encode(&mut frame);
    frame.extend(payload);
    frame
}
