use allocation_counter::measure;
use fastrand::Rng;
use tickwire_replication::{capture::*, *};

use crate::{file::*, game::*};

/// One type `T` at 30 ticks a second, with a field `n` of 0..=100, a list `l`, and `more` properties.
fn head(more: &[u8]) -> Chunk {
    let n = [counted(b"n"), property(2, &[0, 0, 200, 1])].concat();
    let l = [counted(b"l"), property(2, &[11, 0])].concat();
    let kind = [&counted(b"T")[..], &property(2, &n), &property(2, &l), more].concat();
    Chunk::stored(b'H', [0, 0], &[property(2, &number(30_000)), property(4, &kind)].concat())
}

/// At tick 5, object 1 is spawned with `n` at 21. Then come `records`.
fn chunks(records: &[u8]) -> Vec<Chunk> {
    let changes = [&[0, 0, 1, 2, 0, 0, 1, 42], records].concat();
    vec![
        head(&[]),
        Chunk::stored(b'K', [5, 5], &[]),
        Chunk::stored(b'C', [5, 9], &changes),
        Chunk::stored(b'E', [0, 0], &[]),
    ]
}

fn play_with(file: &[u8], config: PlaybackConfig) -> Result<Player, CaptureError> {
    let mut playback = open_with(file, config)?;
    while playback.step()?.is_some() {}
    Ok(playback)
}

#[track_caller]
fn assert_refused(file: &[u8], words: &str) {
    let message = play_with(file, PlaybackConfig::new()).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn small() -> Vec<u8> {
    record(40, short_chunks(), |server, tick| {
        drop(server.spawn(Ball { position: [tick as f32, 0.0] }))
    })
    .0
}

#[test]
fn a_file_cut_at_any_byte_opens_up_to_its_last_whole_chunk_and_says_so() {
    let file = small();
    let (mut start, mut last_tick) = (16, None);
    for chunk in split(&file) {
        for length in start..start + chunk.len() {
            // A file system may also leave the file at its full length, with zeros for what was not written.
            let is_in_checksum =
                [34, chunk.len()].iter().any(|end| (end - 3..=*end).contains(&(length - start)));
            let zeros = vec![0; if is_in_checksum { 0 } else { 3000 }];
            for cut in [file[..length].to_vec(), [&file[..length], &zeros].concat()] {
                match play_with(&cut, PlaybackConfig::new()) {
                    Err(CaptureError::CutOffEarly) if chunk.kind == b'H' => {}
                    played => {
                        let playback = played.unwrap();
                        assert_eq!(playback.cut_off(), Some((cut.len() - start) as u64));
                        assert_eq!(playback.ticks().map(|ticks| ticks.end().get()), last_tick);
                        let count = playback
                            .ticks()
                            .map_or(0, |ticks| 1 + ticks.end().since(*ticks.start()));
                        assert_eq!(playback.client().ids().count() as u64, count);
                    }
                }
            }
        }
        start += chunk.len();
        last_tick = Some(chunk.ticks[1]).filter(|_| chunk.kind == b'C').or(last_tick);
    }
    assert!((1..16).all(|length| matches!(
        open_with(&file[..length], PlaybackConfig::new()),
        Err(CaptureError::CutOffEarly)
    )));
}

#[test]
fn a_changed_bit_anywhere_is_found_on_opening_and_the_file_opens_once_cut_there() {
    let file = small();
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        match open_with(&damaged, PlaybackConfig::new()).unwrap_err() {
            CaptureError::Foreign => assert!(at < 8),
            CaptureError::Damaged { offset, .. } => {
                assert!(offset <= at as u64);
                assert!(offset <= 16 || open(&damaged[..offset as usize]).cut_off() == Some(0));
            }
            other => panic!("{other} at {at}"),
        }
    }
}

