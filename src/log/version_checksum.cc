#include "log/version_checksum.h"

#include "core/error.h"
#include "log/action_json.h"
#include "log/log_files.h"

namespace lochan::log {
namespace {

// Longer lists are left out, as the protocol allows, so that a commit's cost stays bounded.
constexpr size_t kMaxListed = 100;

}  // namespace

void WriteVersionChecksum(storage::ObjectStore& store, const std::string& log_directory,
                          const Snapshot& snapshot, const Actions& commit) {
  const FileTotals totals = snapshot.totals();
  Json summary = Json::Object({{"txnId", commit.commit_info["txnId"]},
                               {"tableSizeBytes", Json::Int(totals.bytes)},
                               {"numFiles", Json::Int(totals.count)},
                               {"numMetadata", Json::Int(1)},
                               {"numProtocol", Json::Int(1)}});
  if (const Json* timestamp = commit.commit_info.Find("inCommitTimestamp")) {
    summary.Set("inCommitTimestampOpt", *timestamp);
  }
  if (snapshot.app_versions().size() <= kMaxListed) {
    Json apps = Json::Array();
    for (const auto& [id, app] : snapshot.app_versions()) apps.Append(ToJson(app));
    summary.Set("setTransactions", std::move(apps));
  }
  if (snapshot.domains().size() <= kMaxListed) {
    Json domains = Json::Array();
    for (const auto& [domain, configuration] : snapshot.domains()) {
      domains.Append(ToJson(DomainMetadata{domain, configuration}));
    }
    summary.Set("domainMetadata", std::move(domains));
  }
  summary.Set("metadata", ToJson(snapshot.metadata()));
  summary.Set("protocol", ToJson(snapshot.protocol()));
  store.PutHint(VersionedLocation(log_directory, snapshot.version(), ".crc"),
                summary.Dump() + "\n");
}

std::string ReadVersionChecksum(storage::ObjectStore& store, const std::string& log_directory,
                                int64_t version) {
  return store.ReadIfExists(VersionedLocation(log_directory, version, ".crc")).value_or("");
}

void VerifyVersionChecksum(const std::function<std::string()>& read,
                           const std::string& log_directory, const Snapshot& snapshot,
                           const Actions& commit) {
  const std::optional<std::string> txn_id = commit.commit_info["txnId"].AsString();
  if (!txn_id) return;
  const std::string location = VersionedLocation(log_directory, snapshot.version(), ".crc");
  const Json summary = Json::Parse(read()).value_or(Json());
  const std::optional<int64_t> count = summary["numFiles"].AsInt();
  const std::optional<int64_t> bytes = summary["tableSizeBytes"].AsInt();
  if (summary["txnId"].AsString() != txn_id || !count || !bytes) return;
  const FileTotals totals = snapshot.totals();
  if (totals.count == *count && totals.bytes == *bytes) return;
  Fail("DELTA_TXN_LOG_FAILED_INTEGRITY",
       "The log up to {} gives {} files of {} bytes, but {} records {} files of {} bytes. A log "
       "file has been truncated or edited: restore it from a backup, or delete the .crc file to "
       "accept the log as it is.",
       CommitLocation(log_directory, snapshot.version()), totals.count, totals.bytes, location,
       *count, *bytes);
}

}  // namespace lochan::log
