#include "log/log_files.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "log/action_count.h"
#include "log/action_json.h"
#include "storage/location.h"

namespace lochan::log {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kUuidLength = 36;

std::string PaddedVersion(int64_t version) { return fmt::format("{:020}", version); }

// The parts found so far of each multi-part checkpoint, by version and part count.
using PartsFound = std::map<std::pair<int64_t, int64_t>, std::vector<storage::ObjectInfo>>;

void Classify(storage::ObjectInfo file, LogListing& listing, PartsFound& multi_part) {
  const std::string_view name = storage::NameOf(file.location);
  const std::optional<int64_t> version = VersionOfName(name);
  if (!version || file.is_directory) return;
  if (name.substr(kVersionDigits) == ".json") {
    listing.commits.emplace_hint(listing.commits.end(), *version, std::move(file));
    return;
  }
  const std::vector<std::string> words = Split(name.substr(kVersionDigits + 1), '.');
  if (words.empty()) return;
  const bool json = words.back() == "json";
  const bool parquet = words.back() == "parquet";
  if (words.size() == 3 && words[1] == "compacted" && json) {
    const int64_t last = ParseInt64(words[0]).value_or(-1);
    if (last >= *version)
      listing.compactions.emplace(*version, CompactionFile{last, file.location});
  } else if (words[0] == "checkpoint" && file.size > 0) {
    const bool classic = words.size() == 2 && parquet;
    const bool by_uuid = words.size() == 3 && words[1].size() == kUuidLength && (json || parquet);
    if (classic || by_uuid) listing.checkpoints.push_back({*version, {file}});
    if (words.size() == 4 && parquet) {
      const int64_t part = ParseInt64(words[1]).value_or(0);
      const int64_t count = ParseInt64(words[2]).value_or(0);
      if (part >= 1 && part <= count) multi_part[{*version, count}].push_back(file);
    }
  }
}

// A directory that is listed while others commit can show a version without the one before it.
void FillHoles(storage::ObjectStore& store, const std::string& log_directory, int64_t from_version,
               LogListing& listing) {
  int64_t expected = from_version;
  for (const auto& [version, file] : listing.commits) {
    for (int64_t missing = version - 1; missing >= expected; --missing) {
      const auto found = store.Stat(CommitLocation(log_directory, missing));
      if (!found) break;
      listing.commits.emplace(missing, *found);
    }
    expected = version + 1;
  }
}

void ApplyRatified(const RatifiedCommits& ratified, int64_t from_version, LogListing& listing) {
  const int64_t latest = ratified.latest_version;
  listing.ratified_version = latest;
  for (const auto& [version, file] : ratified.staged) {
    if (version >= from_version) listing.commits.insert_or_assign(version, file);
  }
  listing.commits.erase(listing.commits.upper_bound(latest), listing.commits.end());
  std::erase_if(listing.checkpoints,
                [&](const CheckpointFiles& it) { return it.version > latest; });
}

}  // namespace

std::string VersionedLocation(const std::string& log_directory, int64_t version,
                              std::string_view suffix) {
  return storage::JoinLocation(log_directory, PaddedVersion(version).append(suffix));
}

std::string CommitLocation(const std::string& log_directory, int64_t version) {
  return VersionedLocation(log_directory, version, ".json");
}

std::optional<int64_t> VersionOfName(std::string_view name) {
  if (name.find_first_not_of("0123456789") != kVersionDigits || name[kVersionDigits] != '.') {
    return std::nullopt;
  }
  return ParseInt64(name.substr(0, kVersionDigits));
}

int64_t CheckpointPartCount(std::string_view name) {
  // "<version>.checkpoint.<part>.<count>.parquet"
  const std::vector<std::string> words = Split(name, '.');
  return words.size() == 5 ? ParseInt64(words[3]).value_or(0) : 1;
}

int64_t LogListing::LatestVersion() const {
  if (ratified_version) return *ratified_version;
  return std::max(commits.empty() ? -1 : commits.rbegin()->first,
                  checkpoints.empty() ? -1 : checkpoints.back().version);
}

int64_t LogListing::FirstOfLastRun() const {
  int64_t first = LatestVersion() + 1;
  while (commits.contains(first - 1)) --first;
  return first;
}

int64_t LogListing::EarliestVersion() const {
  const int64_t first = FirstOfLastRun();
  if (first == 0) return 0;
  for (const CheckpointFiles& checkpoint : checkpoints) {
    if (checkpoint.version >= first - 1) return checkpoint.version;
  }
  return LatestVersion();
}

LogListing ListLog(storage::ObjectStore& store, const std::string& log_directory,
                   int64_t from_version, const std::optional<RatifiedCommits>& ratified) {
  LogListing listing{.directory = log_directory};
  PartsFound multi_part;
  for (storage::ObjectInfo& file : store.List(log_directory, PaddedVersion(from_version))) {
    Classify(std::move(file), listing, multi_part);
  }
  for (auto& [key, parts] : multi_part) {
    if (std::ssize(parts) == key.second)
      listing.checkpoints.push_back({key.first, std::move(parts)});
  }
  std::ranges::stable_sort(listing.checkpoints, {}, &CheckpointFiles::version);
  if (ratified) ApplyRatified(*ratified, from_version, listing);
  FillHoles(store, log_directory, from_version, listing);
  return listing;
}

void OverwriteLogFile(storage::ObjectStore& store, const std::string& location,
                      std::string_view text) {
  // Hadoop rejects a file that has changed under its checksum.
  store.Delete(HadoopChecksumLocation(location));
  store.Put(location, text);
}

std::string HadoopChecksumLocation(std::string_view location) {
  return storage::JoinLocation(storage::ParentOf(location),
                               fmt::format(".{}.crc", storage::NameOf(location)));
}

ActionsPtr ReadJsonActions(storage::ObjectStore& store, const std::string& location) {
  auto actions = std::make_shared<const Actions>(ParseActions(store.Read(location), location));
  if (!location.ends_with(".compacted.json")) CheckActionCount(*actions, location);
  return actions;
}

int64_t InCommitTimestamp(const Actions& commit, std::string_view location) {
  const std::optional<int64_t> timestamp = commit.commit_info["inCommitTimestamp"].AsInt();
  if (!timestamp) {
    Fail("DELTA_MISSING_COMMIT_TIMESTAMP", "The table uses in-commit timestamps, but {} has none.",
         location);
  }
  return *timestamp;
}

}  // namespace lochan::log
