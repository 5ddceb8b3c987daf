//! The worker, tested through its socket.

mod client;
mod files;
mod front;
mod server;
