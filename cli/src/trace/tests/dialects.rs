//! The same trace, saved in different ways.

use super::*;

#[track_caller]
fn assert_plain(file: impl AsRef<[u8]>) {
    assert_eq!(written(&load(file)), PLAIN);
}

#[test]
fn any_separator_and_line_end_reads_the_same() {
    for separator in [",", ";", "\t", "|", " , "] {
        for end in ["\n", "\r\n", "\r", "\r\r\n"] {
            let file = PLAIN.replace(',', separator).replace('\n', end);
            assert_plain(&file);
            assert_plain(file.trim_end());
        }
    }
    assert_plain(format!("sep=:\n{}", PLAIN.replace(',', ":")));
}

#[test]
fn a_byte_order_mark_tells_the_encoding() {
    let marked = format!("\u{feff}{PLAIN}");
    assert_plain(&marked);
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<_> = marked.encode_utf16().flat_map(order).collect();
        assert_plain(&bytes);
        assert_plain(gzip(bytes));
    }
}

#[test]
fn bytes_that_are_not_utf8_are_refused_only_where_they_would_change_the_result() {
    let refusal = |text: &str| refusal(encoding_rs::WINDOWS_1252.encode(text).0);
    assert!(refusal(PLAIN).starts_with("line 2, column 2 (id): the text is not UTF-8"));
    assert!(refusal("tick,id,x,y,höhe\n0,a,0,0,0\n").starts_with("line 1, column 5"));
    assert!(
        refusal("tick,id,x,y,hp\n0,a,0,0,1\u{a0}200\n")
            .starts_with("line 2, column 5 (hp): the text")
    );

    let trace = load(b"Z\xfcrich\ntick,id,x,y,yaw,team\n,,m,m,\xb0,\n0,a,1,2,3,gr\xfcn\n");
    assert_eq!(written(&trace), "tick,id,x,y,yaw\n0,a,1,2,3\n");
}

#[test]
fn every_gzip_member_is_read() {
    let (first, second) = PLAIN.as_bytes().split_at(20);
    assert_plain([gzip(first), gzip(second)].concat());
}

#[test]
fn files_joined_end_to_end_read_as_one() {
    assert_plain("tick,id,x,y,hp\n4,Zoë,2.25,1200,9\n\u{feff}tick,id,x,y,hp\n3,Zoë,1.5,-2,10");
}

#[test]
fn titles_units_comments_and_empty_rows_are_skipped() {
    assert_plain(
        "\"Match 1; by id\n\n# Tick , ID,X ,Y,hp,\n,,cm,cm,,\n3,Zoë,1.5,-2,10,\n,,,,\n  \n\
         # half time\n4,Zoë,2.25,1200,9,,\n```\n",
    );
}

#[test]
fn numbers_may_be_quoted_or_spelled_otherwise() {
    assert_plain("tick,id,x,y,hp\n3.0, \"Zoë\",\"15e-1\",−2,1E1\n+4,Zoë,2.250,1.2e3,9.0\n");
}

#[test]
fn decimal_commas_are_read_with_any_separator() {
    assert_plain(PLAIN.replace(',', ";").replace('.', ","));
    assert_plain("tick,id,x,y,hp\n3,Zoë,\"1,5\",-2,10\n4,Zoë,\"2,25\",1200,9\n");
}

#[test]
fn thousands_are_read_when_the_file_proves_them() {
    let trace = load("tick;id;x;y\n0;a;1.234,5;1.090\n");
    assert_eq!(written(&trace), "tick,id,x,y\n0,a,1234.5,1090\n");
    assert!(trace.notes()[0].contains("\"1.090\" is ambiguous"));
}

#[test]
fn an_unproven_decimal_mark_is_noted_unless_the_file_is_plain_csv() {
    let trace = load("tick;id;x;y\n0;a;1,234;0\n");
    assert_eq!(written(&trace), "tick,id,x,y\n0,a,1.234,0\n");
    assert!(trace.notes()[0].contains("\"1,234\" is ambiguous"));
    assert!(load(written(&trace)).notes().is_empty());
}

#[test]
fn line_numbers_count_blank_and_wrapped_lines() {
    let trace = load("Title\r\ntick,id,x,y,say\r\n\r\n0,a,0,0,\"1\r\n\r\n2\"\r\n1,a,0,0,hi\r\n");
    assert_eq!(trace.rows().map(|r| r.line).collect::<Vec<_>>(), [4, 7]);
    assert!(trace.notes()[1].starts_with("read lines 4 to 6 as one row"));
}
