//! Puts a reply or a fault in the form of the request's protocol.

use http::{HeaderValue, Response, StatusCode};
use serde_json::{Value, json};

use crate::xml::Writer;
use crate::{Envelope, Fault, Operation, Protocol, Service, Shape, cbor};

impl Envelope {
    /// Members that are null are left out.
    pub fn reply(&self, operation: Operation, mut output: Value, request_id: &str) -> Response<Vec<u8>> {
        let Operation { service, name, output: shape, .. } = operation;
        let document = |content: &dyn Fn(&mut Writer)| {
            Writer::document(&format!("{name}Response"), service.model().namespace, content)
        };
        drop_nulls(&mut output);
        let body = match self.protocol {
            Protocol::Query => document(&|xml| {
                xml.element(&format!("{name}Result"), |xml| xml.value(service, shape, &output));
                xml.element("ResponseMetadata", |xml| xml.leaf("RequestId", request_id));
            }),
            Protocol::Ec2Query => document(&|xml| {
                xml.leaf("requestId", request_id);
                xml.value(service, shape, &output);
            }),
            Protocol::Cbor => cbor::write(Some(service), shape, &output),
            Protocol::Json10 | Protocol::Json11 | Protocol::Rest => json_bytes(&output),
        };
        self.response(StatusCode::OK, body, request_id)
    }

    pub fn refusal(&self, fault: &Fault, request_id: &str) -> Response<Vec<u8>> {
        let model = Service::named(&self.service).map(Service::model);
        let declared = model.and_then(|model| model.errors.get(&*fault.code));
        let status = fault.status.or(declared.map(|error| error.status));
        let status = status.and_then(|it| StatusCode::from_u16(it).ok()).unwrap_or(StatusCode::BAD_REQUEST);
        let culprit = if status.is_server_error() { "Receiver" } else { "Sender" };
        let kind = declared.map_or(&*fault.code, |error| error.shape);
        let object = || json!({"__type": kind, "message": fault.message});
        let details = |xml: &mut Writer| {
            xml.leaf("Code", &fault.code);
            xml.leaf("Message", &fault.message);
        };
        let body = match self.protocol {
            Protocol::Query => Writer::document("ErrorResponse", model.map_or("", |model| model.namespace), |xml| {
                xml.element("Error", |xml| {
                    xml.leaf("Type", culprit);
                    details(xml);
                });
                xml.leaf("RequestId", request_id);
            }),
            Protocol::Ec2Query => Writer::document("Response", "", |xml| {
                xml.element("Errors", |xml| xml.element("Error", details));
                xml.leaf("RequestID", request_id);
            }),
            Protocol::Cbor => cbor::write(None, &Shape::Document, &object()),
            Protocol::Rest if model.is_some() => json_bytes(&json!({"Message": fault.message})),
            Protocol::Json10 | Protocol::Json11 | Protocol::Rest => json_bytes(&object()),
        };
        let mut response = self.response(status, body, request_id);
        match self.protocol {
            // CloudWatch's clients still know its errors by their Query codes.
            Protocol::Json10 | Protocol::Cbor if self.service == "monitoring" => {
                set_header(&mut response, "x-amzn-query-error", &format!("{};{culprit}", fault.code));
            }
            Protocol::Rest => set_header(&mut response, "x-amzn-errortype", kind),
            _ => {}
        }
        response
    }

    fn response(&self, status: StatusCode, body: Vec<u8>, request_id: &str) -> Response<Vec<u8>> {
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let content_type = match self.protocol {
            Protocol::Json10 => "application/x-amz-json-1.0",
            Protocol::Json11 => "application/x-amz-json-1.1",
            Protocol::Query | Protocol::Ec2Query => "text/xml;charset=UTF-8",
            Protocol::Cbor => "application/cbor",
            Protocol::Rest => "application/json",
        };
        set_header(&mut response, "content-type", content_type);
        set_header(&mut response, "x-amzn-requestid", request_id);
        if self.protocol == Protocol::Cbor {
            set_header(&mut response, "smithy-protocol", "rpc-v2-cbor");
        }
        response
    }
}

fn set_header(response: &mut Response<Vec<u8>>, name: &'static str, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
}

fn json_bytes(value: &Value) -> Vec<u8> {
    serde_json::to_vec(value).expect("a JSON value has only strings for keys")
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(entries) => entries.retain(|_, value| {
            drop_nulls(value);
            !value.is_null()
        }),
        _ => {}
    }
}
