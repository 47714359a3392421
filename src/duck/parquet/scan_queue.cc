#include "duck/parquet/scan_queue.h"

#include <numeric>

#include "core/error.h"
#include "core/io_threads.h"
#include "duck/instance.h"
#include "duck/parquet/filters.h"
#include "duck/types.h"
#include "storage/content_mark.h"
#include "storage/location.h"

namespace lochan::engine::duck {
namespace {

using Origin = io::ScanColumn::Origin;

constexpr size_t kFilesAhead = 24;
// In row groups.
constexpr size_t kReachPerTask = 8;
constexpr size_t kMostExtraReach = 16;

bool IsInBucket(const std::string& location) { return !storage::SchemeOf(location).empty(); }

bool Passes(duckdb::ClientContext& context, const QueryColumn& column, const duckdb::Value& value) {
  if (!column.filter) return true;
  const auto condition = column.filter->ToExpression(duckdb::BoundConstantExpression(value));
  const duckdb::Value result =
      duckdb::ExpressionExecutor::EvaluateScalar(context, *condition, true);
  return !result.IsNull() && duckdb::BooleanValue::Get(result);
}

void ApplyFilter(ScannedFile& file, const QueryColumn& column, size_t position) {
  const auto& conversion = std::get<VectorConversion>(file.columns[position]);
  if (conversion.is_identity && !CanFail(*column.filter)) {
    file.input->PushFilter(conversion, *column.filter);
    return;
  }
  if (column.filter->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) return;
  auto condition =
      column.filter->ToExpression(duckdb::BoundReferenceExpression(column.type, position));
  if (file.residual) {
    condition = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
        duckdb::ExpressionType::CONJUNCTION_AND, std::move(file.residual), std::move(condition));
  }
  file.residual = std::move(condition);
}

}  // namespace

ScanQueue::ScanQueue(duckdb::ClientContext& context, const io::FileScan& scan,
                     storage::ObjectStore& store, io::FileIndexes files,
                     std::vector<QueryColumn> columns, size_t threads)
    : context_(context),
      scan_(scan),
      store_(store),
      files_(std::move(files)),
      columns_(std::move(columns)),
      threads_(threads),
      most_fetched_bytes_(MostPrefetchedBytes(context, threads)),
      cache_(context),
      step_(ActivityOf(context), "Reading files", static_cast<double>(files_.size())) {}

ScanQueue::~ScanQueue() {
  // They are waited for after the lock is released, since they take it.
  std::vector<BackgroundTask> openings;
  const MutexLock lock(mutex_);
  is_closing_ = true;
  for (Slot& slot : slots_) {
    if (slot.opening) openings.push_back(std::move(*slot.opening));
  }
}

std::optional<ScanQueue::Task> ScanQueue::Next() {
  const MutexLock lock(mutex_);
  while (true) {
    if (context_.interrupted) throw duckdb::InterruptException();
    OpenAhead();
    Slot* const first = slots_.empty() ? nullptr : &slots_.front();
    if (first != nullptr && first->is_ready) {
      if (first->failure) std::rethrow_exception(first->failure);
      if (first->file && first->next_row_group < first->file->row_groups.size()) {
        return TakeTask(*first);
      }
      if (first->next_row_group == 0) step_.Advance(1);
      slots_.pop_front();
    } else if (first != nullptr && first->opening) {
      // If no I/O thread has been free, this one opens the file.
      BackgroundTask opening = std::move(*first->opening);
      first->opening.reset();
      const MutexUnlock unlock(mutex_);
      opening.Finish();
    } else if (next_file_ < files_.size() && slots_.size() < 2 * threads_) {
      const size_t file = files_[next_file_++];
      Slot& slot = slots_.emplace_back();
      const MutexUnlock unlock(mutex_);
      Fill(slot, file);
    } else if (first == nullptr) {
      return std::nullopt;
    } else {
      opened_.Wait(mutex_);
    }
  }
}

void ScanQueue::NoteFinished(bool had_rows) {
  const MutexLock lock(mutex_);
  ++finished_tasks_;
  tasks_without_rows_ = had_rows ? 0 : tasks_without_rows_ + 1;
}

ScanQueue::Task ScanQueue::TakeTask(Slot& slot) {
  FetchAhead();
  step_.Advance(1.0 / static_cast<double>(slot.file->row_groups.size()));
  Task task{slot.file, slot.file->row_groups[slot.next_row_group++], next_sequence_++};
  if (!slot.fetched.empty()) {
    task.chunks = std::move(slot.fetched.front().chunks);
    slot.fetched.pop_front();
  }
  return task;
}

