//! Compares two versions of a protocol. The handshake, playback and `schema diff` all go by this.
//!
//! The *writer* is the server, or a capture, and the *reader* is the client or the game that plays it. The
//! rules for what lies within a field are the codec's.

mod settings;

use std::{collections::BTreeSet, fmt::Display};

use tickwire_codec::{
    Difference, Layout,
    lanes::Encoding,
    mapping::{Fields, Local, MISSING, Mapping, Names, RowMapping, pair_by_name, printable},
};

use super::{
    binding::Binding,
    definition::Schema,
    description::Description,
    field::Field,
    mismatch::SchemaMismatch,
    rpc::{Direction, RpcType},
};

const NEEDS_OPTIONAL: &str =
    "give it `#[wire(optional)]`, or `#[wire(alias = \"..\")]` if it was renamed";

const NEEDS_PERMISSION: &str = "give the game's an `alias` if it was renamed, or else play the capture \
    with `PlaybackConfig::allow_differences`";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Connection,
    /// The reader sends nothing, and its settings need not be the writer's.
    Playback,
}

/// The reader's version of one of the writer's RPCs.
pub(super) struct RpcPair {
    pub index: usize,
    /// From the writer's layout to the reader's and back, for the ways that the RPC may go.
    pub read: Option<Mapping>,
    pub write: Option<Mapping>,
}

/// What two versions have in common, and how they differ.
pub(crate) struct Matching {
    purpose: Purpose,
    /// For each of the writer's types the index of the reader's, unless that is missing or breaks.
    pub(super) types: Vec<Option<(usize, Binding)>>,
    pub(super) rpcs: Vec<Option<RpcPair>>,
    /// A sentence for each difference that is allowed.
    pub allowed: Vec<String>,
    pub mismatches: Vec<SchemaMismatch>,
}

impl Matching {
    pub fn new(writer: &Description, reader: &Description, purpose: Purpose) -> Self {
        let (types, rpcs, allowed, mismatches) = Default::default();
        let mut matching = Self { purpose, types, rpcs, allowed, mismatches };
        matching.compare_types(writer, reader);
        matching.compare_rpcs(writer, reader);
        if purpose == Purpose::Connection {
            matching.compare_settings(writer, reader);
        }
        matching
    }

    /// Fails with the first difference that is not allowed.
    pub fn check(&self) -> Result<(), SchemaMismatch> {
        self.mismatches.first().cloned().map_or(Ok(()), Err)
    }

    pub(super) fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// Notes differences within the type `name`. In an RPC that `is_to_server`, the client is their writer.
    fn add(&mut self, name: &str, differences: Vec<Difference>, is_to_server: bool) {
        for mut difference in differences {
            difference.path.insert(0, name.into());
            let subject = format!("`{}`", difference.field());
            self.add_sentence(&subject, difference, is_to_server);
        }
    }

    fn add_sentence(&mut self, subject: &str, difference: Difference, is_to_server: bool) {
        let predicate = match (self.purpose, is_to_server) {
            (Purpose::Playback, _) => difference.predicate("in the capture", "in the game"),
            (_, false) => difference.predicate("on the server", "on the client"),
            (_, true) => difference.predicate("on the client", "on the server"),
        };
        let sentence = format!("{} {predicate}", printable(subject, 200));
        match difference.breaks() {
            true => self.mismatches.push(SchemaMismatch { path: difference.path, sentence }),
            false => self.allowed.push(sentence),
        }
    }

    /// Notes that two texts differ, if they do. With a `remedy` that breaks.
    fn compare<T: Display + PartialEq>(
        &mut self,
        path: &[&str],
        texts: [T; 2],
        remedy: Option<&str>,
    ) {
        if texts[0] != texts[1] {
            let difference = Difference::new(&path[1..], &texts[0], &texts[1], remedy);
            self.add(path[0], vec![difference], false);
        }
    }

    /// Pairs types or RPCs, each with whether it is optional. Returns the reader's index for each writer's.
    fn pair(
        &mut self,
        what: &str,
        [writer, reader]: [Vec<(Names, bool)>; 2],
    ) -> Vec<Option<usize>> {
        let [writers, readers] =
            [&writer, &reader].map(|it| Vec::from_iter(it.iter().map(|it| &it.0)));
        let pairs = pair_by_name(&writers, &readers);
        let remedy =
            if self.purpose == Purpose::Playback { NEEDS_PERMISSION } else { NEEDS_OPTIONAL };
        for ((Names { name, .. }, is_optional), pair) in writer.iter().zip(&pairs) {
            match *pair {
                Some(index) => {
                    let names = [name, &readers[index].name].map(|name| format!("`{name}`"));
                    self.compare(&[name], names, None);
                }
                None => self.compare(&[name], [what, MISSING], (!is_optional).then_some(remedy)),
            }
        }
        let paired: BTreeSet<_> = pairs.iter().flatten().collect();
        for (_, (names, is_optional)) in
            reader.iter().enumerate().filter(|it| !paired.contains(&it.0))
        {
            let breaks = !is_optional && self.purpose == Purpose::Connection;
            self.compare(&[&names.name], [MISSING, what], breaks.then_some(NEEDS_OPTIONAL));
        }
        pairs
    }

