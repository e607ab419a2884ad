use core::str::Utf8Error;

/// `str::from_utf8`, which checks a short text a byte at a time. That was a fifth of the time that
/// a chat message takes in the benchmark, and `is_ascii` checks a word at a time.
#[inline]
pub(crate) fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        #[allow(unsafe_code)]
        return Ok(unsafe { str::from_utf8_unchecked(bytes) });
    }
    str::from_utf8(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(7);
        for len in (1..80).cycle().take(5000) {
            let mut bytes = alloc::vec![b'a'; len];
            bytes[random.usize(..len)] = random.u8(..);
            assert_eq!(super::from_utf8(&bytes), str::from_utf8(&bytes));
        }
    }
}
