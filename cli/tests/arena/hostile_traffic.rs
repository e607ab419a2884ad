use crate::{
    process::{CLEAN_LINK, Json, Process, Server},
    relay::{self, Relay},
};

/// Ends the match, in which its one player must have noticed nothing.
fn finish_undisturbed(server: Server, player: Process) -> [Json; 2] {
    let exit = server.process.finish();
    let (result, player) = (exit.converged(), player.finish().converged());
    assert!(!exit.stderr.contains("dropped out"), "{}", exit.stderr);
    for nothing in ["events/late_joiners", "events/leavers", "events/returns"] {
        assert_eq!(result.get(nothing), 0.0, "{nothing}");
    }
    assert_eq!((result.get("clients_compared"), player.get("joined")), (1.0, 1.0));
    [result, player]
}

#[test]
fn a_wrong_certificate_password_or_protocol_is_refused_and_the_player_plays_on() {
    let mut server = Server::start("--password sesame");
    let by_name = format!("localhost:{}", server.address.port());
    let honest = server.bot(by_name, &format!("{CLEAN_LINK} --password sesame"));
    let player = Process::start(&honest);
    server.process.await_line("the match has begun");

    let outsiders = [
        (honest.replace(&server.hash, &"0".repeat(64)), "the server is not trusted", "turned away"),
        (honest.replace("sesame", "barley"), "refused: wrong password", "refused a login"),
        (format!("{honest} --tick-rate 60"), "the protocols differ", "refused bot-1"),
    ];
    for (outsider, error, log) in outsiders.map(|it| (Process::start(&it.0), it.1, it.2)) {
        outsider.finish().assert_failed(&["cannot join the match", error]);
        server.process.await_line(log);
    }
    finish_undisturbed(server, player);
}

#[test]
fn replayed_datagrams_and_garbage_change_nothing_for_the_player() {
    let mut server = Server::start("");
    let relay = Relay::to(server.address);
    let player = Process::start(&server.bot(relay.address, CLEAN_LINK));
    server.process.await_line("the match has begun");

    let (seen, mut random) = (relay.after(5), fastrand::Rng::with_seed(1));
    let garbage = (0..20).map(|it| (0..it * it * 3).map(|_| random.u8(..)).collect());
    let noise: Vec<Vec<u8>> = seen.up.into_iter().chain(garbage).collect();
    let elsewhere = relay::socket();
    for socket in [&relay.back, &elsewhere] {
        for datagram in &noise {
            socket.send_to(datagram, server.address).unwrap();
        }
        relay.after(3);
    }

    let [server, player] = finish_undisturbed(server, player);
    let count = |name: &str| {
        server.get(&format!("total/received/{name}")) - player.get(&format!("total/sent/{name}"))
    };
    assert!(count("datagrams") >= noise.len() as f64, "the noise reached the server's socket");
    assert!(count("payload_bytes") <= 0.0, "and none of it reached the game");
}

#[test]
fn a_port_in_use_is_named() {
    let taken = relay::socket();
    let address = taken.local_addr().unwrap().to_string();
    let exit = Process::start(&format!("arena serve --listen {address}")).finish();
    exit.assert_failed(&[&address, "the port is in use"]);
}
