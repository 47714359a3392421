#include "connect/server/server.h"

#include <unistd.h>

#include <latch>

#include "commands/open_database.h"
#include "connect/server/service.h"
#include "core/error.h"
#include "core/ids.h"

namespace lochan::connect {
namespace {

using std::chrono::steady_clock;

// How long a plan waits for a client that has lost its connection.
constexpr std::chrono::minutes kReattachWindow{5};

ListenOptions ListenOptionsOf(const ServerOptions& options) {
  ListenOptions listen{options.host, options.port, options.token};
  if (listen.token.empty()) {
    for (int i = 0; i < 4; ++i) listen.token += fmt::format("{:016x}", SystemIds()->NextRandom());
  }
  if (!std::ranges::all_of(listen.token, [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("-._~").find(c) != std::string_view::npos;
      })) {
    Fail("INVALID_SERVER_OPTION",
         "The token is part of a URL, so it may hold only letters, digits and the signs - . _ ~");
  }
  if (options.uses_tls) {
    listen.tls = TlsIdentity{options.tls_certificate_chain, options.tls_private_key};
  }
  return listen;
}

// A name under which other machines can reach the server.
std::string PublicHost(const std::string& host) {
  if (host != "0.0.0.0" && host != "::")
    return host.find(':') == host.npos ? host : "[" + host + "]";
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace

struct Server::Parts {
  explicit Parts(const ServerOptions& options)
      : listen(ListenOptionsOf(options)),
        idle_timeout(options.idle_timeout),
        facts{.python = options.python},
        sessions(options.database ? options.database
                                  : commands::OpenDatabase(options.warehouse, options.connection),
                 options.connection.settings, facts, options.notices),
        rpc(listen, [this](Rpc& call) {
          has_url.wait();
          ServeCall(call, sessions);
        }) {
    // A client sends a token without TLS only to a host that is spelled "localhost".
    facts.url = fmt::format("sc://localhost:{}/;token={}", rpc.local_port(), listen.token);
    url = listen.tls ? fmt::format("sc://{}:{}/;token={};use_ssl=true", PublicHost(listen.host),
                                   rpc.port(), listen.token)
                     : facts.url;
    has_url.count_down();
  }

  const ListenOptions listen;
  const steady_clock::duration idle_timeout;
  ServerFacts facts;
  std::string url;
  std::latch has_url{1};
  OpenSessions sessions;
  RpcServer rpc;
};

Server::Server(const ServerOptions& options) : parts_(std::make_unique<Parts>(options)) {}

Server::~Server() {
  if (parts_->sessions.IsEmpty()) parts_->rpc.ForgetFailures();
  parts_->sessions.Stop();
}

void Server::Tidy() {
  const steady_clock::time_point now = steady_clock::now();
  parts_->sessions.Expire(
      now - parts_->idle_timeout,
      now - std::min<steady_clock::duration>(kReattachWindow, parts_->idle_timeout));
}

std::shared_ptr<ClientSession> Server::OpenSession(const std::string& user_id,
                                                   const std::string& id) {
  const auto session = parts_->sessions.Use({user_id, id}, "");
  return {session, &session->client()};
}

const std::string& Server::url() const { return parts_->url; }

}  // namespace lochan::connect
