//! Changes that are not allowed, and declarations that make no sense.

use tickwire_replication::{
    codec::{AngleQuantiser, Lossless, ScalarQuantiser},
    *,
};

use crate::game::*;

fn with(fields: impl IntoIterator<Item = Field>) -> Protocol {
    let schema = fields.into_iter().fold(Schema::builder("Ship"), SchemaBuilder::field);
    Protocol::builder().schema(&schema.build().unwrap()).build().unwrap()
}

fn plain<T: codec::lanes::Lanes + Wire>(name: &str) -> Field {
    Field::of::<T, _>(name, &Lossless)
}

#[test]
fn a_refusal_says_what_each_end_has_and_which_attribute_would_allow_it() {
    let mismatch = handshake(&with([plain::<u8>("fuel")]), &with([])).unwrap();
    assert_eq!(
        mismatch.to_string(),
        "`Ship.fuel` is [u8] on the server, but [missing] on the client: give it `#[wire(default)]` \
        where it is, or name it in `#[wire(removed = \"..\")]` on the type that lacks it, or in an \
        `alias` if it was renamed"
    );
}

#[test]
fn a_field_that_comes_to_mean_something_else_is_refused() {
    let step = ScalarQuantiser::with_step(0.1).unwrap();
    let [radians, degrees] = [AngleQuantiser::radians(8), AngleQuantiser::degrees(8)]
        .map(|angle| Field::of::<f32, _>("x", &angle.unwrap()));
    for (server, client) in [
        (plain::<f64>("x"), plain::<f32>("x")),
        (plain::<f64>("x"), Field::of::<f32, _>("x", &step)),
        (plain::<i8>("x"), plain::<u64>("x")),
        (plain::<u8>("x"), plain::<f32>("x")),
        (plain::<bool>("x"), plain::<u8>("x")),
        (plain::<u64>("x"), plain::<NetId>("x")),
        (plain::<[f32; 2]>("x"), plain::<[f32; 3]>("x")),
        (plain::<Vec<u8>>("x"), plain::<String>("x")),
        (plain::<Vec<u16>>("x"), plain::<Vec<u8>>("x")),
        (plain::<Box<u8>>("x"), plain::<u8>("x")),
        (Field::of::<f32, _>("x", &step), radians.clone()),
        (radians, degrees),
        (plain::<[f32; 2]>("x").position(), plain::<[f32; 2]>("x")),
        (plain::<f32>("x").discrete(), plain::<f32>("x")),
        (plain::<f32>("x").on_request(), plain::<f32>("x")),
        (plain::<f32>("x").rate("y"), plain::<f32>("x")),
    ] {
        let [server, client] = [server, client].map(|field| with([field, plain::<f32>("y")]));
        let mismatch = handshake(&server, &client);
        let mismatch = mismatch.unwrap_or_else(|| panic!("{} is accepted", server.description()));
        assert_eq!(
            (mismatch.type_name(), mismatch.field()),
            (Some("Ship"), Some("x")),
            "{mismatch}"
        );
    }
    assert_eq!(
        handshake(&with([plain::<f64>("x")]), &with([Field::of::<f64, _>("x", &step)])),
        None
    );
}

#[test]
fn the_protocols_own_settings_must_match() {
    let [say, unreliable] = [RpcConfig::new(), RpcConfig::new().unreliable()].map(|config| {
        Protocol::builder().rpc_with::<old::Say>(config.direction(Direction::ToServer))
    });
    let slow = StreamConfig::new("default").rate_limit(5);
    let without_door = Protocol::builder().actor::<old::Boat>().actor::<old::Door>();
    for (server, client, words) in [
        (new::builder().tick_rate(60), old::builder(), "the tick rate is [60] on the server"),
        (
            new::builder().smoothing(Smoothing::new().snap_distance(1.0)),
            old::builder(),
            "smoothing is [",
        ),
        (new::builder().stream(slow), old::builder(), "stream `default` is [5 RPCs a second]"),
        (
            new::builder(),
            without_door.rpc::<old::Say>(Direction::Both),
            "`Ship` is [with the static",
        ),
        (say.clone(), unreliable, "`Say` is [a reliable RPC"),
        (say, Protocol::builder(), "`Say` is [an RPC] on the server, but [missing]"),
    ] {
        let mismatch = handshake(&server.build().unwrap(), &client.build().unwrap()).unwrap();
        assert!(mismatch.to_string().starts_with(words), "{mismatch}");
    }
}

#[test]
fn an_rpc_to_the_server_is_checked_in_its_own_direction() {
    fn with<T: Wire + 'static>() -> Protocol {
        let config = RpcConfig::new().direction(Direction::ToServer).name("Buy");
        Protocol::builder().rpc_with::<T>(config).build().unwrap()
    }
    assert_eq!(handshake(&with::<u16>(), &with::<u8>()), None);
    let mismatch = handshake(&with::<u8>(), &with::<u16>()).unwrap().to_string();
    assert!(
        mismatch.starts_with("`Buy` is [u16] on the client, but [u8] on the server"),
        "{mismatch}"
    );
}

#[test]
fn a_default_that_does_not_fit_and_an_alias_in_use_do_not_build() {
    #[derive(Wire, Clone)]
    struct Inner(#[wire(range = 1..=9, default)] u8);
    #[derive(Replicate, Clone)]
    struct Outer(Inner);
    #[derive(Replicate, Clone)]
    struct Top(#[wire(range = 1..=9, default)] u8);
    #[derive(Replicate, Clone)]
    #[wire(alias = "Door")]
    struct Gate;

    let twice = Schema::builder("Ship").field(plain::<u8>("a")).field(plain::<u8>("b").alias("a"));
    let short = Schema::builder("Ship").field(plain::<[u8; 2]>("a").default_numbers([1]));
    let builder = Protocol::builder;
    for (error, words) in [
        (
            builder().actor::<Top>().build().err(),
            "Top.0: its default does not fit: 0 is outside 1..=9",
        ),
        (builder().actor::<Outer>().build().err(), "Outer.0: the default of `0` does not fit"),
        (
            builder().rpc::<Inner>(Direction::Both).build().err(),
            "Inner: the default of `0` does not fit",
        ),
        (old::builder().actor::<Gate>().build().err(), "Door: two types have this name"),
        (twice.build().err(), "Ship: `a` is the name or alias of two fields"),
        (short.build().err(), "Ship.a: its default does not fit"),
    ] {
        assert!(error.as_ref().unwrap().to_string().starts_with(words), "{error:?}");
    }
}

#[test]
fn a_client_whose_description_is_far_larger_than_the_servers_is_told_so() {
    let wide = |name: String| Schema::builder(name).optional().field(plain::<[u8; 1000]>("cells"));
    let long = |name: String| Schema::builder(name.repeat(25)).optional();
    for (count, make, words) in
        [(9, &wide as &dyn Fn(_) -> _, "8192 values"), (700, &long, "65536 bytes")]
    {
        let types = (0..count).map(|number| make(format!("T{number:03}")).build().unwrap());
        let client = types.fold(Protocol::builder(), |all, it| all.schema(&it)).build().unwrap();
        let server = Protocol::builder().build().unwrap();
        let mismatch = handshake(&server, &client).unwrap();
        assert!(mismatch.to_string().contains(words), "{mismatch}");
        assert_eq!(
            Description::diff(server.description(), client.description()).old_server.breaks,
            [mismatch]
        );
        assert_eq!(handshake(&client, &server), None);
    }
}
