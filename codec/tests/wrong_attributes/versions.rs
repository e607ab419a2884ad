use tickwire_codec::Wire;

#[derive(Wire)]
struct AliasInUse {
    hp: u8,
    #[wire(alias = "hp")]
    health: u8,
}

#[derive(Wire)]
#[wire(removed = "fuel")]
struct RemovedButThere {
    fuel: u8,
}

#[derive(Wire)]
enum NoSuchFallback {
    #[wire(fallback = Walk)]
    Sprint,
}

#[derive(Wire)]
enum FallbackWithFields {
    #[wire(fallback)]
    Unknown(u8),
}

fn main() {}
