//! One connection of the page. `static/main.js` calls it in each frame, and makes a new one to rejoin.

use std::time::Duration;

use serde_json::{Value, json};
use soccer::{BALL_RADIUS, CAR_HALF_SIZE, Controls, Event, FULL_BOOST, Kind, Piece, Player, pitch};
use tickwire::{
    DisconnectReason, ResumeTicket,
    harness::Conditions,
    movement::{EventStage, Pose},
    prelude::*,
    transport::{BrowserConfig, BrowserProtocol, ClientLoop, ClientLoopError},
};
use wasm_bindgen::prelude::*;

use crate::{Driver, describe_client, protocol};

/// The sizes of what the page draws, as JSON.
#[wasm_bindgen]
pub fn sizes() -> String {
    let sizes = json!({
        "halfLength": pitch::HALF_LENGTH,
        "halfWidth": pitch::HALF_WIDTH,
        "corner": pitch::CORNER,
        "goalHalfWidth": pitch::GOAL_HALF_WIDTH,
        "goalHeight": pitch::GOAL_HEIGHT,
        "goalDepth": pitch::GOAL_DEPTH,
        "ballRadius": BALL_RADIUS,
        "carHalfSize": CAR_HALF_SIZE,
    });
    sizes.to_string()
}

#[wasm_bindgen]
pub struct Game {
    link: ClientLoop,
    player: Player,
    controls: Controls,
}

#[wasm_bindgen]
impl Game {
    /// `only` names the one protocol to try, if any. With the `ticket` of an earlier game, the player gets
    /// its car back.
    #[wasm_bindgen(constructor)]
    pub fn new(
        address: &str,
        hashes: Vec<String>,
        only: &str,
        name: &str,
        ticket: Option<Vec<u8>>,
    ) -> Result<Game, JsError> {
        let hashes: Result<Vec<_>, _> = hashes.iter().map(|hash| hash.parse()).collect();
        let config = BrowserConfig::new(address)?.pinned(hashes?);
        let config = match only {
            "WebTransport" => config.only(BrowserProtocol::WebTransport),
            "WebSocket" => config.only(BrowserProtocol::WebSocket),
            _ => config,
        };
        let ticket = ticket.and_then(|bytes| ResumeTicket::from_bytes(&bytes));
        let client = ticket.into_iter().fold(ClientConfig::new().login(name), ClientConfig::resume);
        let protocol = protocol()?;
        let (link, player) = (ClientLoop::new(&protocol, client, config)?, Player::new(&protocol)?);
        Ok(Game { link, player, controls: Controls::default() })
    }

    /// A jump waits for the next tick, which a short frame does not have.
    pub fn drive(&mut self, throttle: f32, steer: f32, boost: bool, jump: bool) {
        self.controls = Controls { throttle, steer, boost, jump: jump || self.controls.jump };
    }

    /// Plays a frame, and returns what to show as JSON.
    pub fn frame(&mut self) -> Result<String, JsError> {
        let now = match self.link.next_frame() {
            Ok(Some(now)) => now,
            Ok(None) => return Ok(ended(&DisconnectReason::Left).to_string()),
            Err(ClientLoopError::Disconnected(reason)) => return Ok(ended(&reason).to_string()),
            Err(error) => return Err(error.into()),
        };
        let events = self.player.update(now, &mut self.link.client, |_, _| {
            let controls = self.controls;
            self.controls.jump = false;
            controls
        })?;
        self.link.flush();

        let is_touch = |event, stage| (event, stage) == (Event::Touch, EventStage::Predicted);
        let mut view = self.view();
        view["wasBallHit"] = events.iter().any(|it| is_touch(it.event, it.stage)).into();
        Ok(view.to_string())
    }

    pub fn simulate(&mut self, round_trip_ms: u32, loss: f64) {
        let link =
            Conditions::new().round_trip(Duration::from_millis(round_trip_ms.into())).loss(loss);
        self.link.transport.set_conditions(link.clone(), link);
    }

    /// Ends the connection as a failing network would, without a goodbye.
    pub fn cut(&mut self) {
        self.link.transport.shut_down();
    }

    /// Says goodbye, which frees the car.
    pub fn leave(&mut self) {
        self.link.client.disconnect();
        self.link.flush();
    }

    pub fn ticket(&self) -> Option<Vec<u8>> {
        self.link.client.ticket().map(ResumeTicket::to_bytes)
    }

    /// The world as the server last sent it.
    pub fn world(&self) -> String {
        describe_client(&self.link.client)
    }
}

impl Game {
    fn view(&self) -> Value {
        let (client, player) = (&self.link.client, &self.player);
        let drivers: Vec<Driver> = client.actors().flat_map(|driver| client.get(driver)).collect();
        let pieces = player.drawn(client).map(|(sent, pose)| self.piece(&sent, pose, &drivers));
        let (score, stats, traffic) =
            (player.score(client), player.rollback.stats(), self.link.transport.stats());
        json!({
            "isJoined": client.id().is_some(),
            "pieces": pieces.collect::<Vec<_>>(),
            "phase": player.phase(client).map(|phase| format!("{phase:?}")),
            "score": [score.blue, score.orange],
            "boost": player.car().map(|car| f32::from(car.boost) / f32::from(FULL_BOOST)),
            "protocol": self.link.transport.protocol().map(|protocol| protocol.to_string()),
            "pingMs": client.traffic().round_trip.map(|time| time.as_secs_f64() * 1000.0),
            "inputDelayMs": stats.input_delay.as_secs_f64() * 1000.0,
            "bytesDown": traffic.received.payload_bytes,
            "bytesUp": traffic.sent.payload_bytes,
            "corrections": stats.corrections,
        })
    }

    /// A piece where it is drawn, and where the server last had it.
    fn piece(&self, sent: &Piece, pose: Pose, drivers: &[Driver]) -> Value {
        let number = if let Kind::Car { number } = sent.kind { Some(number) } else { None };
        let driver = drivers.iter().find(|driver| Some(driver.car) == number);
        let predicted =
            self.player.rollback.bodies().iter().find(|body| body.state.kind == sent.kind);
        json!({
            "number": number,
            "position": pose.position(),
            "rotation": pose.rotation(),
            "ghost": { "position": sent.position, "rotation": sent.rotation },
            "name": driver.map(|driver| &driver.name),
            "isAway": driver.is_some_and(|driver| driver.is_away),
            "isOwn": self.player.car().is_some_and(|car| car.kind == sent.kind),
            "isBoosting": predicted.is_some_and(|body| body.input.boost && body.state.boost > 5),
        })
    }
}

fn ended(reason: &DisconnectReason) -> Value {
    use DisconnectReason::*;
    let (title, detail) = match reason {
        Refused(text) | Kicked(text) => ("Refused", text.clone()),
        ServerFull | SchemaMismatch(_) | VersionMismatch { .. } => ("Refused", reason.to_string()),
        HandshakeFailed(text) => ("Cannot reach the server", text.clone()),
        _ => ("Cut off", reason.to_string()),
    };
    json!({ "ended": { "title": title, "detail": detail } })
}
