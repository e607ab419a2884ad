//! Where a client's packets come from: a socket, another transport, or a capture.

use std::io::{Read, Seek};

use bevy::prelude::*;
#[cfg(all(feature = "transport", target_family = "wasm"))]
pub(crate) use tickwire::transport::{
    BrowserConfig as ConnectConfig, BrowserTransport as ClientTransport,
};
#[cfg(all(feature = "transport", not(target_family = "wasm")))]
pub(crate) use tickwire::transport::{ClientTransport, ConnectConfig};
use tickwire::{
    Client, Transport,
    capture::{CaptureError, Playback},
    harness::Conditions,
};

/// Puts a simulated link with delay and loss between a client and its socket, for as long as this resource exists.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// # use std::time::Duration;
/// let link = Conditions::new().round_trip(Duration::from_millis(150)).loss(0.05);
/// App::new().insert_resource(LinkConditioner(link));
/// ```
#[derive(Resource, Clone, Debug, PartialEq)]
pub struct LinkConditioner(pub Conditions);

/// What a capture is read from, such as a file or a `Cursor`.
pub trait CaptureSource: Read + Seek + Send {}

impl<T: Read + Seek + Send> CaptureSource for T {}

pub(crate) enum Link {
    /// With the conditions that the transport was last given.
    #[cfg(feature = "transport")]
    Socket(Box<Client>, Box<ClientTransport>, Option<LinkConditioner>),
    /// The socket could not be opened. The client is closed, and says why.
    #[cfg(feature = "transport")]
    Failed(Box<Client>),
    Other(Box<Client>, Box<dyn Transport<Client>>),
    Capture(Box<Playback<Box<dyn CaptureSource>>>),
}

impl Link {
    pub fn client(&self) -> &Client {
        match self {
            #[cfg(feature = "transport")]
            Self::Socket(client, ..) | Self::Failed(client) => client,
            Self::Other(client, _) => client,
            Self::Capture(playback) => playback.client(),
        }
    }

    pub fn client_mut(&mut self) -> &mut Client {
        match self {
            #[cfg(feature = "transport")]
            Self::Socket(client, ..) | Self::Failed(client) => client,
            Self::Other(client, _) => client,
            Self::Capture(playback) => playback.client_mut(),
        }
    }

    /// Gives a socket the conditions, if they have changed.
    #[cfg(feature = "transport")]
    pub fn condition(&mut self, wanted: Option<LinkConditioner>) {
        if let Self::Socket(_, transport, applied) = self
            && *applied != wanted
        {
            let conditions = wanted.clone().map_or_else(Conditions::new, |it| it.0);
            transport.set_conditions(conditions.clone(), conditions);
            *applied = wanted;
        }
    }

    pub fn receive(&mut self, now: tickwire::Time) -> Result<(), CaptureError> {
        if let Self::Capture(playback) = self {
            playback.update(now)?;
        }
        if let Some((client, transport)) = self.live() {
            transport.receive(now, client);
        }
        Ok(())
    }

    /// Sends the client's packets. Returns whether the connection has ended, and there is nothing more to send.
    pub fn send(&mut self, now: tickwire::Time) -> bool {
        self.live().is_none_or(|(client, transport)| {
            client.update(now);
            transport.send(now, client);
            transport.is_closed()
        })
    }

    fn live(&mut self) -> Option<(&mut Client, &mut dyn Transport<Client>)> {
        match self {
            #[cfg(feature = "transport")]
            Self::Socket(client, transport, _) => Some((client, &mut **transport)),
            #[cfg(feature = "transport")]
            Self::Failed(_) => None,
            Self::Other(client, transport) => Some((client, &mut **transport)),
            Self::Capture(_) => None,
        }
    }
}
