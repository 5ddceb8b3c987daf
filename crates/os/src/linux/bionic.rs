//! What Android's C library has from API level 28 on, and the `libc` crate does not declare.

use std::ffi::{c_char, c_int, c_short, c_void};

use libc::{pid_t, sigset_t};

/// The attributes and the file actions are each a pointer to memory of the library's.
type Opaque = *mut c_void;

pub const POSIX_SPAWN_SETPGROUP: c_int = 2;
pub const POSIX_SPAWN_SETSIGDEF: c_int = 4;
pub const POSIX_SPAWN_SETSIGMASK: c_int = 8;

unsafe extern "C" {
    pub fn posix_spawn_file_actions_init(actions: *mut Opaque) -> c_int;
    pub fn posix_spawn_file_actions_adddup2(actions: *mut Opaque, from: c_int, to: c_int) -> c_int;
    pub fn posix_spawn_file_actions_destroy(actions: *mut Opaque) -> c_int;
    pub fn posix_spawnattr_init(attributes: *mut Opaque) -> c_int;
    pub fn posix_spawnattr_setpgroup(attributes: *mut Opaque, group: pid_t) -> c_int;
    pub fn posix_spawnattr_setsigmask(attributes: *mut Opaque, signals: *const sigset_t) -> c_int;
    pub fn posix_spawnattr_setsigdefault(attributes: *mut Opaque, signals: *const sigset_t) -> c_int;
    pub fn posix_spawnattr_setflags(attributes: *mut Opaque, flags: c_short) -> c_int;
    pub fn posix_spawnattr_destroy(attributes: *mut Opaque) -> c_int;
    pub fn posix_spawn(
        id: *mut pid_t,
        path: *const c_char,
        actions: *const Opaque,
        attributes: *const Opaque,
        arguments: *const *mut c_char,
        environment: *const *mut c_char,
    ) -> c_int;
}
