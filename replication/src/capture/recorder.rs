//! The public end of recording, which takes a server's or a client's changes.

mod writer;

use std::{fmt, io::Write};

use super::{config::RecorderConfig, error::CaptureError};
use crate::{
    base::limits::MAX_CAPTURE_BACKLOG,
    client::Client,
    schema::Protocol,
    send::{Change, ChangeReceiver},
    server::Server,
};
use writer::ChangeWriter;

/// Writes what a [server](Server::record) or a [client](Client::record) sees to a capture.
///
/// That end only lists its changes. [`write`](Self::write) encodes and compresses them, and is all
/// that does I/O. It borrows nothing of that end, so it may be called on another thread. The
/// [module's page](super) has an example.
///
/// Dropping a recorder finishes the capture too, but hides any error. During a panic it writes what
/// it has, and leaves the capture as one that was cut off.
pub struct Recorder<W: Write> {
    /// `None` after an error. Dropping the receiver tells the server or client to stop listing
    /// changes.
    active: Option<(ChangeReceiver, ChangeWriter<W>)>,
    /// An empty list whose memory is reused.
    changes: Vec<Change>,
}

/// Captures.
impl Server {
    /// Starts to record, from the next tick on, what a spectator sees: every actor that is not
    /// hidden or its owner's alone, at any distance, with the fields for
    /// [`Audience::REPLAY`](crate::Audience::REPLAY), and the multicasts and broadcasts. That takes
    /// no connection, and changes nothing for the clients.
    pub fn record<W: Write>(
        &mut self,
        out: W,
        config: RecorderConfig,
    ) -> Result<Recorder<W>, CaptureError> {
        Recorder::new(self.start_recording(), self.protocol(), out, config)
    }
}

/// Captures.
impl Client {
    /// Starts to record what this client has and gets, and the values that it [sets](Self::set) or
    /// [predicts](Self::record_prediction). This can be done before it joins, or at any time after.
    pub fn record<W: Write>(
        &mut self,
        out: W,
        config: RecorderConfig,
    ) -> Result<Recorder<W>, CaptureError> {
        if self.is_closed() {
            return Err(CaptureError::NotLive);
        }
        Recorder::new(self.start_recording(), self.recorded_protocol(), out, config)
    }
}

impl<W: Write> Recorder<W> {
    fn new(
        receiver: Option<ChangeReceiver>,
        protocol: &Protocol,
        out: W,
        config: RecorderConfig,
    ) -> Result<Self, CaptureError> {
        let receiver = receiver.ok_or(CaptureError::AlreadyRecording)?;
        let writer = ChangeWriter::new(protocol, out, &config)?;

        Ok(Self { active: Some((receiver, writer)), changes: Vec::new() })
    }

    /// Takes the changes so far, and writes each chunk that they complete. Call it once a tick or a
    /// frame, or at least before [`MAX_CAPTURE_BACKLOG`] bytes of them wait.
    ///
    /// After any error the recording has stopped, and the capture opens up to its last whole chunk.
    pub fn write(&mut self) -> Result<(), CaptureError> {
        self.write_then(|_| Ok(()))
    }

    /// Like [`write`](Self::write), and also ends the present chunk, so that a crash now loses
    /// nothing.
    pub fn flush(&mut self) -> Result<(), CaptureError> {
        self.write_then(ChangeWriter::flush)
    }

    /// Writes the rest, marks the capture as whole, and gives the writer back.
    pub fn finish(mut self) -> Result<W, CaptureError> {
        self.write_then(ChangeWriter::finish)?;
        self.active.take().map(|(_, writer)| writer.file.out).ok_or(CaptureError::Stopped)
    }

    /// Writes the changes that wait, and calls `then`. Any error stops the recording.
    fn write_then(
        &mut self,
        then: fn(&mut ChangeWriter<W>) -> Result<(), CaptureError>,
    ) -> Result<(), CaptureError> {
        let (receiver, mut writer) = self.active.take().ok_or(CaptureError::Stopped)?;
        let is_whole = receiver.take(&mut self.changes);
        self.changes.drain(..).try_for_each(|change| writer.push(change))?;
        if !is_whole {
            writer.flush()?;
            let what = "what waits for `Recorder::write`";
            return Err(CaptureError::TooLarge { what, limit: MAX_CAPTURE_BACKLOG });
        }
        then(&mut writer)?;
        self.active = Some((receiver, writer));
        Ok(())
    }
}

impl<W: Write> Drop for Recorder<W> {
    fn drop(&mut self) {
        let then =
            if std::thread::panicking() { ChangeWriter::flush } else { ChangeWriter::finish };
        if self.active.is_some()
            && let Err(error) = self.write_then(then)
        {
            tracing::warn!(%error, "a capture could not be finished");
        }
    }
}

impl<W: Write> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
