//! What a trace holds once read, and what the writer makes of it.

use super::*;
use crate::trace::Value::{Integer, Real};

fn ids(trace: &Trace) -> Vec<&str> {
    trace.entities().iter().map(|e| e.name.as_str()).collect()
}

#[test]
fn rows_and_columns_come_in_canonical_order() {
    let trace = load("Mass,wz,y,ammo,id,vx,x,tick\n.5,1,2,3,b,4,5,12\n1,6,7,8,a,9,10,-3\n");
    let columns = trace.columns().iter();
    let columns: Vec<_> = columns.map(|c| (c.name.as_str(), c.role)).collect();
    let expected = [
        ("x", Role::Position(Axis::X)),
        ("y", Role::Position(Axis::Y)),
        ("vx", Role::Velocity(Axis::X)),
        ("wz", Role::Spin(Axis::Z)),
        ("ammo", Role::Integer),
        ("Mass", Role::Real),
    ];
    assert_eq!(columns, expected);
    let rows: Vec<_> = trace.rows().map(|r| (r.tick, r.entity, r.line)).collect();
    assert_eq!(rows, [(0, 0, 3), (15, 1, 2)]);
    let last = [Real(5.), Real(2.), Real(4.), Real(1.), Integer(3), Real(0.5)];
    assert_eq!(trace.rows().last().unwrap().values, last);
    assert_eq!(trace.tick_count(), 16);
}

#[test]
fn entities_sort_by_first_tick_then_number_then_name() {
    let trace = load("tick,id,x,y\n7,b,0,0\n1,1,0,0\n0,b,0,0\n0,10,0,0\n0,a,0,0\n0,9,0,0\n");
    assert_eq!(ids(&trace), ["9", "10", "a", "b", "1"]);
    let b = &trace.entities()[3];
    assert_eq!((b.first_tick, b.last_tick), (0, 7));
}

#[test]
fn ids_merge_by_value_only_when_all_are_integers() {
    let numbers = load("tick,id,x,y\n0,3,0,0\n1,3.0,0,0\n1,003,0,0\n");
    assert_eq!(ids(&numbers), ["3", "003"]);
    let names = load("tick,id,x,y\n0,12e1,0,0\n0,120,0,0\n0,9f3a,0,0\n");
    assert_eq!(ids(&names), ["12e1", "120", "9f3a"]);
}

#[test]
fn ids_that_look_alike_stay_apart_with_a_note() {
    let with = |other| load(format!("tick,id,x,y\n0,zoë,0,0\n0,ball,0,0\n1,{other},0,0\n"));
    for other in ["Zoë", "zoe\u{308}", "zoë.", "ｚｏë"] {
        let trace = with(other);
        assert_eq!(ids(&trace), ["ball", "zoë", other]);
        assert!(matches!(trace.notes(), [note] if note.contains("\"zoë\"")), "{other}");
    }
    assert!(with("zoe").notes().is_empty());
}

#[test]
fn large_ticks_ids_and_integers_stay_exact() {
    let file = "tick,id,x,y,n\n\
        -9223372036854775808,18446744073709551614,0,0,9007199254740993\n\
        -9223372036854775808,18446744073709551615,0,0,-9223372036854775808\n";
    assert_eq!(written(&load(file)), file);
}

#[test]
fn integers_past_64_bits_become_reals_with_a_note() {
    let trace = load("tick,id,x,y,n\n0,a,0,0,1e19\n");
    assert_eq!(trace.rows().next().unwrap().values[2], Real(1e19));
    assert!(trace.notes()[0].starts_with("rounded column \"n\""));
}

#[test]
fn text_empty_and_unnamed_columns_are_ignored_with_notes() {
    let trace = load(",tick,id,x,y,z,team\n0,0,a,1,2,,red\n1,1,a,1,2,,7\n2,2,a,1,2,,red\n");
    assert_eq!(trace.columns().len(), 2);
    let notes = [
        "ignored column \"z\", which is empty",
        "ignored column \"team\", which holds mostly text",
        "ignored column 1, which has no name",
    ];
    assert_eq!(trace.notes(), notes);
}

#[test]
fn empty_cells_hold_the_value_of_the_previous_tick() {
    let trace = load("tick,id,x,y,hp\n1,a,,3,\n0,a,1,2,50\n1,ball,4,5,\n");
    let expected = "tick,id,x,y,hp\n0,a,1,2,50\n1,a,1,3,50\n1,ball,4,5,0\n";
    assert_eq!(written(&trace), expected);
    assert_eq!(trace.notes().len(), 2);
}

#[test]
fn an_absent_rotation_is_the_identity() {
    let trace = load("tick,id,x,y,qx,qy,qz,qw\n0,a,0,0,,,,\n0,b,0,0,1,0,0,0\n");
    assert!(written(&trace).contains("\n0,a,0,0,0,0,0,1\n"));
}

#[test]
fn identical_rows_count_once() {
    let trace = load("tick,id,x,y\n0,a,1,0\n1,a,1,0\n0,a,1.0,-0\n");
    assert_eq!(trace.rows().map(|r| r.line).collect::<Vec<_>>(), [2, 3]);
    assert_eq!(trace.notes(), ["dropped 1 row that repeats another"]);
}

#[test]
fn the_writer_keeps_the_files_order_and_ticks() {
    let trace = load("Y;Team;ID;HP;X;Tick\n1e-7;red;a,b;3;1,5e21;1e12\n");
    let expected = "y,id,HP,x,tick\n0.0000001,\"a,b\",3,1500000000000000000000,1000000000000\n";
    assert_eq!(written(&trace), expected);
}

#[test]
fn written_text_cannot_run_as_a_formula_and_reads_back() {
    let trace = load("tick,id,x,y,@hp\n0,=A1,-1,0,1\n0,-5,0,0,1\n");
    let file = written(&trace);
    assert_eq!(file, "tick,id,x,y,'@hp\n0,-5,0,0,1\n0,'=A1,-1,0,1\n");
    assert_eq!(load(&file).entities(), trace.entities());
    assert_eq!(load(&file).columns(), trace.columns());
}

#[test]
fn progress_ends_at_the_size_of_the_file() {
    let path = std::env::temp_dir().join(format!("tickwire-progress-{}", std::process::id()));
    let bytes = gzip(PLAIN);
    std::fs::write(&path, &bytes).unwrap();
    let mut last = None;
    let trace = read(&path, None, |done, size| last = Some((done, size)));
    std::fs::remove_file(&path).unwrap();
    assert_eq!(written(&trace.unwrap()), PLAIN);
    assert_eq!(last, Some((bytes.len() as u64, bytes.len() as u64)));
}
