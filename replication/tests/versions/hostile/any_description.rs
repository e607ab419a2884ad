//! What must hold of any text that is taken for a description. The fuzz target `description` shares it.

use std::collections::BTreeMap;

use tickwire_replication::{
    codec::{
        Decoder, Layout,
        lanes::{Items, Value},
    },
    harness::{Conditions, Harness},
    *,
};

use crate::game::{new, old};

/// Words and numbers that keep a description valid more often than random bytes would.
const WORDS: [&str; 24] = [
    "0",
    "1",
    "4",
    "65",
    "4294967295",
    "-9223372036854775808",
    "0.000001",
    "u64",
    "i1",
    "f64",
    "bool",
    "optional ",
    "boxed ",
    "list of up to 9 ",
    "{}",
    "one of {}",
    "[{}; 99999]",
    "the type 1 out",
    "opaque x",
    "lanes (tag of 0)",
    " (default [1, 2])",
    " (alias Walk)",
    " (fallback)",
    "()",
];

/// The RPC of the golden descriptions.
#[derive(Wire)]
struct Chat {
    #[wire(default)]
    text: String,
    #[wire(default = 1)]
    volume: u64,
    #[wire(default)]
    more: BTreeMap<u8, Option<Box<Chat>>>,
}

/// Edits one of `texts` as `input` says, and returns whether it is still a description.
pub fn check(texts: &[&str], input: &[u8]) -> bool {
    let Some((choice, edits)) = input.split_first() else { return false };
    let original = texts[usize::from(*choice) % texts.len()];
    let mut words: Vec<_> = original.split_inclusive([' ', '\n']).map(String::from).collect();
    for edit in edits.chunks_exact(5) {
        let [at, other] = [&edit[..2], &edit[2..4]]
            .map(|it| (usize::from(it[0]) << 8 | usize::from(it[1])) % words.len());
        let (word, copy) = (WORDS[usize::from(edit[2]) % WORDS.len()], words[other].clone());
        // Punctuation stays where it is.
        let end = words[at].trim_end_matches([' ', '\n', ',', ':', ';', ')', ']']).len();
        match edit[4] % 8 {
            0..3 => words[at].replace_range(..end, word),
            3 => words[at].insert_str(0, word),
            4 => words[at].insert_str(end, word),
            5 => words[at] = copy,
            6 => words[at].clear(),
            _ => words[at].insert(0, edit[3].into()),
        }
    }
    let text = words.concat();
    for layout in text.split("bytes): ").skip(1) {
        let layout = layout.split("\n\n").next().unwrap_or_default();
        if let Ok(layout) = Layout::from_description(&format!("tickwire layout 1 {layout} end")) {
            check_layout(&layout, edits);
        }
    }
    let Ok(edited) = text.parse::<Description>() else { return false };
    let written = edited.to_string();
    assert_eq!(written.parse::<Description>().unwrap().to_string(), written);
    for other in texts.iter().map(|text| text.parse().unwrap()) {
        Description::diff(&edited, &other);
    }
    let types = Protocol::builder;
    play::<old::Boat>(&edited, types().actor::<old::Boat>().actor::<old::Door>(), edits);
    play::<new::Ship>(&edited, types().actor::<new::Ship>().actor::<new::Door>(), edits);
    true
}

/// Has a client read and write the objects of a server with the described types, if it can join that. Their
/// values are made of `bytes`.
fn play<T: Replicate>(described: &Description, own: ProtocolBuilder, bytes: &[u8]) {
    let server = described.schemas().iter().fold(Protocol::builder(), ProtocolBuilder::schema);
    let (Ok(server), own) = (server.build(), own.build().unwrap()) else { return };
    if !Description::diff(own.description(), server.description()).old_client.breaks.is_empty() {
        return;
    }
    let mut harness = Harness::new(Server::new(&server), 1);
    let client = Client::new(harness.now(), &own, ClientConfig::new()).unwrap();
    let peer = harness.join_client(client, ConnectionConfig::new(), Conditions::new()).unwrap();
    let owner = harness.client_id(peer).unwrap();
    for schema in server.schemas() {
        let actor = harness.server_mut().spawn_with(Record::new(schema), |it| it.owner(owner));
        let Ok(actor) = actor else { continue };
        harness.server_mut().set_authority(actor, Authority::TrustedOwner).unwrap();
        let record = harness.server_mut().get_mut(actor).unwrap();
        for (value, byte) in record.values_mut().iter_mut().zip(bytes.iter().cycle()) {
            *value = Value::Integer((byte % 3).into());
        }
        let mut items = Items::default();
        bytes.chunks(3).for_each(|item| items.push(&item[..usize::from(item[0]) % item.len()]));
        for field in schema.fields().iter().filter(|_| bytes.len().is_multiple_of(2)) {
            record.parts_mut(field.name()).unwrap().fill(items.clone().into());
        }
    }
    harness.run(3);
    let client = harness.client_mut(peer);
    for id in client.ids().collect::<Vec<_>>() {
        _ = client.get::<Record>(id).map(|record| client.set(id, &record));
        _ = client.get::<T>(id).map(|value| client.set(id, &value));
    }
    harness.run(3);
    assert_eq!(harness.refusals(), []);
}

fn check_layout(layout: &Layout, bytes: &[u8]) {
    layout.max_bits();
    if let Ok(decoder) = Decoder::<Chat>::new(layout) {
        (0..bytes.len()).for_each(|start| _ = decoder.decode(&bytes[start..]));
    }
}
