//! The WebTransport session of a QUIC connection from a browser.
//!
//! A connection has one session, which is its first request. After that request only datagrams are used.
//! The browser's other streams hold settings that the server does not need, and are never read.

use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, Dir, ReadError, StreamId};
use tickwire_replication::DisconnectReason;

use super::{http3, origins::Origins};
use crate::close_code::{CloseCode, handshake_failed};

/// HTTP/3's code for closing a connection without an error.
const H3_NO_ERROR: u32 = 0x100;

/// How long QUIC stays open after the session's end, so that the browser gets the code or the status.
const CLOSE_WAIT: Duration = Duration::from_secs(1);

pub(super) enum SessionEvent {
    Opened,
    Ended(DisconnectReason),
}

enum State {
    /// With what has come of the request.
    Requesting(Vec<u8>),
    Open,
    /// With when QUIC's connection is closed.
    Closing(Instant),
}

pub(super) struct Session {
    /// The request's stream, once the browser has opened it.
    stream: Option<StreamId>,
    state: State,
}

impl Session {
    /// Sends the server's settings, which a browser waits for before its request.
    pub fn start(quic: &mut Connection) -> Self {
        if let Some(control) = quic.streams().open(Dir::Uni) {
            write(quic, control, &http3::control_stream());
        }
        Self { stream: None, state: State::Requesting(Vec::new()) }
    }

    /// Reads the request's stream, and answers the request once it is whole.
    pub fn poll(
        &mut self,
        now: Instant,
        quic: &mut Connection,
        origins: &Origins,
    ) -> Option<SessionEvent> {
        self.stream = self.stream.or_else(|| quic.streams().accept(Dir::Bi));
        let stream = self.stream?;
        let State::Requesting(request) = &mut self.state else {
            // A browser ends the stream when its page closes the session.
            let has_ended = matches!(self.state, State::Open) && read(quic, stream, |_| ());
            return has_ended.then_some(SessionEvent::Ended(DisconnectReason::TransportClosed));
        };
        let has_ended = read(quic, stream, |bytes| request.extend(bytes));
        let answer = match http3::parse_request(request) {
            Ok(Some(request)) => {
                origins.check(request.origin.as_deref()).map_err(|reason| ("403", reason))
            }
            Ok(None) if !has_ended => return None,
            Ok(None) => {
                Err(("400", handshake_failed("the HTTP/3 request ends within its headers")))
            }
            Err(problem) => Err(("400", handshake_failed(problem))),
        };
        match answer {
            Ok(()) => {
                write(quic, stream, &http3::response("200"));
                self.state = State::Open;
                Some(SessionEvent::Opened)
            }
            Err((status, reason)) => {
                self.finish(now, quic, &http3::response(status));
                Some(SessionEvent::Ended(reason))
            }
        }
    }

    /// Ends the session with a code for the page, unless it has ended already.
    pub fn close(&mut self, now: Instant, quic: &mut Connection, code: CloseCode) {
        match self.state {
            State::Requesting(_) => self.state = State::Closing(now),
            State::Open => self.finish(now, quic, &http3::close_session(code as u32)),
            State::Closing(_) => {}
        }
    }

    /// Closes QUIC's connection if the session has ended long enough ago.
    pub fn run_timer(&self, now: Instant, quic: &mut Connection) {
        if matches!(self.state, State::Closing(due) if due <= now) {
            quic.close(now, H3_NO_ERROR.into(), Bytes::new());
        }
    }

    fn finish(&mut self, now: Instant, quic: &mut Connection, last_bytes: &[u8]) {
        if let Some(stream) = self.stream {
            write(quic, stream, last_bytes);
            quic.send_stream(stream).finish().ok();
        }
        self.state = State::Closing(now + CLOSE_WAIT);
    }
}

/// A peer that has no room for these few bytes never gets its session, and times out.
fn write(quic: &mut Connection, stream: StreamId, bytes: &[u8]) {
    quic.send_stream(stream).write(bytes).ok();
}

/// Gives `take` what has arrived, which flow control bounds. Returns whether the stream has ended.
fn read(quic: &mut Connection, stream: StreamId, mut take: impl FnMut(&[u8])) -> bool {
    let mut stream = quic.recv_stream(stream);
    let Ok(mut chunks) = stream.read(true) else { return true };
    loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => take(&chunk.bytes),
            Err(ReadError::Blocked) => return false,
            Ok(None) | Err(ReadError::Reset(_)) => return true,
        }
    }
}
