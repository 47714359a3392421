#include "log/log_replay.h"

#include <algorithm>
#include <exception>
#include <ranges>
#include <unordered_set>

#include "core/error.h"
#include "core/heap_room.h"
#include "core/io_threads.h"
#include "log/action_json.h"
#include "log/checkpoint.h"
#include "log/features.h"
#include "log/log_segment.h"
#include "log/version_checksum.h"
#include "storage/location.h"

namespace lochan::log {
namespace {

void RequireTableActions(const std::vector<ActionsPtr>& changes, std::string_view source) {
  const auto require = [&](auto member, std::string_view name) {
    if (std::ranges::any_of(changes, [&](const ActionsPtr& it) { return !!((*it).*member); }))
      return;
    Fail("DELTA_STATE_RECOVER_ERROR", "The log is damaged: it has no {} action from {} on.", name,
         source);
  };
  require(&Actions::protocol, "protocol");
  require(&Actions::metadata, "metaData");
}

template <typename Action>
bool AreDistinct(const std::vector<Action>& actions, std::string Action::* key) {
  std::unordered_set<std::string_view> keys;
  return std::ranges::all_of(actions,
                             [&](const Action& it) { return keys.insert(it.*key).second; });
}

// Some writers make a compaction file by joining commits, which loses the order of their actions.
bool IsReconciled(const Actions& actions) {
  std::unordered_set<std::string> keys;
  const auto is_new = [&](const auto& file) {
    return keys.insert(FileKey(file.path, file.deletion_vector)).second;
  };
  return std::ranges::all_of(actions.adds, [&](const FilePtr& file) { return is_new(*file); }) &&
         std::ranges::all_of(actions.removes, is_new) &&
         AreDistinct(actions.app_versions, &AppVersion::app_id) &&
         AreDistinct(actions.domains, &DomainMetadata::domain);
}

constexpr size_t kFilesPerRoom = 64;
constexpr size_t kRoomBytes = size_t{512} << 10;

void ReadSpans(const DeltaLog& log, const LogSegment& segment, std::vector<ActionsPtr>& changes) {
  storage::ObjectStore& store = *log.context().store;
  const std::vector<LogSegment::Span>& spans = segment.spans();
  std::vector<ActionsPtr> files(spans.size());
  log.ReadSideBySide(files.size(), [&](size_t i) {
    // Whichever thread comes by, so each gets its turn long before it has filled its room.
    if (i % kFilesPerRoom == kFilesPerRoom - 1) MakeRoomOnHeap(kRoomBytes);
    files[i] = ReadJsonActions(store, spans[i].location);
  });
  for (size_t i = 0; i < files.size(); ++i) {
    ActionsPtr& actions = files[i];
    // Parsing keeps one of each of these, so it cannot show whether there were more.
    const bool prefer_commits =
        (actions->metadata || actions->protocol) && segment.HasCommits(spans[i]);
    if (spans[i].first == spans[i].last || (!prefer_commits && IsReconciled(*actions))) {
      changes.push_back(std::move(actions));
      continue;
    }
    for (const std::string& location : segment.CommitsOf(spans[i])) {
      changes.push_back(ReadJsonActions(store, location));
    }
  }
}

// For a commit whose other actions are known. A large one is read only up to its first line's end,
// if its commitInfo is there.
ActionsPtr ReadCommitInfo(storage::ObjectStore& store, const storage::ObjectInfo& commit) {
  constexpr int64_t kHeadBytes = int64_t{256} << 10;
  if (commit.size > kHeadBytes) {
    std::string head(kHeadBytes, '\0');
    store.Open(commit.location)->ReadAt(0, head);
    head.resize(head.find('\n') + 1);
    if (head.starts_with(R"({"commitInfo")")) {
      return std::make_shared<const Actions>(ParseActions(head, commit.location));
    }
  }
  return ReadJsonActions(store, commit.location);
}

// The files of a segment other than its checkpoint. In a bucket they are all requested at once, so
// that they arrive with the checkpoint. A fault is thrown only to the caller that needs the file.
class SegmentFiles {
 public:
  // The arguments must outlive this.
  SegmentFiles(const DeltaLog& log, const LogSegment& segment)
      : is_in_bucket_(!storage::SchemeOf(log.root()).empty()),
        read_spans_(Start([this, &log, &segment] { ReadSpans(log, segment, spans_); })),
        read_last_commit_(Start([this, &log, &segment] {
          if (!IsLastCommitApart(segment)) return;
          last_commit_ = ReadCommitInfo(*log.context().store, *segment.last_commit());
        })),
        read_checksum_(Start([this, &log, &segment] {
          if (segment.last_commit() == nullptr) return;
          checksum_ =
              ReadVersionChecksum(*log.context().store, log.log_directory(), segment.version());
        })) {}

  // Each may be called once.
  std::vector<ActionsPtr> TakeSpans() {
    read_spans_.Finish();
    return std::move(spans_);
  }
  // Null if the spans end with it.
  ActionsPtr TakeLastCommit() {
    read_last_commit_.Finish();
    return std::move(last_commit_);
  }
  std::string TakeChecksum() {
    read_checksum_.Finish();
    return std::move(checksum_);
  }

