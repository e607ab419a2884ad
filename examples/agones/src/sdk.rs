//! The calls of Agones's SDK server that a match needs, by its REST API.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use ureq::Agent;

/// The SDK server may start after the game does.
const START_WAIT: Duration = Duration::from_secs(30);

const CALL_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct GameServer {
    object_meta: Metadata,
    status: Status,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

#[derive(Deserialize)]
struct Status {
    #[serde(default)]
    state: String,
}

pub struct Sdk {
    agent: Agent,
    origin: String,
}

impl Sdk {
    /// Waits for the SDK server. Returns this game server's name too.
    pub fn connect(port: u16) -> Result<(Self, String)> {
        let agent =
            Agent::config_builder().timeout_global(Some(CALL_TIMEOUT)).proxy(None).build().into();
        let (sdk, start) =
            (Self { agent, origin: format!("http://localhost:{port}") }, Instant::now());
        loop {
            match sdk.game_server() {
                Ok(server) => return Ok((sdk, server.object_meta.name)),
                Err(_) if start.elapsed() < START_WAIT => thread::sleep(Duration::from_millis(250)),
                Err(error) => {
                    return Err(
                        error.context(format!("Agones's SDK server is not at {}", sdk.origin))
                    );
                }
            }
        }
    }

    /// Says that the server can be allocated.
    pub fn ready(&self) -> Result<()> {
        self.post("/ready")
    }

    pub fn health(&self) -> Result<()> {
        self.post("/health")
    }

    /// Has Agones delete the server.
    pub fn shutdown(&self) -> Result<()> {
        self.post("/shutdown")
    }

    pub fn is_allocated(&self) -> Result<bool> {
        Ok(self.game_server()?.status.state == "Allocated")
    }

    /// Agones puts `agones.dev/sdk-` before the key.
    pub fn set_annotation(&self, key: &str, value: &str) -> Result<()> {
        let request = self.agent.put(self.url("/metadata/annotation"));
        request
            .send_json(json!({ "key": key, "value": value }))
            .map(drop)
            .context("cannot set an annotation")
    }

    /// Sets the counter `players`, which the fleet must declare.
    pub fn set_players(&self, count: usize, capacity: usize) -> Result<()> {
        let request = self.agent.patch(self.url("/v1beta1/counters/players"));
        let sent = request.send_json(json!({ "count": count, "capacity": capacity }));
        sent.map(drop).context("cannot set the counter `players`")
    }

    fn game_server(&self) -> Result<GameServer> {
        Ok(self.agent.get(self.url("/gameserver")).call()?.body_mut().read_json()?)
    }

    fn post(&self, path: &str) -> Result<()> {
        self.agent
            .post(self.url(path))
            .send_json(json!({}))
            .map(drop)
            .with_context(|| format!("cannot call {path}"))
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }
}
