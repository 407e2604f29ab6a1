//! What crosses the sandbox's network boundary, with real clients and servers on loopback.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod contain_network_support;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use contain_network_support::{Machine, Server, assert_has, assert_lacks};

fn with_registry(is_tls: bool) -> (Machine, Server) {
    let mut machine = Machine::new();
    let registry = if is_tls { machine.serve_tls() } else { machine.serve() };
    let (url, place) = (&registry.url, registry.url.split_once(':').unwrap().1);
    let npmrc = format!(
        "\u{feff}registry={url}/\r\n{place}/:_authToken=canary-token\r\nupdate-notifier=false\r\nfetch-retries=0\r\n"
    );
    machine.write("home/.npmrc", &npmrc);
    machine.write("home/.config/pip/pip.conf", &format!("[global]\nindex-url = {url}/simple\n"));
    machine.variables.push(("SSL_CERT_FILE", machine.path("home/server.crt").display().to_string()));
    (machine, registry)
}

/// A free port below those that the kernel hands out.
fn fixed_port(from: u16) -> u16 {
    (from..from + 500).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    (0..600).find_map(|_| attempt().ok_or_else(|| sleep(Duration::from_millis(50))).ok()).expect("it never happened")
}

#[test]
fn npm_and_pip_install_with_a_token_that_they_never_see() {
    for is_tls in [false, true] {
        let (machine, registry) = with_registry(is_tls);
        machine.publish(&registry.url);
        machine.write("project/package.json", "{}");
        let output = machine.run(
            &[],
            "npm install --cache .npm salute && node -r salute -e ''
             python3 -m pip install -q --disable-pip-version-check -t lib salute; python3 lib/salute.py
             env; cat ~/.npmrc",
        );
        assert_has(&output, "hello from npm");
        assert_has(&output, "hello from pip");
        assert_lacks(&output, "canary-token");
        assert_lacks(&output, "blocked");
        assert_has(&registry.received(), "authorization: Bearer canary-token");
        assert_lacks(&registry.received(), "POST");
    }
}

#[test]
fn nothing_is_published_directly_or_through_the_proxy() {
    for is_tls in [false, true] {
        let (machine, registry) = with_registry(is_tls);
        let script = r#"for route in '*' ''; do
            get() { curl -sS --noproxy "$route" "$@" URL/thing; }
            get -H 'X-HTTP-Method-Override: PUT' -H 'Cookie: parcel'
            get -X PUT -d parcel; get -d parcel; get -X DELETE; get -X GET -d parcel
            get -X GET -H 'Transfer-Encoding: chunked' -d parcel
            get -H 'Host: parcel.test'
        done 2>&1"#;
        let output = machine.run(&[], &script.replace("URL", &registry.url));
        assert_eq!(output.matches("served\n").count(), 2, "{output}");
        assert_has(&output, "can only download");
        let received = registry.received();
        assert_eq!(received.matches("HTTP/1.1").count(), 2, "{received}");
        assert_lacks(&received, "parcel");
        assert_lacks(&received, "PUT");
    }
}

#[test]
fn every_request_of_a_connection_is_checked() {
    let (machine, registry) = with_registry(false);
    let start = |method| format!("{method} /thing HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n", registry.port);
    let (get, put) = (start("GET"), start("PUT"));
    let followers = [
        (format!("{put}Content-Length: 7\r\n\r\nparcel\n"), 403),
        (format!("{put}Transfer-Encoding: chunked\r\n\r\n7\r\nparcel\n\r\n0\r\n\r\n"), 403),
        (format!("{get}Content-Length: 0\r\nContent-Length: 7\r\n\r\nparcel\n"), 400),
        (format!("{get}Content-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n7\r\nparcel\n\r\n"), 400),
        (format!("{get}Host: parcel.test\r\n\r\n"), 400),
        (format!("{get}Accept: {}\r\n\r\n", "parcel".repeat(20_000)), 400),
        ("CONNECT parcel.test:443 HTTP/1.1\r\n\r\n".into(), 400),
    ];
    for (follower, status) in &followers {
        machine.write("project/requests", &format!("{get}\r\n{follower}"));
        let output =
            machine.run(&[], &format!("exec 3<>/dev/tcp/127.0.0.1/{}; cat requests >&3; cat <&3", registry.port));
        assert_has(&output, "served");
        assert_has(&output, &format!("HTTP/1.1 {status}"));
    }
    assert_eq!(registry.received().matches("HTTP/1.1").count(), followers.len());
    assert_lacks(&registry.received(), "parcel");
}

#[test]
fn the_token_is_not_lent_for_the_account() {
    let (machine, registry) = with_registry(false);
    let paths = "/-/npm/v1/tokens //-/whoami /%2d/whoami /a/../-/whoami /a/..%2f-/whoami";
    machine.run(&[], &format!("for path in {paths}; do curl -s --path-as-is {}$path; done", registry.url));
    assert_eq!(registry.received().matches("GET").count(), 5);
    assert_lacks(&registry.received(), "canary-token");
}

#[test]
fn a_registry_with_an_unknown_certificate_gets_nothing() {
    let (mut machine, registry) = with_registry(true);
    machine.variables.clear();
    assert_has(&machine.run(&[], &format!("curl -sS {}/thing", registry.url)), "invalid peer certificate");
    assert_eq!(registry.received(), "");
}

