//! Builds captures byte by byte from the format's specification, with none of the library's code.

pub fn number(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 128 {
        bytes.push(value as u8 | 128);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

pub fn counted(bytes: &[u8]) -> Vec<u8> {
    [&number(bytes.len() as u64), bytes].concat()
}

pub fn property(tag: u8, value: &[u8]) -> Vec<u8> {
    [vec![tag], counted(value)].concat()
}

fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub kind: u8,
    pub packing: u8,
    pub ticks: [u64; 2],
    pub size: u32,
    pub packed: Vec<u8>,
}

impl Chunk {
    pub fn stored(kind: u8, ticks: [u64; 2], content: &[u8]) -> Self {
        Self { kind, packing: 0, ticks, size: content.len() as u32, packed: content.to_vec() }
    }

    pub fn deflated(self) -> Self {
        Self { packing: 1, packed: miniz_oxide::deflate::compress_to_vec(&self.packed, 1), ..self }
    }

    pub fn inflated(self) -> Self {
        match self.packing {
            0 => self,
            _ => Self {
                packing: 0,
                packed: miniz_oxide::inflate::decompress_to_vec(&self.packed).unwrap(),
                ..self
            },
        }
    }

    pub fn len(&self) -> usize {
        34 + self.packed.len() + 4
    }
}

pub fn assemble(version: u32, chunks: &[Chunk]) -> Vec<u8> {
    let mut file = sealed(&[&b"\x89TWC\r\n\x1a\n"[..], &version.to_le_bytes()].concat());
    for (chunk, number) in chunks.iter().zip(0u32..) {
        let [first, last] = chunk.ticks.map(u64::to_le_bytes);
        let [size, packed_size] = [chunk.size, chunk.packed.len() as u32].map(u32::to_le_bytes);
        file.extend(sealed(
            &[
                &[chunk.kind, chunk.packing][..],
                &number.to_le_bytes(),
                &first,
                &last,
                &size,
                &packed_size,
            ]
            .concat(),
        ));
        file.extend(sealed(&chunk.packed));
    }
    file
}

pub fn split(file: &[u8]) -> Vec<Chunk> {
    let (mut rest, mut chunks) = (&file[16..], Vec::new());
    while !rest.is_empty() {
        let field = |at: usize, width: usize| {
            rest[at..at + width].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        let (ticks, packed) =
            ([field(6, 8), field(14, 8)], rest[34..][..field(26, 4) as usize].to_vec());
        chunks.push(Chunk {
            kind: rest[0],
            packing: rest[1],
            ticks,
            size: field(22, 4) as u32,
            packed,
        });
        rest = &rest[chunks[chunks.len() - 1].len()..];
    }
    chunks
}
