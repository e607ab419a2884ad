//! The server's life under Agones, with real players on loopback.
#![cfg(unix)]

mod process;
mod sdk_server;

use std::{
    fs,
    io::{BufRead, BufReader, Lines},
    process::{ChildStdout, Command, Stdio},
};

use agones_example::Game;
use tempfile::TempDir;
use tickwire::{DisconnectReason, prelude::*, token::*, transport::*};

use crate::{
    process::{Process, wait_for},
    sdk_server::{NAME, SdkServer},
};

struct Match {
    folder: TempDir,
    key: PrivateKey,
    sdk: SdkServer,
    process: Process,
    log: Lines<BufReader<ChildStdout>>,
    metrics_url: String,
    address: String,
}

impl Match {
    /// Ends when the server is ready.
    fn start(empty_for: &str) -> Self {
        let (folder, key) = (tempfile::tempdir().unwrap(), PrivateKey::generate().unwrap());
        fs::write(folder.path().join("token-public.pem"), key.public_keys().to_pem()).unwrap();
        let sdk = SdkServer::start(folder.path());
        let mut command = Command::new(env!("CARGO_BIN_EXE_agones-example"));
        command.args([
            "--address",
            "127.0.0.1:0",
            "--metrics",
            "127.0.0.1:0",
            "--empty-for",
            empty_for,
        ]);
        command.current_dir(&folder).env("AGONES_SDK_HTTP_PORT", sdk.port.to_string());
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut log = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let [metrics_url, address] =
            [(); 2].map(|()| log.next().unwrap().unwrap().rsplit(' ').next().unwrap().to_owned());
        assert_eq!(sdk.game_server()["status"]["state"], "Ready");
        Self { folder, key, sdk, process, log, metrics_url, address }
    }

    /// Connects as a player does, with what the backend has from the allocation.
    fn connect(&self, token: &str) -> ClientLoop {
        let hash = &self.sdk.game_server()["object_meta"]["annotations"]["agones.dev/sdk-certificate-hash"];
        let config = ConnectConfig::resolve(
            &self.address,
            Trust::pinned(hash.as_str().unwrap().parse().unwrap()),
        );
        ClientLoop::new(
            &Game::new().unwrap().protocol,
            ClientConfig::new().login(token),
            config.unwrap(),
        )
        .unwrap()
    }

    fn metrics(&self) -> String {
        ureq::get(&self.metrics_url).call().unwrap().body_mut().read_to_string().unwrap()
    }

    fn assert_ends_cleanly(&mut self) {
        assert!(wait_for("the exit", || self.process.0.try_wait().unwrap()).success());
        assert_eq!(self.sdk.game_server()["status"]["state"], "Shutdown");
    }
}

/// Plays until the connection ends, which gives the reason, or until `is_done`.
#[track_caller]
fn play(game: &mut ClientLoop, is_done: impl Fn(&Client) -> bool) -> Option<DisconnectReason> {
    wait_for("the game", || match game.next_frame() {
        Err(ClientLoopError::Disconnected(reason)) => Some(Some(reason)),
        frame => frame.map(|_| is_done(&game.client).then_some(None)).unwrap(),
    })
}

#[test]
fn a_match_counts_its_players_refuses_others_and_says_goodbye_on_sigterm() {
    let (mut server, name) = (Match::start("60"), "ada\"} 1\ntickwire_players 99");
    server.sdk.allocate();
    let token = server.key.sign(&Claims::new(name, NAME)).unwrap();
    let mut player = server.connect(&token);
    let is_counted =
        |_: &Client| server.sdk.game_server()["status"]["counters"]["players"]["count"] == "1";
    assert_eq!(
        play(&mut player, |client| is_counted(client) && server.sdk.has_had_health_calls()),
        None
    );
    assert_eq!(
        server.log.next().unwrap().unwrap().split_once(" as ").unwrap().1,
        format!("{name:?}")
    );

    let refusal = DisconnectReason::Refused(TokenError::Reused.to_string());
    assert_eq!(play(&mut server.connect(&token), |_| false), Some(refusal));
    let metrics = server.metrics();
    for line in
        ["tickwire_players 1", "tickwire_refused_tokens_total{reason=\"reused\"} 1", "# EOF"]
    {
        assert!(
            metrics.lines().any(|it| it == line) && !metrics.contains("ada"),
            "{line} in {metrics}"
        );
    }

    assert!(
        Command::new("kill").arg(server.process.0.id().to_string()).status().unwrap().success()
    );
    assert_eq!(play(&mut player, |_| false), Some(DisconnectReason::ShutDown));
    server.assert_ends_cleanly();
}

#[test]
fn a_ready_server_waits_takes_a_new_key_and_ends_once_its_match_is_empty() {
    let (mut server, new_key) = (Match::start("1"), PrivateKey::generate().unwrap());
    fs::write(server.folder.path().join("token-public.pem"), new_key.public_keys().to_pem())
        .unwrap();
    wait_for("a few seconds of ticks", || {
        let ticks = server
            .metrics()
            .lines()
            .find_map(|it| it.strip_prefix("tickwire_ticks_total ")?.parse::<u32>().ok());
        ticks.filter(|&ticks| ticks > 180)
    });
    let join = |key: &PrivateKey| {
        let mut game = server.connect(&key.sign(&Claims::new("bob", NAME)).unwrap());
        (play(&mut game, |client| client.id().is_some()), game)
    };
    wait_for("the old key to be refused", || join(&server.key).0);
    let (reason, mut player) = join(&new_key);
    assert_eq!(reason, None);

    server.sdk.allocate();
    player.client.disconnect();
    wait_for("the goodbye", || player.next_frame().unwrap().is_none().then_some(()));
    server.assert_ends_cleanly();
}
