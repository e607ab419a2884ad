//! Files that are wrong, and what the user is told.

use super::*;

#[test]
fn a_missing_column_is_named() {
    assert_refused("Title\ntick;id;x\n0;a;1\n", "line 2: missing column y;");
    assert_refused("tick,id,x,y,qx,qy,qz\n0,a,0,0,0,0,0\n", "line 1: missing or empty column qw;");
}

#[test]
fn a_duplicate_column_names_both() {
    assert_refused("tick,id,x,y,X\n", "line 1, column 5 (x): column 3 has");
}

#[test]
fn a_bad_cell_is_located_in_known_and_extra_columns() {
    for bad in ["NaN", "-inf", "1e999", "n/a", "1O"] {
        assert_eq!(
            refusal(format!("{PLAIN}5,a,{bad},0,0")),
            format!("line 4, column 3 (x): \"{bad}\" is not a finite number")
        );
        assert_refused(format!("{PLAIN}5,a,0,0,{bad}"), "line 4, column 5 (hp)");
    }
}

#[test]
fn a_column_of_mostly_nan_is_not_taken_for_text() {
    let file = "tick,id,x,y,hp\n0,a,0,0,NaN\n1,a,0,0,NaN\n2,a,0,0,1\n";
    assert_refused(file, "line 2, column 5 (hp)");
}

#[test]
fn a_row_needs_a_whole_tick_and_an_id() {
    assert_refused(format!("{PLAIN}4.5,a,0,0,0"), "line 4, column 1 (tick)");
    assert_refused(format!("{PLAIN},a,0,0,0"), "line 4, column 1 (tick)");
    assert_refused(format!("{PLAIN}5,,0,0,0"), "line 4, column 2 (id)");
}

#[test]
fn a_first_row_needs_a_position_and_no_partial_rotation() {
    assert_refused(format!("{PLAIN}5,a,0,,0"), "line 4, column 4 (y)");
    let file = "tick,id,x,y,qx,qy,qz,qw\n0,a,0,0,1,0,0,\n1,a,0,0,1,0,0,0\n";
    assert_refused(file, "line 2, column 8 (qw)");
}

#[test]
fn conflicting_rows_name_both_lines() {
    assert_eq!(
        refusal(format!("{PLAIN}3,Zoë,1.5,-2,11")),
        "line 4, column 5 (hp): differs from line 2, which is also for tick 3 and id \"Zoë\""
    );
}

#[test]
fn an_ambiguous_number_is_not_guessed() {
    let message = "line 2, column 4 (y): \"1.234\" is ambiguous";
    assert_refused("tick;id;x;y\n0;a;0,5;1.234\n", message);
    assert_refused("tick;id;x;y\n0;a;5;1.234\n", message);
    assert_refused("tick,id,x,y\n0,a,5,\"1,234\"\n", "line 2, column 4 (y)");
    assert_refused("tick;id;x;y\n0;a;0,5;0.5\n", "the decimal mark is ambig");
}

#[test]
fn a_row_of_the_wrong_shape_is_located() {
    assert_refused(format!("{PLAIN}5,a,1"), "line 4, column 4 (y): the row");
    assert_refused(format!("{PLAIN}5,a,1,5,2,7"), "line 4, column 6: \"7\"");
    assert_refused(format!("{PLAIN}5,\"a,1,2,3\n\n"), "line 4: a quotation");
}

#[test]
fn a_file_without_a_trace_says_what_it_is() {
    assert_refused(" \n", "the file is empty");
    assert_refused("1,2,3,4\n", "found no header");
    assert_refused("tick,id,x,y\n", "there are no rows");
    assert_refused("PK\x03\x04", "the file is a workbook");
    assert_refused([0; 99], "line 1 has a zero byte");
    assert_refused(&gzip(PLAIN)[..40], "the gzip data is damaged");
}

#[test]
fn damaged_files_never_panic_or_put_control_characters_in_messages() {
    let alphabet = b"\x00\x07\x1b\x9b\xff\xef\xbb\xbf\r\n\t ,;|\"'#=-+.e019xy";
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let mut file = format!("sep=,\n{PLAIN}").into_bytes();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..file.len());
            let byte = *random.choice(alphabet).unwrap();
            file.splice(at..at + random.usize(..2), [byte]);
        }
        let message = match from_reader(&file[..]) {
            Ok(trace) => {
                assert_eq!(load(written(&trace)).rows().count(), trace.rows().count());
                trace.notes().concat()
            }
            Err(error) => error.to_string(),
        };
        assert!(!message.contains(char::is_control), "{message:?}");
    }
}
