#include "connect/python/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "storage/child_process.h"

namespace lochan::connect {
namespace {

constexpr std::pair<const char*, const char*> kModules[] = {
#include <worker_modules.inc>
};

// start.py has these numbers too.
constexpr int kWorkerSocket = 3;
constexpr int kWorkerLifeline = 4;
constexpr const char* kBootstrap =
    "import json; setup = json.loads(open(3, 'rb', closefd=False).readline()); "
    "exec(setup['modules']['start']); start(setup)";

constexpr int kWatchMillis = 50;
constexpr size_t kHeaderBytes = 1 + sizeof(uint64_t);
constexpr size_t kReadBytes = size_t{1} << 20;

[[noreturn]] void FailToStart(const std::string& python, int error) {
  Fail("PYTHON_WORKER_EXITED", "Cannot start {}, which is to run Python functions: {}. {}",
       QuoteString(python), std::generic_category().message(error),
       "Name a Python that has PySpark with --python.");
}

std::vector<std::string> EnvironmentWithoutToken(std::string_view url) {
  constexpr std::string_view kKey = ";token=";
  std::string_view parameter = url.substr(std::min(url.find(kKey), url.size()));
  parameter = parameter.substr(0, parameter.find(';', 1));
  const std::string_view token = parameter.substr(std::min(kKey.size(), parameter.size()));
  std::vector<std::string> kept;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::string_view value = text.substr(text.find('=') + 1);
    if (token.empty() || (value != token && value.find(parameter) == std::string_view::npos)) {
      kept.emplace_back(text);
    }
  }
  return kept;
}

std::string Setup(std::optional<std::chrono::seconds> idle_limit) {
  Json modules = Json::Object();
  for (const auto& [name, text] : kModules) modules.Set(name, Json::String(text));
  const Json idle = idle_limit ? Json::Int(idle_limit->count()) : Json();
  return Json::Object({{"modules", std::move(modules)}, {"idle_seconds", idle}}).Dump() + '\n';
}

}  // namespace

PythonWorker::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

PythonWorker::PythonWorker(const ServerFacts& server,
                           std::optional<std::chrono::seconds> idle_limit, const Watch& watch)
    : python_(server.python) {
  Spawn(server.url);
  try {
    Write(Setup(idle_limit), watch);
    version_ = Receive(watch).payload;
  } catch (...) {
    End();
    throw;
  }
}

void PythonWorker::Spawn(const std::string& url) {
  Descriptor their_socket;
  Descriptor their_lifeline;
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) FailToStart(python_, errno);
  socket_.number = ends[0];
  their_socket.number = ends[1];
  if (pipe2(ends, O_CLOEXEC) != 0) FailToStart(python_, errno);
  their_lifeline.number = ends[0];
  lifeline_.number = ends[1];

  // The server has long had more descriptors than these, so neither overwrites the other. In a
  // group of its own, the worker can be killed with its children, and Ctrl-C does not reach it.
  const int error = storage::StartChild(
      {.arguments = {python_, "-u", "-c", kBootstrap},
       .environment = EnvironmentWithoutToken(url),
       .descriptors = {{their_socket.number, kWorkerSocket},
                       {their_lifeline.number, kWorkerLifeline}},
       .reads_input = false,
       .flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP},
      pid_);
  if (error != 0) FailToStart(python_, error);
}

void PythonWorker::RequireVersion(const std::string& version) const {
  if (version == version_) return;
  Fail("PYTHON_VERSION_MISMATCH",
       "The function comes from Python {0}, but the server runs functions in Python {1} ({2}). "
       "Start the server with --python and the path of a Python {0} that has PySpark.",
       MakeValidUtf8(version), version_, python_);
}

void PythonWorker::Send(WorkerTag tag, std::string_view payload, const Watch& watch) {
  // Until the message is whole, the worker is of no use to anyone else.
  const bool will_be_in_request = std::exchange(is_in_request_, true) || tag == WorkerTag::kRun;
  std::string header(kHeaderBytes, static_cast<char>(tag));
  const uint64_t size = payload.size();
  std::memcpy(&header[1], &size, sizeof(size));
  Write(header, watch);
  Write(payload, watch);
  is_in_request_ = will_be_in_request;
}

PythonWorker::Message PythonWorker::Receive(const Watch& watch) {
  watch();
  const std::string header = Read(kHeaderBytes, watch);
  uint64_t size = 0;
  std::memcpy(&size, &header[1], sizeof(size));
  Message message{static_cast<WorkerTag>(header[0]), Read(size, watch)};
  switch (message.tag) {
    case WorkerTag::kNext:
    case WorkerTag::kBytes: return message;
    case WorkerTag::kHello:
    case WorkerTag::kEnd: is_in_request_ = false; return message;
    case WorkerTag::kRaised:
      is_in_request_ = false;
      Fail("PYTHON_EXCEPTION", "A Python function failed.\n{}\n", MakeValidUtf8(message.payload));
    case WorkerTag::kMissing:
      Fail("PYTHON_WORKER_EXITED",
           "{} cannot run Python functions: {}. Install pyspark-client for it, or name another "
           "Python with --python.",
           QuoteString(python_), MakeValidUtf8(message.payload));
    default: FailExited();
  }
}

bool PythonWorker::IsReady() const { return !is_in_request_ && !HasExited(); }

void PythonWorker::Write(std::string_view bytes, const Watch& watch) {
  while (!bytes.empty()) {
    const ssize_t count =
        send(socket_.number, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN || errno == EINTR) {
      Await(POLLOUT, watch);
    } else {
      FailExited();
    }
  }
}

std::string PythonWorker::Read(size_t size, const Watch& watch) {
  std::string bytes;
  for (size_t done = 0; done < size;) {
    // It grows as the bytes arrive, so that a wrong length reserves nothing.
    if (done == bytes.size()) bytes.resize(done + std::min(size - done, kReadBytes));
    const ssize_t count = recv(socket_.number, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
    if (count > 0) {
      done += count;
    } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      Await(POLLIN, watch);
    } else {
      FailExited();
    }
  }
  return bytes;
}

void PythonWorker::Await(short event, const Watch& watch) {
  pollfd socket{socket_.number, event, 0};
  watch();
  // The socket stays open if the worker has forked, so its death has to be looked for.
  if (poll(&socket, 1, kWatchMillis) == 0 && HasExited()) FailExited();
}

bool PythonWorker::HasExited() const {
  siginfo_t exited{};
  return pid_ == 0 || waitid(P_PID, pid_, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         exited.si_pid != 0;
}

int PythonWorker::End() {
  int status = 0;
  if (pid_ == 0) return status;
  // The process is not yet reaped, so its number cannot have gone to another.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

void PythonWorker::FailExited() {
  // An interpreter closes its socket a little before it exits, and its own status says more.
  constexpr int kLastWaits = 10;
  for (int i = 0; i < kLastWaits && !HasExited(); ++i) poll(nullptr, 0, kWatchMillis);
  const int status = End();
  const std::string cause = WIFSIGNALED(status)
                                ? fmt::format("was ended by signal {}", WTERMSIG(status))
                                : fmt::format("exited with status {}", WEXITSTATUS(status));
  Fail("PYTHON_WORKER_EXITED", "The process that runs Python functions ({}) {}. {}", python_, cause,
       version_.empty() ? "Name a Python that has PySpark with --python."
                        : "It may have crashed or run out of memory: see the server's stderr.");
}

}  // namespace lochan::connect
