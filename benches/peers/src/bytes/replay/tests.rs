use std::fmt::Write;

use tickwire::codec::lanes::Value;

use super::*;
use crate::{
    contestants,
    faulty::{Fault, Faulty},
    trace,
};

/// Three entities that move and turn, and whose lives overlap.
fn relay() -> Motion {
    let mut csv = String::from("tick,id,x,y,qx,qy,qz,qw,yaw,score\n");
    for id in 0..3 {
        for tick in id * 30..id * 30 + 50 {
            let (x, yaw) = (f64::from(tick) * 3.3 - 100.0, f64::from(tick) * 7.1 - 180.0);
            let (qz, qw) = (f64::from(tick) * 0.05).sin_cos();
            writeln!(csv, "{tick},{id},{x},{id}.4,0,0,{qz},{qw},{yaw},{}", tick / 9 - 4).unwrap();
        }
    }
    let trace = trace::from_reader(csv.as_bytes()).unwrap();
    Motion { name: "relay".into(), trace, tick_rate: 30.0, centimetre: 1.0 }
}

#[test]
fn every_contestant_follows_spawns_moves_and_despawns() {
    let motion = relay();
    let shape = motion.shape(0).unwrap();
    for entry in contestants::for_trace(&motion.trace, &shape).unwrap() {
        let transport = Transport::of(entry.name, 30.0, Link::CLEAN).unwrap();
        let outcome = run(&motion, &shape, &*entry.contestant, transport).expect(entry.name);
        assert!(outcome.wire_bytes_per_tick[0] > outcome.bytes_per_tick + 28.0, "{}", entry.name);
    }
}

#[test]
fn a_client_that_is_wrong_fails_the_run() {
    fn add(value: &mut Value, amount: f64) {
        *value = Value::Real(value.real() + amount);
    }
    let faults: [(Fault<Values>, _); 6] = [
        (Fault::Skew(|values| add(&mut values[1], 1.0)), "the client has ["),
        (Fault::Skew(|values| add(&mut values[2], 0.005)), "the client has ["),
        (Fault::Skew(|values| add(&mut values[6], 0.36)), "the client has ["),
        (Fault::Skew(|values| values[7] = Value::Integer(99)), "the client has ["),
        (Fault::LacksOne, "the client lacks"),
        (Fault::HasOneTooMany, "that are gone"),
    ];
    let motion = relay();
    let shape = motion.shape(0).unwrap();
    for (fault, complaint) in faults {
        let honest = contestants::for_trace(&motion.trace, &shape).unwrap().remove(0).contestant;
        let (faulty, transport) = (Faulty { honest, fault }, Transport::WebRtc([0; 2]));
        let error = run(&motion, &shape, &faulty, transport).err().unwrap().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
