//! A protocol as text, so that two ends can compare theirs and name the difference.

use std::{collections::BTreeMap, fmt};

use siphasher::sip::SipHasher13;
use tickwire_codec::Layout;

use super::{definition::Schema, field::Field, rpc::RpcType};

/// A line `subject TAB member TAB text` for every setting, type and field. Names hold no control
/// characters, so the lines are unambiguous.
#[derive(Debug)]
pub(crate) struct Description(String);

impl Description {
    pub(super) fn new(settings: &[(String, String)], schemas: &[Schema], rpcs: &[RpcType]) -> Self {
        let mut text = String::new();
        for (name, value) in settings {
            text += &format!("\t{name}\t{value}\n");
        }
        for schema in schemas {
            let smoothing =
                schema.smoothing().map(|own| format!(" with {own}")).unwrap_or_default();
            text += &format!("{}\t\ta type{smoothing}\n", schema.name());
            for (index, field) in schema.fields().iter().enumerate() {
                let members = field.members.as_ref().map(|layout| format!("{layout} as "));
                let members = members.unwrap_or_default().replace(char::is_control, " ");
                text += &format!(
                    "{}\t{}\tfield {index}: {members}{}\n",
                    schema.name(),
                    field.name(),
                    describe(field)
                );
            }
        }
        for RpcType { name, config, format, .. } in rpcs {
            let kind = if config.reliable { "a reliable" } else { "an unreliable" };
            let (stream, direction, size) = (&config.stream, config.direction, config.max_size);
            let direction = direction.expect("the builder refuses a call without a direction");
            let format = Layout::current_text(format).replace(char::is_control, " ");
            text += &format!(
                "{name}\t(call)\t{kind} call on `{stream}`, {direction:?}, up to {size} bytes: {format}\n"
            );
        }
        Self(text)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Guards against mistakes, not against liars: a client that lies here harms only itself.
    pub fn digest(&self) -> u64 {
        SipHasher13::new().hash(self.0.as_bytes())
    }

    /// The first difference between this description, a server's, and a client's.
    pub fn compare(&self, client: &str) -> Option<SchemaMismatch> {
        let (ours, theirs) = (lines(&self.0), lines(client));
        let differs = |key: &&(&str, &str)| ours.get(key) != theirs.get(key);
        // A field that one end lacks is the cause; the fields that it shifts are only the effect.
        let on_both = |key: &(&str, &str)| ours.contains_key(key) && theirs.contains_key(key);
        let key = ours
            .keys()
            .chain(theirs.keys())
            .filter(differs)
            .min_by_key(|key| (on_both(key), *key))?;
        Some(SchemaMismatch {
            subject: printable(key.0),
            member: printable(key.1),
            server: ours.get(key).copied().map(printable),
            client: theirs.get(key).copied().map(printable),
        })
    }
}

pub(super) fn describe(field: &Field) -> String {
    let runs = field.encodings().chunk_by(|a, b| a == b);
    let mut words: Vec<_> = runs
        .map(|run| {
            if run.len() == 1 { run[0].to_string() } else { format!("{} x {}", run.len(), run[0]) }
        })
        .collect();
    words.extend(field.is_position().then(|| "the position".into()));
    words.extend(field.rate_name().map(|rate| format!("rate `{rate}`")));
    words.extend(field.is_discrete.then(|| "discrete".into()));
    words.extend(field.on_request.then(|| "on request".into()));
    words.join(", ").replace(char::is_control, " ")
}

fn lines(text: &str) -> BTreeMap<(&str, &str), &str> {
    let split = |line| {
        let (subject, rest) = str::split_once(line, '\t')?;
        let (member, text) = rest.split_once('\t')?;
        Some(((subject, member), text))
    };
    text.lines().filter_map(split).collect()
}

/// A peer's text, short and safe to log.
fn printable(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control()).take(200).collect()
}

/// The first thing in which a client's protocol differs from the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaMismatch {
    subject: String,
    member: String,
    server: Option<String>,
    client: Option<String>,
}

impl SchemaMismatch {
    /// The type that differs, unless a setting of the protocol does.
    pub fn type_name(&self) -> Option<&str> {
        Some(self.subject.as_str()).filter(|name| !name.is_empty())
    }

    /// The field that differs, unless a whole type or a setting does.
    pub fn field(&self) -> Option<&str> {
        self.type_name().and(Some(self.member.as_str())).filter(|name| !name.is_empty())
    }
}

impl fmt::Display for SchemaMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.field().is_some() { "." } else { "" };
        let [server, client] =
            [&self.server, &self.client].map(|text| text.as_deref().unwrap_or("missing"));
        write!(
            f,
            "{}{dot}{} is [{server}] on the server, but [{client}] on the client",
            self.subject, self.member
        )
    }
}

impl std::error::Error for SchemaMismatch {}
