//! A way to the scripted model that counts connections, and may speak TLS and HTTP/2.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::harness::*;

type Authority = CertifiedIssuer<'static, KeyPair>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    Http,
    Https,
    /// Over TLS, with no other version on offer.
    Http2,
}

pub struct Relay {
    /// The `base_url` that leads through it.
    pub url: String,
    connections: Arc<AtomicUsize>,
    _runtime: Runtime,
}

impl Relay {
    /// With a certificate for `host` from `authority`.
    pub fn to(setup: &Setup, scheme: Scheme, authority: &Authority, host: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let prefix = if scheme == Scheme::Http { "http" } else { "https" };
        let url = format!("{prefix}://{}/v1", listener.local_addr().unwrap());
        let connections = Arc::<AtomicUsize>::default();
        let (model, count, tls) = (setup.model.origin(), connections.clone(), acceptor(authority, host, scheme));
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                count.fetch_add(1, Ordering::SeqCst);
                tokio::spawn(serve(client, scheme, tls.clone(), model.clone()));
            }
        });
        Self { url, connections, _runtime: runtime }
    }

    /// A relay, and the set-up that goes through it. Its authority is trusted beside those of the system.
    pub fn trusted(setup: Setup, scheme: Scheme) -> (Self, Setup) {
        let authority = authority();
        let (relay, file) = (Self::to(&setup, scheme, &authority, "127.0.0.1"), setup.home.join("ca.pem"));
        setup.write(&file, authority.pem());
        let setup = setup.env("PILCROW_BASE_URL", &relay.url).setting("ca_file", file);
        (relay, setup)
    }

    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

pub fn authority() -> Authority {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(rcgen::DnType::CommonName, format!("authority {}", fastrand::u64(..)));
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

fn acceptor(authority: &Authority, host: &str, scheme: Scheme) -> TlsAcceptor {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, authority).unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "ring is the only cryptography in the build")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate.into()], key);
    let mut config = config.unwrap();
    config.alpn_protocols = vec![if scheme == Scheme::Http2 { b"h2".into() } else { b"http/1.1".into() }];
    Arc::new(config).into()
}

async fn serve(mut client: TcpStream, scheme: Scheme, tls: TlsAcceptor, model: String) -> anyhow::Result<()> {
    client.set_nodelay(true)?;
    if scheme == Scheme::Http2 {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let onward = Client::builder(TokioExecutor::new()).build(connector);
        let forward = service_fn(move |mut request: http::Request<Incoming>| {
            *request.uri_mut() = format!("{model}{}", request.uri().path()).parse().unwrap();
            *request.version_mut() = http::Version::HTTP_11;
            onward.request(request)
        });
        let client = TokioIo::new(tls.accept(client).await?);
        return Ok(http2::Builder::new(TokioExecutor::new()).serve_connection(client, forward).await?);
    }
    let mut model = TcpStream::connect(model.trim_start_matches("http://")).await?;
    model.set_nodelay(true)?;
    if scheme == Scheme::Https {
        copy_bidirectional(&mut tls.accept(client).await?, &mut model).await?;
    } else {
        copy_bidirectional(&mut client, &mut model).await?;
    }
    Ok(())
}
