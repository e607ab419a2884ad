use alloc::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    vec::Vec,
};
#[cfg(feature = "std")]
use {
    super::sorted::for_each_sorted,
    core::hash::{BuildHasher, Hash},
    std::collections::{HashMap, HashSet},
};

/// A collection seen as keys and values. A set or a queue has `()` for its keys.
pub(crate) trait Entries<K, V> {
    /// Visits the entries in an order that depends on them alone.
    fn visit<E>(&self, visit: impl FnMut(&K, &V) -> Result<(), E>) -> Result<(), E>;

    /// Of two entries with one key, the later wins.
    fn from_entries(entries: Vec<(K, V)>) -> Self;

    /// Whether `other`, which is as long, has the same keys, with values that are `alike`.
    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool;
}

impl<V> Entries<(), V> for VecDeque<V> {
    fn visit<E>(&self, mut visit: impl FnMut(&(), &V) -> Result<(), E>) -> Result<(), E> {
        self.iter().try_for_each(|value| visit(&(), value))
    }

    fn from_entries(entries: Vec<((), V)>) -> Self {
        entries.into_iter().map(|((), value)| value).collect()
    }

    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool {
        self.iter().zip(other).all(|(a, b)| alike(a, b))
    }
}

impl<V: Ord> Entries<(), V> for BTreeSet<V> {
    fn visit<E>(&self, mut visit: impl FnMut(&(), &V) -> Result<(), E>) -> Result<(), E> {
        self.iter().try_for_each(|value| visit(&(), value))
    }

    fn from_entries(entries: Vec<((), V)>) -> Self {
        entries.into_iter().map(|((), value)| value).collect()
    }

    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool {
        self.iter().zip(other).all(|(a, b)| alike(a, b))
    }
}

impl<K: Ord, V> Entries<K, V> for BTreeMap<K, V> {
    fn visit<E>(&self, mut visit: impl FnMut(&K, &V) -> Result<(), E>) -> Result<(), E> {
        self.iter().try_for_each(|(key, value)| visit(key, value))
    }

    fn from_entries(entries: Vec<(K, V)>) -> Self {
        entries.into_iter().collect()
    }

    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool {
        self.iter().all(|(key, a)| other.get(key).is_some_and(|b| alike(a, b)))
    }
}

#[cfg(feature = "std")]
impl<V: Ord + Hash, S: BuildHasher + Default> Entries<(), V> for HashSet<V, S> {
    fn visit<E>(&self, mut visit: impl FnMut(&(), &V) -> Result<(), E>) -> Result<(), E> {
        for_each_sorted(self.iter().map(|value| (value, &())), |value, ()| visit(&(), value))
    }

    fn from_entries(entries: Vec<((), V)>) -> Self {
        entries.into_iter().map(|((), value)| value).collect()
    }

    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool {
        self.iter().all(|a| other.get(a).is_some_and(|b| alike(a, b)))
    }
}

#[cfg(feature = "std")]
impl<K: Ord + Hash, V, S: BuildHasher + Default> Entries<K, V> for HashMap<K, V, S> {
    fn visit<E>(&self, mut visit: impl FnMut(&K, &V) -> Result<(), E>) -> Result<(), E> {
        for_each_sorted(self.iter(), &mut visit)
    }

    fn from_entries(entries: Vec<(K, V)>) -> Self {
        entries.into_iter().collect()
    }

    fn matches(&self, other: &Self, alike: impl Fn(&V, &V) -> bool) -> bool {
        self.iter().all(|(key, a)| other.get(key).is_some_and(|b| alike(a, b)))
    }
}
