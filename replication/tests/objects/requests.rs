//! Fields that are sent only when a client asks.

use tickwire_replication::*;

use crate::{game::noise, rig::*};

#[derive(Replicate, Clone, Default)]
struct Book {
    readers: u32,
    #[wire(on_request)]
    text: Vec<u8>,
    #[wire(on_request, to = owner)]
    notes: u32,
}

fn library() -> Rig {
    Rig::of(Protocol::builder().actor::<Book>(), 1)
}

#[test]
fn a_field_on_request_goes_once_for_each_request_to_the_client_that_asked() {
    for length in [20, 5000] {
        let mut rig = library();
        let (ada, bob) = (rig.add_client(lossy()), rig.add_client(lossy()));
        let book = rig.spawn(Book { text: noise(1, length), ..Book::default() });
        rig.catch_up();
        assert_eq!(rig.read(ada, book).text, []);

        rig.client_mut(ada).request(book, "text").unwrap();
        rig.run(120);
        assert_eq!(rig.read(ada, book).text, noise(1, length));

        (rig.edit(book).text, rig.edit(book).readers) = (noise(2, length), 1);
        rig.catch_up();
        assert_eq!(rig.read(ada, book).text, noise(1, length));

        rig.client_mut(ada).request(book, "text").unwrap();
        rig.run(120);
        assert_eq!(rig.read(ada, book).text, noise(2, length));
        assert_eq!(rig.read(bob, book).text, []);
    }
}

#[test]
fn asking_does_not_get_a_client_past_the_audience() {
    let mut rig = library();
    let (ada, bob) = (rig.add_client(perfect()), rig.add_client(perfect()));
    let book = rig.spawn_for(ada, Book { notes: 7, ..Book::default() });
    rig.catch_up();

    rig.client_mut(ada).request(book, "notes").unwrap();
    rig.client_mut(bob).request(book, "notes").unwrap();
    rig.run(10);
    assert_eq!([ada, bob].map(|peer| rig.read(peer, book).notes), [7, 0]);

    rig.give(book, bob);
    rig.catch_up();
    assert_eq!([ada, bob].map(|peer| rig.read(peer, book).notes), [0, 0]);
}

#[test]
fn a_dormant_actor_answers_a_request() {
    for dormancy in [Dormancy::All, Dormancy::Partial] {
        let mut rig = library();
        let ada = rig.add_client(perfect());
        let book = rig.spawn(Book { text: vec![1, 2], ..Book::default() });
        let client = rig.id(ada);
        rig.server_mut().configure(book, |book| book.dormancy(dormancy)).unwrap();
        rig.server_mut().set_dormant_for(book, client, true).unwrap();
        rig.catch_up();

        rig.client_mut(ada).request(book, "text").unwrap();
        rig.run(10);
        assert_eq!(rig.read(ada, book).text, [1, 2], "{dormancy:?}");
    }
}
