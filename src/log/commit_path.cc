#include "log/commit_path.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "log/action_count.h"
#include "log/action_json.h"
#include "log/commit_coordinator.h"
#include "log/commit_tags.h"
#include "log/domains.h"
#include "log/features.h"
#include "log/log_files.h"
#include "log/statistics.h"
#include "log/version_checksum.h"
#include "storage/location.h"

namespace lochan::log {
namespace {

IsolationLevel ChooseIsolation(const CommitRequest& request) {
  const Actions& changes = request.changes;
  const bool only_moves_rows = !changes.metadata && !changes.protocol &&
                               changes.app_versions.empty() && changes.domains.empty() &&
                               changes.change_files.empty() &&
                               std::ranges::none_of(changes.adds, &AddFile::data_change) &&
                               std::ranges::none_of(changes.removes, &RemoveFile::data_change);
  if (only_moves_rows) return IsolationLevel::kSnapshotIsolation;
  return TableProperties(changes.metadata ? *changes.metadata : request.base.metadata())
      .isolation_level();
}

Operation Combine(const std::vector<Operation>& operations) {
  if (operations.size() == 1) return operations[0];
  Operation combined{.name = "TRANSACTION"};
  Json names = Json::Array();
  for (const Operation& operation : operations) {
    names.Append(Json::String(operation.name));
    for (const auto& [name, value] : operation.metrics) combined.metrics[name] += value;
    combined.preserves_row_ids = combined.preserves_row_ids && operation.preserves_row_ids;
  }
  combined.parameters["operations"] = names.Dump();
  return combined;
}

Json DisplayText(std::string_view text) { return Json::String(MakeValidUtf8(text)); }

// Everything but the times.
Json DescribeCommit(const CommitRequest& request, IsolationLevel level, const std::string& txn_id) {
  std::vector<Operation> operations;
  Json tags = Json::Object();
  for (const Operation& recorded : request.operations) {
    if (recorded.name != kTagsOperation) {
      operations.push_back(recorded);
      continue;
    }
    for (const auto& [key, value] : recorded.parameters) tags.Set(key, DisplayText(value));
  }
  const Operation operation = Combine(operations);
  Json parameters = Json::Object();
  for (const auto& [name, value] : operation.parameters) parameters.Set(name, DisplayText(value));
  Json metrics = Json::Object();
  for (const auto& [name, value] : operation.metrics) {
    metrics.Set(name, Json::String(std::to_string(value)));
  }
  const bool blind =
      request.reads.scans.empty() && !request.reads.exclusive && request.changes.removes.empty();

  Json info = Json::Object({{"timestamp", Json()}});
  if (request.options.user_name) info.Set("userName", DisplayText(*request.options.user_name));
  info.Set("operation", Json::String(operation.name));
  info.Set("operationParameters", std::move(parameters));
  if (request.base.version() >= 0) info.Set("readVersion", Json::Int(request.base.version()));
  info.Set("isolationLevel", Json::String(std::string(IsolationLevelName(level))));
  info.Set("isBlindAppend", Json::Bool(blind));
  info.Set("operationMetrics", std::move(metrics));
  if (request.options.user_metadata) {
    info.Set("userMetadata", DisplayText(*request.options.user_metadata));
  }
  if (TableProperties(request.base.metadata()).row_tracking() && operation.preserves_row_ids) {
    tags.Set("delta.rowTracking.preserved", Json::String("true"));
  }
  if (!tags.members().empty()) info.Set("tags", std::move(tags));
  info.Set("engineInfo", Json::String("Lochan/" LOCHAN_VERSION));
  info.Set("txnId", Json::String(txn_id));
  return info;
}

// Gives the file's statistics a row count if they have none.
int64_t EnsureNumRecords(const Environment& context, const Snapshot& table, AddFile& file) {
  if (const std::optional<int64_t> known = NumRecords(file)) return *known;
  const std::string location = table.Locate(file.path);
  Schema column = context.parquet->ReadSchema(location);
  column.resize(1);
  int64_t count = 0;
  context.parquet->Read({location, column}, [&](const Row&) { ++count; });
  file.stats = FormatStats(count, {});
  return count;
}

void AssignRowIds(const Environment& context, const Snapshot& onto, Actions& actions) {
  const int64_t old_mark = RowIdHighWaterMark(onto);
  int64_t mark = old_mark;
  // RESTORE brings back ids from before DROP FEATURE took the mark away.
  for (const FilePtr& file : actions.adds) {
    if (!file->base_row_id) continue;
    mark = std::max(mark, *file->base_row_id + NumRecords(*file).value_or(1) - 1);
  }
  for (FilePtr& file : actions.adds) {
    if (file->base_row_id && file->default_row_commit_version) continue;
    AddFile numbered = *file;
    if (!numbered.base_row_id) {
      numbered.base_row_id = mark + 1;
      mark += EnsureNumRecords(context, onto, numbered);
    }
    numbered.default_row_commit_version = onto.version() + 1;
    file = std::make_shared<const AddFile>(std::move(numbered));
  }
  if (mark != old_mark)
    actions.domains.push_back({kRowTrackingDomain, FormatRowTrackingDomain(mark)});
}

// Keeps the properties that say where in-commit timestamps start true, whatever set the metadata.
void RecordIctEnablement(const Snapshot& onto, std::optional<int64_t> timestamp,
                         Properties& configuration) {
  const bool was_on = UsesInCommitTimestamps(onto.protocol(), onto.metadata());
  for (const char* key : {property::kIctEnablementVersion, property::kIctEnablementTimestamp}) {
    configuration.erase(key);
    const std::optional<std::string> old = TableProperties(onto.metadata()).Text(key);
    if (timestamp && was_on && old) configuration[key] = *old;
  }
  if (timestamp && !was_on && onto.version() >= 0) {
    configuration[property::kIctEnablementVersion] = std::to_string(onto.version() + 1);
    configuration[property::kIctEnablementTimestamp] = std::to_string(*timestamp);
  }
}

// The actions as the version after `onto`.
ActionsPtr Complete(const Environment& context, const Snapshot& onto, Actions actions) {
  const Protocol& protocol = actions.protocol ? *actions.protocol : onto.protocol();
  const Metadata& metadata = actions.metadata ? *actions.metadata : onto.metadata();
  CheckWritable(protocol, metadata, onto.root());
  if (!actions.adds.empty() || !actions.removes.empty()) RefuseStaleManifests(metadata);
  if (Supports(protocol, feature::kRowTracking) &&
      !TableProperties(metadata).row_tracking_suspended()) {
    AssignRowIds(context, onto, actions);
  }
  const int64_t now = context.clock->NowMillis();
  actions.commit_info.Set("timestamp", Json::Int(now));
  std::optional<int64_t> timestamp;
  if (UsesInCommitTimestamps(protocol, metadata)) {
    timestamp = std::max(now, onto.timestamp() + 1);
    actions.commit_info.Set("inCommitTimestamp", Json::Int(*timestamp));
  }
  if (actions.metadata) RecordIctEnablement(onto, timestamp, actions.metadata->configuration);
  RecordActionCount(actions);
  return std::make_shared<const Actions>(std::move(actions));
}

std::optional<FileTotals> TotalsAfter(const Snapshot& onto, const Actions& actions) {
  // The tombstone of a deletion vector's file has no size, and removes nothing that was counted.
  const auto has_no_size = [](const RemoveFile& file) { return file.size.value_or(0) == 0; };
  if (std::ranges::any_of(actions.removes, has_no_size)) return std::nullopt;
  FileTotals totals = onto.totals();
  totals.count += std::ssize(actions.adds) - std::ssize(actions.removes);
  for (const FilePtr& file : actions.adds) totals.bytes += file->size;
  for (const RemoveFile& file : actions.removes) totals.bytes -= file.size.value_or(0);
  return totals;
}

[[noreturn]] void FailCleanedUp(const DeltaLog& log, int64_t version) {
  Fail("DELTA_CONCURRENT_WRITE",
       "Version {} of the table at {} was committed and cleaned up while this transaction ran. "
       "Nothing was changed: run the transaction again.",
       version, log.root());
}

ActionsPtr ReadWinner(const DeltaLog& log, int64_t version) {
  try {
    return log.ReadCommit(version);
  } catch (const Error& error) {
    if (!error.Is("PATH_NOT_FOUND")) throw;
    FailCleanedUp(log, version);
  }
}

// Once cleanup has deleted a version, a paused writer may fill it with a commit that never counted.
// Cleanup deletes in order, so the winners that were read are real if something before them is
// left.
void CheckWinnersAreReal(const DeltaLog& log, int64_t first_winner) {
  if (first_winner == 0 || log.context().store->Stat(log.LocateCommit(first_winner - 1))) return;
  const LogListing listing = log.List(first_winner - 1);
  if (listing.checkpoints.empty() || listing.checkpoints.front().version > first_winner) {
    FailCleanedUp(log, first_winner);
  }
}

void CheckSameTable(const Snapshot& base, int64_t checked_version, const SnapshotPtr& latest) {
  if (base.version() < 0) return;
  if (latest && latest->version() >= checked_version &&
      latest->metadata().id == base.metadata().id) {
    return;
  }
  Fail("DELTA_METADATA_CHANGED",
       "A concurrent statement dropped or replaced the table at {}. Nothing was changed.",
       base.root());
}

// A checkpoint lists every file, and a stream adds one with each batch. At a fixed interval the
// work for each batch would grow with the table, so a stream's commits, which have txn actions,
// space their checkpoints out as the log grows. So do other small appends, though less. A reader of
// a bucket pays more for each commit that it must replay.
int64_t CheckpointInterval(const Snapshot& snapshot, const Actions& commit) {
  constexpr int64_t kVersionsPerInterval = 16;
  constexpr size_t kMostFilesOfSmallAppend = 16;
  const TableProperties properties(snapshot.metadata());
  int64_t interval = properties.checkpoint_interval();
  const bool is_stream = !commit.app_versions.empty();
  const bool is_small_append = !commit.adds.empty() &&
                               commit.adds.size() <= kMostFilesOfSmallAppend &&
                               commit.removes.empty();
  if (!(is_stream || is_small_append) || properties.Text("delta.checkpointInterval"))
    return interval;
  const int64_t longest = is_stream && storage::SchemeOf(snapshot.root()).empty() ? 640 : 80;
  while (interval < longest && interval * kVersionsPerInterval <= snapshot.version()) interval *= 2;
  return interval;
}

// The commit stands whatever happens here, and a later one does this work again.
void AfterCommit(DeltaLog& log, const Snapshot& snapshot, const Actions& commit) noexcept {
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  attempt([&] { log.coordinator().Publish(snapshot.version()); });
  attempt(
      [&] { WriteVersionChecksum(*log.context().store, log.log_directory(), snapshot, commit); });
  attempt([&] {
    const int64_t interval = CheckpointInterval(snapshot, commit);
    if (snapshot.version() > 0 && interval > 0 && snapshot.version() % interval == 0) {
      log.Checkpoint(snapshot);
    }
  });
}

}  // namespace

SnapshotPtr CommitChanges(DeltaLog& log, CommitRequest request) {
  const Environment& context = log.context();
  const IsolationLevel level = ChooseIsolation(request);
  request.changes.commit_info = DescribeCommit(request, level, context.ids->NewUuid());
  std::optional<ConflictChecker> checker;
  int64_t checked_version = request.base.version();
  int64_t lost_version = -1;
  // Every lost race is another writer's progress, so the loop needs no limit.
  while (true) {
    const DeltaLog::Head head = log.Refresh();
    CheckSameTable(request.base, checked_version, head.snapshot);
    const Snapshot& onto = head.snapshot ? *head.snapshot : request.base;
    if (onto.version() < lost_version) {
      FailCorrupt(CommitLocation(log.log_directory(), lost_version), "it is not a commit");
    }
    const int64_t first_winner = checked_version + 1;
    while (checked_version < onto.version()) {
      if (!checker) {
        checker.emplace(context, request.base, request.reads, level, request.changes,
                        request.track);
      }
      ++checked_version;
      checker->Rebase(checked_version, *ReadWinner(log, checked_version));
    }
    if (first_winner <= checked_version) CheckWinnersAreReal(log, first_winner);

    const int64_t version = onto.version() + 1;
    const ActionsPtr actions = Complete(context, onto, request.changes);
    const auto totals = request.restates_files ? std::nullopt : TotalsAfter(onto, *actions);
    const auto file = log.coordinator().TryCommit({version, *actions, head.anchor});
    if (!file) {
      lost_version = version;
      continue;
    }
    const int64_t timestamp =
        actions->commit_info["inCommitTimestamp"].AsInt().value_or(file->modified_millis);
    auto snapshot =
        std::make_shared<const Snapshot>(onto, std::vector{actions}, version, timestamp, totals);
    log.Remember({snapshot, *file, head.loaded_version});
    AfterCommit(log, *snapshot, *actions);
    return snapshot;
  }
}

}  // namespace lochan::log
