#include "base/os/posix/extensions.h"

#include <fcntl.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#ifdef STATIC_GLIBC
#include <nss.h>
#include <openssl/crypto.h>
#endif
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/os/file_watch.h"
#include "base/os/socket.h"
#include "base/os/temporary_folder.h"
#include "base/os/this_process.h"

// Null unless LeakSanitizer is linked in.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

namespace os {

void close_the_rest_on_exec() {
  constexpr int first = STDERR_FILENO + 1;
  if (close_range(first, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
  const int end = getdtablesize();  // Linux before 5.11.
  for (int descriptor = first; descriptor < end; ++descriptor) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

bool signal_when_orphaned(int number) { return prctl(PR_SET_PDEATHSIG, number) == 0; }

// Most replies then fit in one write. It is also the most that Linux grants by default.
void enlarge_pipe(Handle pipe) { fcntl(pipe, F_SETPIPE_SZ, 1 << 20); }

void adapt_process() {
#ifdef STATIC_GLIBC
  // The modules that the machine's nsswitch.conf names belong to another glibc, and would crash this one.
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "initgroups", "services"}) __nss_configure_lookup(database, "files");
  // Likewise, its openssl.cnf may ask for providers that this OpenSSL cannot load.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
#endif
#ifdef __GLIBC__
  // Left to itself, its malloc lets each thread keep the largest blocks that it ever freed.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void check_for_leaks() {
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
}

std::filesystem::path program_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path TemporaryFolder::plain_path() const { return "/proc/self/fd/" + std::to_string(folder_.get()); }

void detect_dead_link(Handle socket) {
  const auto set = [&](int level, int option, int value) { setsockopt(socket, level, option, &value, sizeof value); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 5000);
}

// Where inotify is not to be had, these calls fail and the quiet time alone decides.
void FileWatch::follow_writer() {
  if (writes_.get() == no_handle) writes_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const int file = inotify_add_watch(writes_.get(), path_.c_str(), IN_MODIFY | IN_CLOSE_WRITE);
  if (file != watched_file_) {
    inotify_rm_watch(writes_.get(), std::exchange(watched_file_, file));
    has_writer_ = false;
  }
  inotify_event event = {};  // Those of a file carry no name, so each is of this size.
  while (read(writes_.get(), &event, sizeof event) > 0) {
    if (event.wd == watched_file_) has_writer_ = (event.mask & IN_MODIFY) != 0;
  }
}

}  // namespace os
