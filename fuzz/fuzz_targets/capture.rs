//! Opens and plays captures. The input edits the unpacked chunks of a golden file, which are then
//! packed again with true checksums, so that it reaches the schema and the records.
#![no_main]

#[path = "../../replication/tests/captures/file.rs"]
#[allow(dead_code, reason = "only the tests build records by hand")]
mod file;

use std::{io::Cursor, sync::LazyLock, time::Duration};

use arbitrary::Arbitrary;
use file::Chunk;
use tickwire_replication::{capture::*, *};

const GOLDEN: [&[u8]; 2] = [
    include_bytes!("../../replication/tests/captures/golden/forms-v1.twc"),
    include_bytes!("../../replication/tests/captures/golden/client-v1.twc"),
];

static CHUNKS: LazyLock<[Vec<Chunk>; 2]> = LazyLock::new(|| {
    GOLDEN.map(|golden| file::split(golden).into_iter().take(5).map(Chunk::inflated).collect())
});

#[derive(Arbitrary, Debug)]
enum Edit<'a> {
    Set {
        at: u16,
        byte: u8,
    },
    Splice {
        at: u16,
        dropped: u8,
        bytes: &'a [u8],
    },
    Append(&'a [u8]),
    /// Moves this chunk and the later ones in time.
    Delay(u64),
    Header {
        kind: u8,
        last: u64,
    },
    Deflate,
    /// Takes the bytes for a compressed stream.
    Mislabel,
    Repeat,
}

#[derive(Arbitrary, Debug)]
enum Action {
    Step(u8),
    Seek(u8, u8),
    Play { speed: i8, millis: u16 },
}

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    /// Mostly the small file without a protocol, which is many times quicker.
    setting: u8,
    actions: [Action; 3],
    /// What takes the place of the file's end, with no regard for checksums.
    tail: Option<(u16, &'a [u8])>,
    edits: Vec<(u8, Edit<'a>)>,
}

fn edit(chunks: &mut Vec<Chunk>, index: usize, edit: &Edit) {
    let chunk = &mut chunks[index];
    let length = chunk.packed.len();
    match *edit {
        Edit::Set { at, byte } => chunk
            .packed
            .get_mut(usize::from(at) % length.max(1))
            .into_iter()
            .for_each(|old| *old = byte),
        Edit::Splice { at, dropped, bytes } => {
            let start = usize::from(at) % (length + 1);
            chunk
                .packed
                .splice(start..length.min(start + usize::from(dropped)), bytes.iter().copied());
        }
        Edit::Append(bytes) => chunk.packed.extend(bytes),
        Edit::Delay(ticks) => chunks[index..]
            .iter_mut()
            .flat_map(|chunk| &mut chunk.ticks)
            .for_each(|tick| *tick = tick.saturating_add(ticks)),
        Edit::Header { kind, last } => (chunk.kind, chunk.ticks[1]) = (kind, last),
        Edit::Deflate => *chunk = chunk.clone().deflated(),
        Edit::Mislabel => chunk.packing = 1,
        Edit::Repeat => chunks.insert(index, chunks[index].clone()),
    }
    if chunks[index].packing == 0 {
        chunks[index].size = chunks[index].packed.len() as u32;
    }
}

fn open(bytes: &[u8], config: PlaybackConfig) -> Result<Playback<Cursor<&[u8]>>, CaptureError> {
    Playback::open(Cursor::new(bytes), config.memory_limit(8 << 20))
}

/// Whatever is listed can be read.
fn look(client: &mut Client) {
    while client.poll_event().is_some() {}
    for id in client.ids().take(8) {
        client.get::<Record>(id).unwrap();
        let _ = (client.role(id), client.subobject::<Record>(id));
    }
    for object in client.drawn::<Record>(Time::ZERO).take(8) {
        client.sample(object, Time::ZERO).unwrap();
    }
    let _ = (client.frame(Time::ZERO), client.complete_tick());
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let mut chunks = CHUNKS[usize::from(input.setting % 16 == 1)].clone();
    for (index, change) in input.edits.iter().take(16) {
        let index = usize::from(*index) % chunks.len();
        edit(&mut chunks, index, change);
    }
    let mut bytes = file::assemble(1, &chunks);
    if let Some((cut, tail)) = input.tail {
        bytes.splice(usize::from(cut).min(bytes.len()).., tail.iter().copied());
    }
    let mut config = PlaybackConfig::new().allow_differences(true);
    if input.setting % 16 == 2 {
        config =
            config.protocol(open(GOLDEN[0], PlaybackConfig::new()).unwrap().client().protocol());
    }
    let Ok(mut playback) = open(&bytes, config) else { return };

    let (first, mut now) = (playback.position(), Time::ZERO);
    for action in input.actions {
        // An error must leave it fit for the next action.
        let _ = match action {
            Action::Step(count) => (0..count).try_for_each(|_| playback.step().map(drop)),
            Action::Seek(ticks, part) => {
                playback.seek(first.offset(f64::from(ticks) + f64::from(part) / 256.0))
            }
            Action::Play { speed, millis } => {
                playback.set_speed(f64::from(speed) / 8.0).unwrap();
                let _ = playback.update(now);
                now = now + Duration::from_millis(millis.into());
                playback.update(now)
            }
        };
        look(playback.client_mut());
    }
    let _ = playback.seek(Tick::new(u64::MAX));
    look(playback.client_mut());
    let usage = playback.usage();
    let counted = usage
        .fields
        .iter()
        .map(|field| field.bytes)
        .chain(usage.rpcs.iter().map(|call| call.bytes));
    assert!(counted.sum::<u64>() <= usage.bytes);
});
