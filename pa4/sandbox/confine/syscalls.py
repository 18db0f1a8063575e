"""seccomp: refuses the system calls that reach past Landlock."""

import errno
import mmap
import socket
from typing import Any

REFUSED = {
    "the network": "socket connect bind io_uring_setup",
    "leaving the group that is killed with the worker": "setsid setpgid",
    "other processes": "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open "
    "pidfd_send_signal ptrace process_vm_readv process_vm_writev setpriority ioprio_set",
    "changing a file without opening it": "chmod fchmod fchmodat fchmodat2 chown fchown lchown "
    "fchownat truncate utime utimes futimesat utimensat setxattr lsetxattr fsetxattr "
    "removexattr lremovexattr fremovexattr",
    "memory that no limit counts, or that outlasts the worker": "memfd_create shmget msgget "
    "semget mq_open add_key keyctl",
    "new processes, each of which could take all the memory that one may": "fork vfork",
    "new namespaces": "unshare setns mount",
}
ONLY_ON_ITSELF = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setattr")
# These commands have the kernel signal another process.
SET_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}
SOCKET_TYPE_MASK = 0xF  # The other bits are flags.
CLONE_THREAD = 0x10000
SHARED_MEMORY = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS  # The limit on data does not count it.


def make_filter() -> Any:
    """Build the filter, or give None on a host without libseccomp."""
    try:
        import pyseccomp as seccomp
    except (ImportError, OSError, RuntimeError):
        return None
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse = seccomp.ERRNO(errno.EPERM)
    for name in " ".join(REFUSED.values()).split():
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(refuse, name)
    for name in ONLY_ON_ITSELF:
        rules.add_rule(refuse, name, seccomp.Arg(0, seccomp.NE, 0))
    for name, commands in SET_OWNER.items():
        for command in commands:
            rules.add_rule(refuse, name, seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, command))
    # Threads are allowed. A filter cannot see clone3's flags, so the C library must use clone.
    rules.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, 0))
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, "clone3") >= 0:
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(refuse, "mmap", seccomp.Arg(3, seccomp.MASKED_EQ, SHARED_MEMORY, SHARED_MEMORY))
    # asyncio and multiprocessing need a pair of Unix streams, which reach only each other.
    # One of a pair of datagram sockets can send to any address.
    rules.add_rule(refuse, "socketpair", seccomp.Arg(0, seccomp.NE, socket.AF_UNIX))
    for kind in set(range(SOCKET_TYPE_MASK + 1)) - {socket.SOCK_STREAM}:
        is_kind = seccomp.Arg(1, seccomp.MASKED_EQ, SOCKET_TYPE_MASK, kind)
        rules.add_rule(refuse, "socketpair", is_kind)
    return rules


def enforce(rules: Any) -> bool:
    if rules is None:
        return False
    try:
        rules.load()
    except OSError:
        return False
    return True
