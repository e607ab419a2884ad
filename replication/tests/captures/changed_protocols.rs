use tickwire_replication::{capture::*, *};

use crate::game::{self, *};

fn refusal(builder: ProtocolBuilder) -> String {
    let config = PlaybackConfig::new().protocol(&builder.build().unwrap());
    let error = open_with(&MATCH.spectators, config).unwrap_err();
    assert!(matches!(error, CaptureError::Mismatch(_)));
    error.to_string()
}

fn without_doors() -> ProtocolBuilder {
    Protocol::builder().subobject::<Ship, Turret>().actor::<Cargo>().actor::<Ball>()
}

#[derive(Replicate, Clone)]
#[wire(name = "Door")]
struct SlidingDoor {
    open: f32,
}

#[test]
fn without_the_games_code_objects_are_records_and_rpcs_have_names() {
    let [mut typed, mut plain] =
        [open(&MATCH.spectators), open_with(&MATCH.spectators, PlaybackConfig::new()).unwrap()];
    assert_eq!(plain.client().protocol().schemas(), PROTOCOL.schemas());
    while typed.step().unwrap().and(plain.step().unwrap()).is_some() {}
    assert_eq!(world(plain.client()), world(typed.client()));
    assert_eq!(plain.client().actors::<Ship>().count(), 0);
    let is_chat = |event: &ClientEvent| matches!(event, ClientEvent::Rpc { rpc, .. } if rpc.name() == "Chat" && rpc.read::<Chat>().is_none());
    assert!(events(plain.client_mut()).iter().any(is_chat));
}

#[test]
fn each_kind_of_difference_is_named() {
    #[derive(Replicate, Clone)]
    struct Door {
        open: bool,
        locked: bool,
    }
    #[derive(Replicate, Clone)]
    #[wire(name = "Door")]
    struct Arch;
    #[derive(Wire)]
    struct Chat(String);

    for (builder, words) in [
        (without_doors(), "`Door` is [a type] in the capture, but [missing] in the game"),
        (without_doors().actor::<Door>(), "`Door.locked` is [missing] in the capture"),
        (without_doors().actor::<Arch>(), "`Door.open` is [bool] in the capture, but [missing]"),
        (
            without_doors().actor::<SlidingDoor>(),
            "`Door.open` is [bool] in the capture, but [f32] in the game",
        ),
        (without_doors().actor::<game::Door>(), "`Chat` is [an RPC] in the capture, but [missing]"),
        (
            without_doors().actor::<game::Door>().rpc::<Chat>(Direction::Both),
            "`Chat.0` is [u32] in the capture, but [text",
        ),
    ] {
        let message = refusal(builder);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn new_types_new_rpcs_and_new_settings_make_no_difference() {
    #[derive(Replicate, Clone)]
    struct Anchor;
    #[derive(Wire)]
    struct Alarm;
    #[derive(Replicate, Clone)]
    struct Door {
        #[wire(to = owner)]
        open: bool,
    }

    let later = without_doors()
        .tick_rate(60)
        .actor::<Anchor>()
        .actor::<Door>()
        .rpc::<Alarm>(Direction::Both)
        .rpc::<Chat>(Direction::Both);
    let mut playback =
        open_with(&MATCH.spectators, PlaybackConfig::new().protocol(&later.build().unwrap()))
            .unwrap();
    assert_eq!(
        (playback.client().actors::<Door>().count(), playback.client().protocol().tick_rate()),
        (4, 30.0)
    );
    while playback.step().unwrap().is_some() {}
    let is_chat = |event: &ClientEvent| matches!(event, ClientEvent::Rpc { rpc, .. } if rpc.read::<Chat>().is_some());
    assert!(events(playback.client_mut()).iter().any(is_chat));
}

#[test]
fn the_types_that_still_match_open_if_differences_are_allowed() {
    let later =
        without_doors().actor::<SlidingDoor>().rpc::<Chat>(Direction::Both).build().unwrap();
    let config = PlaybackConfig::new().protocol(&later).allow_differences(true);
    let mut playback = open_with(&MATCH.spectators, config).unwrap();
    assert!(
        matches!(playback.differences().collect::<Vec<_>>()[..], [one] if one.starts_with("`Door.open`"))
    );
    playback.seek(Tick::new(100)).unwrap();
    let (client, door) = (playback.client(), NetId::in_level(3, 0));
    assert_eq!(client.actors::<Ship>().count(), MATCH.ships[&Tick::new(100)].len());
    assert!(matches!(client.get::<SlidingDoor>(door), Err(Error::WrongType { .. })));
    assert!(client.get::<Record>(door).is_ok());
}
