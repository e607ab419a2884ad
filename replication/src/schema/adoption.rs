//! A client, or playback, takes on the protocol of whoever wrote what it reads.
//!
//! The adopted protocol numbers and encodes everything as the writer does, so all that handles rows works as
//! it would for one version. Each type is bound to the game's own, and only raising and lowering map rows.

use foldhash::HashMap;

use super::{
    description::Description,
    matching::{Matching, Purpose, RpcPair},
    protocol::{Protocol, TypeIndex},
    rpc::StreamConfig,
    smoothing::Smoothing,
};

impl Protocol {
    /// A capture's protocol, without the game's. Its objects can be read as records only.
    pub(crate) fn without_game(description: Description, smoothing: Smoothing) -> Self {
        let subobjects = vec![Vec::new(); description.schemas.len()];
        Self::new(description, smoothing, HashMap::default(), subobjects, Vec::new())
    }

    /// The `writer`'s protocol, read as this one's types. `matching` is that of the two.
    pub(crate) fn adopt(&self, mut writer: Description, matching: Matching) -> Self {
        let (purpose, mut indices) = (matching.purpose(), HashMap::default());
        for (index, (schema, pair)) in writer.schemas.iter_mut().zip(matching.types).enumerate() {
            let Some((own_index, binding)) = pair else { continue };
            let own = &self.schemas()[own_index];
            let is_same = binding.read.is_none() && own.name() == schema.name();
            // Playback draws by all the game's settings where it can, its rates included.
            *schema = match purpose {
                Purpose::Playback if is_same => own.clone(),
                _ => schema.bound_to(own, binding),
            };
            indices.insert(own_index, TypeIndex(index as u16));
        }
        for (rpc, pair) in writer.rpcs.iter_mut().zip(matching.rpcs) {
            let Some(RpcPair { index, read, write }) = pair else { continue };
            let own = &self.rpcs()[index];
            (rpc.own_name, rpc.rust_type) = (Some(own.name.clone()), own.rust_type);
            (rpc.read, rpc.write, rpc.config.urgent) = (read, write, own.config.urgent);
            (rpc.check, rpc.check_finite) = (own.check, own.check_finite);
        }
        for stream in &mut writer.streams {
            let own = self.streams().iter().find(|own| own.name == stream.name);
            *stream = StreamConfig::clone(own.unwrap_or(stream));
        }

        let rust_types = self.0.by_rust_type.iter();
        let by_rust_type =
            rust_types.filter_map(|(&rust, own)| Some((rust, *indices.get(&own.get())?)));
        let subobjects = vec![Vec::new(); writer.schemas.len()];
        let sections = if purpose == Purpose::Playback { &[] } else { self.sections() };
        Self::new(writer, self.0.smoothing, by_rust_type.collect(), subobjects, sections.into())
    }
}
