#include "exec/file_editor.h"

#include "core/error.h"
#include "core/io_threads.h"
#include "core/mutex.h"
#include "duck/errors.h"
#include "duck/parquet/edit_task.h"
#include "duck/parquet/io.h"
#include "exec/io/void_fields.h"
#include "storage/location.h"

// Runs outside any query: which bytes can be copied depends on each file's row groups.
namespace lochan::engine {
namespace duck {
namespace {

// The new files of one batch. Its tasks encode side by side, and write in turn. They must be
// started in order.
class BatchOutput {
 public:
  BatchOutput(EditContext& context, const log::AddFile& first_file, std::vector<EditTask> tasks)
      : context_(context),
        tasks_(std::move(tasks)),
        run_(context.write,
             log::RespellPartitionValues(context.write.job.partition_columns(),
                                         first_file.partition_values),
             context.write.job.spec().target_file_size) {}

  const std::vector<EditTask>& tasks() const { return tasks_; }
  void TakeFiles(std::vector<log::AddFile>& files) { run_.TakeFiles(files); }

  void Finish() { run_.Finish(); }

  void Run(size_t task, EditPrefetcher& prefetcher) {
    try {
      RunEditTask(context_, tasks_[task], prefetcher, [&](EncodedRowGroup group) {
        if (AwaitTurn(task)) run_.Write(std::move(group));
      });
      if (!AwaitTurn(task)) return;
    } catch (...) {
      GiveTurn(kFailed);
      throw;
    }
    GiveTurn(task + 1);
  }

 private:
  static constexpr size_t kFailed = SIZE_MAX;

  // False if another task has failed, which reports that itself.
  bool AwaitTurn(size_t task) {
    const MutexLock lock(mutex_);
    while (turn_ < task) turned_.Wait(mutex_);
    return turn_ != kFailed;
  }

  void GiveTurn(size_t task) {
    const MutexLock lock(mutex_);
    turn_ = std::max(turn_, task);
    turned_.NotifyAll();
  }

  const EditContext& context_;
  const std::vector<EditTask> tasks_;
  FileRun run_;

  Mutex mutex_;
  ConditionVariable turned_;
  size_t turn_ GUARDED_BY(mutex_) = 0;
};

std::deque<BatchOutput> PlanBatches(EditContext& context, FileEdits& edits) {
  std::vector<EditedFile*> sources;
  for (auto& batch : edits.batches) {
    for (EditedFile& source : batch) sources.push_back(&source);
  }
  for (const EditedFile* source : sources) {
    const std::string location = context.snapshot->Locate(source->file->path);
    if (storage::SchemeOf(location).empty()) continue;
    context.bucket_paths.emplace(source->file.get(), StorePath(location));
  }
  std::vector<std::vector<EditPart>> planned(sources.size());
  const auto plan = [&](size_t i) { planned[i] = PlanParts(context, *sources[i]); };
  if (context.bucket_paths.empty()) {
    context.write.pool.ForEach(sources.size(), plan);
  } else {
    // In a bucket, nearly all of the time goes in waiting for footers.
    constexpr size_t kFootersAtOnce = 16;
    ForEachIo(sources.size(), kFootersAtOnce, plan);
  }

  std::deque<BatchOutput> outputs;
  size_t next = 0;
  for (const auto& batch : edits.batches) {
    std::vector<EditPart> parts;
    for (size_t i = 0; i < batch.size(); ++i) {
      std::ranges::move(planned[next++], std::back_inserter(parts));
    }
    if (parts.empty()) continue;
    outputs.emplace_back(context, *batch[0].file, GroupIntoTasks(context, std::move(parts)));
  }
  return outputs;
}

// Threads take turns among a few batches, so that they seldom wait for one another and few files
// are open. Those files are finished together, when the disk has had time for most of their bytes.
struct Round {
  std::vector<BatchOutput*> outputs;
  std::vector<std::pair<size_t, size_t>> order;  // A task, and its index in `outputs`.
};

std::vector<Round> PlanRounds(std::deque<BatchOutput>& outputs, size_t width) {
  std::vector<Round> rounds;
  for (BatchOutput& output : outputs) {
    if (rounds.empty() || rounds.back().outputs.size() == width) rounds.emplace_back();
    Round& round = rounds.back();
    for (size_t task = 0; task < output.tasks().size(); ++task) {
      round.order.emplace_back(task, round.outputs.size());
    }
    round.outputs.push_back(&output);
  }
  for (Round& round : rounds) std::ranges::sort(round.order);
  return rounds;
}

void RunBatches(const EditContext& context, std::deque<BatchOutput>& outputs) {
  const std::vector<Round> rounds = PlanRounds(outputs, context.write.FileThreadCount());
  size_t task_count = 0;
  std::vector<const EditPart*> parts;
  for (const Round& round : rounds) {
    task_count += round.order.size();
    for (const auto& [task, batch] : round.order) {
      for (const EditPart& part : round.outputs[batch]->tasks()[task]) parts.push_back(&part);
    }
  }
  EditPrefetcher prefetcher(context, parts);
  Activity::Step step = context.activity.Begin("Rewriting files", static_cast<double>(task_count));
  for (const Round& round : rounds) {
    context.write.pool.ForEach(round.order.size(), [&](size_t i) {
      const auto [task, batch] = round.order[i];
      round.outputs[batch]->Run(task, prefetcher);
      step.Advance(1);
    });
    const size_t count = round.outputs.size();
    ForEachIo(count, count, [&](size_t i) { round.outputs[i]->Finish(); });
  }
}

std::vector<log::AddFile> RunEdits(Engine& engine, io::WriteJob& job, FileEdits& edits) {
  const std::shared_ptr<Instance> database = engine.instance();
  const duckdb::Connection connection(database->instance());
  EditContext context{
      {*connection.context, database->pool(), job}, edits.snapshot, engine.activity()};
  for (RowPatch& patch : edits.patches) {
    patch.rows = io::WithoutVoidFields(patch.rows);
    context.patches.emplace_back(*database, engine.shared_activity(), patch, job);
  }
  std::deque<BatchOutput> outputs = PlanBatches(context, edits);
  RunBatches(context, outputs);
  std::vector<log::AddFile> files;
  for (BatchOutput& output : outputs) output.TakeFiles(files);
  return files;
}

}  // namespace
}  // namespace duck

std::vector<log::AddFile> EditFiles(Engine& engine, const WriteSpec& spec, FileEdits edits,
                                    IdSource& ids) {
  CheckInvariant(spec.hidden_columns.empty() && !spec.file_count,
                 "an edit writes the schema's columns, to files of a size");
  if (edits.batches.empty()) return {};
  io::WriteJob job(spec, *engine.options().store, ids);
  try {
    return duck::Translating([&] { return duck::RunEdits(engine, job, edits); });
  } catch (...) {
    job.DeleteFiles();
    throw;
  }
}

}  // namespace lochan::engine
