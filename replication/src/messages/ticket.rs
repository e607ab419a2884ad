use std::fmt;

use crate::base::ClientId;

/// What lets a client [come back](crate::ClientConfig::resume) as itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResumeTicket {
    pub(crate) client: ClientId,
    pub(crate) signature: u128,
}

impl ResumeTicket {
    pub(super) const SIZE: usize = 24;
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

    /// The client's id and then the signature, little-endian. This is a stored format.
    pub(super) fn pack(self) -> [u8; Self::SIZE] {
        let (client, signature) = (self.client.0.to_le_bytes(), self.signature.to_le_bytes());
        std::array::from_fn(|at| if at < 8 { client[at] } else { signature[at - 8] })
    }

    pub(super) fn unpack(bytes: [u8; Self::SIZE]) -> Self {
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
