//! A world on a client. It holds the objects that the client writes, each as an actor of its own,
//! so that they go to the server in the way that the server's actors go to a client.

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{
    World,
    config::{ActorConfig, Relevancy},
    flags::Grant,
    object::Timing,
};
use crate::{
    base::{ClientId, Error, Moment, limits::MAX_INLINE_VALUE},
    schema::{Audience, Row, State, TypeIndex, size_of_part},
};

impl World {
    /// Sets the value of an object that `client` writes under `grant`, and adds the object if it is
    /// new. The value must be of the type `kind`.
    pub fn set_written<T: State>(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        value: &T,
        client: ClientId,
        grant: Grant,
    ) -> Result<(), Error> {
        let schema = self.protocol.schema_at(kind);
        let mut lowered = RowWriter::finite_only();
        value.lower_row(&mut lowered);
        let largest = Row::of(schema, &lowered)?.parts.iter().map(|part| size_of_part(part)).max();
        let what = "the size of a string or list that a client writes";
        Error::check(what, largest.unwrap_or(0), 0, MAX_INLINE_VALUE)?;

        if self.index_of(id).is_err() {
            // Every field is sent, whatever its audience. The server decides which of them count.
            let restricted = |&field: &usize| schema.fields()[field].audience != Audience::ALL;
            let fields = (0..schema.fields().len()).filter(restricted);
            let audiences = fields.map(|field| (field, Audience::ALL)).collect();
            let index = self.insert(id, None, kind, Box::new(value.clone()), Row::blank(schema));
            self.objects[index].field_audiences = audiences;
        }
        self.get_mut::<T>(id)?.clone_from(value);

        let index = self.index_of(id)?;
        let rate = (grant.rate > 0).then(|| f64::from(grant.rate) / 1000.0);
        let config =
            ActorConfig::new().owner(client).relevancy(Relevancy::Always).update_rate(rate);
        if self[index].epoch != grant.epoch || self.actor_data(index).config != config {
            self.objects[index].epoch = grant.epoch;
            self.apply_config(index, config);
            self.force_update(index);
        }
        Ok(())
    }

    /// Stops sending an object.
    pub fn withdraw(&mut self, id: NetId) -> Result<(), Error> {
        self.configure(id, |config| config.relevancy(Relevancy::Never))
    }

    pub fn is_withdrawn(&self, id: NetId) -> bool {
        self.index_of(id)
            .is_ok_and(|index| self.actor_data(index).config.relevancy == Relevancy::Never)
    }

    /// Says when an object's value was true, on the client's clock.
    pub fn set_timestamp(&mut self, id: NetId, moment: Moment) {
        if let Ok(index) = self.index_of(id) {
            self.objects[index].timing = Timing::Own(moment);
        }
    }

    /// An object's exact value, as a row before quantising.
    pub fn lower(&self, id: NetId) -> Result<RowWriter, Error> {
        let mut lowered = RowWriter::default();
        self[self.index_of(id)?].value.lower(&mut lowered);
        Ok(lowered)
    }
}