#[test]
fn other_files_and_rearranged_ones_are_refused() {
    let file = small();
    let as_text: Vec<_> = file.iter().copied().filter(|&byte| byte != b'\r').collect();
    for foreign in [&b""[..], b"tick,id,x,y\n0,1,2,3\n", b"\x89PNG\r\n\x1a\n01234567", &as_text] {
        assert_refused(foreign, "this is not a tickwire capture");
    }
    assert_refused(&file.repeat(2), "comes after the end of the capture");
    let sizes: Vec<_> = split(&file).iter().map(Chunk::len).collect();
    let third = 16 + sizes[0] + sizes[1];
    assert_refused(
        &[&file[..third], &file[third + sizes[2]..]].concat(),
        "follows one that is missing",
    );
    for (order, words) in [
        ([1, 0, 2], "is not the schema"),
        ([0, 0, 1], "second schema"),
        ([0, 2, 3], "before any key frame"),
        ([0, 1, 2], ""),
    ] {
        let mut arranged = order.map(|index| chunks(&[])[index].clone()).to_vec();
        arranged.push(chunks(&[])[1].clone());
        assert_refused(
            &assemble(1, &arranged),
            if words.is_empty() { "goes back in time" } else { words },
        );
    }
}

#[test]
fn what_a_later_release_may_add_is_skipped_unless_it_is_marked_as_needed() {
    let mut grown = chunks(&[15, 3, 1, 2, 3, 0, 1, 2, 2, 1, 2]);
    grown[0] = head(&property(99, b"later"));
    grown.insert(2, Chunk::stored(b'x', [0, 0], b"later"));
    let playback = play_with(&assemble(1, &grown), PlaybackConfig::new()).unwrap();
    assert_eq!(
        playback.client().get::<Record>(NetId::dynamic(1)).unwrap().values()[0].integer(),
        22
    );

    assert_refused(
        &assemble(2, &grown),
        "format version 2, and this release of tickwire reads up to version 1",
    );
    let with = |index: usize, chunk| {
        let mut changed = grown.clone();
        changed[index] = chunk;
        assemble(1, &changed)
    };
    for file in [
        with(0, head(&property(98, b"later"))),
        with(0, head(&property(2, &[counted(b"f"), property(2, &[12])].concat()))),
        with(1, Chunk { packing: 2, ..grown[1].clone() }),
        with(2, Chunk::stored(b'X', [0, 0], b"later")),
        assemble(1, &chunks(&[9])),
        assemble(1, &chunks(&[7 | 64])),
    ] {
        assert_refused(&file, "needs a newer release");
    }
}

#[test]
fn records_that_cannot_be_true_are_refused() {
    let huge = number(u64::MAX >> 1);
    for (records, words) in [
        (&[0, 1, 2, 2, 1, 200, 1][..], "gives `T.n` the code 121"),
        (&[0, 1, 2, 4, 0], "the object #2, which is not there"),
        (&[4, 2], "the object #2, which is not there"),
        (&[1, 0, 0, 0, 0], "already there"),
        (&[1, 2, 1, 0, 0], "a type that the schema lacks"),
        (&[6, 0, 0], "an RPC that the schema lacks"),
        (&[2, 0, 0], "no newer than the one before"),
        (&[7 | 16, 6], "before the first tick"),
        (&[0, 5], "outside its ticks"),
        (&[4, 3], "an id that cannot exist"),
        (&[0, 1, 2], "ends in the middle"),
        (&[0, 1, 2, 2, 2, 1, 1, 0, 0], "more of a list than there is"),
        (&[&[0, 1, 2, 2, 2][..], &huge, &[0; 50]].concat(), "an edit that does nothing"),
        (&[&[0, 1, 2, 2, 2, 1, 0, 0][..], &huge].concat(), "ends in the middle"),
        (&[&[15][..], &huge].concat(), "ends in the middle"),
    ] {
        assert_refused(&assemble(1, &chunks(records)), words);
    }
    assert_refused(
        &assemble(1, &chunks(&[1 | 128, 2, 1, 0, 0, 0].repeat(2000))),
        "more subobjects than it can have",
    );
    assert_refused(
        &assemble(1, &[head(&property(2, &counted(b"f")).repeat(2000))]),
        "more than a protocol can have",
    );
}

