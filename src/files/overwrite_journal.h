#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/ids.h"
#include "storage/object_store.h"

namespace lochan::engine::files {

// Makes an overwrite of plain files all or nothing for Lochan's readers, though no store can swap
// folders. A file in the folder first hides the new files, which it knows by a mark in their names.
// Replacing its content is the commit, and from then on it hides the old files. It is deleted once
// it hides nothing, so only an overwrite that was cut off leaves one. An append is an overwrite
// that replaces no file.
class OverwriteJournal {
 public:
  static bool IsJournalName(std::string_view name);
  // Those among the children of a folder.
  static std::vector<OverwriteJournal> ReadAll(storage::ObjectStore& store,
                                               const std::vector<storage::ObjectInfo>& children);
  static OverwriteJournal Begin(storage::ObjectStore& store, const std::string& folder,
                                IdSource& ids);

  const std::string& location() const { return location_; }
  bool is_committed() const { return is_committed_; }
  // `file` is below the journal's folder.
  bool Hides(std::string_view file) const;
  // The commit. If it throws, the overwrite may or may not count, and so no file may be deleted.
  void Switch(storage::ObjectStore& store, const std::vector<storage::ObjectInfo>& replaced);

  // Gives the UUIDs for the names of the new files.
  class MarkedIds final : public IdSource {
   public:
    MarkedIds(const OverwriteJournal& journal, IdSource& ids);
    uint64_t NextRandom() override;

   private:
    const uint32_t mark_;
    IdSource& ids_;
  };

 private:
  explicit OverwriteJournal(std::string location) : location_(std::move(location)) {}
  std::string_view mark() const;

  std::string location_;
  bool is_committed_ = false;
  std::unordered_set<std::string> replaced_;  // Relative, so that the folder can be moved.
};

}  // namespace lochan::engine::files
