//! A tower service on 127.0.0.1, and callers that time out and retry. `../models/storm.ron` describes the same system.
//!
//! `storm BUFFER ATTEMPTS` reads each task's start, in seconds, from standard input. For each it prints the start, the
//! end, 1 or 0 for success, and the time of each attempt.

use std::future::{Ready, ready};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep_until};
use tower::{BoxError, ServiceBuilder, ServiceExt, retry::Policy};

const WORKERS: usize = 10;
const WORK_SECONDS: f64 = 0.1;
const TIMEOUT: Duration = Duration::from_secs(1);

/// The trigger: during these seconds, work takes this many times as long.
const SLOW_SECONDS: std::ops::Range<f64> = 10.0..15.0;
const SLOW_FACTOR: f64 = 20.0;

const DONE: u8 = 1;
const REFUSED: u8 = 0;

#[tokio::main(flavor = "local")]
async fn main() -> Result<(), BoxError> {
    let arguments: Vec<usize> = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<_, _>>()?;
    let &[buffer, attempts] = arguments.as_slice() else { return Err("usage: storm BUFFER ATTEMPTS < STARTS".into()) };
    let starts: Vec<f64> =
        std::io::read_to_string(std::io::stdin())?.lines().map(str::parse).collect::<Result<_, _>>()?;

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (address, origin) = (listener.local_addr()?, Instant::now());
    let server = spawn_local(serve(listener, buffer, origin));
    let tasks: Vec<_> = starts.into_iter().map(|start| spawn_local(task(address, attempts, origin, start))).collect();
    for task in tasks {
        println!("{}", task.await?);
    }
    if server.is_finished() { server.await? } else { Ok(()) }
}

/// Like most servers, it finishes a request whether or not the caller is still there.
async fn serve(listener: TcpListener, buffer: usize, origin: Instant) -> Result<(), BoxError> {
    let work = move |()| async move {
        sleep_until(origin + Duration::from_secs_f64(work_ends(origin.elapsed().as_secs_f64()))).await;
        Ok::<_, BoxError>(())
    };
    let service = ServiceBuilder::new().load_shed().buffer(buffer).concurrency_limit(WORKERS).service_fn(work);
    loop {
        let (mut stream, _) = listener.accept().await?;
        let reply = service.clone().oneshot(());
        spawn_local(async move { stream.write_u8(if reply.await.is_ok() { DONE } else { REFUSED }).await });
    }
}

/// When work that starts at this second ends.
fn work_ends(start: f64) -> f64 {
    let at_full_speed = (SLOW_SECONDS.start - start).clamp(0.0, WORK_SECONDS);
    let slow_time_left = (SLOW_SECONDS.end - start - at_full_speed).max(0.0);
    let slowed = (WORK_SECONDS - at_full_speed).min(slow_time_left / SLOW_FACTOR);
    start + WORK_SECONDS + slowed * (SLOW_FACTOR - 1.0)
}

async fn task(address: SocketAddr, attempts: usize, origin: Instant, start: f64) -> String {
    sleep_until(origin + Duration::from_secs_f64(start)).await;
    let sent = Arc::new(Mutex::new(String::new()));
    let attempt = |()| {
        *sent.lock().expect("no holder panics") += &format!(" {}", origin.elapsed().as_secs_f64());
        async move {
            match TcpStream::connect(address).await?.read_u8().await? {
                DONE => Ok(()),
                _ => Err(BoxError::from("refused")),
            }
        }
    };
    let client = ServiceBuilder::new().retry(AttemptsLeft(attempts)).timeout(TIMEOUT).service_fn(attempt);
    let succeeded = u8::from(client.oneshot(()).await.is_ok());
    format!("{start} {} {succeeded}{}", origin.elapsed().as_secs_f64(), sent.lock().expect("no holder panics"))
}

/// Retries any failure at once.
#[derive(Clone)]
struct AttemptsLeft(usize);

impl Policy<(), (), BoxError> for AttemptsLeft {
    type Future = Ready<()>;

    fn retry(&mut self, _request: &mut (), result: &mut Result<(), BoxError>) -> Option<Ready<()>> {
        self.0 -= 1;
        (result.is_err() && self.0 > 0).then(|| ready(()))
    }

    fn clone_request(&mut self, _request: &()) -> Option<()> {
        Some(())
    }
}
