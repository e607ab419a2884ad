//! The suite's checks, each a short game.

use std::iter::repeat_with;

use fastrand::Rng;

use super::game::{Echo, Game, MAX_CLIENTS, Outcome, TICK_RATE};
use crate::{
    client::{Client, ClientConfig},
    messages::DisconnectReason::{self, *},
    server::Server,
    transport::Transport,
};

type Check<'a, S, C> = fn(&mut Game<'a, S, C>) -> Outcome;

/// Each check, with what it shows.
pub(super) fn all<'a, S: Transport<Server>, C: Transport<Client>>()
-> [(&'static str, Check<'a, S, C>); 9] {
    [
        ("a client joins, gets the world and stays", Game::stays),
        ("each client's large RPCs come back whole, and to it alone", Game::echoes),
        ("another transport can share the server", Game::shares_the_server),
        ("a client that stops reading for a while catches up", Game::catches_up),
        ("both ends learn that a client has left, or was kicked", Game::says_goodbye),
        ("a client that is cut off can resume", Game::resumes),
        ("a full server turns a client away, and has room once one leaves", Game::fills_up),
        ("a server that shuts down ends every connection", Game::shuts_down),
        ("a server that has shut down lets nobody in", Game::stays_shut),
    ]
}

/// Requires the reason `exact`, which travels in tickwire's own packets.
fn expect(reason: DisconnectReason, exact: DisconnectReason) -> Outcome {
    if reason == exact { Ok(()) } else { Err(format!("\"{reason}\" is not \"{exact}\"").into()) }
}

/// Requires the reason `best`, or one that stands in for it on a transport that cannot carry a reason.
fn expect_or_lost(reason: DisconnectReason, best: DisconnectReason) -> Outcome {
    if matches!(reason, TransportClosed | TimedOut) { Ok(()) } else { expect(reason, best) }
}

impl<S: Transport<Server>, C: Transport<Client>> Game<'_, S, C> {
    fn stays(&mut self) -> Outcome {
        let (player, _) = self.join(ClientConfig::new().login([1; 4096]))?;
        self.run(12 * TICK_RATE)?;
        self.converge(&[player])?;
        let is_closed = self.players[player].transport.iter().any(C::is_closed);
        if is_closed || self.listeners.0.is_closed() {
            return Err("a transport that is in use says that it is closed".into());
        }
        Ok(())
    }

    fn echoes(&mut self) -> Outcome {
        let (mut random, mut sent) = (Rng::with_seed(2), Vec::new());
        for _ in 0..3 {
            let (player, _) = self.join(ClientConfig::new())?;
            let bytes: Vec<u8> = repeat_with(|| random.u8(..)).take(50_000).collect();
            self.players[player].client.send(&Echo { bytes: bytes.clone() })?;
            sent.push(vec![bytes]);
        }
        self.wait_for("every RPC to come back as it was sent", |game| {
            game.players.iter().map(|player| &player.echoes).eq(&sent).then_some(())
        })
    }

    fn shares_the_server(&mut self) -> Outcome {
        self.add_neighbour()?;
        let (player, _) = self.join(ClientConfig::new())?;
        self.run(TICK_RATE)?;
        self.converge(&[player])
    }

    fn catches_up(&mut self) -> Outcome {
        let (player, _) = self.join(ClientConfig::new())?;
        self.players[player].is_stalled = true;
        self.run(4 * TICK_RATE)?;
        self.players[player].is_stalled = false;
        self.converge(&[player])
    }

    fn says_goodbye(&mut self) -> Outcome {
        let (leaver, leaver_id) = self.join(ClientConfig::new())?;
        let (cheat, cheat_id) = self.join(ClientConfig::new())?;
        self.players[leaver].client.disconnect();
        self.server.kick(cheat_id, "cheating")?;
        expect(self.wait_for_server_end(leaver_id)?, Left)?;
        expect(self.wait_for_client_end(leaver)?, Left)?;
        expect(self.wait_for_client_end(cheat)?, Kicked("cheating".into()))
    }

    fn resumes(&mut self) -> Outcome {
        let (mut player, id) = self.join(ClientConfig::new())?;
        for is_dropped in [false, true] {
            if is_dropped {
                self.players[player].transport = None;
            } else {
                self.players[player].transport.iter_mut().for_each(C::shut_down);
                expect(self.wait_for_client_end(player)?, TransportClosed)?;
            }
            expect_or_lost(self.wait_for_server_end(id)?, TransportClosed)?;
            self.ended.clear();

            let ticket = self.players[player].client.ticket().ok_or("there is no ticket")?;
            let (resumed, resumed_id) = self.join(ClientConfig::new().resume(ticket))?;
            if resumed_id != id {
                return Err(format!("{id} has come back as {resumed_id}").into());
            }
            player = resumed;
            self.converge(&[player])?;
        }
        Ok(())
    }

    fn fills_up(&mut self) -> Outcome {
        for _ in 0..MAX_CLIENTS {
            self.join(ClientConfig::new())?;
        }
        let late = self.connect(ClientConfig::new())?;
        expect_or_lost(self.wait_for_client_end(late)?, ServerFull)?;
        self.players[0].client.disconnect();
        self.wait_for_client_end(0)?;
        let (next, _) = self.join(ClientConfig::new())?;
        self.converge(&[1, next])
    }

    fn shuts_down(&mut self) -> Outcome {
        let (player, id) = self.join(ClientConfig::new())?;
        self.listeners.0.shut_down();
        expect(self.wait_for_server_end(id)?, ShutDown)?;
        expect_or_lost(self.wait_for_client_end(player)?, ShutDown)?;
        self.wait_for("the server's transport to close", |game| {
            game.listeners.0.is_closed().then_some(())
        })
    }

    fn stays_shut(&mut self) -> Outcome {
        let player = self.connect(ClientConfig::new())?;
        self.listeners.0.shut_down();
        self.wait_for_client_end(player)?;
        match self.ended.first() {
            Some((client, _)) => Err(format!("the game has heard of {client}").into()),
            None => Ok(()),
        }
    }
}
