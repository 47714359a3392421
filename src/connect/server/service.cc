#include "connect/server/service.h"

#include <zlib.h>

#include "connect/analyze.h"
#include "connect/artifacts.h"
#include "connect/config.h"
#include "connect/execute.h"
#include "connect/plan_compression.h"
#include "connect/python/worker_pool.h"
#include "core/error.h"
#include "core/ids.h"

namespace lochan::connect {
namespace {

constexpr size_t kMaxArtifactBytes = size_t{2} << 30;

template <typename Message>
std::shared_ptr<Message> Read(Rpc& rpc) {
  auto message = std::make_shared<Message>();
  if (!rpc.Read(*message)) Fail("INVALID_CONNECT_MESSAGE", "The call has no request.");
  return message;
}

template <typename Message>
OpenSessions::Key KeyOf(const Message& request) {
  return {request.user_context().user_id(), request.session_id()};
}

template <typename Message>
std::shared_ptr<OpenSession> Use(OpenSessions& sessions, const Message& request) {
  return sessions.Use(KeyOf(request), request.client_observed_server_side_session_id());
}

template <typename Message>
void Reply(Rpc& rpc, OpenSession& session, Message response) {
  response.set_session_id(session.client().id());
  response.set_server_side_session_id(session.server_side_id());
  rpc.Write(response.SerializeAsString());
}

void ServeExecutePlan(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ExecutePlanRequest>(rpc);
  const auto session = Use(sessions, *request);
  Decompress(*request->mutable_plan());
  const std::string id =
      request->has_operation_id() ? request->operation_id() : SystemIds()->NewUuid();
  // The session outlives the plan, whose thread it waits for.
  const auto body = [request, &client = session->client()](Responder& responder) {
    Request context(client, responder.interrupted());
    context.declares_pipeline =
        std::ranges::any_of(request->user_context().extensions(), [](const auto& extension) {
          return extension.template Is<proto::PipelineAnalysisContext>();
        });
    ExecutePlan(request->plan(), context, responder);
  };
  const auto plan = session->Start(id, {request->tags().begin(), request->tags().end()}, body);
  const bool can_reattach = std::ranges::any_of(request->request_options(), [](const auto& option) {
    return option.reattach_options().reattachable();
  });
  try {
    plan->Stream(rpc, "");
  } catch (...) {
    if (!can_reattach) session->Release(id);
    throw;
  }
  if (!can_reattach) session->Release(id);
}

void ServeReattachExecute(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ReattachExecuteRequest>(rpc);
  // A new session would not know the plan, and the client would send it a second time.
  if (!sessions.Find(KeyOf(*request))) {
    Fail("INVALID_HANDLE.SESSION_CLOSED",
         "The session has ended, or belongs to an earlier server. If the operation was a write, "
         "look at the table's history before you run it again.");
  }
  const auto session = Use(sessions, *request);
  session->Get(request->operation_id())->Stream(rpc, request->last_response_id());
}

void ServeReleaseExecute(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ReleaseExecuteRequest>(rpc);
  proto::ReleaseExecuteResponse response;
  response.set_session_id(request->session_id());
  // Clients release in the background, often after they have stopped the session.
  if (const auto session = sessions.Find(KeyOf(*request))) {
    response.set_server_side_session_id(session->server_side_id());
    if (request->has_release_all()) {
      session->Release(request->operation_id());
    } else if (const auto plan = session->Find(request->operation_id())) {
      plan->ReleaseUntil(request->release_until().response_id());
    }
  }
  rpc.Write(response.SerializeAsString());
}

void ServeAnalyzePlan(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::AnalyzePlanRequest>(rpc);
  const auto session = Use(sessions, *request);
  Decompress(*request);
  Request context(session->client(), rpc.hung_up());
  Reply(rpc, *session, AnalyzePlan(*request, context));
}

void ServeConfig(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ConfigRequest>(rpc);
  const auto session = Use(sessions, *request);
  Reply(rpc, *session, Configure(request->operation(), session->client()));
}

void ServeInterrupt(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::InterruptRequest>(rpc);
  const auto session = Use(sessions, *request);
  proto::InterruptResponse response;
  for (const auto& [id, plan] : session->plans()) {
    const bool is_meant =
        request->interrupt_type() == proto::InterruptRequest::INTERRUPT_TYPE_ALL ||
        id == request->operation_id() ||
        (request->has_operation_tag() &&
         std::ranges::count(plan->tags(), request->operation_tag()) > 0);
    if (is_meant && plan->Interrupt()) response.add_interrupted_ids(id);
  }
  Reply(rpc, *session, std::move(response));
}

void ServeGetStatus(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::GetStatusRequest>(rpc);
  const auto session = Use(sessions, *request);
  const auto plans = session->plans();
  proto::GetStatusResponse response;
  const auto add = [&](const std::string& id) {
    auto& status = *response.add_operation_statuses();
    status.set_operation_id(id);
    status.set_state(plans.contains(id) ? plans.at(id)->state() : status.OPERATION_STATE_UNKNOWN);
  };
  for (const std::string& id : request->operation_status().operation_ids()) add(id);
  if (request->has_operation_status() && response.operation_statuses().empty()) {
    for (const auto& [id, plan] : plans) add(id);
  }
  Reply(rpc, *session, std::move(response));
}

void ServeAddArtifacts(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::AddArtifactsRequest>(rpc);
  const auto session = Use(sessions, *request);
  proto::AddArtifactsResponse response;
  std::string name;
  std::string bytes;
  int64_t chunks_left = 0;
  const auto append = [&](const proto::AddArtifactsRequest::ArtifactChunk& chunk) {
    const auto* data = reinterpret_cast<const Bytef*>(chunk.data().data());
    if (chunks_left <= 0 ||
        static_cast<int64_t>(crc32_z(0, data, chunk.data().size())) != chunk.crc()) {
      Fail("INVALID_CONNECT_MESSAGE", "The artifact {} arrived damaged. Send it again.", name);
    }
    if (bytes.size() + chunk.data().size() > kMaxArtifactBytes) {
      Fail("SERVER_LIMIT_EXCEEDED",
           "An upload can have {} GiB. Write the data to a file, and read that.",
           kMaxArtifactBytes >> 30);
    }
    bytes += chunk.data();
    --chunks_left;
    if (chunks_left > 0) return;
    if (name.starts_with("pyfiles/")) {
      WorkerPool::Of(session->client())
          ->AddFile(name.substr(name.rfind('/') + 1), std::exchange(bytes, {}));
    } else {
      session->client().Part<Artifacts>().Add(name, std::exchange(bytes, {}));
    }
    auto& summary = *response.add_artifacts();
    summary.set_name(name);
    summary.set_is_crc_successful(true);
  };
  const auto begin = [&](const std::string& artifact, int64_t chunks) {
    if (!artifact.starts_with("cache/") && !artifact.starts_with("pyfiles/")) {
      Unsupported("spark.addArtifact without pyfile=True");
    }
    name = artifact;
    chunks_left = chunks;
    bytes.clear();
  };
  do {
    for (const auto& artifact : request->batch().artifacts()) {
      begin(artifact.name(), 1);
      append(artifact.data());
    }
    if (request->has_begin_chunk()) {
      begin(request->begin_chunk().name(), request->begin_chunk().num_chunks());
      append(request->begin_chunk().initial_chunk());
    }
    if (request->has_chunk()) append(request->chunk());
  } while (rpc.Read(*request));
  if (chunks_left > 0) Fail("INVALID_CONNECT_MESSAGE", "The artifact {} is incomplete.", name);
  Reply(rpc, *session, std::move(response));
}

void ServeArtifactStatus(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ArtifactStatusesRequest>(rpc);
  const auto session = Use(sessions, *request);
  const Artifacts& artifacts = session->client().Part<Artifacts>();
  proto::ArtifactStatusesResponse response;
  for (const std::string& name : request->names()) {
    (*response.mutable_statuses())[name].set_exists(artifacts.Find(name) != nullptr);
  }
  Reply(rpc, *session, std::move(response));
}

void ServeCloneSession(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::CloneSessionRequest>(rpc);
  const auto session = Use(sessions, *request);
  const std::string id =
      request->has_new_session_id() ? request->new_session_id() : SystemIds()->NewUuid();
  const auto clone = sessions.Clone(*session, {request->user_context().user_id(), id});
  proto::CloneSessionResponse response;
  response.set_new_session_id(id);
  response.set_new_server_side_session_id(clone->server_side_id());
  Reply(rpc, *session, std::move(response));
}

void ServeReleaseSession(Rpc& rpc, OpenSessions& sessions) {
  const auto request = Read<proto::ReleaseSessionRequest>(rpc);
  proto::ReleaseSessionResponse response;
  response.set_session_id(request->session_id());
  if (const auto session = sessions.Find(KeyOf(*request))) {
    response.set_server_side_session_id(session->server_side_id());
  }
  sessions.Close(KeyOf(*request));
  rpc.Write(response.SerializeAsString());
}

}  // namespace

void ServeCall(Rpc& rpc, OpenSessions& sessions) {
  static const std::map<std::string_view, void (*)(Rpc&, OpenSessions&)> kMethods = {
      {"AddArtifacts", ServeAddArtifacts},
      {"AnalyzePlan", ServeAnalyzePlan},
      {"ArtifactStatus", ServeArtifactStatus},
      {"CloneSession", ServeCloneSession},
      {"Config", ServeConfig},
      {"ExecutePlan", ServeExecutePlan},
      {"GetStatus", ServeGetStatus},
      {"Interrupt", ServeInterrupt},
      {"ReattachExecute", ServeReattachExecute},
      {"ReleaseExecute", ServeReleaseExecute},
      {"ReleaseSession", ServeReleaseSession},
  };
  const auto method = kMethods.find(rpc.method());
  if (method == kMethods.end()) Unsupported(fmt::format("Spark Connect's call {}", rpc.method()));
  method->second(rpc, sessions);
}

}  // namespace lochan::connect
