//! Equal hash tables give equal bytes, and collections with an order keep it.

use std::{
    collections::*,
    fmt::Debug,
    hash::{BuildHasherDefault, DefaultHasher},
};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};
use tickwire_codec::serde_bits::*;

use crate::attributes::arrives;

/// Builds the value again and again from the same keys, in other orders.
#[track_caller]
fn is_canonical<T: Serialize + DeserializeOwned + Debug + PartialEq>(build: impl Fn(&[u32]) -> T) {
    let mut random = fastrand::Rng::with_seed(1);
    for len in [2, 3, 20] {
        let mut keys: Vec<_> = (0..len).collect();
        let first = to_vec(&build(&keys));
        for _ in 0..40 {
            random.shuffle(&mut keys);
            assert_eq!(to_vec(&build(&keys)), first);
        }
        arrives(build(&keys));
    }
}

fn set<T: FromIterator<u32>>(keys: &[u32]) -> T {
    keys.iter().copied().collect()
}

fn map<T: FromIterator<(String, u32)>>(keys: &[u32]) -> T {
    keys.iter().map(|&key| (format!("key {key}"), key * 100)).collect()
}

type Scores = HashMap<String, u32>;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat<T> {
    zone: u8,
    #[serde(flatten)]
    rest: T,
    age: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged<T> {
    Itself(T),
    Within { table: T },
}

#[test]
fn equal_hash_tables_give_equal_bytes() {
    is_canonical(map::<Scores>);
    is_canonical(set::<HashSet<u32>>);
    is_canonical(set::<HashSet<u32, BuildHasherDefault<DefaultHasher>>>);
    is_canonical(|keys| Some(Box::new(set::<HashSet<u32>>(keys))));
    is_canonical(|keys| {
        let inner = |key: &u32| ((*key, true), vec![set::<HashSet<u32>>(keys)]);
        keys.iter().map(inner).collect::<HashMap<_, _>>()
    });
}

#[test]
fn equal_hash_tables_give_equal_bytes_when_flattened_or_tagged() {
    is_canonical(|keys| Flat { zone: 1, rest: map::<Scores>(keys), age: 2 });
    is_canonical(|keys| Tagged::Itself(map::<Scores>(keys)));
    is_canonical(|keys| Tagged::Within { table: set::<HashSet<u32>>(keys) });
}

#[test]
fn a_hash_table_that_is_written_through_an_iterator_gives_equal_bytes() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Ids(#[serde(serialize_with = "copied")] HashSet<u32>);
    fn copied<S: Serializer>(set: &HashSet<u32>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(set.iter().copied())
    }
    is_canonical(|keys| Ids(set(keys)));
}

#[test]
fn collections_with_an_order_keep_it() {
    #[track_caller]
    fn keeps_order<T: Serialize + DeserializeOwned + Debug>(value: T, expected: &str) {
        let got: T = from_bytes(&to_vec(&value).unwrap()).unwrap();
        assert!(format!("{value:?}").contains(expected) && format!("{got:?}").contains(expected));
    }
    let keys = &[3, 1, 2];
    let entries = r#""key 3": 300, "key 1": 100, "key 2": 200"#;
    keeps_order(set::<Vec<u32>>(keys), "3, 1, 2");
    keeps_order(set::<VecDeque<u32>>(keys), "3, 1, 2");
    keeps_order(set::<IndexSet<u32>>(keys), "3, 1, 2");
    keeps_order(vec![HashSet::from([2u8]), HashSet::from([1])], "{2}, {1}");
    let ordered = || map::<IndexMap<String, u32>>(keys);
    keeps_order(ordered(), entries);
    keeps_order(Tagged::Itself(ordered()), entries);
    let unordered = Flat { zone: 1, rest: map::<Scores>(&[7, 8, 9]), age: 2 };
    keeps_order((Flat { zone: 1, rest: ordered(), age: 2 }, unordered), entries);
}
