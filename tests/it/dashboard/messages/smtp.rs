//! A mail server that refuses what Google's relay and Exchange Online refuse, with their codes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Default)]
pub struct Mailroom {
    /// The name in the last greeting.
    pub greeted_as: String,
    /// The reply for each recipient who is refused.
    pub refusals: HashMap<&'static str, &'static str>,
    /// Each recipient of each message that was taken.
    pub delivered: Vec<String>,
}

pub struct Smtp {
    pub address: std::net::SocketAddr,
    room: Arc<Mutex<Mailroom>>,
}

impl Smtp {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let smtp = Self { address: listener.local_addr().unwrap(), room: Arc::default() };
        let room = smtp.room.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(converse(stream, room.clone()));
            }
        });
        smtp
    }

    pub fn room(&self) -> MutexGuard<'_, Mailroom> {
        self.room.lock().unwrap()
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.room().delivered)
    }
}

async fn converse(stream: TcpStream, room: Arc<Mutex<Mailroom>>) -> std::io::Result<()> {
    let (reader, mut writer) = stream.into_split();
    let (mut lines, mut recipients) = (BufReader::new(reader).lines(), Vec::new());
    writer.write_all(b"220 mail.test ESMTP\r\n").await?;
    while let Some(line) = lines.next_line().await? {
        let (command, rest) = line.split_once(' ').unwrap_or((&line, ""));
        let reply = match command {
            "EHLO" if rest.starts_with('[') || rest == "localhost" => {
                "421 4.7.0 Try again later, closing connection. (EHLO)"
            }
            "EHLO" => {
                room.lock().unwrap().greeted_as = rest.to_owned();
                "250-mail.test\r\n250-8BITMIME\r\n250 AUTH PLAIN LOGIN XOAUTH2"
            }
            "AUTH" => "550 5.7.30 Basic authentication is not supported for Client Submission.",
            "MAIL" | "NOOP" => "250 2.0.0 OK",
            "RCPT" => {
                let address = rest.split(['<', '>']).nth(1).unwrap();
                let refusal = room.lock().unwrap().refusals.get(address).copied();
                recipients.extend(refusal.is_none().then(|| address.to_owned()));
                refusal.unwrap_or("250 2.1.5 OK")
            }
            "DATA" => {
                writer.write_all(b"354 Go ahead\r\n").await?;
                while lines.next_line().await?.is_some_and(|line| line != ".") {}
                room.lock().unwrap().delivered.append(&mut recipients);
                "250 2.0.0 OK"
            }
            "QUIT" => "221 2.0.0 Closing connection",
            _ => "502 5.5.1 Unrecognized command",
        };
        writer.write_all(format!("{reply}\r\n").as_bytes()).await?;
        if reply.starts_with("221") || reply.starts_with("421") {
            break;
        }
    }
    Ok(())
}
