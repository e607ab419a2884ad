use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tickwire_replication::*;
use tickwire_transport::*;

use crate::game::{Game, protocol};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str, parent: Option<&Authority>) -> Authority {
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    match parent {
        Some(parent) => Authority::signed_by(params, key, parent).unwrap(),
        None => Authority::self_signed(params, key).unwrap(),
    }
}

/// A server for `game.test`, with an intermediate certificate, and the PEM of its root.
fn certified_game(last_year: i32) -> (Game, String) {
    let root = authority("root", None);
    let (intermediate, key) =
        (authority("intermediate", Some(&root)), KeyPair::generate().unwrap());
    let mut params = CertificateParams::new(["game.test".to_owned()]).unwrap();
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let chain = params.signed_by(&key, &intermediate).unwrap().pem() + &intermediate.pem();
    let identity = Identity::from_pem(&chain, &key.serialize_pem()).unwrap();
    (Game::serving(Server::new(&protocol()), identity, |listen| listen), root.pem())
}

/// The client's objection. Its login never reaches the server, which hears that it was refused.
fn rejection(game: &mut Game, trust: Trust) -> String {
    let player = game.connect(ConnectConfig::new(game.transport.local_address(), trust));
    let DisconnectReason::Untrusted(text) = game.await_disconnect(player) else {
        panic!("{:?}", game.players[player].disconnect_reason);
    };
    assert!(game.logins.is_empty());
    assert_eq!(game.players[player].transport.stats().sent.packets, 0);
    let turned_away = game.transport.poll_turned_away().unwrap();
    assert_eq!(turned_away.address, game.players[player].transport.local_address());
    assert!(matches!(turned_away.reason, DisconnectReason::Untrusted(_)), "{turned_away:?}");
    text
}

#[test]
fn a_client_refuses_a_certificate_that_is_not_pinned() {
    let (mut game, other) = (Game::new(), Identity::generate().unwrap().hash());
    let text = rejection(&mut game, Trust::pinned(other));
    assert!(text.contains(&game.identity.hash().to_string()), "{text}");
    rejection(&mut game, Trust::pinned_any([]));

    let both = Trust::pinned_any([other, game.identity.hash()]);
    game.join(ConnectConfig::new(game.transport.local_address(), both));
}

#[test]
fn a_chain_needs_the_right_name_and_root() {
    let (mut game, root) = certified_game(4000);
    let wrong_name = rejection(&mut game, Trust::chain("other.test", &root).unwrap());
    assert!(wrong_name.contains("not valid for name \"other.test\""), "{wrong_name}");

    let unrelated = authority("unrelated", None).pem();
    let wrong_root = rejection(&mut game, Trust::chain("game.test", &unrelated).unwrap());
    assert_eq!(wrong_root, "its certificate has no chain to a trusted root");
    let namesake = authority("root", None).pem();
    rejection(&mut game, Trust::chain("game.test", &namesake).unwrap());

    let trust = Trust::chain("game.test", &(unrelated + &root)).unwrap();
    let (player, _) = game.join(ConnectConfig::new(game.transport.local_address(), trust));
    game.assert_converges(player);
}

#[test]
fn an_expired_certificate_passes_only_if_pinned() {
    let (mut game, root) = certified_game(2001);
    let text = rejection(&mut game, Trust::chain("game.test", &root).unwrap());
    assert!(text.contains("expired"), "{text}");
    game.join(game.connect_config());
}

#[test]
fn a_trust_needs_a_name_and_a_root() {
    let error = |name, roots| Trust::chain(name, roots).unwrap_err().to_string();
    assert_eq!(error("no name", ""), "\"no name\" is not a server's name");
    assert_eq!(error("game.test", "hello"), "the text holds no certificate in PEM");
    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    assert_eq!(error("game.test", damaged), "every root certificate is damaged");
}
