#include "log/snapshot.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "log/skipping.h"
#include "storage/location.h"

namespace lochan::log {
namespace {

// Bounds what a process that only appends copies for each commit.
constexpr size_t kMaxUnmerged = 256;

}  // namespace

Snapshot::Snapshot(std::string root)
    : root_(std::move(root)),
      metadata_(std::make_shared<const Metadata>()),
      app_versions_(std::make_shared<const std::map<std::string, AppVersion>>()),
      file_set_(std::make_shared<const FileSet>()),
      totals_(FileTotals()) {}

Snapshot::Snapshot(const Snapshot& parent, const std::vector<ActionsPtr>& changes, int64_t version,
                   int64_t timestamp, std::optional<FileTotals> totals)
    : root_(parent.root_),
      version_(version),
      timestamp_(timestamp),
      protocol_(parent.protocol_),
      metadata_(parent.metadata_),
      app_versions_(parent.app_versions_),
      domains_(parent.domains_),
      totals_(totals) {
  {
    const MutexLock lock(parent.mutex_);
    file_set_ = parent.file_set_;
    unmerged_ = parent.unmerged_;
  }
  std::shared_ptr<std::map<std::string, AppVersion>> apps;
  for (const ActionsPtr& actions : changes) {
    ApplyTableActions(*actions);
    for (const AppVersion& app : actions->app_versions) {
      if (!apps) apps = std::make_shared<std::map<std::string, AppVersion>>(*app_versions_);
      (*apps)[app.app_id] = app;
    }
    if (!actions->adds.empty() || !actions->removes.empty()) unmerged_.push_back(actions);
  }
  if (apps) app_versions_ = std::move(apps);
  if (unmerged_.size() > kMaxUnmerged) Merged();
}

void Snapshot::ApplyTableActions(const Actions& actions) {
  if (actions.protocol) protocol_ = *actions.protocol;
  if (actions.metadata) metadata_ = std::make_shared<const Metadata>(*actions.metadata);
  for (const DomainMetadata& domain : actions.domains) {
    if (domain.removed) {
      domains_.erase(domain.domain);
    } else {
      domains_[domain.domain] = domain.configuration;
    }
  }
}

const Snapshot::FileSet& Snapshot::Merged() const {
  const MutexLock lock(mutex_);
  if (unmerged_.empty()) return *file_set_;

  // Going from the newest action to the oldest, the first one for a logical file decides.
  std::unordered_set<std::string> decided;
  const auto decides = [&](const auto& file, bool reconciled) {
    if (reconciled && decided.empty()) return true;
    std::string key = FileKey(file.path, file.deletion_vector);
    return reconciled ? !decided.contains(key) : decided.insert(std::move(key)).second;
  };
  FileSet merged;
  size_t most_files = file_set_->files.size();
  for (const ActionsPtr& actions : unmerged_) most_files += actions->adds.size();
  merged.files.reserve(most_files);
  decided.reserve(unmerged_.size());
  for (const ActionsPtr& actions : std::views::reverse(unmerged_)) {
    for (const FilePtr& file : std::views::reverse(actions->adds)) {
      if (decides(*file, actions->reconciled)) merged.files.push_back(file);
    }
    for (const RemoveFile& file : actions->removes) {
      if (!decides(file, actions->reconciled)) continue;
      RemoveFile tombstone = file;
      tombstone.stats = std::string();
      tombstone.tags = StringPairs();
      merged.tombstones.push_back(std::make_shared<const RemoveFile>(std::move(tombstone)));
    }
  }
  for (const FilePtr& file : std::views::reverse(file_set_->files)) {
    if (decides(*file, true)) merged.files.push_back(file);
  }
  for (const TombstonePtr& file : file_set_->tombstones) {
    if (decides(*file, true)) merged.tombstones.push_back(file);
  }
  std::ranges::reverse(merged.files);
  file_set_ = std::make_shared<const FileSet>(std::move(merged));
  unmerged_.clear();
  return *file_set_;
}

std::vector<FilePtr> Snapshot::FilesMatching(const Predicate& predicate) const {
  if (predicate.is_unknown()) return files();
  const FileFilter filter(metadata(), predicate);
  std::vector<FilePtr> matching;
  for (const FilePtr& file : files()) {
    if (filter.MayMatch(*file)) matching.push_back(file);
  }
  return matching;
}

FileTotals Snapshot::totals() const {
  {
    const MutexLock lock(mutex_);
    if (totals_) return *totals_;
  }
  FileTotals totals{.count = std::ssize(files())};
  for (const FilePtr& file : files()) {
    if (__builtin_add_overflow(totals.bytes, file->size, &totals.bytes)) totals.bytes = INT64_MAX;
  }
  const MutexLock lock(mutex_);
  totals_ = totals;
  return totals;
}

size_t Snapshot::actions_held() const {
  const MutexLock lock(mutex_);
  size_t count = file_set_->files.size() + file_set_->tombstones.size();
  for (const ActionsPtr& actions : unmerged_)
    count += actions->adds.size() + actions->removes.size();
  return count;
}

std::string Snapshot::Locate(std::string_view path) const {
  return storage::ResolveUri(root_, path);
}

}  // namespace lochan::log
