//! Records a match, and plays one.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Write},
    path::PathBuf,
};

use bevy::{platform::cell::SyncCell, prelude::*};
use tickwire::capture::{Playback, PlaybackConfig, Recorder, RecorderConfig};

use crate::{
    client::{
        connect::{make_way_for_client, start},
        end::{ClientEnd, ClientState},
        link::{CaptureSource, Link},
    },
    server::end::ServerEnd,
    shared::{deferred::now_or_next_frame, error::report, registry::protocol},
};

/// A command that records a capture, until [`StopRecording`] or the app's exit. A server records what a spectator
/// of the whole world would get, and a client what it gets.
///
/// It fails if the file exists or cannot be written, or if the app neither serves nor is connected.
#[must_use]
pub struct Record(Box<dyn FnOnce() -> std::io::Result<Box<dyn Write + Send>> + Send>);

impl Record {
    /// Records to a new file.
    pub fn to_file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self(Box::new(|| Ok(Box::new(BufWriter::new(File::create_new(path)?)))))
    }

    /// Records to any writer.
    pub fn to(writer: impl Write + Send + 'static) -> Self {
        Self(Box::new(|| Ok(Box::new(writer))))
    }
}

#[derive(Resource)]
struct Recording(SyncCell<Recorder<Box<dyn Write + Send>>>);

impl Command for Record {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        StopRecording.apply(world)?;
        let recorder = if let Some(mut end) = world.get_resource_mut::<ServerEnd>() {
            end.server.record(self.0()?, RecorderConfig::new())?
        } else {
            let mut end = world
                .get_non_send_mut::<ClientEnd>()
                .ok_or("there is nothing to record: serve or connect first")?;
            end.client_mut().record(self.0()?, RecorderConfig::new())?
        };
        world.insert_resource(Recording(SyncCell::new(recorder)));
        Ok(())
    }
}

/// A command that finishes the capture that is being recorded, if there is one. It fails if that cannot be written.
#[derive(Clone, Copy, Debug)]
pub struct StopRecording;

impl Command for StopRecording {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        let Some(Recording(recorder)) = world.remove_resource() else { return Ok(()) };
        Ok(SyncCell::to_inner(recorder).finish()?.flush()?)
    }
}

pub(crate) fn write_recording(world: &mut World) {
    if let Some(Err(error)) = world.get_resource_mut::<Recording>().map(|mut it| it.0.get().write())
    {
        world.remove_resource::<Recording>();
        report(world, format!("the recording has stopped: {error}"));
    }
}

/// A command that plays a capture into the world, as if from a server. [`ClientEnd::playback`] seeks and sets the
/// speed, and [`Disconnect`](crate::Disconnect) ends it.
///
/// It fails if the capture cannot be read, or has types that the app lacks.
#[must_use]
pub struct Play(Box<dyn FnOnce() -> std::io::Result<Box<dyn CaptureSource>> + Send>);

impl Play {
    /// Plays a file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self(Box::new(|| Ok(Box::new(BufReader::new(File::open(path)?)))))
    }

    /// Plays from any reader.
    pub fn reader(reader: impl CaptureSource + 'static) -> Self {
        Self(Box::new(|| Ok(Box::new(reader))))
    }
}

impl Command for Play {
    type Out = Result;

    fn apply(self, world: &mut World) -> Result {
        now_or_next_frame(world, |world| {
            let playback =
                Playback::open(self.0()?, PlaybackConfig::new().protocol(&protocol(world)?))?;
            make_way_for_client(world)?;
            start(world, Link::Capture(Box::new(playback)), ClientState::Connected);
            Ok(())
        })
    }
}
