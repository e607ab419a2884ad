//! A connection whose client writes whatever it is given into a section. The fuzz targets use this too.

use tickwire_replication::{codec::*, harness::*, *};

/// Writes its bits once, and reads the server's fragments without looking at them.
#[derive(Default)]
struct RawSection {
    bits: Vec<(u64, u32)>,
}

impl Section for RawSection {
    fn is_due(&self, _: Time) -> bool {
        !self.bits.is_empty()
    }

    fn write(&mut self, _: Offer, writer: &mut BitWriter<'_>) {
        self.bits.iter().for_each(|&(bits, count)| writer.write_bits(bits, count));
    }

    fn sent(&mut self, _: Time, _: PacketNumber) {
        self.bits.clear();
    }

    fn settle(&mut self, _: PacketNumber, _: bool) {}

    fn stage(&mut self, _: Tick, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let format = ones(reader, 3)?;
        reader.read_bits([6, 6, 7, 16][format as usize])?;
        let mut width = 0;
        while !reader.read_bit()? {
            width += 1;
        }
        let high = (1 << width | reader.read_bits(width)?) - 1;
        let last = high << 2 | reader.read_bits(2)?;
        let parity = if format == 0 { 0 } else { u64::from(format == 1) + ones(reader, 15)? };
        (0..=last + parity).try_for_each(|_| reader.read_bits(8).map(drop))
    }

    fn commit(&mut self, _: Time) {}
}

/// Counts ones, up to a zero or to `most` of them.
fn ones(reader: &mut BitReader<'_>, most: u64) -> Result<u64, DecodeError> {
    let mut count = 0;
    while count < most && reader.read_bit()? {
        count += 1;
    }
    Ok(count)
}

pub struct RawStream {
    pub harness: Harness,
    pub client: ClientId,
    /// Where in its stream it says that its next bytes are.
    pub offset: u64,
    peer: Peer,
}

impl RawStream {
    /// A server of `protocol`, which has accepted a client of `rest` and a forged section.
    pub fn new(protocol: &Protocol, rest: ProtocolBuilder, name: &str, format: String) -> Self {
        let forged = rest.section(name, format, RawSection::default, RawSection::default);
        let client =
            Client::new(Time::ZERO, &forged.build().unwrap(), ClientConfig::new()).unwrap();
        let mut harness = Harness::new(Server::new(protocol), 0);
        let peer = harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
        harness.run(2);
        let client = harness.client_id(peer).unwrap();
        assert!(harness.server_mut().accept(client).unwrap());
        Self { harness, client, offset: 0, peer }
    }

    /// Sends up to 256 bytes as the next of its stream, and lets a tick pass.
    pub fn send_bytes(&mut self, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(256)];
        let Some(last) = (bytes.len() as u64).checked_sub(1) else { return self.write(bytes) };
        let (high, width) = ((last >> 2) + 1, ((last >> 2) + 1).ilog2());
        let (longest_format, length, no_parity) = ((0b111, 3), (1 << width, width + 1), (0, 1));
        let head = [longest_format, (self.offset, 16), length, (high, width), (last, 2), no_parity];
        self.offset += bytes.len() as u64;
        self.tick(head.into(), bytes);
    }

    /// Sends bytes as its whole section, and lets a tick pass.
    pub fn write(&mut self, bytes: &[u8]) {
        self.tick(Vec::new(), bytes);
    }

    fn tick(&mut self, mut bits: Vec<(u64, u32)>, bytes: &[u8]) {
        bits.extend(bytes.iter().map(|&byte| (byte.into(), 8)));
        *self.harness.client_mut(self.peer).section_mut().unwrap() = RawSection { bits };
        self.harness.tick();
    }
}
