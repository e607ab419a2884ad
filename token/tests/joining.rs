//! A server that checks tokens, and the peers that come to it.

use std::time::Duration;

use tickwire_replication::{harness::*, *};
use tickwire_token::*;

#[derive(Replicate, Clone)]
struct Treasure(u32);

struct Match {
    key: PrivateKey,
    harness: Harness,
}

impl Match {
    /// With room for two players.
    fn new() -> Self {
        let key = PrivateKey::generate().unwrap();
        let config =
            ServerConfig::new().max_connections(2).resumption(Duration::from_secs(60), [3; 16]);
        let config = config.check_logins(TokenVerifier::new("match-7", key.public_keys()));
        let mut server =
            Server::with_config(&Protocol::builder().actor::<Treasure>().build().unwrap(), config);
        server.spawn(Treasure(7)).unwrap();
        Self { key, harness: Harness::new(server, 1) }
    }

    fn token(&self, player: &str) -> String {
        self.key.sign(&Claims::new(player, "match-7")).unwrap()
    }

    /// Connects a client, and has the game accept all that it hears of. Returns the peer, and the number of those.
    fn connect(&mut self, protocol: Option<Protocol>, config: ClientConfig) -> (Peer, usize) {
        let protocol = protocol.unwrap_or(self.harness.server().protocol().clone());
        let client = Client::new(self.harness.now(), &protocol, config).unwrap();
        let peer =
            self.harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
        let mut requests = 0;
        for _ in 0..20 {
            self.harness.tick();
            while let Some(event) = self.harness.server_mut().poll_event() {
                if let ServerEvent::JoinRequested { client, .. } = event {
                    self.harness.server_mut().accept(client).unwrap();
                    requests += 1;
                }
            }
        }
        (peer, requests)
    }

    fn join(&mut self, login: &str) -> (Peer, usize) {
        self.connect(None, ClientConfig::new().login(login))
    }

    fn reason(&mut self, peer: Peer) -> Option<DisconnectReason> {
        std::iter::from_fn(|| self.harness.client_mut(peer).poll_event()).find_map(|event| {
            match event {
                ClientEvent::Disconnected { reason, .. } => Some(reason),
                _ => None,
            }
        })
    }

    fn sees_the_world(&self, peer: Peer) -> bool {
        self.harness.client(peer).actors::<Treasure>().count() == 1
    }
}

fn refused(error: TokenError) -> Option<DisconnectReason> {
    Some(DisconnectReason::Refused(error.to_string()))
}

#[test]
fn a_peer_without_a_good_token_holds_no_place_and_learns_only_the_reason() {
    let mut game = Match::new();
    let other_protocol = Protocol::builder().build().unwrap();
    for protocol in [None, Some(other_protocol)] {
        let (peer, requests) = game.connect(protocol, ClientConfig::new());
        assert_eq!((game.reason(peer), requests), (refused(TokenError::Missing), 0));
        assert!(!game.sees_the_world(peer));
    }
    let (peer, _) = game.join(&game.token("ada"));
    assert!(game.sees_the_world(peer));
}

#[test]
fn a_client_resumes_with_its_ticket_and_keeps_its_claims_but_its_token_is_spent() {
    let mut game = Match::new();
    let token = game.token("ada");
    let (first, _) = game.join(&token);
    let (ticket, id) =
        (game.harness.client(first).ticket().unwrap(), game.harness.client_id(first).unwrap());
    let connection = game.harness.connection(first);
    game.harness.server_mut().close(connection);
    game.harness.cut(first);

    let (thief, _) = game.join(&token);
    assert_eq!(game.reason(thief), refused(TokenError::Reused));
    let (second, _) = game.connect(None, ClientConfig::new().login(token).resume(ticket));
    assert!(game.sees_the_world(second) && game.harness.client_id(second) == Some(id));
    assert_eq!(Claims::of(game.harness.server(), id).unwrap().player, "ada");
}

#[test]
fn a_player_who_joins_again_replaces_its_earlier_client() {
    let mut game = Match::new();
    let (first, _) = game.join(&game.token("ada"));
    let outdated = Some(Protocol::builder().build().unwrap());
    game.connect(outdated, ClientConfig::new().login(game.token("ada")));
    assert_eq!(game.reason(first), None);

    let (second, _) = game.join(&game.token("ada"));
    assert!(
        matches!(game.reason(first), Some(DisconnectReason::Kicked(_)))
            && game.sees_the_world(second)
    );

    game.join(&game.token("bob"));
    assert_eq!((game.reason(second), game.harness.server().clients().count()), (None, 2));
}
