#include "connect/server/rpc.h"

#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <openssl/crypto.h>

#include <thread>

#include "connect/server/rpc_status.h"
#include "core/error.h"
#include "core/mutex.h"

namespace lochan::connect {
namespace {

constexpr std::string_view kService = "/spark.connect.SparkConnectService/";
constexpr int kMaxCalls = 1024;
// A client follows an error with further calls, and would retry them for ten minutes if the server
// had gone. So a stop that interrupts calls waits for a pause in them, though not for long.
constexpr std::chrono::milliseconds kPause{500};
constexpr std::chrono::seconds kLongestGrace{5};

// Those that a client reaches under the name "localhost", the only one that it sends a token to
// without TLS.
bool IsLoopback(const std::string& host) {
  return host == "localhost" || host == "127.0.0.1" || host == "::1";
}

ClientKind KindOf(const grpc::GenericCallbackServerContext& context) {
  const auto agent = context.client_metadata().find("user-agent");
  const bool is_jvm = agent != context.client_metadata().end() &&
                      agent->second.find("grpc-java") != grpc::string_ref::npos;
  return is_jvm ? ClientKind::kJvm : ClientKind::kOther;
}

// Turns gRPC's callbacks into calls that wait. It deletes itself some time after Finish.
class BlockingCall final : public grpc::ServerGenericBidiReactor, public Rpc {
 public:
  BlockingCall(std::string_view method, ClientKind client) : method_(method), client_(client) {}

  ClientKind client() const { return client_; }
  std::string_view method() const override { return method_; }
  std::stop_token hung_up() const override { return hang_up_.get_token(); }

  bool Read(google::protobuf::Message& message) override {
    grpc::ByteBuffer buffer;
    grpc::Slice bytes;
    StartRead(&buffer);
    if (!Await() || !buffer.DumpToSingleSlice(&bytes).ok()) return false;
    ParseMessage({reinterpret_cast<const char*>(bytes.begin()), bytes.size()}, message);
    return true;
  }

  bool Write(std::string_view serialized) override {
    const grpc::Slice bytes(serialized.data(), serialized.size());
    const grpc::ByteBuffer buffer(&bytes, 1);
    StartWrite(&buffer);
    return Await();
  }

 private:
  bool Await() {
    const MutexLock lock(mutex_);
    while (!step_succeeded_) step_ended_.Wait(mutex_);
    return *std::exchange(step_succeeded_, std::nullopt);
  }

  void EndStep(bool succeeded) {
    const MutexLock lock(mutex_);
    step_succeeded_ = succeeded;
    step_ended_.NotifyOne();
  }

  void OnReadDone(bool ok) override { EndStep(ok); }
  void OnWriteDone(bool ok) override { EndStep(ok); }
  void OnCancel() override { hang_up_.request_stop(); }
  void OnDone() override { delete this; }

  const std::string method_;
  const ClientKind client_;
  std::stop_source hang_up_;
  Mutex mutex_;
  ConditionVariable step_ended_;
  std::optional<bool> step_succeeded_ GUARDED_BY(mutex_);  // Empty until the step ends.
};

}  // namespace

class RpcServer::Listener final : public grpc::CallbackGenericService {
 public:
  Listener(const ListenOptions& options, std::function<void(Rpc&)> serve)
      : authorization_("Bearer " + options.token), serve_(std::move(serve)) {
    auto credentials = grpc::InsecureServerCredentials();
    if (options.tls) {
      grpc::SslServerCredentialsOptions tls;
      tls.pem_key_cert_pairs = {{options.tls->private_key, options.tls->certificate_chain}};
      credentials = grpc::SslServerCredentials(tls);
    } else if (!IsLoopback(options.host)) {
      Fail("SERVER_NEEDS_TLS",
           "Whoever reaches the server can run Python code in it, so it listens on {} only with "
           "TLS. Give --tls-cert and --tls-key, or leave out --host.",
           options.host);
    }
    const bool is_ipv6 = options.host.find(':') != std::string::npos;
    const std::string address =
        fmt::format("{}:{}", is_ipv6 ? "[" + options.host + "]" : options.host, options.port);
    grpc::ServerBuilder builder;
    builder.AddListeningPort(address, credentials, &port_);
    if (options.tls) {
      builder.AddListeningPort("localhost:0", grpc::InsecureServerCredentials(), &local_port_);
    }
    // Otherwise a client that pings during a long query would be cut off.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    // Otherwise a second server would share the port, and get some of our clients' tokens.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.RegisterCallbackGenericService(this);
    server_ = builder.BuildAndStart();
    if (!server_ || port_ == 0) {
      Fail("SERVER_CANNOT_LISTEN",
           "Cannot listen on {}{}. If another program has the port, choose one with --port; 0 "
           "picks a free one.",
           address, options.tls ? " with that certificate and key" : "");
    }
  }

