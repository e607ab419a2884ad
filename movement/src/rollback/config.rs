//! [`Rollback`]: a shared simulation with its settings, and its section in the protocol.

use std::{fmt, ops::RangeInclusive, sync::Arc, time::Duration};

use tickwire_replication::{
    Protocol, ProtocolBuilder, Replicate,
    codec::{Layout, lanes::Lanes},
};

use super::{
    settings::RollbackSettings, simulation::SharedSimulation, stepper::BodyStepper,
    stream::RollbackStream,
};
use crate::{
    error::MoveError,
    section_user::{SectionClaim, SectionUser},
    shared_settings::SharedSettings,
    smoother::Smoother,
    wire::{input::InputFormat, moves::MoveCoder, section::MoveSection},
};

/// Part of the format that the handshake compares. Raise it whenever the meaning of a bit changes.
const VERSION: u32 = 1;

/// The copies of a report. Unlike an input it has no deadline, so parity may stand in for them.
const REPORT_COPIES: (u8, u8) = (1, 6);

/// A [`SharedSimulation`] with the settings of its prediction. Build the same one on every end.
///
/// [Register](Self::register) it in the protocol. Then make a [`RollbackServer`](super::RollbackServer)
/// from it on the server, and a [`RollbackClient`](super::RollbackClient) on each client. The
/// [module's page](super) has an example.
#[must_use]
pub struct Rollback<S: SharedSimulation> {
    simulation: Arc<S>,
    input: InputFormat<S::Input>,
    settings: RollbackSettings,
}

impl<S: SharedSimulation> Rollback<S> {
    /// With the default settings, whose lengths are metres. An input that derives `Wire` meets the bound.
    pub fn new(simulation: S) -> Self
    where
        S::Input: Lanes,
    {
        Self {
            simulation: Arc::new(simulation),
            input: InputFormat::new(),
            settings: RollbackSettings::default(),
        }
    }

    /// The name of its section, `"rollback"` by default. Two in one protocol need different names.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = name.into();
        self
    }

    /// A client predicts the bodies within this distance of its own, and interpolates the rest. The
    /// default is 30.
    pub fn predict_within(mut self, distance: f64) -> Self {
        self.settings.range = distance;
        self
    }

    /// Two bodies that are within this distance may touch. A client that predicts one then predicts
    /// the other too, so that a crate on the edge of the range keeps what it rests on. The default is 3.
    pub fn touch_distance(mut self, distance: f64) -> Self {
        self.settings.touch_distance = distance;
        self
    }

    /// The most bodies that a client predicts, the nearest first, up to 128. The default is 16.
    pub fn max_bodies(mut self, count: usize) -> Self {
        self.settings.max_bodies = count;
        self
    }

    /// The furthest that a client predicts beyond what is arriving, up to 600 ms. On a slower link its
    /// inputs are delayed by the rest. The default is 300 ms.
    pub fn max_prediction(mut self, time: Duration) -> Self {
        self.settings.max_prediction = time;
        self
    }

    /// How much earlier than their ticks even the latest of a client's recent inputs should reach the
    /// server, up to 250 ms. The default is 33 ms.
    pub fn input_margin(mut self, time: Duration) -> Self {
        self.settings.input_margin = time;
        self
    }

    /// In how many packets each input travels: one more than the longest recent run of lost packets,
    /// kept within this range. The default is `4..=8`.
    pub fn copies(mut self, copies: RangeInclusive<u8>) -> Self {
        self.settings.copies = copies.into_inner();
        self
    }

    /// How what a replay moves is drawn. The default catches up in 200 ms, but at no more than 5 a
    /// second, and snaps beyond 10.
    pub fn smooth_corrections(mut self, smoother: Smoother) -> Self {
        self.settings.smoother = smoother;
        self
    }

    /// The simulation.
    pub fn simulation(&self) -> &S {
        &self.simulation
    }

    /// Adds the bodies' type and its section to a protocol.
    pub fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder {
        let format = self.format();
        let section = |copies| {
            let (coder, format) = (MoveCoder::new(&self.input, 0), Arc::<str>::from(&*format));
            move || {
                let claim = SectionClaim::new(Arc::clone(&format));
                MoveSection::new(copies, RollbackStream::new(coder.clone(), claim))
            }
        };
        let (on_server, on_client) = (section(REPORT_COPIES), section(self.settings.copies));
        protocol.actor::<S::State>().section(
            &self.settings.name,
            format.clone(),
            on_server,
            on_client,
        )
    }

    /// What a server or a client steps its bodies with.
    pub(super) fn stepper(&self, protocol: &Protocol) -> Result<BodyStepper<S>, MoveError> {
        let Self { simulation, input, settings } = self.clone();
        let user = SectionUser::new(settings.name.clone(), self.format());
        let stepper = BodyStepper::new(simulation, input, settings, user, protocol.duration_of(1))?;
        let name = &self.settings.name;
        protocol.has_section(name).then_some(stepper).ok_or(MoveError::NotRegistered(name.clone()))
    }

    /// The format of its section, which the handshake compares.
    #[doc(hidden)]
    pub fn format(&self) -> String {
        let mut shared = SharedSettings::default();
        shared.add("Input", format_args!("{}", Layout::of::<S::Input>()));
        shared.add("Event", format_args!("{}", Layout::of::<S::Event>()));
        // A schema that does not build is the protocol's error to report.
        for field in S::State::schema().build().iter().flat_map(|schema| schema.fields()) {
            shared.add(format!("State.{}", field.name()), format_args!("{field}"));
        }
        self.simulation.settings(&mut shared);
        shared.0.iter().fold(format!("rollback {VERSION}"), |text, it| text + "\n" + &it.line())
    }
}

impl<S: SharedSimulation> Clone for Rollback<S> {
    fn clone(&self) -> Self {
        let (input, settings) = (self.input.clone(), self.settings.clone());
        Self { simulation: Arc::clone(&self.simulation), input, settings }
    }
}

impl<S: SharedSimulation> fmt::Debug for Rollback<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rollback").field("settings", &self.settings).finish_non_exhaustive()
    }
}
