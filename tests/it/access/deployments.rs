//! `POST /api/v1/deployments`

use reqwest::Method;
use serde_json::{Value, json};

use super::{Company, Visitor, sign_in};
use crate::dashboard::site::assert_has;
use crate::support::Server;

async fn post(server: &Server, visitor: &Visitor, changes: Value) -> (u16, String) {
    let mut body = json!({ "repo": "acme/site", "commit": "ab".repeat(20) });
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let reply = visitor
        .request(server, Method::POST, "/api/v1/deployments")
        .json(&body)
        .send()
        .await
        .unwrap();
    (reply.status().as_u16(), reply.text().await.unwrap())
}

#[tokio::test]
async fn only_its_own_kind_of_token_records_a_deployment_and_a_bad_one_stores_nothing() {
    let company = Company::new().await;
    let server = company.cli().serve().await;
    let deployer = company.token(&["pipeline", "--deployments", "--repo", "acme/site"]).await;
    let reader = company.token(&["reader"]).await;
    for (visitor, status) in
        [(&Visitor::Nobody, 401), (&reader, 403), (&sign_in(&server, "ines").await, 403)]
    {
        assert_eq!(post(&server, visitor, json!({})).await.0, status);
    }
    assert_eq!(deployer.status(&server).await, 403);
    for (field, value) in [
        ("repo", json!(null)),
        ("repo", json!("acme/zebra")),
        ("commit", json!("abc1234")),
        ("at", json!("yesterday")),
        ("at", json!("2999-01-01T00:00:00Z")),
        ("status", json!("skipped")),
        ("environment", json!(7)),
        ("service", json!("a\0b")),
        ("sha", json!("ab")),
    ] {
        let (status, said) = post(&server, &deployer, json!({ field: value })).await;
        assert!(status == 400 && said.contains(field), "{field}: {status} {said}");
    }
    let services = async || {
        let reply = reader.get(&server, "/api/v1/delivery?from=2025-01-01").await;
        reply.json::<Value>().await.unwrap()["services"].take()
    };
    assert_eq!(services().await, json!([]));

    for deployment in [
        json!({ "id": 1, "at": "2025-03-01T10:00:00Z" }),
        json!({ "id": 1, "at": "2025-03-01T10:00:00Z" }),
        json!({ "id": 1, "status": "failure" }),
        json!({ "id": 2, "status": "failure" }),
        json!({ "id": 3, "at": "2025-03-01T10:30:00Z", "commit": "cd".repeat(20) }),
    ] {
        assert_eq!(post(&server, &deployer, deployment).await.0, 201);
    }
    assert_has!(services().await, [{"shipments": 2, "change_fail_rate": 0.5, "recovery_time": 1800}]);
}
