use alloc::{boxed::Box, string::String};

use super::{FString, PackedInt};
use crate::{BitReader, BitWriter, DecodeError, EncodeError, Lossless, Problem, Wire};

/// `FNetworkGUID`: the engine's reference to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NetGuid(pub u32);

/// What a [`NetGuid`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetGuidKind {
    /// No object.
    None,
    /// An object that has no id yet, and is exported.
    Default,
    /// An object with a stable path.
    Static,
    /// An object that was spawned at run time.
    Dynamic,
}

impl NetGuid {
    /// What the id refers to.
    pub const fn kind(self) -> NetGuidKind {
        match self.0 {
            0 => NetGuidKind::None,
            1 => NetGuidKind::Default,
            id if id % 2 == 1 => NetGuidKind::Static,
            _ => NetGuidKind::Dynamic,
        }
    }

    /// The id's number among those of its kind.
    pub const fn index(self) -> u32 {
        self.0 >> 1
    }
}

wire! {
    [] NetGuid, Lossless, Some(40);
    |value, format, writer| { value.0.write_wire(&PackedInt, writer)?; }
    |reader| { u32::read_wire(&PackedInt, reader).map(Self) }
}

/// Ties a [`NetGuid`] to a path, which may lead through 16 containing objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NetGuidExport {
    /// The id. With id 0 nothing else is sent.
    pub guid: NetGuid,
    /// The flags as sent. They must agree with `path`.
    pub flags: u8,
    /// There if [`HAS_PATH`](Self::HAS_PATH) is set.
    pub path: Option<Box<ObjectPath>>,
}

/// Where an exported object is found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectPath {
    /// The object that contains it.
    pub outer: NetGuidExport,
    /// Its name in there.
    pub name: String,
    /// There if [`HAS_CHECKSUM`](NetGuidExport::HAS_CHECKSUM) is set.
    pub checksum: Option<u32>,
}

const MAX_OUTERS: u32 = 16;

impl NetGuidExport {
    /// A path follows.
    pub const HAS_PATH: u8 = 1;
    /// The receiver must not load the object.
    pub const NO_LOAD: u8 = 2;
    /// The path has a checksum.
    pub const HAS_CHECKSUM: u8 = 4;

    fn write(&self, depth: u32, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        let has = |flag| self.flags & flag != 0;
        let checksum = self.path.as_ref().map(|path| path.checksum.is_some());
        if checksum != has(Self::HAS_PATH).then_some(has(Self::HAS_CHECKSUM))
            || (self.guid.0 == 0 && self.flags != 0)
        {
            return Err(EncodeError::new("an export's flags do not agree with its id and path"));
        }
        if depth > MAX_OUTERS {
            return Err(EncodeError::new(Problem::TooDeep(MAX_OUTERS)));
        }
        self.guid.write_wire(&Lossless, writer)?;
        writer.write_bits(self.flags.into(), if self.guid.0 == 0 { 0 } else { 8 });
        let Some(path) = &self.path else { return Ok(()) };
        path.outer.write(depth + 1, writer)?;
        path.name.write_wire(&FString, writer)?;
        path.checksum.map_or(Ok(()), |checksum| checksum.write_wire(&Lossless, writer))
    }

    fn read(depth: u32, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        if depth > MAX_OUTERS {
            return Err(DecodeError::new(reader.position(), Problem::TooDeep(MAX_OUTERS)));
        }
        let within = |field| move |error: DecodeError| error.in_field("NetGuidExport", field);
        let guid = NetGuid::read_wire(&Lossless, reader).map_err(within("guid"))?;
        let flags =
            reader.read_bits(if guid.0 == 0 { 0 } else { 8 }).map_err(within("flags"))? as u8;
        if flags & Self::HAS_PATH == 0 {
            return Ok(Self { guid, flags, path: None });
        }
        let outer = Self::read(depth + 1, reader).map_err(within("outer"))?;
        let name = String::read_wire(&FString, reader).map_err(within("name"))?;
        let checksum = (flags & Self::HAS_CHECKSUM != 0).then(|| u32::read_wire(&Lossless, reader));
        let checksum = checksum.transpose().map_err(within("checksum"))?;
        Ok(Self { guid, flags, path: Some(Box::new(ObjectPath { outer, name, checksum })) })
    }
}

wire! {
    [] NetGuidExport, Lossless, None;
    |value, format, writer| { value.write(0, writer)?; }
    |reader| { Self::read(0, reader) }
}
