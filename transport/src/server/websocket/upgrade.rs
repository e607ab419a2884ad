//! The HTTP request with which a browser asks for a WebSocket, and its answer.

use std::io::{ErrorKind, Read, Write};

use tickwire_replication::DisconnectReason;
use tungstenite::{
    handshake::{
        machine::TryParse,
        server::{Request, create_response, write_response},
    },
    http::header::ORIGIN,
};

use crate::{close_code::handshake_failed, limits::MAX_HTTP_REQUEST, server::origins::Origins};

/// Reads more of a request into `request`, and answers once it is whole. Returns whether the stream is
/// now a WebSocket.
pub(in crate::server) fn advance(
    stream: &mut (impl Read + Write),
    request: &mut Vec<u8>,
    origins: &Origins,
) -> Result<bool, DisconnectReason> {
    let read = stream.take((MAX_HTTP_REQUEST - request.len()) as u64).read_to_end(request);
    let answer = match (Request::try_parse(request), read) {
        (Ok(Some((length, parsed))), _) if length == request.len() => accept(&parsed, origins),
        (Ok(Some(_)), _) => Err(bad_request("bytes follow the HTTP request")),
        (Err(error), _) => Err(bad_request(error)),
        (Ok(None), _) if request.len() == MAX_HTTP_REQUEST => {
            Err(bad_request(format!("the HTTP request is longer than {MAX_HTTP_REQUEST} bytes")))
        }
        (Ok(None), Err(error)) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
        (Ok(None), Err(error)) => return Err(handshake_failed(error)),
        (Ok(None), Ok(_)) => return Err(handshake_failed("the HTTP request is not whole")),
    };
    // A new stream has room for these few bytes.
    let mut send = |response: &[u8]| stream.write_all(response).and_then(|()| stream.flush());
    match answer {
        Ok(response) => send(&response).map(|()| true).map_err(handshake_failed),
        Err((status, reason)) => {
            send(
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
                    .as_bytes(),
            )
            .ok();
            Err(reason)
        }
    }
}

/// The status for the peer, and the reason for the game.
type Refusal = (&'static str, DisconnectReason);

fn bad_request(cause: impl ToString) -> Refusal {
    ("400 Bad Request", handshake_failed(cause))
}

fn accept(request: &Request, origins: &Origins) -> Result<Vec<u8>, Refusal> {
    let response = create_response(request).map_err(bad_request)?;
    let origin = request.headers().get(ORIGIN).map(|origin| origin.as_bytes());
    origins.check(origin).map_err(|reason| ("403 Forbidden", reason))?;
    let mut bytes = Vec::new();
    write_response(&mut bytes, &response).map_err(bad_request)?;
    Ok(bytes)
}
