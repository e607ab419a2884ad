//! `tickwire token`, run as a user runs it.

use std::{fs, path::Path};

use serde_json::{Value, json};

/// The output of a command that works, or the message of one that fails.
fn token(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tickwire");
    let output = command.current_dir(folder).arg("token").args(arguments).output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(out) } else { Err(error) }
}

#[test]
fn a_token_is_issued_and_checked_with_new_keys_and_any_name_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let (run, player) = (|arguments: &[&str]| token(folder.path(), arguments), "\"}\n<b>\u{1b}[2J");
    run(&["keys"]).unwrap();
    let issued =
        run(&["issue", "--player", player, "--server", "m-1", "--claims", r#"{"team":2}"#])
            .unwrap();

    // Windows PowerShell saves text as UTF-16.
    let public = folder.path().join("token-public.pem");
    let text = format!("\u{feff}{}", fs::read_to_string(&public).unwrap());
    fs::write(public, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();

    let printed = run(&["check", "--server", "m-1", &issued]).unwrap();
    let claims: Value = serde_json::from_str(&printed).unwrap();
    assert!(
        claims["sub"] == json!(player) && claims["team"] == json!(2) && !printed.contains('\u{1b}')
    );
    assert!(run(&["check", "--server", "m-2", &issued]).unwrap_err().contains("another server"));
    let error =
        run(&["check", "--public", "token-private.pem", "--server", "m-1", &issued]).unwrap_err();
    assert!(error.contains("token-private.pem") && error.contains("only the backend"), "{error}");
}

#[test]
fn keys_overwrite_no_file_leave_no_half_pair_and_are_secret() {
    let folder = tempfile::tempdir().unwrap();
    let (run, path) =
        (|arguments: &[&str]| token(folder.path(), arguments), |name| folder.path().join(name));
    run(&["keys"]).unwrap();
    let private = fs::read(path("token-private.pem")).unwrap();
    assert!(
        run(&["keys", "--public", "new.pem"]).is_err()
            && run(&["keys", "--private", "new.pem"]).is_err()
    );
    assert!(!path("new.pem").exists() && fs::read(path("token-private.pem")).unwrap() == private);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&path("token-private.pem").metadata().unwrap())
            & 0o077,
        0
    );
}
