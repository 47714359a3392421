#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/activity.h"
#include "duck/parquet/parquet_input.h"
#include "duck/parquet/partition_writer.h"
#include "duck/parquet/stored_patch.h"

namespace lochan::engine::duck {

// What the threads of one call of EditFiles share.
struct EditContext {
  WriteContext write;
  log::SnapshotPtr snapshot;
  Activity& activity;
  std::deque<StoredPatch> patches = {};
  // The StorePath of each file that is in a bucket.
  std::unordered_map<const log::AddFile*, std::string> bucket_paths = {};

  std::unique_ptr<ParquetInput> Open(const log::AddFile& file) const;
};

// A row group of an old file, or all of a file so small that it was not opened to plan.
struct EditPart {
  const EditedFile* source = nullptr;
  std::optional<size_t> row_group = std::nullopt;
  int64_t live_rows = 0;
  int64_t bytes = 0;     // As stored.
  ByteRange range = {};  // Has all of its chunks, unless the file is damaged.
  // Of the format's columns, in order.
  std::vector<size_t> copied_columns = {};
};

// One thread's work: a single part that has columns to copy, or neighbours that have none and so
// can share a row group.
using EditTask = std::vector<EditPart>;

// The parts that have rows left. Adds to the file's dropped rows those of its deletion vector.
std::vector<EditPart> PlanParts(const EditContext& context, EditedFile& source);
std::vector<EditTask> GroupIntoTasks(const EditContext& context, std::vector<EditPart> parts);

}  // namespace lochan::engine::duck
