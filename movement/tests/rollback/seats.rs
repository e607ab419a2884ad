//! Possession, and passengers.

use tickwire_movement::{rollback::*, *};
use tickwire_replication::*;

use crate::{rig::*, rink::*};

#[test]
fn one_call_moves_a_client_to_another_body_or_makes_it_a_spectator() {
    let mut rig = Rig::new(1);
    let (first, second) =
        (rig.join_in(link(100), Disc::at(0.0, 0.0)), rig.spawn(Disc::at(0.0, 500.0)));
    let (id, driving) = (rig.players[0].id, |_, _: &Disc| Controls::toward(1.0, 0.0));
    rig.server().set_viewers(id, &[Viewer::following(first)]).unwrap();
    rig.run(90, driving);

    rig.possess(0, second);
    rig.run(360, driving);
    assert_eq!([first, second].map(|it| rig.state(it).velocity[0]), [0.0, TOP_SPEED]);
    assert_eq!([first, second].map(|it| rig.server().owner_of(it).unwrap()), [None, Some(id)]);
    assert_eq!(rig.players[0].rollback.seat(), Some(second.into()));
    assert!(rig.players[0].poses.get(first).is_none(), "the viewer stayed behind");

    rig.forget();
    rig.bodies.release(rig.harness.server_mut(), id).unwrap();
    rig.run(180, driving);
    let player = &rig.players[0];
    assert!(player.rollback.bodies().is_empty() && !player.poses.iter().any(|it| it.is_predicted));
    let (least, most) = steps_of(&player.path(second), 0);
    assert!(least > -0.1 && most < 0.2, "{least} to {most}");
    let bytes = rig.server().traffic(id).unwrap().bytes;
    rig.idle(60);
    assert!(
        rig.server().traffic(id).unwrap().bytes < bytes + 30,
        "a spectator of a resting world gets bytes"
    );
}

#[test]
fn a_seat_that_is_taken_or_is_no_bodys_is_refused_and_nothing_changes() {
    let mut rig = Rig::new(2);
    let [car, other] = [0.0, 5.0].map(|x| rig.join_in(link(0), Disc::at(x, 0.0)));
    let ([driver, id], scenery) =
        ([0, 1].map(|index| rig.players[index].id), rig.server().spawn(Disc::default()).unwrap());
    let server = rig.harness.server_mut();
    assert_eq!(rig.bodies.possess(server, id, car), Err(MoveError::SeatTaken(car.id(), 0, driver)));
    assert_eq!(rig.bodies.possess(server, id, scenery), Err(MoveError::NotABody(scenery.id())));
    assert!(rig.bodies.set_input(server, car, Controls::default()).is_err());
    assert!(server.configure(car, |it| it.dormancy(Dormancy::All)).is_err());
    assert_eq!(
        (rig.bodies.seat_of(id), rig.bodies.client_in(car)),
        (Some(other.into()), Some(driver))
    );
}

#[test]
fn a_client_that_leaves_frees_its_seat() {
    let mut rig = Rig::new(3);
    let car = rig.join_in(link(0), Disc::default());
    let gunner = rig.join(link(0));
    rig.possess(gunner, Seat::new(car, 1));
    rig.harness.client_mut(rig.players[gunner].peer).disconnect();
    rig.idle(10);
    assert_eq!(rig.bodies.client_in(Seat::new(car, 1)), None);
    rig.harness.client_mut(rig.players[0].peer).disconnect();
    rig.idle(10);
    assert_eq!((rig.bodies.bodies().count(), rig.bodies.client_in(car)), (0, None));
}

#[test]
fn a_passenger_aims_the_turret_at_once_and_is_never_corrected_in_that() {
    let mut rig = Rig::new(4);
    let car = rig.join_in(rough_link(), Disc::default());
    let gunner = rig.join(link(200));
    rig.possess(gunner, Seat::new(car, 1));
    rig.idle(120);
    rig.forget();
    let (mut random, mut predicted, mut real) =
        (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for tick in 0..300 {
        let steering = Controls::toward(if tick % 80 < 40 { 1.0 } else { -1.0 }, 0.0);
        rig.run(
            1,
            |index, _| if index == gunner { Controls::toward(random.f64(), 0.0) } else { steering },
        );
        let client = &rig.players[gunner].rollback;
        predicted.push((client.tick().unwrap().get() + 1, client.state().unwrap().turret));
        real.push((rig.server().next_tick().get(), rig.state(car).turret));
    }
    assert!(
        predicted[..280].iter().all(|turret| real.contains(turret)) && rig.state(car).turret > 1.0
    );
    assert!(rig.stats(gunner).corrections > 0, "the driver's turns were foreseen");
    let (least, most) = steps_of(&rig.players[gunner].path(car), 0);
    assert!(least > -0.26 && most < 0.26, "{least} to {most}");
}

#[test]
fn a_rider_stays_exactly_on_its_car_for_the_driver_itself_and_a_spectator() {
    let mut rig = Rig::new(5);
    let car = rig.join_in(rough_link(), Disc::default());
    let rider =
        rig.join_in(rough_link(), Disc { kind: Kind::Rider(car.id()), ..Disc::at(0.25, 0.0) });
    rig.join(rough_link());
    rig.idle(120);
    rig.forget();
    for turn in 0..10 {
        rig.run(25, |_, _| Controls::toward(if turn % 2 == 0 { 1.0 } else { -0.5 }, 0.5));
    }
    for player in &rig.players {
        let (cars, riders) = (player.path(car), player.path(rider));
        assert!(cars.len() == 250 && riders.len() == 250 && cars[249][1] > 10.0);
        assert!(
            cars.iter()
                .zip(riders)
                .all(|(car, rider)| (rider[0] - car[0] - 0.25).hypot(rider[1] - car[1]) < 1e-9)
        );
    }
}

#[test]
fn the_servers_own_player_presses_once_holds_its_stick_and_is_drawn() {
    let mut rig = Rig::new(6);
    let own = rig.spawn(Disc::default());
    rig.bodies
        .set_input(rig.harness.server(), own, Controls { fire: 1, ..Controls::toward(1.0, 0.0) })
        .unwrap();
    rig.idle(60);
    assert_eq!((rig.state(own).shots, rig.state(own).velocity[0]), (1, TOP_SPEED));
    let halfway = Time::from_nanos(rig.harness.now().as_nanos() - 1_000_000_000 / 120);
    let behind = rig.state(own).position[0] - rig.bodies.drawn(own, halfway).unwrap().position()[0];
    assert!((behind - TOP_SPEED / 120.0).abs() < 0.001, "{behind}");
}

#[test]
fn a_body_that_is_removed_stands_still_and_has_no_driver() {
    let mut rig = Rig::new(1);
    let disc = rig.join_in(link(100), Disc::at(0.0, 0.0));
    rig.run(60, |_, _| Controls::toward(1.0, 0.0));
    rig.bodies.remove(rig.harness.server_mut(), disc).unwrap();
    let before = rig.state(disc).position;
    rig.run(60, |_, _| Controls::toward(1.0, 0.0));

    assert!(before[0] > 0.0 && rig.state(disc).position == before);
    assert_eq!((rig.players[0].rollback.seat(), rig.server().owner_of(disc)), (None, Ok(None)));
}
