#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "connect/protocol.h"

// The transport. Only rpc.cc and rpc_status.cc know gRPC.
namespace lochan::connect {

// One call from a client, which one thread serves from its start to its end.
class Rpc {
 public:
  virtual ~Rpc() = default;

  // Without the service's name: "ExecutePlan".
  virtual std::string_view method() const = 0;
  // False once the client has no more to send.
  virtual bool Read(google::protobuf::Message& message) = 0;
  // Waits while the client is behind. False if it has gone.
  virtual bool Write(std::string_view serialized) = 0;
  // Stops when the client hangs up, or the server does.
  virtual std::stop_token hung_up() const = 0;
};

struct TlsIdentity {
  std::string certificate_chain;  // PEM text, as the key is.
  std::string private_key;
};

struct ListenOptions {
  std::string host;
  int port = 0;  // Zero picks a free one.
  std::string token;
  std::optional<TlsIdentity> tls = std::nullopt;
};

// Serves each call on a thread of its own. A call without the token is turned away before any of
// its bytes are parsed. What `serve` throws becomes the call's status, as Spark would report it.
// It answers FetchErrorDetails itself.
class RpcServer {
 public:
  // Refuses a host other than loopback without TLS.
  RpcServer(const ListenOptions& options, std::function<void(Rpc&)> serve);
  // Gives calls that are under way a moment to end, hangs up on the rest, and waits for them.
  ~RpcServer();

  // Says that no client is left to follow up the calls that have failed so far.
  void ForgetFailures();

  int port() const;
  // On loopback and without TLS, for our own workers. Without TLS it is the only port.
  int local_port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace lochan::connect