void ScanQueue::OpenAhead() {
  while (next_file_ < files_.size() && slots_.size() < std::max(kFilesAhead, 2 * threads_) &&
         IsInBucket(scan_.Location(files_[next_file_]))) {
    const size_t file = files_[next_file_++];
    Slot& slot = slots_.emplace_back();
    slot.opening.emplace(StartIo([this, &slot, file] { Fill(slot, file); }));
  }
}

void ScanQueue::FetchAhead() {
  const size_t reach = 2 * threads_ + std::min(kReachPerTask * finished_tasks_, kMostExtraReach);
  size_t row_groups = 0;
  size_t bytes = 0;
  for (const Slot& slot : slots_) {
    row_groups += slot.fetched.size();
    for (const Fetched& fetched : slot.fetched) bytes += fetched.bytes;
  }
  for (Slot& slot : slots_) {
    // The first file must not find the budget spent on files that opened sooner.
    if (!slot.is_ready && &slot == &slots_.front()) return;
    if (!slot.is_ready || !slot.file || !slot.file->input->is_in_bucket()) continue;
    const ScannedFile& file = *slot.file;
    for (size_t next = slot.next_row_group + slot.fetched.size(); next < file.row_groups.size();
         ++next) {
      if (++row_groups > reach) return;
      // While the filters find nothing, the other columns would be fetched in vain.
      auto ranges = file.input->RangesOf(file.row_groups[next], tasks_without_rows_ >= threads_);
      size_t size = 0;
      for (const ByteRange& range : ranges) size += range.end - range.start;
      bytes += size;
      if (bytes > most_fetched_bytes_) return;
      slot.fetched.push_back({file.input->Fetch(std::move(ranges)), size});
    }
  }
}

// The slot stays in the queue until it is ready.
void ScanQueue::Fill(Slot& slot, size_t file) {
  std::shared_ptr<const ScannedFile> opened;
  std::exception_ptr failure;
  try {
    opened = Open(file);
  } catch (...) {
    failure = std::current_exception();
  }
  const MutexLock lock(mutex_);
  slot.file = std::move(opened);
  slot.failure = failure;
  slot.is_ready = true;
  opened_.NotifyAll();
  if (!is_closing_) FetchAhead();
}

std::unique_ptr<ParquetInput> ScanQueue::OpenInput(size_t file) const {
  const std::string location = scan_.Location(file);
  // A local file's mark is looked up by its name, so only the same mark before and after the
  // opening is that of the open file. A bucket's mark comes with the object.
  const auto before = IsInBucket(location) ? std::nullopt : store_.Stat(location);
  const auto mark_before = before ? storage::ContentMark(*before) : std::nullopt;
  try {
    auto input = std::make_unique<ParquetInput>(context_, location,
                                                ColumnMatching{.by_id = scan_.matches_by_id()});
    const auto mark = storage::ContentMark(input->info());
    if (mark && (input->is_in_bucket() || mark == mark_before)) input->UseCache(cache_, *mark);
    return input;
  } catch (const Error& error) {
    if (error.error_class() != "PATH_NOT_FOUND") throw;
    Fail("FAILED_READ_FILE.FILE_NOT_EXIST", "The data file {} does not exist. {}", location,
         scan_.MissingFileAdvice());
  }
}

std::shared_ptr<const ScannedFile> ScanQueue::Open(size_t index) const {
  auto file = std::make_shared<ScannedFile>();
  file->columns.resize(columns_.size());
  // Constants come first, since their filters can spare the opening.
  for (size_t i = 0; i < columns_.size(); ++i) {
    const QueryColumn& column = columns_[i];
    duckdb::Value constant(column.type);
    if (column.index && scan_.columns()[*column.index].origin == Origin::kFileConstant) {
      constant = ToDuckValue(scan_.Constant(index, *column.index),
                             scan_.columns()[*column.index].output.type);
      if (!Passes(context_, column, constant)) return nullptr;
    }
    file->columns[i] = std::move(constant);
  }

  file->input = OpenInput(index);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const QueryColumn& column = columns_[i];
    if (!column.index) continue;
    const io::ScanColumn& source = scan_.columns()[*column.index];
    if (source.origin == Origin::kFileConstant) continue;
    file->columns[i] = source.origin == Origin::kStored
                           ? file->input->Select(source.stored, column.needed)
                           : file->input->SelectRowPosition();
    if (column.filter) ApplyFilter(*file, column, i);
  }
  if (auto rows = scan_.Rows(index, store_)) file->input->FilterRows(std::move(*rows));
  file->input->Prepare();
  if (file->input->is_in_bucket()) {
    file->row_groups = file->input->PruneRowGroups(context_);
  } else {
    file->row_groups.resize(file->input->row_group_count());
    std::iota(file->row_groups.begin(), file->row_groups.end(), 0);
  }
  return file;
}

}  // namespace lochan::engine::duck