    fn compare_types(&mut self, writer: &Description, reader: &Description) {
        let declared = |schema: &Schema| {
            (schema.declarations().names.clone(), schema.declarations().is_optional)
        };
        let lists = [writer, reader].map(|it| it.schemas.iter().map(declared).collect());
        let pairs = self.pair("a type", lists);
        for (schema, pair) in writer.schemas.iter().zip(&pairs) {
            let known = self.mismatches.len();
            let bound = pair.map(|index| (index, self.bind(schema, &reader.schemas[index])));
            self.types.push(bound.filter(|_| self.mismatches.len() == known));
        }
        if self.purpose == Purpose::Connection && !writer.is_of_capture && !reader.is_of_capture {
            self.compare_type_settings(writer, reader, &pairs);
        }
    }

    fn bind(&mut self, writer: &Schema, reader: &Schema) -> Binding {
        let [mut from, mut to] = [writer, reader].map(|schema| {
            let members: Vec<_> =
                schema.fields().iter().map(|field| field.member().clone()).collect();
            let mut fields = Fields::new(members, &[]);
            fields.removed.clone_from(&schema.declarations().removed);
            fields
        });
        let [writers, readers] =
            [&from, &to].map(|it| Vec::from_iter(it.members.iter().map(|it| &it.names)));
        let fields = pair_by_name(&readers, &writers);
        for (own, other) in
            fields.iter().enumerate().filter_map(|(own, other)| Some((own, (*other)?)))
        {
            let (written, read) = (&writer.fields()[other], &reader.fields()[own]);
            // An end that knows a field's encodings alone has whatever the other has in the same ones.
            let (from, to) = (&mut from.members[other].layout, &mut to.members[own].layout);
            if has_same_encodings(written, read) && from.has_only_encodings() {
                *from = to.clone();
            } else if has_same_encodings(written, read) && to.has_only_encodings() {
                *to = from.clone();
            }
            if self.purpose == Purpose::Connection {
                self.compare_field_settings([writer, reader], [other, own], &fields);
            }
        }
        let (read, differences) = RowMapping::new(&from, &to, Local::Reader);
        let (keeps_numbers, read) =
            (read.keeps_numbers(), (!differences.is_empty()).then_some(read));
        self.add(writer.name(), differences, false);
        // Any type may come to be written by a client, so what cannot be is an error of that write.
        let (write, _) = RowMapping::new(&to, &from, Local::Writer);
        Binding {
            fields,
            read,
            keeps_numbers,
            write,
            own_width: (reader.lane_count(), reader.part_count()),
        }
    }

    fn compare_rpcs(&mut self, writer: &Description, reader: &Description) {
        let is_whole =
            self.purpose == Purpose::Connection && !writer.is_of_capture && !reader.is_of_capture;
        let declared = |rpc: &RpcType| {
            // A capture has nothing of the RPCs that go to the server alone.
            (rpc.names(), rpc.config.optional || !(is_whole || rpc.allows(Direction::ToClients)))
        };
        let pairs =
            self.pair("an RPC", [writer, reader].map(|it| it.rpcs.iter().map(declared).collect()));
        for (from, pair) in writer.rpcs.iter().zip(pairs) {
            let known = self.mismatches.len();
            let pair = pair.map(|index| {
                let to = &reader.rpcs[index];
                if is_whole {
                    self.compare_rpc_settings(from, to);
                }
                let is_same = writer.is_of_capture && Layout::text_reads(&to.format, &from.format);
                let reads = from.allows(Direction::ToClients) && !is_same;
                let writes = from.allows(Direction::ToServer) && is_whole;
                let read = reads.then(|| self.map(&from.name, from, to, Local::Reader));
                let write = writes.then(|| self.map(&from.name, to, from, Local::Writer));
                RpcPair { index, read, write }
            });
            self.rpcs.push(pair.filter(|_| self.mismatches.len() == known));
        }
    }

    fn map(&mut self, name: &str, from: &RpcType, to: &RpcType, local: Local) -> Mapping {
        let (mapping, mut differences) = Mapping::new(&from.layout, &to.layout, local);
        // What is allowed in an RPC that goes both ways has been listed for the way to clients.
        let is_listed = local == Local::Writer && to.allows(Direction::ToClients);
        differences.retain(|difference| difference.breaks() || !is_listed);
        self.add(name, differences, local == Local::Writer);
        mapping
    }
}

fn has_same_encodings(writer: &Field, reader: &Field) -> bool {
    writer.encodings().len() == reader.encodings().len()
        && writer.encodings().iter().zip(reader.encodings()).all(|pair| match pair {
            (Encoding::Items(stored), Encoding::Items(own)) => Layout::text_reads(own, stored),
            (stored, own) => stored == own,
        })
}
