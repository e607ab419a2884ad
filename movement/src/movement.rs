//! [`Movement`]: a simulation with its settings, and its section in the protocol.

use std::{fmt, ops::RangeInclusive, sync::Arc, time::Duration};

use tickwire_replication::{
    Protocol, ProtocolBuilder,
    codec::{Layout, lanes::Lanes},
};

use crate::{
    client::stream::ClientStream,
    error::MoveError,
    section_user::{SectionClaim, SectionUser},
    server::stream::ServerStream,
    settings::{MovementSettings, WorldTime},
    shared_settings::SharedSettings,
    simulation::Simulation,
    smoother::Smoother,
    stepper::Stepper,
    wire::{
        check::Check, input::InputFormat, moves::MoveCoder, row_format::RowFormat,
        section::MoveSection,
    },
};

/// Part of the format that the handshake compares. Raise it whenever the meaning of a bit changes.
const VERSION: u32 = 4;

/// A [`Simulation`] with the settings of its prediction. Build the same one on every end.
///
/// [Register](Self::register) it in the protocol. Then make a [`MoveServer`](crate::MoveServer) from
/// it on the server, and a [`Predictor`](crate::Predictor) on each client. The
/// [crate's front page](crate) has an example.
#[must_use]
pub struct Movement<S: Simulation> {
    simulation: Arc<S>,
    input: InputFormat<S::Input>,
    state: RowFormat<S::State>,
    settings: MovementSettings,
}

impl<S: Simulation> Movement<S> {
    /// With the default settings. An input and a state that derive `Wire` meet the bounds.
    pub fn new(simulation: S) -> Self
    where
        S::Input: Lanes,
        S::State: Lanes,
    {
        let settings = MovementSettings {
            name: "movement".into(),
            check: Check::default(),
            check_interval: Duration::from_millis(100),
            send_interval: Duration::from_secs(1) / 60,
            copies: (1, 6),
            patience: Duration::from_millis(300),
            jitter_buffer: Duration::from_millis(100),
            world_time: WorldTime::default(),
            runs_uncontrolled: false,
            camera_reach: 10.0,
            correction_smoother: Smoother::default(),
            host_smoother: Smoother::default(),
        };
        Self {
            simulation: Arc::new(simulation),
            input: InputFormat::new(),
            state: RowFormat::new(),
            settings,
        }
    }

    /// The name of its section, `"movement"` by default. Two in one protocol need different names,
    /// as for the local players of a split screen.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = name.into();
        self
    }

    /// How the server compares its state with a client's. The default is a checksum.
    pub fn check(mut self, check: Check) -> Self {
        self.settings.check = check;
        self
    }

    /// How often a move is checked and answered, up to 500 ms. The default is 100 ms.
    pub fn check_interval(mut self, interval: Duration) -> Self {
        self.settings.check_interval = interval;
        self
    }

    /// How long moves gather for a packet, up to half the patience. A move with an event waits only
    /// for the client's send rate. The default is a sixtieth of a second.
    pub fn send_interval(mut self, interval: Duration) -> Self {
        self.settings.send_interval = interval;
        self
    }

    /// In how many packets each move and answer travels: one more than the longest recent run of
    /// lost packets, kept within this range. The default is `1..=6`. If it starts at one, parity
    /// stands in for the copies of small, frequent moves, in fewer bytes.
    pub fn copies(mut self, copies: RangeInclusive<u8>) -> Self {
        self.settings.copies = copies.into_inner();
        self
    }

    /// How far a client's moves may fall behind real time before the server makes them itself, from
    /// 50 ms to 500 ms. It doubles while a lost move is awaited. The default is 300 ms.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.settings.patience = patience;
        self
    }

    /// The most that the server holds moves back so as to run one in each tick, up to the patience.
    /// It holds only what the link's jitter needs. With zero, moves run as they arrive. The default
    /// is 100 ms.
    pub fn jitter_buffer(mut self, most: Duration) -> Self {
        self.settings.jitter_buffer = most;
        self
    }

    /// Which tick a client's moves name. The default is the present one.
    pub fn world_time(mut self, time: WorldTime) -> Self {
        self.settings.world_time = time;
        self
    }

    /// Whether an actor that nobody controls is stepped with the neutral input, so that it falls
    /// and is pushed. The default is that it is not.
    pub fn run_uncontrolled(mut self, runs: bool) -> Self {
        self.settings.runs_uncontrolled = runs;
        self
    }

    /// How far from its ragdoll a client's camera is believed to be. The default is 10.
    pub fn camera_reach(mut self, distance: f64) -> Self {
        self.settings.camera_reach = distance;
        self
    }

    /// How an owner's corrections are drawn.
    pub fn smooth_corrections(mut self, smoother: Smoother) -> Self {
        self.settings.correction_smoother = smoother;
        self
    }

    /// How a listen server draws actors whose moves come unevenly.
    pub fn smooth_host_view(mut self, smoother: Smoother) -> Self {
        self.settings.host_smoother = smoother;
        self
    }

    /// The simulation.
    pub fn simulation(&self) -> &S {
        &self.simulation
    }

    /// Adds its section to a protocol.
    pub fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder {
        let copies = self.settings.copies;
        let coder = MoveCoder::new(&self.input, self.settings.check.bits());
        let format: Arc<str> = self.format().into();
        let (decoder, server_format) = (coder.clone(), Arc::clone(&format));
        protocol.section(
            &self.settings.name,
            format.to_string(),
            move || {
                let claim = SectionClaim::new(Arc::clone(&server_format));
                MoveSection::new(copies, ServerStream::new(decoder.clone(), claim))
            },
            move || {
                let claim = SectionClaim::new(Arc::clone(&format));
                MoveSection::new(copies, ClientStream::new(coder.clone(), claim))
            },
        )
    }

    /// What a predictor or a move server makes its moves with.
    pub(crate) fn stepper(&self, protocol: &Protocol) -> Result<Stepper<S>, MoveError> {
        let Self { simulation, input, state, settings } = self.clone();
        let user = SectionUser::new(settings.name.clone(), self.format());
        Stepper::new(simulation, (input, state), settings, user, protocol.duration_of(1))
    }

    /// The format of its section, which the handshake compares.
    #[doc(hidden)]
    pub fn format(&self) -> String {
        let mut shared = SharedSettings::default();
        shared.add("Input", format_args!("{}", Layout::of::<S::Input>()));
        shared.add("State", format_args!("{}", Layout::of::<S::State>()));
        shared.add("Event", format_args!("{}", Layout::of::<S::Event>()));
        shared.add("check", self.settings.check);
        shared.add("check_interval", self.settings.check_interval);
        shared.add("patience", self.settings.patience);
        self.simulation.settings(&mut shared);
        shared.0.iter().fold(format!("moves {VERSION}"), |text, it| text + "\n" + &it.line())
    }
}

impl<S: Simulation> Clone for Movement<S> {
    fn clone(&self) -> Self {
        let (input, state, settings) =
            (self.input.clone(), self.state.clone(), self.settings.clone());
        Self { simulation: Arc::clone(&self.simulation), input, state, settings }
    }
}

impl<S: Simulation> fmt::Debug for Movement<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Movement").field("settings", &self.settings).finish_non_exhaustive()
    }
}
