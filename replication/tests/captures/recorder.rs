use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
};

use tickwire_replication::{capture::*, limits::MAX_CAPTURE_NOTES, *};

use crate::game::*;

/// A file that can be looked at while it is written, on a disk with so much room.
#[derive(Clone)]
struct Disk(Arc<Mutex<Vec<u8>>>, usize);

impl Disk {
    fn with_room(bytes: usize) -> Self {
        Self(Arc::default(), bytes)
    }

    fn open(&self) -> Player {
        open(&self.0.lock().unwrap())
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.0.lock().unwrap();
        match bytes.len().min(self.1 - file.len()) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            count => file.write(&bytes[..count]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn run(server: &mut Server, ticks: u32) -> Tick {
    let tick = |number| {
        server.broadcast(&Chat(number)).unwrap();
        server.tick(Time::ZERO).unwrap()
    };
    (0..ticks).map(tick).fold(Tick::default(), Tick::max)
}

#[test]
fn a_flush_makes_every_tick_so_far_safe_and_a_drop_finishes() {
    let (mut server, disk) = (Server::new(&PROTOCOL), Disk::with_room(usize::MAX));
    let mut recorder =
        server.record(disk.clone(), RecorderConfig::new().note("map", "harbour")).unwrap();
    let last = run(&mut server, 5);
    recorder.flush().unwrap();
    assert_eq!((*disk.open().ticks().unwrap().end(), disk.open().cut_off()), (last, Some(0)));

    let last = run(&mut server, 5);
    drop(recorder);
    assert_eq!((*disk.open().ticks().unwrap().end(), disk.open().cut_off()), (last, None));
    assert_eq!(disk.open().notes().collect::<Vec<_>>(), [("map", "harbour")]);
}

#[test]
fn a_panic_on_the_recorders_thread_keeps_every_tick_and_leaves_a_file_that_is_cut_off() {
    let (mut server, disk) = (Server::new(&PROTOCOL), Disk::with_room(usize::MAX));
    let recorder = server.record(disk.clone(), RecorderConfig::new()).unwrap();
    let last = run(&mut server, 5);
    let crash = std::thread::spawn(move || {
        let _recorder = recorder;
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(crash.join().is_err());
    assert_eq!((*disk.open().ticks().unwrap().end(), disk.open().cut_off()), (last, Some(0)));
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_server() {
    let (mut server, disk) = (Server::new(&PROTOCOL), Disk::with_room(1200));
    let mut recorder = server.record(disk.clone(), short_chunks()).unwrap();
    run(&mut server, 300);
    assert!(
        matches!(recorder.write(), Err(CaptureError::Io(error)) if error.kind() == io::ErrorKind::StorageFull)
    );
    assert!(matches!(recorder.write(), Err(CaptureError::Stopped)));
    assert!(disk.open().cut_off().is_some() && disk.open().ticks().is_some());
    assert!(server.record(Vec::new(), RecorderConfig::new()).is_ok());
}

#[test]
fn one_recording_follows_another_and_starts_with_the_whole_world() {
    let mut server = Server::new(&PROTOCOL);
    let door = server.spawn(Door { open: true }).unwrap();
    for _ in 0..2 {
        let recorder = server.record(Vec::new(), RecorderConfig::new()).unwrap();
        assert!(matches!(
            server.record(Vec::new(), RecorderConfig::new()),
            Err(CaptureError::AlreadyRecording)
        ));
        let tick = run(&mut server, 1);
        let playback = open(&recorder.finish().unwrap());
        assert_eq!(
            (playback.ticks(), playback.client().get(door)),
            (Some(tick..=tick), Ok(Door { open: true }))
        );
    }
}

#[test]
fn a_capture_without_a_tick_has_its_schema_and_nothing_to_play() {
    let mut playback = open(&record(0, RecorderConfig::new(), |_, _| ()).0);
    playback.seek(Tick::new(5)).and_then(|()| playback.update(Time::ZERO)).unwrap();
    assert_eq!(
        (playback.ticks(), playback.step().unwrap(), playback.is_at_end()),
        (None, None, true)
    );
    assert_eq!(playback.client().protocol().schemas().len(), 5);
}

#[test]
fn long_notes_are_refused_before_anything_is_written() {
    let (mut file, config) =
        (Vec::new(), RecorderConfig::new().note("log", "x".repeat(MAX_CAPTURE_NOTES)));
    assert!(matches!(
        Server::new(&PROTOCOL).record(&mut file, config),
        Err(CaptureError::TooLarge { .. })
    ));
    assert!(file.is_empty());
}

#[test]
fn a_still_world_is_stored_once_and_a_large_value_by_its_changes() {
    let (ship, mut random) = (NetId::dynamic(1), fastrand::Rng::with_seed(1));
    let (file, _) = record(300, short_chunks(), |server, tick| {
        if tick == 0 {
            let picture = (0..60_000).map(|_| random.u8(..)).collect();
            server.spawn(Ship { picture, ..Ship::default() }).unwrap();
        }
        if tick % 10 == 0 {
            let picture = &mut server.get_mut::<Ship>(ship).unwrap().picture;
            (picture[0], picture[59_999]) = (tick as u8, tick as u8);
        }
    });
    // Once as a spawn, and once in the key frame that the size of that spawn makes due.
    assert!(file.len() < 2 * 60_000 + 10_000, "{}", file.len());
}
