use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{Fleet, Outcome, World};

/// Stands in for the Price List API, with one reply for each call. Returns its address.
fn price_list(replies: Vec<(u16, Value)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (status, reply) in replies {
            let mut request = BufReader::new(listener.accept().unwrap().0);
            let head = Vec::from_iter((&mut request).lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            request.read_exact(&mut vec![0; length.unwrap()]).unwrap();
            let body = reply.to_string();
            let head = format!("HTTP/1.1 {status} Reply\r\nconnection: close\r\ncontent-length: {}", body.len());
            write!(request.get_mut(), "{head}\r\n\r\n{body}").unwrap();
        }
    });
    url
}

fn product(name: &str, market: &str, usd: &str) -> String {
    let dimensions = json!({"SKU.TERM.RATE": {"unit": "Hrs", "pricePerUnit": {"USD": usd}}});
    let terms = json!({"OnDemand": {"SKU.TERM": {"priceDimensions": dimensions}}});
    json!({"product": {"attributes": {"instanceType": name, "marketoption": market}}, "terms": terms}).to_string()
}

fn fetch(world: &World, replies: Vec<(u16, Value)>) -> Outcome {
    let mut command = world.live("catalog --save catalog.json --format json");
    Outcome::of(command.env("AWS_ENDPOINT_URL_PRICING", price_list(replies)).env("PLIMSOLL_CATALOG", "catalog.json"))
}

fn instances(world: &World, flags: &str) -> Outcome {
    Outcome::of(&mut world.command(&format!("instances --format json {flags}")))
}

#[test]
fn fetched_prices_reach_the_other_commands_by_flag_and_by_variable() {
    let world = World::start("");
    let first = [product("m5.large", "OnDemand", "0.1250000000"), product("m5.large", "CapacityBlock", "9")];
    let unusable = [("c5.large", "0.0000000000"), ("r5.large", "1"), ("r5.large", "2")];
    let second = unusable.map(|(name, usd)| product(name, "OnDemand", usd));
    let pages = vec![(200, json!({"PriceList": first, "NextToken": "2"})), (200, json!({"PriceList": second}))];
    assert_eq!(fetch(&world, pages).json()["on_demand_prices"], 1);

    let listed = instances(&world, "--types m5.large,c5.large,r5.large --catalog catalog.json").json();
    let price = |name: &str| {
        let kind = listed["instances"].as_array().unwrap().iter().find(|kind| kind["type"] == name).unwrap();
        (kind["usd_per_hour"].as_f64().unwrap(), kind["price_source"].as_str().unwrap())
    };
    let expected = [(0.125, "fetched"), (0.085, "listed"), (0.126, "listed")];
    assert_eq!(["m5.large", "c5.large", "r5.large"].map(price), expected);

    world.cluster(Fleet { min_size: 1, ..Fleet::default() });
    world.pass(300);
    let mut inspect = world.live("inspect --cluster demo --save demo.yaml --format json");
    assert_eq!(Outcome::of(inspect.env("PLIMSOLL_CATALOG", "catalog.json")).json()["usd_per_hour"], 0.125);
    let mut simulate = world.command("--catalog catalog.json simulate demo.yaml --policy ecs --format json");
    assert_eq!(Outcome::of(&mut simulate).json()["runs"][0]["instances"][0]["usd_per_hour"], 0.125);
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn without_the_price_list_every_type_comes_back_as_the_account_has_it() {
    let world = World::start("");
    let outcome = fetch(&world, vec![(400, json!({"__type": "AccessDeniedException", "Message": "not authorized"}))]);
    assert_eq!(outcome.json()["on_demand_prices"], 0);
    assert!(outcome.stderr.contains("pricing:GetProducts"), "{}", outcome.stderr);

    // `serve` describes the built-in types.
    let text = std::fs::read_to_string(world.folder().join("catalog.json")).unwrap();
    let fresh = serde_json::from_str::<plimsoll_catalog::Fresh>(&text).unwrap().catalog();
    let built_in = plimsoll_catalog::Catalog::for_region(&"us-east-1".into()).unwrap();
    assert_eq!((fresh.types().len(), fresh.zones()), (built_in.types().len(), built_in.zones()));
    fresh.types().iter().zip(built_in.types()).for_each(|(fresh, built_in)| assert_eq!(fresh, built_in));
}

#[test]
fn a_catalog_that_cannot_be_used_is_refused_with_the_cause() {
    let world = World::start("");
    let kind = json!({
        "vcpus": 2, "memory_mib": 8192, "gpus": 0, "architecture": "arm64", "cpu_manufacturer": "amazon-web-services",
        "generation": "current", "bare_metal": false, "burstable": false, "sold_as_spot": true, "hibernates": false,
        "encrypts_in_transit": true, "runs_on_xen": false, "network_interfaces": 3, "ebs_mbps": 0,
        "zones": ["xx-new-1a"], "usd_per_hour": 0.5, "spot_usd_per_hour": {},
    });
    let good = json!({"format_version": 1, "region": "xx-new-1", "date": "2026-01-05", "types": {"z9.large": kind}});
    let with = |text: String| {
        world.write("catalog.json", &text);
        instances(&world, "--region xx-new-1 --catalog catalog.json")
    };
    assert_eq!(with(format!("\u{feff}{good:#}").replace('\n', "\r\n")).json()["instances"][0]["type"], "z9.large");
    let faults = [
        ("\"format_version\":1", "\"format_version\":2", "its format is 2"),
        ("\"format_version\":1,", "", "no `format_version`"),
        ("0.5", "-1", "cannot cost -1"),
        ("\"vcpus\":2", "\"vcpus\":4000000000", "cannot have"),
        ("\"vcpus\":2", "\"vcpus\":\"two\"", "line 1"),
        ("2026-01-05", "05.01.2026", "`date` is malformed"),
        ("xx-new-1a", "us-east-1a", "no type in a zone"),
    ];
    for (from, to, cause) in faults {
        with(good.to_string().replace(from, to)).fails(2, &["catalog.json", cause]);
    }
}
