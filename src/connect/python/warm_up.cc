#include "connect/python/warm_up.h"

#include "connect/python/worker_pool.h"
#include "core/error.h"

namespace lochan::connect {

void WarmUpWorker(ClientSession& client, std::string_view python_version) {
  const std::shared_ptr<WorkerPool> workers = WorkerPool::Of(client);
  const int64_t id = workers->NewId();
  const std::string details = fmt::format(R"({{"id": {}, "warms_up": true}})", id);
  try {
    // A definition is not answered, so the worker is idle at once, and later requests queue.
    workers->Use({id, details, python_version, "", ""}, [] {}, [](PythonWorker&) {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // If the session ever runs a function, that will report the fault.
  }
  workers->Forget(id);
}

}  // namespace lochan::connect
