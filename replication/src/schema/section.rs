//! Parts of a packet that other crates fill, as `tickwire-movement` does with moves.

use std::any::Any;

use tickwire_codec::{BitReader, BitWriter, DecodeError};

use crate::base::{PacketNumber, Tick, Time};

/// The room in one packet that a [`Section`] may fill.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offer {
    /// The time on this end's clock.
    pub now: Time,
    /// The packet's tick: the server's, or on a client one of its own clock.
    pub tick: Tick,
    /// The most bits that fit.
    pub bits: usize,
}

/// One end of a protocol of your own, inside tickwire's packets and budget.
///
/// Each connection has one on the server and one on the client, which
/// [the protocol makes](crate::ProtocolBuilder::section). It writes what it likes within the room
/// offered, and learns whether that arrived. Nothing is sent again for it. The other end reads the
/// packets that arrive once each, in the order sent.
///
/// ```
/// use tickwire_replication::{codec::*, harness::*, *};
///
/// /// The newest wheel position, which is sent until it has arrived.
/// #[derive(Default)]
/// struct Wheel { position: u8, staged: u8, is_unsent: bool }
///
/// impl Section for Wheel {
///     fn is_due(&self, _: Time) -> bool { self.is_unsent }
///     fn write(&mut self, _: Offer, writer: &mut BitWriter<'_>) {
///         if self.is_unsent { writer.write_bits(self.position.into(), 5) }
///     }
///     fn sent(&mut self, _: Time, _: PacketNumber) { self.is_unsent = false }
///     fn settle(&mut self, _: PacketNumber, has_arrived: bool) { self.is_unsent |= !has_arrived }
///     fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
///         reader.read_bits(5).map(|bits| self.staged = bits as u8)
///     }
///     fn commit(&mut self, _: Time) { self.position = self.staged }
/// }
///
/// let protocol = Protocol::builder().section("wheel", "5 bits", Wheel::default, Wheel::default).build()?;
/// let mut harness = Harness::new(Server::new(&protocol), 1);
/// let peer = harness.join(Conditions::new().loss(0.3))?;
/// *harness.client_mut(peer).section_mut()? = Wheel { position: 9, staged: 0, is_unsent: true };
/// harness.run(30);
///
/// let client = harness.client_id(peer).unwrap();
/// assert_eq!(harness.server().section::<Wheel>(client)?.position, 9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Section: Any + Send + Sync {
    /// Whether the section has something to send that is worth a packet of its own.
    fn is_due(&self, now: Time) -> bool;

    /// Whether what it has to send must not wait for the connection's
    /// [send rate](crate::ConnectionConfig::send_rate).
    fn is_urgent(&self) -> bool {
        false
    }

    /// Whether it holds something back that will soon be due. A client's acks then wait for that
    /// packet, a quarter of a second at most, in place of taking one of their own.
    fn is_gathering(&self) -> bool {
        false
    }

    /// Writes its part of a packet, or nothing. It is offered room whether it is due or not, and
    /// may be offered less for the same packet, so nothing counts as sent until
    /// [`sent`](Self::sent). What exceeds the offer is left out.
    fn write(&mut self, offer: Offer, writer: &mut BitWriter<'_>);

    /// Reports that what the section wrote last was sent in `packet`. That happens at most once for
    /// each tick of the server, or update of a client.
    fn sent(&mut self, now: Time, packet: PacketNumber);

    /// Reports whether a packet that the section wrote in has arrived or was lost. Each packet is
    /// reported once, in the order sent.
    fn settle(&mut self, packet: PacketNumber, has_arrived: bool);

    /// Reads exactly what the other end wrote. The bits are untrusted, and go on past the section's
    /// end. An error refuses the whole packet. A later part of the packet may do so too, so apply
    /// nothing until [`commit`](Self::commit).
    fn stage(&mut self, tick: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError>;

    /// Applies what was [staged](Self::stage) last, since its whole packet is valid.
    fn commit(&mut self, arrived: Time);

    /// Lets a server's section use at once what was staged from a valid packet that must wait for an
    /// earlier one. That packet is still staged and committed in its turn.
    fn commit_early(&mut self) {}
}
