//! Connections and bodies, within their limits.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use http::header::{DATE, EXPECT};
use http::request::Parts;
use http::{HeaderValue, Request, Response};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use plimsoll_wire::Fault;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Limits, Site, calls, control, guard};

const HEAD_BYTES: usize = 64 << 10;

/// Connections beyond the limit wait in the listener's queue.
pub async fn accept(listener: &TcpListener, site: &Rc<Site>) {
    let places = Arc::new(Semaphore::new(site.limits.connections));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely, which passes as connections end.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let site = site.clone();
        spawn_local(async move {
            converse(stream, &site).await;
            drop(place);
        });
    }
}

/// Ends when the client does, or when it has kept the server waiting too long.
async fn converse(stream: TcpStream, site: &Site) {
    // Without it a reply is only slower.
    let _ = stream.set_nodelay(true);
    let waiting_since = &Cell::new(Some(Instant::now()));
    let service = service_fn(|request| async move {
        waiting_since.set(None);
        let response = respond(site, request).await;
        waiting_since.set(Some(Instant::now()));
        // An error closes the connection.
        response.map(|response| response.map(|body| Full::new(Bytes::from(body)))).ok_or("the reply is lost")
    });
    let patience = async {
        let deadline = || waiting_since.get().unwrap_or_else(Instant::now) + site.limits.client_wait;
        while deadline() > Instant::now() {
            sleep_until(deadline()).await;
        }
    };
    let mut builder = http1::Builder::new();
    tokio::select! {
        biased;
        _ = builder.max_buf_size(HEAD_BYTES).half_close(true).serve_connection(TokioIo::new(stream), service) => {}
        () = patience => {}
    }
}

async fn respond(site: &Site, request: Request<Incoming>) -> Option<Response<Vec<u8>>> {
    let (head, body) = request.into_parts();
    let body = read_body(&head, body, site.limits).await;
    // If time cannot be stored it stands still, and the call itself finds out whether it can be answered.
    let _ = site.keeper.borrow_mut().catch_up();
    let admitted = guard::admit(&head, site.address).and(body.as_ref().map(drop).map_err(Fault::clone));
    let body = body.unwrap_or_default();
    let mut response = match head.uri.path().strip_prefix(control::PREFIX) {
        Some(route) => control::answer(site, route, &head, &body, admitted).await,
        None => calls::answer(site, &head, body, admitted).await?,
    };
    // In place of a forwarded reply's own, which a client would take for the simulated time.
    if let Some(date) = http_date(site.keeper.borrow().account().today()) {
        response.headers_mut().insert(DATE, date);
    }
    Some(response)
}

fn http_date(seconds: i64) -> Option<HeaderValue> {
    DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::from_second(seconds).ok()?).ok()?.try_into().ok()
}

async fn read_body(head: &Parts, mut body: Incoming, limits: Limits) -> Result<Bytes, Fault> {
    let is_too_large = body.size_hint().lower() > limits.body_bytes as u64;
    if !is_too_large {
        match timeout(limits.client_wait, Limited::new(&mut body, limits.body_bytes).collect()).await {
            Ok(Ok(whole)) => return Ok(whole.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {}
            Ok(Err(error)) => return Err(Fault::new("IncompleteBody", format!("the body cannot be read: {error}"))),
            Err(_) => {
                let message = format!("the body did not arrive within {:?}", limits.client_wait);
                return Err(Fault::new("RequestTimeout", message).status(408));
            }
        }
    }
    // Most clients read no reply until they have sent everything, and would see only a broken pipe.
    if !(is_too_large && head.headers.contains_key(EXPECT)) {
        spawn_local(timeout(limits.client_wait, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
    Err(Fault::new("RequestEntityTooLarge", format!("a body may have {} bytes at most", limits.body_bytes)).status(413))
}
