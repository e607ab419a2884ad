//! A simulation, and the terms on which it is predicted.

use std::{fmt, ops::RangeInclusive, sync::Arc, time::Duration};

use tickwire_replication::{
    ProtocolBuilder,
    codec::{Layout, lanes::Lanes},
};

use crate::{
    Check, MoveError, SharedSettings, Simulation, Smoother,
    limits::MAX_COPIES,
    predictor,
    section_user::SectionClaim,
    server,
    wire::{End, InputFormat, MoveCoder, RowFormat, VERSION},
};

/// Which of the server's ticks a client's moves take the world's moving parts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorldTime {
    /// The tick that the server is at. For platforms whose pose is a function of the tick.
    #[default]
    Present,
    /// The tick that the client draws. For platforms that it knows only by replication.
    Rendered,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub name: String,
    pub check: Check,
    pub check_interval: Duration,
    pub send_interval: Duration,
    pub copies: (u8, u8),
    pub patience: Duration,
    pub jitter_buffer: Duration,
    pub world_time: WorldTime,
    pub runs_uncontrolled: bool,
    pub camera_reach: f64,
    pub own_smoother: Smoother,
    pub host_smoother: Smoother,
}

/// A [`Simulation`] with the settings of its prediction. Build the same one on every end.
///
/// [Register](Self::register) it in the protocol. Then make a [`MoveServer`](crate::MoveServer) from
/// it on the server, and a [`Predictor`](crate::Predictor) on each client. The
/// [crate's front page](crate) has an example.
#[must_use]
pub struct Movement<S: Simulation> {
    pub(crate) simulation: Arc<S>,
    pub(crate) input: InputFormat<S::Input>,
    pub(crate) state: RowFormat<S::State>,
    pub(crate) settings: Settings,
}

impl<S: Simulation> Movement<S> {
    /// With the default settings. An input and a state that derive `Wire` meet the bounds.
    pub fn new(simulation: S) -> Self
    where
        S::Input: Lanes,
        S::State: Lanes,
    {
        let settings = Settings {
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
            own_smoother: Smoother::default(),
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

    /// How long moves gather for a packet, up to half the patience. A move with an event leaves at
    /// once. The default is a sixtieth of a second.
    pub fn send_interval(mut self, interval: Duration) -> Self {
        self.settings.send_interval = interval;
        self
    }

    /// In how many packets each move and answer travels: one more than the longest recent run of
    /// lost packets, kept within this range. The default is `1..=6`.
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
        self.settings.own_smoother = smoother;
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
                End::new(copies, server::Talk::new(decoder.clone(), claim))
            },
            move || {
                let claim = SectionClaim::new(Arc::clone(&format));
                End::new(copies, predictor::Talk::new(coder.clone(), claim))
            },
        )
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

impl Settings {
    pub fn check(&self) -> Result<(), MoveError> {
        let require = |holds: bool, setting, limits| {
            holds.then_some(()).ok_or(MoveError::Setting(setting, limits))
        };
        let (millis, (least, most)) = (Duration::from_millis, self.copies);
        require(
            (millis(50)..=millis(500)).contains(&self.patience),
            "the patience",
            "50 to 500 ms",
        )?;
        require(self.check_interval <= millis(500), "the check interval", "500 ms at most")?;
        let half = self.patience / 2;
        require(self.send_interval <= half, "the send interval", "half the patience at most")?;
        require(self.jitter_buffer <= self.patience, "the jitter buffer", "the patience at most")?;
        require(0 < least && least <= most && most <= MAX_COPIES, "the copies", "within 1..=16")?;
        require(self.camera_reach >= 0.0, "the camera's reach", "zero or more")?;
        if let Check::Tolerance(distance) = self.check {
            require(distance.is_normal() && distance > 0.0, "the tolerance", "above zero")?;
        }
        self.own_smoother.check().and(self.host_smoother.check())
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
