//! Lists and maps send only the elements that changed.

use std::collections::{BTreeMap, HashMap};

use tickwire_replication::*;

use crate::rig::*;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Store {
    list: Vec<u64>,
    sorted: BTreeMap<u16, u64>,
    hashed: HashMap<u16, u64>,
}

/// Makes the change in a store that is small enough for its actor's update, and in one that is not.
#[track_caller]
fn assert_costs_at_most(bytes: u64, change: impl Fn(&mut Store)) {
    for length in [80, 3000] {
        let mut random = fastrand::Rng::with_seed(1);
        let sorted: BTreeMap<_, _> = (0..length).map(|key| (key * 2, random.u64(..))).collect();
        let (list, hashed) =
            (sorted.values().copied().collect(), sorted.clone().into_iter().collect());
        let mut rig = Rig::of(Protocol::builder().actor::<Store>(), 1);
        let ada = rig.add_client(slow());
        let store = rig.spawn(Store { list, sorted, hashed });

        let cost = rig.cost(ada, |rig| change(rig.edit(store)));
        assert!(rig.read(ada, store) == *rig.edit(store));
        assert!((1..=bytes).contains(&cost), "{cost} bytes with {length} elements");
    }
}

#[test]
fn a_changed_element_is_sent_alone() {
    assert_costs_at_most(40, |store| store.list[40] = u64::MAX);
}

#[test]
fn changes_at_both_ends_do_not_send_what_lies_between() {
    assert_costs_at_most(60, |store| {
        store.list[0] = 1;
        *store.list.last_mut().unwrap() = 2;
    });
}

#[test]
fn an_insertion_or_a_removal_does_not_send_the_elements_that_it_shifts() {
    assert_costs_at_most(40, |store| store.list.insert(0, 7));
    assert_costs_at_most(40, |store| store.list.push(7));
    assert_costs_at_most(30, |store| _ = store.list.remove(3));
    assert_costs_at_most(50, |store| _ = store.list.swap_remove(3));
}

#[test]
fn a_queue_that_moves_on_sends_only_its_new_element() {
    assert_costs_at_most(40, |store| {
        store.list.remove(0);
        store.list.push(7);
    });
}

#[test]
fn a_map_sends_only_the_entries_that_changed() {
    assert_costs_at_most(40, |store| _ = store.sorted.insert(20, 1));
    assert_costs_at_most(40, |store| _ = store.hashed.insert(21, 1));
    assert_costs_at_most(60, |store| {
        store.hashed.remove(&4);
        store.hashed.insert(141, 1);
    });
}
