//! The usual loop of a client, in a short form.

use std::{thread, time::Duration};

use tickwire_replication::{Client, ClientConfig, DisconnectReason, Protocol, Time, Transport};
use web_time::Instant;

#[cfg(target_family = "wasm")]
use crate::browser::{BrowserConfig as ConnectConfig, BrowserTransport as ClientTransport};
#[cfg(not(target_family = "wasm"))]
use crate::{
    client::{ClientTransport, ConnectConfig},
    trust::Trust,
};
use crate::{error::TransportError, hash::CertificateHash};

/// Why a [`ClientLoop`] could not start, or has ended against the game's will.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientLoopError {
    /// The address or the socket is at fault.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The server could not be reached, has refused the client, or has gone.
    #[error("disconnected: {0}")]
    Disconnected(DisconnectReason),
}

/// A client with its transport and a clock.
///
/// In a web page the transport is a `BrowserTransport`, and [`new`](Self::new) takes a
/// [`BrowserConfig`](crate::BrowserConfig). The loop never sleeps there: call
/// [`next_frame`](Self::next_frame) once in each of the page's frames.
///
/// ```no_run
/// # use tickwire_replication::*;
/// # use tickwire_transport::*;
/// # let (protocol, hash) = (Protocol::builder().build()?, Identity::generate()?.hash());
/// let mut game = ClientLoop::connect(&protocol, "localhost:7777", hash)?;
/// while let Some(now) = game.next_frame()? {
///     println!("{:?} is drawn", game.client.render_time(now));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ClientLoop<T = ClientTransport> {
    /// The client, for the game to read.
    pub client: Client,
    /// Its transport.
    pub transport: T,
    /// The least time from one frame to the next: a 120th of a second unless set. A game whose renderer
    /// waits for the display sets it to zero.
    pub frame_time: Duration,
    /// Whether the last frame began with the connection closed.
    was_closed: bool,
    start: Instant,
    /// The time of the frame that the game is working on, once there is one.
    now: Option<Time>,
}

impl ClientLoop {
    /// A client with the default settings, which starts to join the server at an address such as
    /// `localhost:7777` if that has the certificate with this hash.
    pub fn connect(
        protocol: &Protocol,
        address: &str,
        hash: CertificateHash,
    ) -> Result<Self, TransportError> {
        #[cfg(not(target_family = "wasm"))]
        let config = ConnectConfig::resolve(address, Trust::pinned(hash))?;
        #[cfg(target_family = "wasm")]
        let config = ConnectConfig::new(address)?.pinned([hash]);
        Self::new(protocol, ClientConfig::new(), config)
    }

    /// The loop of a client with any settings, such as a login.
    pub fn new(
        protocol: &Protocol,
        client: ClientConfig,
        config: ConnectConfig,
    ) -> Result<Self, TransportError> {
        let mut client = Client::new(Time::ZERO, protocol, client)?;
        let transport = ClientTransport::connect(&mut client, config)?;
        Ok(Self::with_transport(client, transport))
    }
}

impl<T: Transport<Client>> ClientLoop<T> {
    /// The loop of a client on any transport. Its clock starts now, so make the client at `Time::ZERO`.
    pub fn with_transport(client: Client, transport: T) -> Self {
        let frame_time = Duration::from_secs(1) / 120;
        Self { client, transport, frame_time, was_closed: false, start: Instant::now(), now: None }
    }

    /// Sends what the last frame has made, sleeps out the frame's time, and reads what the server has
    /// sent. Returns the time, or nothing once the client has [left](Client::disconnect).
    ///
    /// Take events with `Client::poll_event` or `poll_due_event`, as ever. Those that were due in a frame, and
    /// are left at the next, are dropped.
    ///
    /// # Errors
    /// Once the connection has ended for any other reason.
    pub fn next_frame(&mut self) -> Result<Option<Time>, ClientLoopError> {
        if let Some(last) = self.now {
            while self.client.poll_due_event(last).is_some() {}
            self.flush();
            if cfg!(not(target_family = "wasm")) {
                let spent = Time::from(self.start.elapsed()).since(last);
                thread::sleep(self.frame_time.saturating_sub(spent));
            }
        }
        let now = *self.now.insert(self.start.elapsed().into());
        self.transport.receive(now, &mut self.client);
        // The game gets one more frame, for the last events.
        if !std::mem::replace(&mut self.was_closed, self.transport.is_closed()) {
            return Ok(Some(now));
        }
        match self.client.disconnect_reason().cloned() {
            None | Some(DisconnectReason::Left) => Ok(None),
            Some(reason) => Err(ClientLoopError::Disconnected(reason)),
        }
    }

    /// Sends what the frame has made so far, which [`next_frame`](Self::next_frame) otherwise does. Call it
    /// between the inputs and the drawing, so that the inputs need not wait for the picture.
    pub fn flush(&mut self) {
        let now = self.now.unwrap_or_default();
        self.client.update(now);
        self.transport.send(now, &mut self.client);
    }
}
