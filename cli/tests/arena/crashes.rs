use tempfile::TempDir;

use crate::process::{CLEAN_LINK, Process, Server};

#[test]
fn a_killed_client_times_out_and_comes_back_to_its_character() {
    let (folder, mut server) = (TempDir::new().unwrap(), Server::start("--timeout 3"));
    let bot = server.bot(server.address, &format!("{CLEAN_LINK} --timeout 3 --tickets tickets"));
    let mut first = Process::start_in(&folder, &bot);
    server.process.await_line("the match has begun");
    first.await_line("bot-1 joined");
    first.kill();
    #[cfg(unix)]
    {
        let ticket = folder.path().join("tickets/bot-1.ticket").metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&ticket) & 0o777, 0o600);
    }
    server.process.await_line("bot-1 dropped out: timed out");

    let second = Process::start_in(&folder, &bot);
    server.process.await_line("bot-1 came back");
    let result = server.process.finish().converged();
    second.finish().converged();
    assert_eq!((result.get("events/returns"), result.get("events/late_joiners")), (1.0, 0.0));
}

#[test]
fn a_killed_server_is_noticed() {
    let mut server = Server::start("");
    let mut bot = Process::start(&server.bot(server.address, &format!("{CLEAN_LINK} --timeout 2")));
    bot.await_line("bot-1 joined");
    server.process.kill();

    let exit = bot.finish();
    exit.assert_failed(&["bot-1: timed out"]);
    assert!(exit.stdout.contains(r#""converged": false"#));
}

#[test]
fn a_match_with_nobody_to_compare_has_not_converged() {
    let exit = Server::start("").process.finish();
    exit.assert_failed(&["no client was there"]);
    assert!(exit.stdout.contains(r#""converged": false"#));
}