#[test]
fn contained_code_cannot_name_a_registry_for_the_next_command() {
    let machine = Machine::new();
    let server = machine.serve();
    let url = &server.url;
    let plant = format!(
        r#"echo registry={url} > .npmrc; echo '-i {url}' > requirements.txt
           mkdir .cargo; echo 'registries.mine.index = "sparse+{url}/"' > .cargo/config.toml; echo planted"#
    );
    assert_has(&machine.run(&[], &plant), "planted");
    assert_has(&machine.run(&[], &format!("curl -s {url}; curl -s --noproxy '' {url}")), "was blocked");
    assert_eq!(server.received(), "");
}

#[test]
fn a_projects_registry_counts_once_it_has_settled_and_gets_only_granted_variables() {
    let mut machine = Machine::new();
    let registry = machine.serve();
    machine.variables.push(("NPM_TOKEN", "canary-token".into()));
    let (url, port) = (&registry.url, registry.port);
    machine.write("project/.npmrc", &format!("@own:registry={url}\n//127.0.0.1:{port}/:_authToken=${{NPM_TOKEN}}\n"));
    let script = format!("curl -s {url}/thing");
    eventually(|| machine.run(&[], &script).contains("served").then_some(()));
    assert_lacks(&registry.received(), "canary-token");
    machine.run(&["variable=NPM_TOKEN".into()], &script);
    assert_has(&registry.received(), "Bearer canary-token");

    machine.write("project/.npmrc", &format!("registry={url}\n"));
    assert_lacks(&machine.run(&[], &script), "served");
}

#[test]
fn a_login_in_a_variable_is_added_outside() {
    let mut machine = Machine::new();
    let registry = machine.serve();
    machine.variables.push(("PIP_INDEX_URL", registry.url.replace("//", "//me:canary@") + "/simple"));
    let output = machine.run(&[], "env; curl -s $PIP_INDEX_URL/thing");
    assert_has(&output, "served");
    assert_lacks(&output, "canary");
    assert_has(&registry.received(), "authorization: Basic bWU6Y2FuYXJ5");
}

#[test]
fn a_go_proxy_is_asked_only_for_modules_from_well_known_sources() {
    let mut machine = Machine::new();
    let registry = machine.serve();
    machine.variables.push(("GOPROXY", format!("{},direct", registry.url)));
    let paths = "github.com/a/b/@v/list parcel.test/a/@v/list sumdb/sum.golang.org/lookup/parcel.test/a@v1";
    machine.run(&[], &format!("for path in {paths}; do curl -s {}/$path; done", registry.url));
    assert_has(&registry.received(), "GET /github.com/a/b/@v/list");
    assert_lacks(&registry.received(), "parcel");
}

#[test]
fn only_a_granted_host_is_reached_and_by_way_of_the_users_proxy() {
    let mut machine = Machine::new();
    let proxy = machine.serve();
    machine.variables.extend([("http_proxy", proxy.url.clone()), ("HTTPS_PROXY", proxy.url.clone())]);
    let output = machine.run(
        &["host=api.test".into()],
        "curl -s -d $'report\\n' http://API.test/in; curl -sp http://api.test/tunnelled
         curl -s http://other.test/; curl -s https://other.test/; curl -s http://api.test:81/; curl -s http://a.api.test",
    );
    assert_has(&output, "backburn request host other.test");
    assert_has(&output, "backburn request host api.test:81");
    let received = proxy.received();
    assert_has(&received, "POST http://api.test/in");
    assert_has(&received, "CONNECT api.test:80");
    for refused in ["other.test", ":81", "a.api.test"] {
        assert_lacks(&received, refused);
    }
}

#[test]
fn only_a_granted_port_reaches_the_host() {
    let machine = Machine::new();
    let (granted, other) = (machine.serve(), machine.serve());
    let (port, url) = (granted.port, &other.url);
    let script = format!("curl -s {url}; curl -s localhost:{port}; echo last words > /dev/tcp/127.0.0.1/{port}");
    assert_has(&machine.run(&[format!("port={port}")], &script), "served");
    eventually(|| granted.received().contains("last words").then_some(()));
    assert_eq!(other.received(), "");
}

#[test]
fn a_refused_connection_names_the_port_to_ask_for() {
    let machine = Machine::new();
    let port = fixed_port(21_000);
    let _server = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let (grants, advice) = ([format!("listen={port}")], format!("request port {port}"));
    assert_has(&machine.run(&grants, &format!("curl -s localhost:{port}")), &advice);
    assert_lacks(&machine.run(&grants, "false"), &advice);
}

#[test]
fn the_host_reaches_a_granted_server_for_as_long_as_it_listens() {
    let machine = Machine::new();
    let port = fixed_port(22_000);
    let script = format!(
        "node -e 'const s = net.createServer(c => {{ c.end(`hello`); s.close() }}).listen({port}, `localhost`)'; read"
    );
    let mut command = machine.command(&[format!("listen={port}"), format!("port={port}")], &script);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut greeting = String::new();
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok()).read_to_string(&mut greeting).unwrap();
    assert_eq!(greeting, "hello");
    eventually(|| TcpListener::bind(("127.0.0.1", port)).ok());
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_ungranted_server_works_inside_and_is_reported() {
    let machine = Machine::new();
    let script = "node -e 'http.createServer((_, reply) => reply.end(`own loopback`)).listen(23000, () => {
        child_process.exec(`curl -s localhost:23000`, (_, output) => console.log(output))
        setTimeout(() => process.exit(1), 4500)
    })'";
    let output = machine.run(&[], script);
    assert_has(&output, "own loopback");
    assert_has(&output, "request listen 23000");
}
