use core::fmt;

/// Names a replicated object, the same way on the server and on every client.
///
/// A *dynamic* id belongs to an object that was spawned during play, and is never used again. A
/// *static* id belongs to an object that both ends know from a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetId(u64);

const STATIC: u64 = 1 << 63;

impl NetId {
    /// The id of the object spawned as number `serial`. Only the low 63 bits count.
    pub const fn dynamic(serial: u64) -> Self {
        Self(serial & !STATIC)
    }

    /// The id of the object at `index` in a level instance.
    pub const fn in_level(level: u16, index: u32) -> Self {
        Self(STATIC | (level as u64) << 32 | index as u64)
    }

    /// The spawn number of a dynamic id.
    pub const fn serial(self) -> Option<u64> {
        if self.0 & STATIC == 0 { Some(self.0) } else { None }
    }

    /// The level instance and the index of a static id.
    pub const fn level_index(self) -> Option<(u16, u32)> {
        if self.0 & STATIC == 0 { None } else { Some(((self.0 >> 32) as u16, self.0 as u32)) }
    }

    /// The id as one number, in the same order as the ids.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The id with these [bits](Self::to_bits), if there is one.
    pub const fn from_bits(bits: u64) -> Option<Self> {
        if bits < STATIC + (1 << 48) { Some(Self(bits)) } else { None }
    }
}

impl fmt::Display for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.level_index() {
            Some((level, index)) => write!(f, "#{level}:{index}"),
            None => write!(f, "#{}", self.0),
        }
    }
}

impl fmt::Debug for NetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_and_dynamic_ids_keep_their_parts() {
        let (spawned, placed) = (NetId::dynamic(7), NetId::in_level(u16::MAX, u32::MAX));
        assert_eq!((spawned.serial(), spawned.level_index()), (Some(7), None));
        assert_eq!((placed.serial(), placed.level_index()), (None, Some((u16::MAX, u32::MAX))));
        assert_eq!(NetId::from_bits(placed.to_bits()), Some(placed));
        assert_eq!(NetId::from_bits(placed.to_bits() + 1), None);
    }
}
