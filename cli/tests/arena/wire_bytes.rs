use crate::{
    process::{Json, Process, Server},
    relay::Relay,
};

const UDP_IP_BYTES: usize = 28;

fn counted(datagrams: &[Vec<u8>]) -> [f64; 2] {
    let bytes: usize = datagrams.iter().map(|datagram| datagram.len() + UDP_IP_BYTES).sum();
    [datagrams.len() as f64, bytes as f64]
}

fn reported(json: &Json, path: &str) -> [f64; 2] {
    ["datagrams", "wire_bytes"].map(|count| json.get(&format!("{path}/{count}")))
}

#[test]
fn the_reported_wire_bytes_are_a_relays_and_loss_acts_on_whole_datagrams() {
    let mut server = Server::start("--tick-rate 120");
    let relay = Relay::to(server.address);
    let link = "--tick-rate 120 --rtt 30 --jitter 5 --loss 10";
    let bot = Process::start(&server.bot(relay.address, link));
    server.process.await_line("the match has begun");
    relay.after(120);
    let (server, bot) = (server.process.finish().converged(), bot.finish().converged());
    let seen = relay.finish();

    assert_eq!(reported(&server, "total/sent"), counted(&seen.down));
    // The bot's last words may come when the server has gone.
    let heard = server.get("total/received/datagrams") as usize;
    assert_eq!(reported(&server, "total/received"), counted(&seen.up[..heard]));
    assert!(seen.up.len() - heard < 20);

    // The figure for a tick is that of a run of the relay's datagrams, less the lobby and the end.
    let play = reported(&server, "play/sent");
    assert!(seen.down.windows(play[0] as usize).any(|run| counted(run) == play));
    let per_tick = play[1] / server.get("ticks");
    assert!((server.get("wire_bytes_per_tick") - per_tick).abs() < 1e-9);

    assert!(bot.get("total/sent/datagrams") > seen.up.len() as f64);
    assert!(bot.get("total/received/datagrams") < seen.down.len() as f64);
}