#[test]
fn a_bomb_is_refused_before_it_takes_much_memory() {
    const MEGABYTE: usize = 1 << 20;
    let zeros = Chunk::stored(b'C', [5, 9], &vec![0; 8 * MEGABYTE]).deflated();
    let with_changes = |chunk| assemble(1, &[&chunks(&[])[..2], &[chunk]].concat());
    let list = [&[0, 1, 2, 2, 2, 1, 0, 0, 1][..], &counted(&[0; 100_000])].concat();
    let copies = [list, [0, 1, 2, 2, 2, 0].repeat(20)].concat();
    let crowd = [&[0, 0][..], &[1, 2, 0, 0, 0].repeat(100_000)].concat();
    // Each of 400 objects refers to one that comes and goes, and gets an event each time.
    let holders = [&[0, 0, 1, 4, 0, 0, 4, 2][..], &[1, 2, 0, 0, 4, 2].repeat(399)].concat();
    let echoes =
        [&holders[..], &[0, 0, 1, 2, 0, 0, 0], &[4, 0, 1, 0, 0, 0, 0].repeat(500)].concat();
    let mut referring = chunks(&[]);
    referring[0] = head(&property(2, &[counted(b"r"), property(2, &[2])].concat()));
    referring[2] = Chunk::stored(b'C', [5, 5], &echoes);
    for (file, words) in [
        (assemble(1, &referring), "world takes more than the limit"),
        (with_changes(Chunk { size: 1000, ..zeros.clone() }), "does not unpack to the size"),
        (with_changes(Chunk { size: u32::MAX, ..zeros.clone() }), "larger than a chunk can be"),
        (with_changes(zeros), "a chunk of the capture takes more than the limit"),
        (
            with_changes(Chunk::stored(b'C', [5, 9], &crowd).deflated()),
            "world takes more than the limit",
        ),
        (
            with_changes(Chunk { ticks: [5, 29], ..chunks(&copies).swap_remove(2) }),
            "world takes more than the limit",
        ),
    ] {
        let mut message = String::new();
        let used = measure(|| {
            message = play_with(&file, PlaybackConfig::new().memory_limit(MEGABYTE))
                .unwrap_err()
                .to_string()
        });
        assert!(message.contains(words), "{message}");
        assert!(used.bytes_max < 6 * MEGABYTE as u64, "{} bytes for {words}", used.bytes_max);
    }
}

#[test]
fn a_game_that_takes_no_events_is_told_and_loses_none() {
    let head =
        [property(2, &number(30_000)), property(6, &[counted(b"Ping"), counted(b"")].concat())]
            .concat();
    let changes = [vec![0, 0], [6, 0, 0].repeat(limits::MAX_EVENTS), vec![0, 1, 6, 0, 0]].concat();
    let chunks = [
        Chunk::stored(b'H', [0, 0], &head),
        Chunk::stored(b'K', [5, 5], &[]),
        Chunk::stored(b'C', [5, 6], &changes),
    ];
    let mut playback = open_with(&assemble(1, &chunks), PlaybackConfig::new()).unwrap();
    assert!(matches!(playback.step(), Err(CaptureError::EventsWaiting)));
    assert_eq!(
        std::iter::from_fn(|| playback.client_mut().poll_event()).count(),
        limits::MAX_EVENTS
    );
    assert_eq!(playback.step().unwrap(), Some(Tick::new(6)));
    assert_eq!(events(playback.client_mut()).len(), 1);
}

#[test]
fn changed_contents_under_true_checksums_never_panic() {
    let (mut random, mut refused) = (Rng::with_seed(5), 0);
    let chunks: Vec<_> = split(&MATCH.players).into_iter().take(8).map(Chunk::inflated).collect();
    for _ in 0..1000 {
        let mut chunks = chunks.clone();
        let content = &mut chunks[random.usize(..8)].packed;
        if let Some(at) = random.choice(0..content.len()) {
            content[at] = random.u8(..);
        }
        match play_with(&assemble(1, &chunks), PlaybackConfig::new()) {
            Ok(mut playback) => {
                picture(playback.client());
                refused += usize::from(playback.seek(Tick::new(30)).is_err());
            }
            Err(_) => refused += 1,
        }
    }
    assert!((100..900).contains(&refused), "{refused}");
}
