//! Finds the fields, variants or types that two versions have in common.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    string::String,
    vec::Vec,
};
use core::iter::once;

/// What something is called, and what other versions may call it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    /// The name in this version.
    pub name: String,
    /// Those of `#[wire(alias = "..")]`.
    pub aliases: Vec<String>,
}

impl Names {
    /// A name with these aliases.
    pub fn new(name: impl Into<String>, aliases: &[&str]) -> Self {
        Self { name: name.into(), aliases: aliases.iter().map(|&alias| alias.into()).collect() }
    }

    /// The name, and then the aliases.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// A name or an alias that occurs twice in a list.
    pub fn repeated<'a>(list: impl IntoIterator<Item = &'a Self>) -> Option<&'a str> {
        let mut seen = BTreeSet::new();
        list.into_iter().flat_map(Self::all).find(|name| !seen.insert(*name))
    }
}

/// For each of `ours`, the index of its counterpart among `theirs`: the one of the same name, or else
/// one with a name or an alias in common. No two have the same counterpart.
pub fn pair_by_name(ours: &[&Names], theirs: &[&Names]) -> Vec<Option<usize>> {
    let by_name: BTreeMap<_, _> = (theirs.iter().enumerate())
        .flat_map(|(index, names)| names.all().map(move |name| (name, index)))
        .collect();
    let same_name = |names: &&Names| {
        by_name.get(&*names.name).copied().filter(|&index| theirs[index].name == names.name)
    };
    let mut pairs: Vec<_> = ours.iter().map(same_name).collect();
    let mut taken: BTreeSet<_> = pairs.iter().flatten().copied().collect();
    for (pair, names) in pairs.iter_mut().zip(ours).filter(|(pair, _)| pair.is_none()) {
        let mut candidates = names.all().filter_map(|name| by_name.get(name).copied());
        *pair = candidates.find(|&index| taken.insert(index));
    }
    pairs
}
