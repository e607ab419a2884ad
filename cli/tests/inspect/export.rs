use std::collections::BTreeMap;

use serde_json::Value;
use tickwire::{Field, Record, Schema, codec::Lossless, prelude::*};

use crate::fixture::*;

fn rows(csv: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn measure(fixture: &Fixture, flags: &str) -> Value {
    let (succeeded, out, errors) = fixture.run(&format!("measure trace.csv --json {flags}"));
    assert!(succeeded, "{errors}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn measure_reads_the_export_and_its_client_gets_the_recorded_motion() {
    let fixture = Fixture::new();
    fixture.inspect("--csv trace.csv");
    assert!(fixture.read("trace.csv").starts_with(
        "tick,id,type,x,y,z,vx,vy,vz,qx,qy,qz,qw,yaw,id (2),health,ammo,name,target[0],target[1]\n"
    ));
    measure(&fixture, "--decoded decoded.csv");
    let decoded = rows(&fixture.read("decoded.csv"));
    let ship: Vec<_> = decoded.iter().filter(|row| row["id"] == "#1").collect();
    assert_eq!(ship.len() as u64, TICKS);
    for row in ship {
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        assert_eq!(
            [number("x"), number("z"), number("vz"), number("yaw"), number("health")],
            [number("tick") / 10.0, number("tick"), 30.0, 90.0, 90.0]
        );
    }
}

#[test]
fn each_stay_of_an_object_is_an_entity_from_its_first_tick_to_its_last() {
    let fixture = Fixture::new();
    fixture.inspect("--csv trace.csv --type Buoy");
    let rows = rows(&fixture.read("trace.csv"));
    let stays: Vec<_> = rows.iter().map(|row| (&*row["id"], &*row["tick"], &*row["x"])).collect();
    assert_eq!(
        stays,
        [("#2", "0", "0.3"), ("#2", "39", "0.3"), ("#2 (2)", "60", "0.3"), ("#2 (2)", "99", "0.3")]
    );
}

#[test]
fn a_type_without_a_position_is_exported_only_by_name() {
    let fixture = Fixture::new();
    assert!(fixture.run("inspect match.twc --csv trace.csv").2.contains("only with --type: Score"));
    assert!(
        fixture
            .run("inspect match.twc --csv trace.csv --type Score")
            .2
            .contains("cannot read rows without a position")
    );
    assert_eq!(fixture.read("trace.csv"), "tick,id,type,points\n0,#3,Score,7\n149,#3,Score,7\n");
}

#[test]
fn names_and_strings_stay_text_in_a_spreadsheet_and_in_measure() {
    let texts = [
        "=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "a\n=1", "a;=1", "a; \"=1",
        "007", "1e5", "1/2", "12", "13", "14", "a|=1", "a, @1", "a =1",
    ];
    let odd = ["=cmd|' /C calc'!A0", "Tick", " x", "#y", "a;=1", "a;'=1", "HP", "hp", "b|=1"];
    let schema = Schema::builder("=Type()")
        .field(Field::of::<[f32; 2], _>("at", &Lossless).position())
        .field(Field::of::<String, _>("-label", &Lossless));
    let schema = odd
        .iter()
        .fold(schema, |schema, name| schema.field(Field::of::<u8, _>(*name, &Lossless)))
        .build()
        .unwrap();
    let fixture = Fixture::record(
        &Protocol::builder().schema(&schema).build().unwrap(),
        3,
        |server, tick| {
            for text in texts.iter().filter(|_| tick == 1) {
                let mut record = Record::new(&schema);
                std::sync::Arc::make_mut(&mut record.parts_mut("-label").unwrap()[0])
                    .push(text.as_bytes());
                server.spawn(record).unwrap();
            }
        },
    );
    fixture.inspect("--csv trace.csv");
    let csv = fixture.read("trace.csv");
    for delimiter in [b',', b';', b'\t', b'|', b' '] {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(csv.as_bytes());
        for cell in reader
            .records()
            .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>())
        {
            assert!(
                !cell
                    .trim_start_matches([' ', '"'])
                    .starts_with(['=', '+', '-', '@', '＝', '\t', '\r']),
                "{cell}"
            );
        }
    }
    let labels: Vec<_> = rows(&csv).into_iter().map(|row| row["'-label"].clone()).collect();
    assert_eq!(labels[11..15], ["'007", "'1e5", "'1/2", "'12"]);
    measure(&fixture, "--decoded decoded.csv");
    assert_eq!(rows(&fixture.read("decoded.csv"))[0].len(), 4 + odd.len());
}
