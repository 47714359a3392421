#include "api/pipeline_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "api/interpreter.h"
#include "api/pipeline_messages.h"
#include "core/error.h"
#include "core/text.h"
#include "session/classed_errors.h"
#include "storage/child_process.h"
#include "storage/own_folder.h"
#include "storage/path_map.h"

namespace lochan::api {
namespace {

// The child has the socket as its standard input.
constexpr int kParentSocket = STDIN_FILENO;
constexpr int kWatchMillis = 20;

class JsonLines {
 public:
  explicit JsonLines(int socket) : socket_(socket) {}

  // If the other side has gone, the next Receive says so.
  void Send(const std::string& key, Json value = Json::Bool(true)) const {
    const std::string line = Json::Object({{key, std::move(value)}}).Dump() + '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t count = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return;
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  // Empty once the other side has gone. `watch` is called often meanwhile.
  std::optional<Json> Receive(const std::function<void()>& watch) {
    for (size_t searched = 0; received_.find('\n', searched) == received_.npos;) {
      searched = received_.size();
      watch();
      pollfd waited{socket_, POLLIN, 0};
      if (poll(&waited, 1, kWatchMillis) <= 0) continue;
      std::array<char, 1 << 16> buffer;
      const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
      if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
      received_.append(buffer.data(), std::max<ssize_t>(count, 0));
    }
    const size_t end = received_.find('\n');
    std::optional<Json> message = Json::Parse(std::string_view(received_).substr(0, end));
    received_.erase(0, end + 1);
    return message;
  }

 private:
  const int socket_;
  std::string received_;
};

std::vector<std::string> EnvironmentFor(const session::Session& session,
                                        const PipelineOptions& options) {
  std::map<std::string, std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const size_t equals = text.find('=');
    variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  // A set of names must give its columns in the same order in each run.
  variables.emplace("PYTHONHASHSEED", "0");
  variables[storage::kMountsVariable] = session.database().paths()->Exported();
  // Python functions can then open /Volumes and mounts, as the sources can.
  variables["LOCHAN_FILE_HOOKS"] = session.warehouse();
  if (!options.python_paths.empty()) variables["PYTHONPATH"] = Join(options.python_paths, ":");
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables) environment.push_back(name + "=" + value);
  return environment;
}

class ChildProcess {
 public:
  explicit ChildProcess(std::vector<std::string> environment) {
    const std::filesystem::path beside = storage::OwnFolder() / "lochan-serve";
    const std::string program = std::filesystem::exists(beside)
                                    ? beside
                                    : storage::OwnFolder().parent_path() / "bin/lochan-serve";
    const auto fail = [&](int error) {
      Fail("SERVER_UNAVAILABLE", "Cannot start {}, which runs Python sources: {}.", program,
           std::generic_category().message(error));
    };
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(errno);
    // In a session of its own, it is not reached by Ctrl-C, which the parent passes on in good
    // order.
    const int error =
        storage::StartChild({.arguments = {program, std::string(kPipelineProcessArgument)},
                             .environment = std::move(environment),
                             .descriptors = {{ends[1], kParentSocket}},
                             .flags = POSIX_SPAWN_SETSID},
                            pid_);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    fail(error);
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  ~ChildProcess() {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  int socket() const { return socket_; }

 private:
  pid_t pid_ = 0;
  int socket_ = -1;
};

Json Opening(const session::Session& session, const std::map<std::string, std::string>& settings,
             const PipelineRequest& request) {
  const engine::EngineOptions& engine = session.engine().options();
  return Json::Object(
      {{"warehouse", PackText(session.warehouse())},
       {"threads", engine.threads ? Json::Int(*engine.threads) : Json()},
       {"memory_limit", engine.memory_limit_bytes
                            ? Json::String(fmt::format("{}b", *engine.memory_limit_bytes))
                            : Json()},
       {"settings", PackMap(settings)},
       {"request", PackRequest(request)}});
}

// What the child shares with the thread that listens to its parent, which outlives all else.
struct ParentsWishes {
  std::atomic<bool> stop = false;
  std::stop_source cancel;
};

PipelineReply Work(const Json& opening, const JsonLines& parent, ParentsWishes& wishes,
                   const StartPython& start_python) {
  ConnectionOptions connection{.memory_limit = opening["memory_limit"].AsString(),
                               .settings = UnpackMap(opening["settings"])};
  if (const auto threads = opening["threads"].AsInt())
    connection.threads = static_cast<int>(*threads);
  Interpreter interpreter(UnpackText(opening["warehouse"]), connection);
  PipelineRequest request = UnpackRequest(opening["request"]);
  request.options.until = [&] { return wishes.stop.load(); };
  const auto notice = [&](const std::string& text) { parent.Send("notice", PackText(text)); };
  const PipelineListener listener{
      notice, [&] { parent.Send("started"); },
      [&](const std::vector<PipelineFault>& faults, const std::string& line) {
        parent.Send("progress",
                    Json::Object({{"faults", PackFaults(faults)}, {"line", PackText(line)}}));
      }};
  // A cancel counts only once the work has begun, which it has when Python is started.
  std::optional<std::stop_callback<std::function<void()>>> on_cancel;
  const auto start = [&](const session::Session& session, const std::string& python,
                         bool may_write) {
    on_cancel.emplace(wishes.cancel.get_token(), [&] { interpreter.Interrupt(); });
    return start_python(session, python, may_write);
  };
  PipelineReply reply =
      WorkOnPipeline(interpreter, LoadPipeline(interpreter, request), request, listener, start);
  for (const std::string& text : interpreter.TakeNotices()) parent.Send("aside", PackText(text));
  return reply;
}

}  // namespace

PipelineReply WorkInAnotherProcess(const session::Session& session,
                                   const std::map<std::string, std::string>& settings,
                                   const PipelineRequest& request,
                                   const PipelineListener& listener) {
  const ChildProcess process(EnvironmentFor(session, request.options));
  JsonLines child(process.socket());
  child.Send("opening", Opening(session, settings, request));
  bool has_stopped = false;
  bool has_canceled = false;
  const auto watch = [&] {
    const auto& until = request.options.until;
    if (!has_stopped && until && until()) {
      has_stopped = true;
      child.Send("stop");
    }
    if (session.activity().canceled() && !std::exchange(has_canceled, true)) child.Send("cancel");
  };
  while (const std::optional<Json> message = child.Receive(watch)) {
    const auto& [key, value] = message->members().at(0);
    if (key == "reply") return UnpackReply(value);
    if (key == "error") throw Error(UnpackFaults(value).at(0).error);
    if (key == "notice") listener.notice(UnpackText(value));
    if (key == "aside") session.activity().Notify(UnpackText(value));
    if (key == "started") listener.started();
    if (key == "progress")
      listener.progress(UnpackFaults(value["faults"]), UnpackText(value["line"]));
  }
  Fail("SERVER_UNAVAILABLE",
       "The process that ran the pipeline has ended, perhaps for lack of memory. What it had "
       "committed stands, and the next run goes on from there.");
}

void WorkForParent(const StartPython& start_python) {
  const auto parent = std::make_shared<JsonLines>(kParentSocket);
  const auto wishes = std::make_shared<ParentsWishes>();
  const std::optional<Json> first = parent->Receive([] {});
  if (!first) return;
  std::thread([parent, wishes] {
    while (const std::optional<Json> message = parent->Receive([] {})) {
      wishes->stop = true;
      if (message->Find("cancel") != nullptr) wishes->cancel.request_stop();
    }
    // To the tables this is a kill, which they are safe from.
    _exit(EXIT_SUCCESS);
  }).detach();
  try {
    parent->Send("reply", PackReply(session::WithClassedErrors([&] {
                   return Work((*first)["opening"], *parent, *wishes, start_python);
                 })));
  } catch (const Error& error) {
    parent->Send("error", PackFaults({{"", error}}));
  }
}

}  // namespace lochan::api
