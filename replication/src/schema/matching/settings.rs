//! Compares what two live ends must share beside their types' fields.

use std::collections::BTreeSet;

use tickwire_codec::{Difference, mapping::MISSING};

use super::Matching;
use crate::schema::{
    definition::Schema,
    description::{Description, TypeSettings},
    field::Field,
    rpc::{Direction, RpcType},
};

const MUST_MATCH: &str = "no attribute allows this, so both must have the same";

impl Matching {
    /// `pairs` has the writer's index for each of the reader's fields.
    pub(super) fn compare_field_settings(
        &mut self,
        schemas: [&Schema; 2],
        at: [usize; 2],
        pairs: &[Option<usize>],
    ) {
        let fields = [0, 1].map(|end| &schemas[end].fields()[at[end]]);
        let path = [schemas[0].name(), fields[1].name()];
        let flags = [
            ("the position", fields.map(|field| field.position)),
            ("discrete", fields.map(|field| field.is_discrete)),
            ("on request", fields.map(|field| field.on_request)),
        ];
        for (words, are_set) in flags {
            let texts =
                are_set.map(|is_set| format!("{}{words}", if is_set { "" } else { "not " }));
            self.compare(&path, texts, Some(MUST_MATCH));
        }
        // A rate may come or go with the field that holds it.
        let written = fields[0].rate_index.filter(|&rate| pairs.contains(&Some(rate)));
        if written != fields[1].rate_index.and_then(|rate| pairs[rate]) {
            let text = |field: &Field| match field.rate_name() {
                Some(rate) => format!("with the rate `{rate}`"),
                None => "without a rate".into(),
            };
            self.compare(&path, fields.map(text), Some(MUST_MATCH));
        }
        // The server's audience alone decides who is sent a field.
        self.compare(
            &path,
            fields.map(|field| format!("to {}", field.audience.name_or_bits())),
            None,
        );
    }

    /// `pairs` has the reader's index for each of the writer's types.
    pub(super) fn compare_type_settings(
        &mut self,
        writer: &Description,
        reader: &Description,
        pairs: &[Option<usize>],
    ) {
        let (none, paired) = (TypeSettings::default(), BTreeSet::from_iter(pairs.iter().flatten()));
        for (schema, &pair) in writer.schemas.iter().zip(pairs) {
            let Some(own) = pair.map(|index| &reader.schemas[index]) else { continue };
            let [from, to] = [(writer, schema), (reader, own)]
                .map(|(of, schema)| of.type_settings.get(schema.name()).unwrap_or(&none));
            let smoothing =
                [from, to].map(|it| it.smoothing.as_deref().unwrap_or("the protocol's smoothing"));
            self.compare(&[schema.name()], smoothing, Some(MUST_MATCH));

            // A static subobject may come or go with its type.
            let written = from.subobjects.iter().filter_map(|name| pairs[writer.find(name)?]);
            let read = to.subobjects.iter().filter_map(|name| reader.find(name));
            let shared = [Vec::from_iter(written), read.filter(|it| paired.contains(it)).collect()];
            let texts = shared.map(|mut indices| {
                indices.sort_unstable();
                let names: Vec<_> =
                    indices.iter().map(|&index| reader.schemas[index].name()).collect();
                format!("with the static subobjects {names:?}")
            });
            self.compare(&[schema.name()], texts, Some(MUST_MATCH));
        }
    }

    pub(super) fn compare_rpc_settings(&mut self, writer: &RpcType, reader: &RpcType) {
        let configs = [&writer.config, &reader.config];
        let texts = configs.map(|config| {
            let kind = if config.reliable { "a reliable" } else { "an unreliable" };
            let direction = config.direction.unwrap_or(Direction::Both);
            format!("{kind} RPC on `{}`, {direction:?}", config.stream)
        });
        self.compare(&[&writer.name], texts, Some(MUST_MATCH));
        self.compare(
            &[&writer.name],
            configs.map(|it| format!("up to {} bytes", it.max_size)),
            None,
        );
    }

    pub(super) fn compare_settings(&mut self, writer: &Description, reader: &Description) {
        let mut require = |name: &str, [writer, reader]: [Option<String>; 2]| {
            if writer != reader {
                let [writer, reader] = [writer, reader].map(|text| text.unwrap_or(MISSING.into()));
                self.add_sentence(
                    name,
                    Difference::new(&[], writer, reader, Some(MUST_MATCH)),
                    false,
                );
            }
        };
        let both = [writer, reader];
        require("the tick rate", both.map(|it| Some(it.tick_rate.per_second().to_string())));
        if writer.is_of_capture || reader.is_of_capture {
            return;
        }
        // A setting that one end lacks comes first, since a missing section lacks all its settings.
        let mut names =
            Vec::from_iter(BTreeSet::from_iter(both.iter().flat_map(|it| it.settings.keys())));
        names.sort_by_key(|&name| both.iter().all(|it| it.settings.contains_key(name)));
        for name in names {
            require(name, both.map(|it| it.settings.get(name).cloned()));
        }
        // A stream may come or go with its RPCs.
        for stream in &writer.streams {
            if let Some(other) = reader.streams.iter().find(|other| other.name == stream.name) {
                let texts =
                    [stream, other].map(|it| Some(format!("{} RPCs a second", it.rate_limit)));
                require(&format!("stream `{}`", stream.name), texts);
            }
        }
    }
}