 private:
  static bool IsLastCommitApart(const LogSegment& segment) {
    const storage::ObjectInfo* file = segment.last_commit();
    return file != nullptr &&
           (segment.spans().empty() || segment.spans().back().location != file->location);
  }

  // A local file is read when it is needed.
  BackgroundTask Start(std::function<void()> work) const {
    if (is_in_bucket_) return StartIo(std::move(work));
    return {std::move(work), [](const std::function<void()>&) {}};
  }

  const bool is_in_bucket_;
  std::vector<ActionsPtr> spans_;
  ActionsPtr last_commit_;
  std::string checksum_;
  // Last, so that they end before what they fill is destroyed.
  BackgroundTask read_spans_;
  BackgroundTask read_last_commit_;
  BackgroundTask read_checksum_;
};

// `changes` holds the actions of the segment's checkpoint, if it has one. `start` is the snapshot
// of its base otherwise.
DeltaLog::Head Replay(const DeltaLog& log, const LogSegment& segment, SegmentFiles& files,
                      const Snapshot& start, std::vector<ActionsPtr> changes = {}) {
  const int64_t version = segment.version();
  const std::vector<LogSegment::Span>& spans = segment.spans();
  std::ranges::move(files.TakeSpans(), std::back_inserter(changes));
  storage::ObjectInfo anchor;
  if (segment.checkpoint()) anchor = segment.checkpoint()->parts[0];
  if (start.version() < 0) {
    RequireTableActions(changes, segment.checkpoint() ? anchor.location : spans[0].location);
  }
  ActionsPtr last_commit;
  if (const storage::ObjectInfo* file = segment.last_commit()) {
    anchor = *file;
    last_commit = files.TakeLastCommit();
    if (!last_commit) last_commit = changes.back();
  }
  auto snapshot = std::make_shared<const Snapshot>(start, changes, version, anchor.modified_millis);
  CheckReadable(snapshot->protocol(), snapshot->metadata(), log.root());
  if (last_commit && UsesInCommitTimestamps(snapshot->protocol(), snapshot->metadata())) {
    snapshot = std::make_shared<const Snapshot>(*snapshot, std::vector<ActionsPtr>(), version,
                                                InCommitTimestamp(*last_commit, anchor.location));
  }
  if (last_commit) {
    VerifyVersionChecksum([&] { return files.TakeChecksum(); }, log.log_directory(), *snapshot,
                          *last_commit);
  }
  return {std::move(snapshot), std::move(anchor), version};
}

}  // namespace

DeltaLog::Head LoadVersion(const DeltaLog& log, const LogListing& listing, int64_t version) {
  const Snapshot empty(log.root());
  std::exception_ptr unreadable;
  std::exception_ptr gap;
  const auto find_segment = [&](const CheckpointFiles* checkpoint) -> std::optional<LogSegment> {
    try {
      return checkpoint != nullptr ? LogSegment::FromCheckpoint(listing, *checkpoint, version)
                                   : LogSegment::After(listing, -1, version);
    } catch (const Error&) {
      if (!gap) gap = std::current_exception();
      return std::nullopt;
    }
  };
  for (const CheckpointFiles& checkpoint : std::views::reverse(listing.checkpoints)) {
    if (checkpoint.version > version) continue;
    const std::optional<LogSegment> segment = find_segment(&checkpoint);
    if (!segment) break;
    SegmentFiles files(log, *segment);
    ActionsPtr actions;
    try {
      actions = ReadCheckpoint(log.context(), log.log_directory(), checkpoint);
    } catch (const Error&) {
      if (!unreadable) unreadable = std::current_exception();
      continue;
    }
    try {
      return Replay(log, *segment, files, empty, {actions});
    } catch (const Error& error) {
      // A checkpoint can be readable and yet lack actions.
      if (!error.Is("DELTA_STATE_RECOVER_ERROR") && !error.Is("DELTA_TXN_LOG_FAILED_INTEGRITY"))
        throw;
      const std::string message = fmt::format("{} The log was read from the checkpoint {}.",
                                              error.message(), checkpoint.parts[0].location);
      if (!unreadable) unreadable = std::make_exception_ptr(Reworded(error, message));
    }
  }
  const std::optional<LogSegment> segment = find_segment(nullptr);
  // Where a checkpoint could not be read, the gap would not have mattered but for that.
  if (!segment) std::rethrow_exception(unreadable ? unreadable : gap);
  SegmentFiles files(log, *segment);
  return Replay(log, *segment, files, empty);
}

DeltaLog::Head AdvanceTo(const DeltaLog& log, const DeltaLog::Head& start,
                         const LogListing& listing, int64_t version) {
  const LogSegment segment = LogSegment::After(listing, start.snapshot->version(), version);
  SegmentFiles files(log, segment);
  DeltaLog::Head head = Replay(log, segment, files, *start.snapshot);
  head.loaded_version = start.loaded_version;
  return head;
}

}  // namespace lochan::log
