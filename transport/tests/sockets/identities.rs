use std::{fs, path::PathBuf};

use tickwire_transport::*;

fn empty_folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn an_identity_outlives_a_restart_in_a_private_file() {
    let folder = empty_folder("kept-identity");
    let path = folder.join("server.pem");
    let first = Identity::load_or_generate(&path).unwrap();
    assert_eq!(Identity::load_or_generate(&path).unwrap().hash(), first.hash());
    assert_ne!(Identity::generate().unwrap().hash(), first.hash());
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777, 0o600);
}

#[test]
fn a_file_that_is_no_identity_is_named_and_left_alone() {
    let path = empty_folder("foreign-identity").join("notes.txt");
    fs::write(&path, "shopping list").unwrap();
    let error = Identity::load_or_generate(&path).unwrap_err().to_string();
    assert_eq!(error, format!("{}: the text holds no certificate in PEM", path.display()));
    assert_eq!(fs::read_to_string(&path).unwrap(), "shopping list");

    fs::write(&path, vec![b' '; 1024 * 1024 + 1]).unwrap();
    let error = Identity::load_or_generate(&path).unwrap_err().to_string();
    assert!(error.ends_with("an identity has at most 1048576 bytes"), "{error}");
}

#[test]
fn an_identity_that_a_windows_editor_has_saved_is_the_same() {
    let (identity, path) =
        (Identity::generate().unwrap(), empty_folder("edited-identity").join("server.pem"));
    fs::write(&path, format!("\u{feff}{}", identity.to_pem().replace('\n', "\r\n"))).unwrap();
    assert_eq!(Identity::load_or_generate(&path).unwrap().hash(), identity.hash());
}

#[test]
fn a_key_must_be_there_and_be_the_certificates() {
    let [one, other] = [(); 2].map(|()| Identity::generate().unwrap());
    let error = |key| Identity::from_pem(one.to_pem(), key).unwrap_err().to_string();
    assert_eq!(error(other.to_pem()), "the key is not that of the first certificate");
    assert!(error("").starts_with("cannot read a private key"));
    assert!(!format!("{one:?}").contains("KEY"));
}

#[test]
fn a_hash_parses_as_it_prints_and_as_openssl_prints_it() {
    let hash = CertificateHash::from_bytes(std::array::from_fn(|at| at as u8 * 8));
    assert!(hash.to_string().starts_with("0008101820"));
    assert_eq!(hash.to_string().parse::<CertificateHash>().unwrap(), hash);
    let with_colons = hash.to_bytes().map(|byte| format!("{byte:02X}")).join(":") + "\n";
    assert_eq!(with_colons.parse::<CertificateHash>().unwrap(), hash);

    let error = |text: &str| text.parse::<CertificateHash>().unwrap_err().to_string();
    assert!(error("abc").ends_with("64 hexadecimal digits, but this has 3"));
    assert!(error(&"a".repeat(65)).ends_with("has 65"));
    // A `main` that returns the error prints it with `Debug`.
    assert_eq!(format!("{:?}", "abc".parse::<CertificateHash>().unwrap_err()), error("abc"));
    assert!(error("abé").ends_with("has a 'é'"));
}
