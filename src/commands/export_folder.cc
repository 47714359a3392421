#include "commands/export_folder.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "catalog/dependencies.h"
#include "core/error.h"
#include "core/text.h"
#include "files/overwrite_journal.h"
#include "files/sink_log.h"
#include "files/source_watch.h"
#include "storage/location.h"
#include "table/maintenance/file_names.h"
#include "values/formats/options.h"

namespace lochan::commands {
namespace {

using catalog::IsWithin;
using catalog::RealLocation;
using engine::files::OverwriteJournal;
using storage::JoinLocation;
using storage::ObjectInfo;
using storage::ObjectStore;

[[noreturn]] void Refuse(const std::string& folder, std::string_view reason) {
  Fail("UNSUPPORTED_OVERWRITE.PATH",
       "Cannot write files into {}, because {}. Choose another folder.", folder, reason);
}

void CheckNoLogIn(const std::string& folder, const std::string& location) {
  for (const std::string& name : Split(location, '/')) {
    if (name == "_delta_log" || name == "_catalog") {
      Refuse(folder, fmt::format("{} belongs to a {}", location,
                                 name == "_catalog" ? "warehouse's catalog" : "Delta table"));
    }
  }
}

// A table's VACUUM would delete the new file, and the old ones may be the table's.
void CheckOutsideTables(const std::string& folder, ObjectStore& store) {
  const std::string real = storage::SchemeOf(folder).empty() ? RealLocation(folder) : folder;
  CheckNoLogIn(folder, real);
  for (std::string above = real; above != "/" && !above.ends_with(":/");
       above = storage::ParentOf(above)) {
    try {
      if (store.Stat(JoinLocation(above, "_delta_log"))) {
        Refuse(folder, fmt::format("{} is a Delta table", above));
      }
    } catch (const Error& error) {
      // A role may be confined to a part of a bucket.
      if (!error.Is("STORAGE_ACCESS_DENIED")) throw;
    }
  }
}

// `own` is the table whose files are to go, if any.
void CheckNotNeeded(const std::string& folder, session::Session& session,
                    const catalog::Entry* own = nullptr) {
  const auto check = [&, real = RealLocation(folder)](const std::string& needed, const char* what) {
    if (IsWithin(real, RealLocation(needed))) Refuse(folder, fmt::format("it holds the {}", what));
  };
  check(session.catalog().warehouse(), "warehouse");
  check(storage::NormalizeLocation("."), "working directory");
  if (const char* home = std::getenv("HOME")) check(home, "home directory");
  std::vector<catalog::EntryPtr> entries = session.catalog().Load()->All();
  // An external table of plain files is meant to show whatever its folder holds.
  std::erase_if(entries, [&](const catalog::EntryPtr& entry) {
    // A volume is there to be written into.
    if (entry->kind == catalog::Kind::kVolume) return entry->location == folder;
    return entry->files && (!entry->managed || (own != nullptr && entry->name == own->name));
  });
  if (const catalog::EntryPtr user =
          catalog::FoldersInUse(entries, session.logs()).FindUser(folder)) {
    Refuse(folder, fmt::format("the {} {} has files there", catalog::KindName(user->kind),
                               user->name.Quoted()));
  }
}

bool IsJournal(const ObjectInfo& entry) {
  return !entry.is_directory && OverwriteJournal::IsJournalName(storage::NameOf(entry.location));
}

// A recursive listing leaves them out, so they would stay and be read with the new rows.
void CheckNoLinks(const std::string& folder, const std::vector<ObjectInfo>& content,
                  ObjectStore& store) {
  std::set<std::string> known;
  std::vector<std::string> folders = {folder};
  for (const ObjectInfo& entry : content) {
    known.insert(entry.location);
    if (entry.is_directory) folders.push_back(entry.location);
  }
  for (const std::string& listed : folders) {
    for (const ObjectInfo& entry : store.List(listed, "")) {
      if (!known.contains(entry.location) && !IsJournal(entry) &&
          !storage::IsTemporaryName(storage::NameOf(entry.location))) {
        Refuse(folder, entry.location + " is a symbolic link, or is being written");
      }
    }
  }
}

void CheckIsExported(const std::string& folder, const ObjectInfo& entry, Replaced replaced) {
  const std::string_view name = storage::NameOf(entry.location);
  if (entry.is_directory && replaced != Replaced::kFiles && name.find('=') != name.npos) return;
  // macOS writes the second into any folder that is looked at.
  if (!entry.is_directory && (table::IsExportFileName(name) || name == ".DS_Store")) return;
  if (IsJournal(entry)) return;
  CheckNoLogIn(folder, entry.location);
  Refuse(folder, fmt::format("it holds {}, which no export wrote", entry.location));
}

void CheckMayHoldFiles(const std::string& folder, ObjectStore& store) {
  CheckOutsideTables(folder, store);
  if (const auto found = store.Stat(folder); found && !found->is_directory) {
    Refuse(folder, "it is a file");
  }
  // Readers would pass over files that its log does not have.
  if (store.Stat(JoinLocation(folder, engine::files::kSinkLogFolder))) {
    Refuse(folder, "a stream writes it");
  }
}

// What the folder holds, parents first, once it is known that all of it may go.
std::vector<ObjectInfo> ListOldContent(const std::string& folder, Replaced replaced,
                                       session::Session& session) {
  ObjectStore& store = *session.logs().context().store;
  CheckMayHoldFiles(folder, store);
  CheckNotNeeded(folder, session);
  const std::vector<ObjectInfo> content = store.ListRecursive(folder, [&](const ObjectInfo& inner) {
    CheckIsExported(folder, inner, replaced);
    return true;
  });
  if (storage::SchemeOf(folder).empty()) CheckNoLinks(folder, content, store);
  for (const ObjectInfo& entry : content) CheckIsExported(folder, entry, replaced);
  return content;
}

// How many files a reader would find that are not `old`. `parents`, if given, are the only folders
// that count.
size_t CountNewFiles(const std::string& folder, const std::vector<ObjectInfo>& old,
                     ObjectStore& store,
                     const std::optional<std::set<std::string_view>>& parents = {}) {
  std::set<std::string> found;
  for (const ObjectInfo& entry : store.ListRecursive(folder, nullptr)) {
    if (parents && !parents->contains(storage::ParentOf(entry.location))) continue;
    const std::string_view name = storage::NameOf(entry.location);
    if (!entry.is_directory && !name.starts_with('.') && name != kSuccessMarker &&
        !IsJournal(entry))
      found.insert(entry.location);
  }
  for (const ObjectInfo& entry : old) found.erase(entry.location);
  return found.size();
}

std::set<std::string_view> ParentsOf(const std::vector<std::string>& files) {
  std::set<std::string_view> folders;
  for (const std::string& file : files) folders.insert(storage::ParentOf(file));
  return folders;
}

// Takes out of `content` what is not in the folder of a written file.
void SpareOtherPartitions(std::vector<ObjectInfo>& content,
                          const std::vector<std::string>& written) {
  std::erase_if(content, [folders = ParentsOf(written)](const ObjectInfo& entry) {
    return entry.is_directory || !folders.contains(storage::ParentOf(entry.location));
  });
}

void Delete(const std::vector<ObjectInfo>& content, ObjectStore& store) {
  std::vector<std::string> files;
  for (const ObjectInfo& entry : content) {
    if (!entry.is_directory) files.push_back(entry.location);
  }
  store.DeleteMany(files);
  for (auto entry = content.rbegin(); entry != content.rend(); ++entry) {
    if (entry->is_directory) store.DeleteEmptyDirectory(entry->location);
  }
}

std::vector<ObjectInfo> WithChecksumsAndFolders(const std::string& folder,
                                                const std::vector<ObjectInfo>& files) {
  std::map<std::string, ObjectInfo> old;  // Parents first.
  for (const ObjectInfo& file : files) {
    old.emplace(file.location, file);
    std::string above(storage::ParentOf(file.location));
    if (storage::SchemeOf(folder).empty()) {
      // Hadoop's checksum.
      const std::string checksum = fmt::format("{}/.{}.crc", above, storage::NameOf(file.location));
      old.emplace(checksum, ObjectInfo{checksum});
    }
    for (; above.size() > folder.size(); above = std::string(storage::ParentOf(above))) {
      old.emplace(above, ObjectInfo{.location = above, .is_directory = true});
    }
  }
  std::vector<ObjectInfo> content;
  content.reserve(old.size());
  for (const auto& [location, entry] : old) content.push_back(entry);
  return content;
}

std::vector<ObjectInfo> FilesHiddenBy(const OverwriteJournal& journal, ObjectStore& store) {
  std::vector<ObjectInfo> files =
      store.ListRecursive(std::string(storage::ParentOf(journal.location())), nullptr);
  std::erase_if(files, [&](const ObjectInfo& file) {
    return file.is_directory || !journal.Hides(file.location);
  });
  return files;
}

// Finishes overwrites that were cut off. One that has not committed may be running, so its files
// go only if a later overwrite replaces them.
void ClearJournals(const std::vector<OverwriteJournal>& journals, ObjectStore& store) {
  for (const OverwriteJournal& journal : journals) {
    const std::vector<ObjectInfo> hidden = FilesHiddenBy(journal, store);
    if (journal.is_committed()) Delete(hidden, store);
    if (journal.is_committed() || hidden.empty()) store.Delete(journal.location());
  }
}

// Readers see the old files or the new ones, wherever this is cut off.
std::vector<std::string> SwapFiles(const std::string& folder, const engine::FileExport& write,
                                   const ReplacedChoice& choose, session::Session& session) {
  ObjectStore& store = *session.logs().context().store;
  IdSource& ids = *session.logs().context().ids;
  const std::vector<ObjectInfo> children = store.List(folder, "");
  const std::vector<OverwriteJournal> earlier = OverwriteJournal::ReadAll(store, children);
  const bool is_new = children.empty() && !store.Stat(folder);
  OverwriteJournal journal = OverwriteJournal::Begin(store, folder, ids);
  std::vector<std::string> written;
  std::vector<ObjectInfo> old;
  try {
    OverwriteJournal::MarkedIds marked(journal, ids);
    written = write(folder, marked);
    old = choose(written);
  } catch (...) {
    try {
      Delete(FilesHiddenBy(journal, store), store);
      store.Delete(journal.location());
      if (is_new) store.DeleteEmptyDirectory(folder);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The first error says why.
    }
    throw;
  }
  std::erase_if(old, IsJournal);
  try {
    journal.Switch(store, old);
    Delete(old, store);
    ClearJournals(earlier, store);
    store.Delete(journal.location());
  } catch (const Error& error) {
    throw Error(error.error_class(),
                fmt::format("{} The write {}, and other tools may see both the old files and "
                            "the new. The next overwrite clears them away.",
                            error.message(),
                            journal.is_committed() ? "took effect" : "may have taken effect"));
  }
  return written;
}

}  // namespace

// For other tools, the marker is absent for as long as old and new files might be seen together.
void OverwriteFolder(const std::string& folder, Replaced replaced, const engine::FileExport& write,
                     session::Session& session) {
  ObjectStore& store = *session.logs().context().store;
  std::vector<ObjectInfo> old = ListOldContent(folder, replaced, session);
  engine::files::WriteWatch::NoteWrite(folder);
  const std::string marker = JoinLocation(folder, kSuccessMarker);
  const std::optional<std::string> old_marker = store.ReadIfExists(marker);
  std::vector<std::string> written;
  bool is_written = false;
  const auto choose = [&](const std::vector<std::string>& files) {
    is_written = true;
    if (replaced == Replaced::kWrittenPartitions) SpareOtherPartitions(old, files);
    return old;
  };
  try {
    store.Delete(marker);
    written = SwapFiles(folder, write, choose, session);
  } catch (...) {
    try {
      if (old_marker && !is_written && CountNewFiles(folder, old, store) == 0)
        store.Put(marker, *old_marker);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The first error says why.
    }
    throw;
  }
  std::optional<std::set<std::string_view>> parents;
  // Other writers may be replacing other partitions.
  if (replaced == Replaced::kWrittenPartitions) parents = ParentsOf(written);
  if (CountNewFiles(folder, {}, store, parents) != written.size()) {
    store.Delete(marker);
    Fail("CONCURRENT_WRITE", "Another writer changed {} meanwhile. Run the statement again.",
         folder);
  }
  store.Put(marker, "");
}

void AppendToFolder(const std::string& folder, const engine::FileExport& write,
                    session::Session& session) {
  CheckMayHoldFiles(folder, *session.logs().context().store);
  engine::files::WriteWatch::NoteWrite(folder);
  const auto none = [](const std::vector<std::string>&) { return std::vector<ObjectInfo>(); };
  ReplaceFiles(folder, write, none, session);
}

void CheckIsOutsideTables(const std::string& folder, session::Session& session) {
  CheckOutsideTables(folder, *session.logs().context().store);
}

void MakeFolder(const std::string& folder, session::Session& session) {
  AppendToFolder(
      folder, [](const std::string&, IdSource&) { return std::vector<std::string>(); }, session);
}

void CheckMayReplaceFiles(const catalog::Entry& table, const std::vector<ObjectInfo>& files,
                          session::Session& session) {
  const std::string& folder = table.location;
  ObjectStore& store = *session.logs().context().store;
  CheckMayHoldFiles(folder, store);
  CheckNotNeeded(folder, session, &table);
  std::set<std::string> parents;
  for (const ObjectInfo& file : files) {
    std::string above(file.is_directory ? file.location : storage::ParentOf(file.location));
    for (; above.size() > folder.size() && parents.insert(above).second;) {
      above = std::string(storage::ParentOf(above));
    }
  }
  const std::string real = RealLocation(folder);
  for (const std::string& parent : parents) {
    if (!IsWithin(real, RealLocation(parent))) Refuse(folder, parent + " is a symbolic link");
    if (store.Stat(JoinLocation(parent, "_delta_log")))
      Refuse(folder, parent + " is a Delta table");
  }
}

std::vector<ObjectInfo> ListHiddenFiles(const std::string& folder, session::Session& session) {
  ObjectStore& store = *session.logs().context().store;
  std::vector<ObjectInfo> hidden;
  for (const OverwriteJournal& journal : OverwriteJournal::ReadAll(store, store.List(folder, ""))) {
    std::ranges::move(FilesHiddenBy(journal, store), std::back_inserter(hidden));
  }
  return hidden;
}

std::vector<std::string> ReplaceFiles(const std::string& folder, const engine::FileExport& write,
                                      const ReplacedChoice& choose, session::Session& session) {
  const auto choose_all = [&](const std::vector<std::string>& written) {
    // Before the last file goes, since in a bucket the folder would go with it.
    session.logs().context().store->Put(JoinLocation(folder, kSuccessMarker), "");
    return WithChecksumsAndFolders(folder, choose(written));
  };
  return SwapFiles(folder, write, choose_all, session);
}

Replaced TakeReplaced(std::map<std::string, std::string>& options,
                      const session::Settings& settings) {
  const auto option = options.extract("partitionoverwritemode");
  const std::string mode =
      option ? option.mapped() : *settings.Get(session::setting::kPartitionOverwriteMode);
  if (EqualsIgnoreCase(mode, "dynamic")) return Replaced::kWrittenPartitions;
  if (!EqualsIgnoreCase(mode, "static"))
    engine::FailOption("partitionOverwriteMode", mode, "static or dynamic");
  return Replaced::kAllPartitions;
}

}  // namespace lochan::commands
