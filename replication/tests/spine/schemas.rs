//! Two ends that describe their types in different ways, or differently.

use tickwire_replication::{
    codec::{IntegerRange, Lossless, ScalarQuantiser},
    harness::{Harness, Peer},
    *,
};

use crate::{game::*, pair::Pair};

fn ship_schema() -> SchemaBuilder {
    let eighths = ScalarQuantiser::with_step(0.125).unwrap();
    Schema::builder("Ship")
        .field(Field::of::<[f32; 2], _>("position", &eighths).position().rate("velocity"))
        .field(Field::of::<[f32; 2], _>("velocity", &eighths))
        .field(Field::of::<u8, _>("health", &IntegerRange::new(0, 100).unwrap()))
        .field(Field::of::<u32, _>("score", &Lossless))
}

fn with_ship(ship: SchemaBuilder) -> ProtocolBuilder {
    Protocol::builder().actor::<Marker>().actor::<Chart>().schema(&ship.build().unwrap())
}

/// A client with its own protocol asks to join the game's server.
fn apply(theirs: ProtocolBuilder) -> (Harness, Peer, ClientId, Option<SchemaMismatch>) {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let client = Client::new(harness.now(), &theirs.build().unwrap(), ClientConfig::new()).unwrap();
    let peer = harness.connect(client, ConnectionConfig::new(), bad_link()).unwrap();
    harness.run(200);
    let Some(ServerEvent::JoinRequested { client, mismatch, .. }) =
        harness.server_mut().poll_event()
    else {
        panic!("the client never asked");
    };
    (harness, peer, client, mismatch)
}

#[test]
fn the_order_of_registration_does_not_matter() {
    let reversed = Protocol::builder().actor::<Marker>().actor::<Chart>().actor::<Ship>();
    let (mut harness, peer, client, mismatch) = apply(reversed);
    assert_eq!(mismatch, None);
    harness.server_mut().accept(client).unwrap();
    Fleet::launch(harness.server_mut(), 3).assert_converges(&mut harness, peer);
}

#[test]
fn a_different_kind_of_field_is_refused_naming_the_type_and_the_field() {
    let mut fields = ship_schema().build().unwrap().fields().to_vec();
    fields[2] = Field::of::<bool, _>("health", &Lossless);
    let ship = fields.into_iter().fold(Schema::builder("Ship"), SchemaBuilder::field);
    let (mut harness, peer, client, mismatch) = apply(with_ship(ship));
    let mismatch = mismatch.unwrap();
    assert_eq!((mismatch.type_name(), mismatch.field()), (Some("Ship"), Some("health")));
    assert_eq!(harness.server_mut().accept(client), Ok(false));
    harness.run(100);
    let [ClientEvent::Disconnected { reason, .. }] = &events(harness.client_mut(peer))[..] else {
        panic!("the client was not told");
    };
    assert!(["Ship.health", "100", "bool"].iter().all(|part| reason.to_string().contains(part)));
}

#[test]
fn every_other_difference_is_named_too() {
    let extra = Field::of::<u8, _>("fuel", &Lossless);
    for (theirs, type_name, field) in [
        (with_ship(ship_schema().field(extra)), Some("Ship"), Some("fuel")),
        (Protocol::builder().actor::<Ship>().actor::<Marker>(), Some("Chart"), None),
        (with_ship(ship_schema()).tick_rate(60), None, None),
    ] {
        let mismatch = apply(theirs).3.unwrap();
        assert_eq!((mismatch.type_name(), mismatch.field()), (type_name, field), "{mismatch}");
    }
}

#[test]
fn a_client_with_many_more_types_is_told_of_one_that_really_differs() {
    for prefix in ["Added", "Late", "Trailing"] {
        let extras = (0..500).map(|number| Schema::builder(format!("{prefix}{number}")));
        let theirs =
            extras.fold(with_ship(ship_schema()), |all, extra| all.schema(&extra.build().unwrap()));
        let mismatch = apply(theirs).3.unwrap();
        assert!(mismatch.type_name().unwrap().starts_with(prefix), "{mismatch}");
    }
}

#[test]
fn a_schema_built_at_run_time_gives_the_same_packets_as_the_derive() {
    let built = with_ship(ship_schema()).build().unwrap();
    let (mut derived, mut scripted) =
        (Pair::joined(), Pair::joined_with(&built, ConnectionConfig::new()));
    let mut fleet = Fleet::launch(&mut derived.server, 1);
    let actor = scripted.server.spawn(Record::new(built.schema("Ship").unwrap())).unwrap();
    for _ in 0..100 {
        fleet.step(&mut derived.server);
        let ship = derived.server.get(fleet.ships[0]).unwrap();
        let record = scripted.server.get_mut(actor).unwrap();
        record.set("position", ship.position.map(f64::from)).unwrap();
        record.set("velocity", ship.velocity.map(f64::from)).unwrap();
        record.set("score", [i64::from(ship.score)]).unwrap();
        assert_eq!(derived.tick(), scripted.tick());
    }
    assert_eq!(scripted.client.get(actor).unwrap().get("score").unwrap()[0].integer(), 100);
}

/// Such rows take so few bits that more would fit in a packet than a receiver takes from one.
#[test]
fn many_wide_rows_that_hardly_change_all_arrive() {
    #[derive(Replicate, Clone)]
    struct Board {
        cells: [u8; 1000],
    }

    let protocol = Protocol::builder().actor::<Board>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(clean_link()).unwrap();
    let boards = [(); 40].map(|()| harness.server_mut().spawn(Board { cells: [0; 1000] }).unwrap());
    for _ in 0..60 {
        boards.iter().for_each(|&board| harness.server_mut().get_mut(board).unwrap().cells[0] += 1);
        harness.tick();
    }

    assert!(harness.settle(100) && harness.refusals().is_empty(), "{:?}", harness.refusals());
    assert!(boards.iter().all(|&board| harness.client(peer).get(board).unwrap().cells[0] == 60));
}
