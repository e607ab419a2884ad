//! Fields that are sent only when a client asks.

use tickwire_replication::*;

use crate::{game::noise, stage::*};

#[derive(Replicate, Clone, Default)]
struct Book {
    readers: u32,
    #[wire(on_request)]
    text: Vec<u8>,
    #[wire(on_request, to = owner)]
    notes: u32,
}

fn library() -> Stage {
    Stage::of(Protocol::builder().actor::<Book>(), 1)
}

#[test]
fn a_field_on_request_goes_once_for_each_request_to_the_client_that_asked() {
    for length in [20, 5000] {
        let mut stage = library();
        let (ada, bob) = (stage.enter(lossy()), stage.enter(lossy()));
        let book = stage.spawn(Book { text: noise(1, length), ..Book::default() });
        stage.catch_up();
        assert_eq!(stage.read(ada, book).text, []);

        stage.client_mut(ada).request(book, "text").unwrap();
        stage.run(120);
        assert_eq!(stage.read(ada, book).text, noise(1, length));

        (stage.edit(book).text, stage.edit(book).readers) = (noise(2, length), 1);
        stage.catch_up();
        assert_eq!(stage.read(ada, book).text, noise(1, length));

        stage.client_mut(ada).request(book, "text").unwrap();
        stage.run(120);
        assert_eq!(stage.read(ada, book).text, noise(2, length));
        assert_eq!(stage.read(bob, book).text, []);
    }
}

#[test]
fn asking_does_not_get_a_client_past_the_audience() {
    let mut stage = library();
    let (ada, bob) = (stage.enter(perfect()), stage.enter(perfect()));
    let book = stage.spawn_for(ada, Book { notes: 7, ..Book::default() });
    stage.catch_up();

    stage.client_mut(ada).request(book, "notes").unwrap();
    stage.client_mut(bob).request(book, "notes").unwrap();
    stage.run(10);
    assert_eq!([ada, bob].map(|peer| stage.read(peer, book).notes), [7, 0]);

    stage.give(book, bob);
    stage.catch_up();
    assert_eq!([ada, bob].map(|peer| stage.read(peer, book).notes), [0, 0]);
}

#[test]
fn a_dormant_actor_answers_a_request() {
    for dormancy in [Dormancy::All, Dormancy::Partial] {
        let mut stage = library();
        let ada = stage.enter(perfect());
        let book = stage.spawn(Book { text: vec![1, 2], ..Book::default() });
        let client = stage.id(ada);
        stage.server_mut().configure(book, |book| book.dormancy(dormancy)).unwrap();
        stage.server_mut().set_dormant_for(book, client, true).unwrap();
        stage.catch_up();

        stage.client_mut(ada).request(book, "text").unwrap();
        stage.run(10);
        assert_eq!(stage.read(ada, book).text, [1, 2], "{dormancy:?}");
    }
}
