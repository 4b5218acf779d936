//! Proxies, certificates and the reuse of connections.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use super::rig::*;
use crate::harness::*;

/// A way to the scripted model that counts connections, and may speak TLS.
struct Relay {
    port: u16,
    connections: Arc<AtomicUsize>,
    _runtime: Runtime,
}

impl Relay {
    fn to(setup: &Setup, tls: Option<TlsAcceptor>) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (port, connections) = (listener.local_addr().unwrap().port(), Arc::<AtomicUsize>::default());
        let (model, count) = (setup.model.origin().replace("http://", ""), connections.clone());
        runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                count.fetch_add(1, Ordering::SeqCst);
                let (tls, mut model) = (tls.clone(), TcpStream::connect(&model).await.unwrap());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => tokio::io::copy_bidirectional(&mut tls.accept(client).await?, &mut model).await,
                        None => tokio::io::copy_bidirectional(&mut client, &mut model).await,
                    }
                });
            }
        });
        Self { port, connections, _runtime: runtime }
    }
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(rcgen::DnType::CommonName, format!("authority {}", fastrand::u64(..)));
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

fn acceptor(authority: &CertifiedIssuer<KeyPair>, host: &str) -> TlsAcceptor {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, authority).unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "ring is the only cryptography in the build")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate.into()], key);
    Arc::new(config.unwrap()).into()
}

#[test]
fn a_certificate_is_refused_until_its_authority_is_supplied() {
    let (ours, setup) = (authority(), Setup::new().file("other.pem", authority().pem()));
    setup.write("ca.pem", ours.pem());
    let (ca, other) = (setup.path("ca.pem"), setup.path("other.pem"));
    let ask = |relay: &Relay, setup: Setup| {
        setup.model.otherwise(|_| say("ok"));
        Rig::new(setup.env("PILCROW_BASE_URL", format!("https://127.0.0.1:{}/v1", relay.port))).ask("Hi", [])
    };
    let relay = Relay::to(&setup, Some(acceptor(&ours, "127.0.0.1")));
    let refused = ask(&relay, setup.clone().env("SSL_CERT_FILE", &other));
    assert_has(refused.failure(), "was refused (invalid peer certificate: UnknownIssuer); to trust its authority");
    assert_eq!(refused.retries, []);
    ask(&relay, setup.clone().env("SSL_CERT_FILE", &ca)).ok();
    ask(&relay, setup.clone().setting("ca_file", &ca)).ok();
    setup.write("windows.pem", format!("\u{feff}{}", ours.pem().replace('\n', "\r\n")));
    ask(&relay, setup.clone().setting("ca_file", setup.path("windows.pem"))).ok();

    let misnamed = Relay::to(&setup, Some(acceptor(&ours, "other.test")));
    assert_has(ask(&misnamed, setup.clone().setting("ca_file", &ca)).failure(), "not valid for name");
}

#[test]
fn certificates_are_read_only_for_https() {
    let setup = Setup::new().file("ca.pem", "not a certificate");
    let setup = setup.clone().setting("ca_file", setup.path("ca.pem"));
    Rig::new(setup.clone()).ask("Hi", [say("ok")]).ok();
    let secure = setup.model.origin().replace("http", "https");
    assert_has(Rig::refusal(setup.env("PILCROW_BASE_URL", secure)), "holds no PEM certificate");
}

#[test]
fn the_proxy_is_used_for_every_host_that_no_proxy_leaves_to_it() {
    let proxy = Setup::new();
    let setup = Setup::new().env("HTTP_PROXY", proxy.model.origin()).env("NO_PROXY", "127.0.0.1,.internal.test");
    Rig::new(setup.clone()).ask("Hi", [say("direct")]).ok();
    assert!(proxy.model.requests().is_empty());

    proxy.model.push([say("proxied")]);
    let heard = Rig::new(setup.env("PILCROW_BASE_URL", "http://model.test/v1")).ask("Hi", []).ok();
    assert_eq!(heard.reply.text(), "proxied");
    assert_eq!(proxy.last_request().headers["host"], "model.test");
}

#[test]
fn requests_and_sessions_share_a_connection() {
    let setup = Setup::new();
    let relay = Relay::to(&setup, None);
    let setup = setup.env("PILCROW_BASE_URL", format!("http://127.0.0.1:{}/v1", relay.port));
    let mut rig = Rig::new(setup);
    for _ in 0..20 {
        rig.reconnect();
        rig.ask("Hi", [say("ok")]).ok();
    }
    // A request can overtake the last bytes of the response before it.
    assert!(relay.connections.load(Ordering::SeqCst) <= 3);
}
