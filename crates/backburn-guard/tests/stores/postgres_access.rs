//! Reaching PostgreSQL: URLs, passwords, TLS and the key file.

use backburn_guard::StoreLocation;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::builder;
use crate::cluster::{Cluster, PASSWORD};

/// Why the store does not open, or "opens".
fn outcome(url: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    builder(folder.path(), url).open().map_or_else(|error| error.to_string(), |_| "opens".into())
}

#[track_caller]
fn expect(url: &str, wanted: &str) {
    let found = outcome(url);
    assert!(found.contains(wanted), "{url}: {found}");
}

#[test]
fn a_password_is_never_shown() {
    let cluster = Cluster::new();
    let place = format!("127.0.0.1:{}", cluster.port);
    for (url, cause) in [
        (format!("postgres://team:hunter@{place}/postgres"), "password authentication failed"),
        (format!("POSTGRESQL://{place}/postgres?user=team&password=hunter"), "password authentication failed"),
        (format!("postgres://team:hunter@{place}/postgres?sslmode=maybe"), "sslmode is one of"),
        (format!("postgres://team:hunter@{place}/postgres?pool=0"), "pool is a number"),
        (format!("postgres://team:hunter@{place}/postgres?colour=red"), "colour"),
        (format!("postgres://team:a@hunter@{place}/postgres"), "%40"),
        (format!("postgres://team:a/hunter@{place}/postgres"), "%2F"),
        (format!("postgres://{place}/postgres?password=a@hunter"), "%40"),
        ("postgres://team:hunter/postgres".into(), "port"),
        ("postgres://team:hunter@/postgres".into(), "no host"),
    ] {
        let shown = format!("{} {:?}", outcome(&url), url.parse::<StoreLocation>());
        assert!(shown.contains(cause) && !shown.contains("hunter"), "{shown}");
    }
    let (socket, port) = (cluster.folder().display(), cluster.port);
    expect(&format!("postgres://team:{PASSWORD}@/postgres?host={socket}&port={port}"), "opens");
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    expect(
        &format!("postgres://team@{}/postgres?connect_timeout=1", silent.local_addr().unwrap()),
        "no answer within 1 s",
    );
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[test]
fn sslmode_is_honoured() {
    let cluster = Cluster::new();
    let by_address = |query: &str| format!("{}?{query}", cluster.url());
    let by_name = |name: &str, query: &str| {
        format!("postgres://team:{PASSWORD}@{name}:{}/postgres?hostaddr=127.0.0.1&{query}", cluster.port)
    };
    expect(&by_address("sslmode=require"), "does not support TLS");
    expect(&by_name("db.test", ""), "does not support TLS");

    let ours = authority("ours");
    let issue = |name: &str| {
        let (mut params, key) = (CertificateParams::new([name.into()]).unwrap(), KeyPair::generate().unwrap());
        params.distinguished_name.push(DnType::CommonName, name);
        let certificate = cluster.write(&format!("{name}.crt"), &params.signed_by(&key, &ours).unwrap().pem());
        (certificate, cluster.write(&format!("{name}.key"), &key.serialize_pem()))
    };
    let ((certificate, key), (own, own_key)) = (issue("db.test"), issue("team"));
    let (root, other) = (cluster.write("ours", &ours.pem()), cluster.write("other", &authority("other").pem()));
    cluster.configure(&format!(
        "ssl = on\nssl_cert_file = '{certificate}'\nssl_key_file = '{key}'\nssl_ca_file = '{root}'"
    ));
    cluster.write("data/pg_hba.conf", "hostssl template1 all all cert\nhostssl all all all scram-sha-256\n");
    cluster.crash();
    cluster.start();

    expect(&by_address("sslmode=disable"), "no encryption");
    expect(&by_address(""), "opens");
    expect(&by_address("sslmode=require&channel_binding=require"), "opens");
    expect(&by_address(&format!("sslmode=require&sslrootcert={other}")), "UnknownIssuer");
    expect(&by_address(&format!("sslmode=verify-ca&sslrootcert={root}")), "opens");
    expect(&by_address(&format!("sslmode=verify-full&sslrootcert={root}")), "not valid for name");
    expect(&by_name("db.test", ""), "UnknownIssuer");
    expect(&by_name("db.test", &format!("sslrootcert={root}")), "opens");
    expect(&by_name("other.test", &format!("sslrootcert={root}")), "not valid for name");
    expect(&by_address("dbname=template1"), "client certificate");
    expect(&by_address(&format!("dbname=template1&sslcert={own}&sslkey={own_key}")), "opens");
}

#[test]
fn a_key_file_keeps_the_secret_out_of_the_database() {
    let cluster = Cluster::new();
    let with = |key: &str| format!("{}?keyfile={}", cluster.url(), cluster.write("key", key));
    expect(&with("short"), "32 to 4096");
    expect(&with(&"a".repeat(64)), "opens");
    assert_eq!(cluster.sql("SELECT secret IS NULL FROM backburn.meta"), "t");
    expect(&with(&format!("{}\r\n", "a".repeat(64))), "opens");
    expect(&with(&"b".repeat(64)), "another key file");
    expect(&cluster.url(), "made with a key file");
}
