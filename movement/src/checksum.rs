//! A quick hash that is the same on every platform. It finds accidents, not forgeries.

pub(crate) fn checksum(seed: u64, bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes.into_iter().fold(mix(seed), |hash, byte| mix(hash ^ u64::from(byte)))
}

pub(crate) fn mix(value: u64) -> u64 {
    let product = (value ^ 0x5bd1_e995).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}
