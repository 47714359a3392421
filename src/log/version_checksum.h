#pragma once

#include <functional>
#include <string>

#include "log/snapshot.h"
#include "storage/object_store.h"

// The .crc file that summarises the table at a version.
namespace lochan::log {

void WriteVersionChecksum(storage::ObjectStore& store, const std::string& log_directory,
                          const Snapshot& snapshot, const Actions& commit);

// Empty if there is none.
std::string ReadVersionChecksum(storage::ObjectStore& store, const std::string& log_directory,
                                int64_t version);

// Throws DELTA_TXN_LOG_FAILED_INTEGRITY if the summary that was written for `commit`, the
// snapshot's last, disagrees with it. Only this reveals a log file that was cut between two lines.
// `read` gives the summary, and is called only if the commit can be told from another by its id.
void VerifyVersionChecksum(const std::function<std::string()>& read,
                           const std::string& log_directory, const Snapshot& snapshot,
                           const Actions& commit);

}  // namespace lochan::log
