#pragma once

#include <cstdint>

#include "files/file_export.h"
#include "session/session.h"

// Folders of plain files. Only what an export wrote, or what a table of files reads, is ever
// deleted, and only after the new files are durable, so a query may read the folder that it
// replaces.
namespace lochan::commands {

// As in Spark, it says that the folder holds one whole result.
inline constexpr std::string_view kSuccessMarker = "_SUCCESS";

enum class Replaced : uint8_t {
  kFiles,              // All the old files. There may be no folders.
  kAllPartitions,      // As kFiles, and key=value folders too.
  kWrittenPartitions,  // Only the files in folders that get new ones.
};

// `folder` is a location. It may not be in a table, or hold a table or the warehouse.
void OverwriteFolder(const std::string& folder, Replaced replaced, const engine::FileExport& write,
                     session::Session& session);

// Adds all the rows or none, wherever it is cut off. `folder` may not be in a table.
void AppendToFolder(const std::string& folder, const engine::FileExport& write,
                    session::Session& session);

// Refuses a folder in a Delta table or in the catalog.
void CheckIsOutsideTables(const std::string& folder, session::Session& session);

// Makes a folder that holds only the marker, since a store has no empty ones.
void MakeFolder(const std::string& folder, session::Session& session);

// For a table of plain files, whose data may go whoever wrote it. Refuses unless `files` are the
// table's alone.
void CheckMayReplaceFiles(const catalog::Entry& table,
                          const std::vector<storage::ObjectInfo>& files, session::Session& session);
// The files that overwrites which have not finished keep from readers.
std::vector<storage::ObjectInfo> ListHiddenFiles(const std::string& folder,
                                                 session::Session& session);

// Which old files go, given the locations of the new ones.
using ReplacedChoice =
    std::function<std::vector<storage::ObjectInfo>(const std::vector<std::string>& written)>;

// Writes, and then deletes the chosen files with the folders that they leave empty. Gives the
// locations of the new files.
std::vector<std::string> ReplaceFiles(const std::string& folder, const engine::FileExport& write,
                                      const ReplacedChoice& choose, session::Session& session);

// By the option partitionOverwriteMode, which this takes, or else by the setting.
Replaced TakeReplaced(std::map<std::string, std::string>& options,
                      const session::Settings& settings);

}  // namespace lochan::commands
