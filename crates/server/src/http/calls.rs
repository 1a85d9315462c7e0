//! A call to one of AWS's APIs, from its request to its response.

use http::Response;
use http::request::Parts;
use hyper::body::Bytes;
use plimsoll_wire::{Envelope, Fault, Operation, Protocol};
use serde_json::Value;

use super::logs::Call;
use super::mishaps::{self, Kind};
use super::{Site, elsewhere};
use crate::keeper::Outage;
use crate::{Account, api};

enum Answer {
    Own(Operation, Value),
    Forwarded(Response<Vec<u8>>),
}

/// `None` if a fault leaves the call without a reply.
pub async fn answer(site: &Site, head: &Parts, body: Bytes, admitted: Result<(), Fault>) -> Option<Response<Vec<u8>>> {
    let envelope = Envelope::of(head, &body);
    let now = || site.keeper.borrow().now();
    let mishap = admitted.is_ok().then(|| site.mishaps.borrow_mut().strike(&envelope, now())).flatten();
    if mishap == Some(Kind::Held) {
        site.calls.borrow_mut().push(Call::new(envelope, now(), "held".into(), None));
        tokio::time::sleep(site.limits.client_wait).await;
        return None;
    }
    let outcome = match admitted.err().or_else(|| mishap?.refusal(&envelope)) {
        None => route(site, &envelope, head, body.clone()).await,
        Some(fault) => Err(fault),
    };
    let id = site.next_request_id();
    let (response, outcome) = match outcome {
        Ok(Answer::Own(operation, mut output)) => {
            site.mishaps.borrow_mut().age(&envelope, &body, mishap == Some(Kind::StaleRead), &mut output);
            if mishap == Some(Kind::PartialRead) {
                mishaps::cut_short(operation, &mut output);
            }
            (envelope.reply(operation, output, &id), "ok".into())
        }
        Ok(Answer::Forwarded(response)) => (response, "forwarded".into()),
        Err(fault) => (envelope.refusal(&fault, &id), fault.code),
    };
    let response = Some(response).filter(|_| mishap != Some(Kind::LostReply));
    site.calls.borrow_mut().push(Call::new(envelope, now(), outcome, response.as_ref().map(Response::status)));
    response
}

async fn route(site: &Site, envelope: &Envelope, head: &Parts, body: Bytes) -> Result<Answer, Fault> {
    let owned = envelope.known().filter(|&operation| api::owns(operation));
    let call = owned.map(|operation| envelope.read(operation, head, &body).map(|input| (operation, input)));
    match (call.transpose()?, &site.upstream) {
        (Some((operation, input)), upstream) if upstream.is_none() || elsewhere::is_ours(site, operation, &input)? => {
            check_region(site, envelope)?;
            if let Some(upstream) = upstream {
                elsewhere::ask_for_subnets(site, upstream, envelope, &input).await?;
            }
            Ok(Answer::Own(operation, carry_out(site, operation, input)?))
        }
        (_, Some(upstream)) => {
            let response = upstream.pass(head, body.clone()).await?;
            elsewhere::follow(site, envelope, &body, &response)?;
            Ok(Answer::Forwarded(response))
        }
        (_, None) => Err(unanswered(envelope)),
    }
}

fn carry_out(site: &Site, operation: Operation, input: Value) -> Result<Value, Fault> {
    let mut keeper = site.keeper.borrow_mut();
    site.throttle.borrow_mut().admit(operation, &input, keeper.now())?;
    let call = move |account: &mut Account| account.call(operation, input);
    let may_lag = matches!(operation.service.name, "ecs" | "ec2");
    if operation.is_read() { keeper.read(may_lag, call)? } else { keeper.write(call)? }
}

/// STS is global, and clients sign for it as they please.
fn check_region(site: &Site, envelope: &Envelope) -> Result<(), Fault> {
    let keeper = site.keeper.borrow();
    let own = keeper.account().cloud.catalog().region();
    match &envelope.region {
        Some(signed) if signed != own.as_str() && envelope.service != "sts" => Err(Fault::new(
            "InvalidRegion",
            format!("the request is for {signed}, and this server is {own}: set the client's region, or --region"),
        )),
        _ => Ok(()),
    }
}

/// With status 400, which no SDK retries.
fn unanswered(envelope: &Envelope) -> Fault {
    let is_query = matches!(envelope.protocol, Protocol::Query | Protocol::Ec2Query);
    let Envelope { service, operation, .. } = envelope;
    let name = if service.is_empty() { operation.clone() } else { format!("{service}:{operation}") };
    let message =
        format!("plimsoll does not answer {name}; start it with --forward URL to pass that to another emulator");
    Fault::new(if is_query { "InvalidAction" } else { "UnknownOperationException" }, message).status(400)
}

impl From<Outage> for Fault {
    fn from(Outage(cause): Outage) -> Self {
        Self::new("InternalFailure", cause).status(500)
    }
}