  ~Listener() override {
    AwaitPause();
    server_->Shutdown(std::chrono::system_clock::now());
    server_->Wait();
  }

  void ForgetFailures() {
    const MutexLock lock(mutex_);
    last_failure_ = {};
  }

  int port() const { return port_; }
  int local_port() const { return local_port_ != 0 ? local_port_ : port_; }

 private:
  void AwaitPause() {
    const auto deadline = std::chrono::steady_clock::now() + kLongestGrace;
    const MutexLock lock(mutex_);
    for (auto now = deadline - kLongestGrace; now < deadline;
         now = std::chrono::steady_clock::now()) {
      if (calls_ == 0 && now > last_failure_ + kPause) return;
      call_ended_.WaitFor(mutex_, kPause);
    }
  }

  bool StartThread(BlockingCall& call) {
    const MutexLock lock(mutex_);
    if (calls_ == kMaxCalls) return false;
    try {
      std::thread([this, &call] { Serve(call); }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++calls_;
    return true;
  }

  bool HasToken(const grpc::GenericCallbackServerContext& context) const {
    const auto given = context.client_metadata().find("authorization");
    return given != context.client_metadata().end() &&
           given->second.size() == authorization_.size() &&
           CRYPTO_memcmp(given->second.data(), authorization_.data(), authorization_.size()) == 0;
  }

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const std::string_view path = context->method();
    auto* call = new BlockingCall(path.substr(path.rfind('/') + 1), KindOf(*context));
    if (!HasToken(*context)) {
      call->Finish({grpc::StatusCode::UNAUTHENTICATED,
                    "The token is missing or wrong. Connect to the whole URL that `lochan serve` "
                    "printed."});
    } else if (!path.starts_with(kService)) {
      call->Finish({grpc::StatusCode::UNIMPLEMENTED, "This server speaks only Spark Connect."});
    } else if (!StartThread(*call)) {
      // Clients try again after this status.
      call->Finish({grpc::StatusCode::UNAVAILABLE, "The server has too many calls at once."});
    }
    return call;
  }

  void Serve(BlockingCall& call) {
    grpc::Status status;
    try {
      if (call.method() != "FetchErrorDetails") {
        serve_(call);
      } else if (proto::FetchErrorDetailsRequest request; call.Read(request)) {
        call.Write(failures_.Fetch(request, call.client()).SerializeAsString());
      }
    } catch (...) {
      status = failures_.ToStatus(std::current_exception(), call.client());
    }
    {
      const MutexLock lock(mutex_);
      --calls_;
      if (!status.ok()) last_failure_ = std::chrono::steady_clock::now();
      call_ended_.NotifyAll();
    }
    // Shutdown waits for this, so nothing of ours may be touched afterwards.
    call.Finish(status);
  }

  const std::string authorization_;
  const std::function<void(Rpc&)> serve_;
  FailureReports failures_;
  Mutex mutex_;
  ConditionVariable call_ended_;
  int calls_ GUARDED_BY(mutex_) = 0;
  std::chrono::steady_clock::time_point last_failure_ GUARDED_BY(mutex_);
  int port_ = 0;
  int local_port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

RpcServer::RpcServer(const ListenOptions& options, std::function<void(Rpc&)> serve)
    : listener_(std::make_unique<Listener>(options, std::move(serve))) {}

RpcServer::~RpcServer() = default;

void RpcServer::ForgetFailures() { listener_->ForgetFailures(); }

int RpcServer::port() const { return listener_->port(); }

int RpcServer::local_port() const { return listener_->local_port(); }

}  // namespace lochan::connect
