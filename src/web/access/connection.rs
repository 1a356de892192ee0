//! Closes a connection to which nothing could be sent for too long. That one rule covers a client
//! that idles, one that trickles its headers and one that stops reading.

use std::io::{ErrorKind, IoSlice, Result};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::serve::Listener;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, Sleep, sleep};

pub(crate) struct Impatient {
    pub(super) listener: TcpListener,
    pub(super) patience: Duration,
}

impl Listener for Impatient {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let (stream, peer) = Listener::accept(&mut self.listener).await;
        let patience = self.patience;
        let alarm = Box::pin(sleep(patience));
        (Connection { stream, patience, deadline: alarm.deadline(), alarm }, peer)
    }

    fn local_addr(&self) -> Result<SocketAddr> {
        self.listener.local_addr()
    }
}

pub(crate) struct Connection {
    pub stream: TcpStream,
    patience: Duration,
    deadline: Instant,
    /// Moved up to the deadline only when it rings, which is cheaper than at each write.
    alarm: Pin<Box<Sleep>>,
}

impl Connection {
    fn unless_overdue<T>(&mut self, cx: &mut Context, poll: Poll<Result<T>>) -> Poll<Result<T>> {
        if poll.is_ready() {
            return poll;
        }
        loop {
            ready!(self.alarm.as_mut().poll(cx));
            if self.alarm.deadline() >= self.deadline {
                return Poll::Ready(Err(ErrorKind::TimedOut.into()));
            }
            self.alarm.as_mut().reset(self.deadline);
        }
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, to: &mut ReadBuf) -> Poll<Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(cx, to);
        self.unless_overdue(cx, poll)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write_vectored(cx, slices);
        if poll.is_ready() {
            self.deadline = Instant::now() + self.patience;
        }
        self.unless_overdue(cx, poll)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
