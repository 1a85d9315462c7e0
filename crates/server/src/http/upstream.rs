//! The other emulator. Requests go to its address and no other: no redirect is followed, and no proxy is used.

use std::error::Error;
use std::net::SocketAddr;
use std::str::FromStr;
use std::time::Duration;

use http::header::{CONNECTION, VIA};
use http::request::Parts;
use http::uri::{Authority, PathAndQuery};
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use plimsoll_model::Diagnostic;
use plimsoll_wire::Fault;

use super::guard;

const REPLY_BYTES: usize = 64 << 20;

/// An `http` URL with nothing but a host and a port.
#[derive(Clone, Debug)]
pub struct UpstreamUrl(Authority);

impl FromStr for UpstreamUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_bare = |url: &Uri| url.scheme_str() == Some("http") && url.path() == "/" && url.query().is_none();
        let is_whole = |it: &Authority| {
            let port = it.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
            !it.host().is_empty() && it.as_str() == format!("{}{port}", it.host())
        };
        let authority = text.parse().ok().filter(is_bare).and_then(|url| url.into_parts().authority);
        authority.filter(is_whole).map(Self).ok_or("write http://HOST:PORT, as in http://127.0.0.1:5000")
    }
}

pub struct Upstream {
    authority: Authority,
    client: Client<HttpConnector, Full<Bytes>>,
    /// This server's entry in `Via`, by which it knows a request that has come round again.
    mark: HeaderValue,
    wait: Duration,
}

impl Upstream {
    pub fn new(UpstreamUrl(authority): UpstreamUrl, own: SocketAddr, wait: Duration) -> Result<Self, Diagnostic> {
        let is_own_host = authority.host().trim_matches(['[', ']']).parse().map_or_else(
            |_| guard::is_loopback(authority.host()) && own.ip().is_loopback(),
            |ip: std::net::IpAddr| ip == own.ip() || ip.is_loopback() && own.ip().is_unspecified(),
        );
        if is_own_host && authority.port_u16().unwrap_or(80) == own.port() {
            let error = Diagnostic::unusable(format!("--forward http://{authority} is this server itself"));
            return Err(error.help("give the address of another emulator"));
        }
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), own);
        let mark = format!("1.1 plimsoll-{unique:x}").try_into().expect("letters and digits make a header");
        // A connection that is kept may be closed just as it is used, and a write cannot safely be sent twice.
        let client = Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build_http();
        Ok(Self { authority, client, mark, wait })
    }

    /// Sends a request on as it came, `Host` included, so that its signature holds.
    pub async fn pass(&self, head: &Parts, body: Bytes) -> Result<Response<Vec<u8>>, Fault> {
        let url = &self.authority;
        let has_mark = |via: &HeaderValue| via.as_bytes().windows(self.mark.len()).any(|it| it == self.mark.as_bytes());
        if head.headers.get_all(VIA).iter().any(has_mark) {
            let message = format!("--forward http://{url} leads back to this server");
            return Err(Fault::new("ForwardingLoop", message).status(508));
        }
        let target =
            head.uri.path_and_query().filter(|it| it.path().starts_with('/') && head.method != Method::CONNECT);
        let target = target.ok_or_else(|| Fault::new("InvalidRequest", "only a request for a path is forwarded"))?;
        let failed = |status, cause: String| {
            Fault::new("ForwardingFailed", format!("the emulator at --forward http://{url} {cause}")).status(status)
        };
        match tokio::time::timeout(self.wait, self.exchange(head, target.clone(), body)).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) => {
                let root = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source()).last();
                Err(failed(502, format!("gave no reply: {}", root.unwrap_or(&*error))))
            }
            Err(_) => Err(failed(504, format!("did not reply within {:?}", self.wait))),
        }
    }

    async fn exchange(
        &self,
        head: &Parts,
        target: PathAndQuery,
        body: Bytes,
    ) -> Result<Response<Vec<u8>>, Box<dyn Error + Send + Sync>> {
        let uri = Uri::builder().scheme("http").authority(self.authority.clone()).path_and_query(target).build()?;
        let mut request = Request::builder().method(&head.method).uri(uri).body(Full::new(body))?;
        *request.headers_mut() = end_to_end(head.headers.clone());
        request.headers_mut().append(VIA, self.mark.clone());
        let (head, body) = self.client.request(request).await?.into_parts();
        let mut response = Response::new(Limited::new(body, REPLY_BYTES).collect().await?.to_bytes().into());
        (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(head.headers));
        Ok(response)
    }
}

/// Without the headers that describe one connection.
fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let listed = headers.get(CONNECTION).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
    let always = ["connection", "expect", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"];
    listed.split(',').map(str::trim).chain(always).for_each(|name| drop(headers.remove(name)));
    headers
}
