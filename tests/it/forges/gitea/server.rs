//! A real Gitea on loopback. `TEST_GITEA` names the program.

use std::fs::{self, File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::unistd::{User, geteuid};
use reqwest::{Method, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Cli, client, eventually};

/// Lists are cut this short, so that a small history has several pages of everything.
pub const PAGE: usize = 3;
pub const PASSWORD: &str = "a-password-for-tests";
/// The scopes that the manual asks for.
pub const SCOPES: [&str; 3] = ["read:repository", "read:issue", "read:organization"];
const ADMIN: &str = "operator";

/// Dropping it kills the server.
pub struct Gitea {
    /// With no slash at the end.
    pub url: String,
    folder: TempDir,
    /// Gitea refuses to run as root.
    user: Option<User>,
    process: Option<Child>,
    admin_token: String,
    client: reqwest::Client,
}

impl Gitea {
    pub async fn start() -> Self {
        let program = std::env::var_os("TEST_GITEA").expect("TEST_GITEA names Gitea's program");
        let folder = tempfile::Builder::new().prefix("turnaround-gitea-").tempdir().unwrap();
        let user = geteuid().is_root().then(|| User::from_name("nobody").unwrap().unwrap());
        // That user may not be able to reach the program where it is.
        let copy = folder.path().join("gitea");
        fs::hard_link(&program, &copy).or_else(|_| fs::copy(&program, &copy).map(drop)).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (url, home) = (format!("http://127.0.0.1:{port}"), folder.path().display());
        let runs_as = user.as_ref().map(|user| format!("RUN_USER = {}", user.name));
        let settings = format!(
            "WORK_PATH = {home}\n{}\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
             [api]\nMAX_RESPONSE_ITEMS = {PAGE}\nDEFAULT_PAGING_NUM = {PAGE}\n\
             [webhook]\nALLOWED_HOST_LIST = loopback\n\
             [indexer]\nISSUE_INDEXER_TYPE = db\n\
             [actions]\nENABLED = false\n\
             [cron.update_checker]\nENABLED = false\n\
             [log]\nLEVEL = Warn\n",
            runs_as.unwrap_or_default()
        );
        fs::write(folder.path().join("app.ini"), settings).unwrap();
        fs::set_permissions(folder.path(), Permissions::from_mode(0o700)).unwrap();
        for path in [folder.path().to_owned(), folder.path().join("app.ini")] {
            chown(path, user.as_ref().map(|user| user.uid.as_raw()), None).unwrap();
        }
        let mut gitea =
            Self { url, folder, user, process: None, admin_token: String::new(), client: client() };
        gitea.run("migrate");
        let created = gitea.run(&format!(
            "admin user create --admin --username {ADMIN} --password {PASSWORD} \
             --email {ADMIN}@acme.test --access-token --access-token-scopes all"
        ));
        let line = created.lines().find(|line| line.contains("Access token")).expect(&created);
        gitea.admin_token = line.rsplit(' ').next().unwrap().to_owned();
        gitea.resume().await;
        gitea
    }

    fn command(&self, words: &str) -> Command {
        let home = self.folder.path();
        let mut command = Command::new(home.join("gitea"));
        command.args(words.split(' ')).arg("--config").arg(home.join("app.ini"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home);
        match &self.user {
            Some(user) => command.uid(user.uid.as_raw()).gid(user.gid.as_raw()),
            None => &mut command,
        }
        .current_dir(home);
        command
    }

    fn run(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "gitea {words}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub async fn resume(&mut self) {
        let path = self.folder.path().join("output");
        let log = File::create(&path).unwrap();
        let mut web = self.command("web");
        let web = web.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let (process, health) = (self.process.insert(web), format!("{}/api/healthz", self.url));
        eventually("Gitea answers", async || {
            assert!(process.try_wait().unwrap().is_none(), "{:?}", fs::read_to_string(&path));
            self.client.get(&health).send().await.is_ok_and(|reply| reply.status() == 200)
        })
        .await;
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn configure(&self, cli: Cli, token: &str) -> Cli {
        cli.env("GITEA_URL", &self.url).env("GITEA_TOKEN", token)
    }

    /// Sends a request, written as `POST /orgs`, in a person's name.
    pub async fn send(&self, person: &str, request: &str, body: &Value) -> Response {
        let (method, path) = request.split_once(' ').unwrap();
        let address = format!("{}/api/v1{path}", self.url);
        let request = self.client.request(method.parse::<Method>().unwrap(), address);
        request
            .bearer_auth(&self.admin_token)
            .header("sudo", person)
            .json(body)
            .send()
            .await
            .unwrap()
    }

    /// The reply to a request that must succeed.
    pub async fn call(&self, person: &str, request: &str, body: Value) -> Value {
        succeeded(request, self.send(person, request, &body).await).await
    }

    pub async fn add_person(&self, login: &str) {
        let person = json!({
            "username": login, "email": format!("{login}@acme.test"),
            "password": PASSWORD, "must_change_password": false,
        });
        self.call(ADMIN, "POST /admin/users", person).await;
    }

    pub async fn token(&self, person: &str, scopes: &[&str]) -> String {
        let request = self.client.post(format!("{}/api/v1/users/{person}/tokens", self.url));
        let token = json!({ "name": scopes.concat(), "scopes": scopes });
        let reply = request.basic_auth(person, Some(PASSWORD)).json(&token).send().await.unwrap();
        succeeded("a new token", reply).await["sha1"].as_str().unwrap().to_owned()
    }

    /// Makes a team of `acme` that may write to these repositories, and gives its id.
    pub async fn add_team(&self, name: &str, members: &[&str], repos: &[&str]) -> Value {
        let units = json!({ "repo.code": "write", "repo.issues": "write", "repo.pulls": "write" });
        let team = json!({ "name": name, "permission": "write", "units_map": units });
        let id = self.call("ines", "POST /orgs/acme/teams", team).await["id"].take();
        let members = members.iter().map(|member| format!("members/{member}"));
        for part in members.chain(repos.iter().map(|repo| format!("repos/acme/{repo}"))) {
            self.call("ines", &format!("PUT /teams/{id}/{part}"), Value::Null).await;
        }
        id
    }

    /// Makes the organisation `acme`, which `ines` owns, with these private repositories.
    pub async fn add_acme(&self, people: &[&str], repos: &[&str]) {
        for login in ["ines"].iter().chain(people) {
            self.add_person(login).await;
        }
        self.call("ines", "POST /orgs", json!({ "username": "acme" })).await;
        for name in repos {
            let repo = json!({ "name": name, "private": true, "auto_init": true, "default_branch": "main" });
            self.call("ines", "POST /orgs/acme/repos", repo).await;
        }
    }
}

async fn succeeded(request: &str, reply: Response) -> Value {
    let (status, text) = (reply.status(), reply.text().await.unwrap());
    assert!(status.is_success(), "{request}: {status} {text}");
    serde_json::from_str(&text).unwrap_or_default()
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.kill();
    }
}
