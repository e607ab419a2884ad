//! A protocol as text, so that two ends can compare theirs and name the difference.

use std::{collections::BTreeMap, fmt};

use siphasher::sip::SipHasher13;
use tickwire_codec::Layout;

use super::{definition::Schema, rpc::RpcType};

/// A line `subject TAB member TAB text` for every setting, type, field and RPC. Names hold no
/// control characters, so the lines are unambiguous.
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
                let (name, settings) = (field.name(), field.shared_settings());
                text += &format!("{}\t{name}\tfield {index}: {members}{settings}\n", schema.name());
            }
        }
        for RpcType { name, config, format, .. } in rpcs {
            let kind = if config.reliable { "a reliable" } else { "an unreliable" };
            let (stream, direction, size) = (&config.stream, config.direction, config.max_size);
            let direction = direction.expect("the builder refuses an RPC without a direction");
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

    /// The hash that the handshake compares. It finds mistakes, and is no defence: a client that
    /// fakes it harms only itself.
    pub fn digest(&self) -> u64 {
        SipHasher13::new().hash(self.0.as_bytes())
    }

    /// The first difference between this description, which is the server's, and a client's.
    pub fn compare(&self, client: &str) -> Option<SchemaMismatch> {
        let (ours, theirs) = (lines(&self.0), lines(client));
        let differs = |key: &&(&str, &str)| ours.get(key) != theirs.get(key);
        // A line that one end lacks is reported first, since a missing field also renumbers those
        // after it.
        let on_both = |key: &(&str, &str)| ours.contains_key(key) && theirs.contains_key(key);
        let differing = ours.keys().chain(theirs.keys()).filter(differs);
        let key = differing.min_by_key(|key| (on_both(key), *key))?;
        Some(SchemaMismatch {
            subject: printable(key.0),
            member: printable(key.1),
            server: ours.get(key).copied().map(printable),
            client: theirs.get(key).copied().map(printable),
        })
    }
}

/// The text of each line of a description, by its subject and member.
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
        let Self { subject, member, .. } = self;
        write!(
            f,
            "{subject}{dot}{member} is [{server}] on the server, but [{client}] on the client"
        )
    }
}

impl std::error::Error for SchemaMismatch {}
