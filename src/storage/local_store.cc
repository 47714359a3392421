#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <system_error>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "core/heap_room.h"
#include "core/ids.h"
#include "core/io_threads.h"
#include "core/mutex.h"
#include "storage/location.h"
#include "storage/object_store.h"

namespace lochan::storage {
namespace {

constexpr std::string_view kTemporarySuffix = ".lochan.tmp";
constexpr int64_t kWriteBackBytes = int64_t{4} << 20;

[[noreturn]] void FailWithErrno(std::string_view action, std::string_view location) {
  const int code = errno;
  const std::string message =
      fmt::format("Cannot {} {}: {}.", action, location, std::generic_category().message(code));
  switch (code) {
    case ENOENT: FailMissingFile(location, message);
    case ENOSPC:
    case EDQUOT:
    case EFBIG: Fail("STORAGE_FULL", "{} Free some space and try again.", message);
    case EACCES:
    case EPERM:
    case EROFS: Fail("STORAGE_ACCESS_DENIED", "{}", message);
    default: Fail("STORAGE_IO_ERROR", "{}", message);
  }
}

bool IsMissing() { return errno == ENOENT || errno == ENOTDIR; }

// A log may name any URI, and the system would take it for a relative path.
const char* LocalPath(const std::string& location) {
  if (!location.starts_with('/') || location.find('\0') != std::string::npos) {
    Unsupported(fmt::format("the location {}, only paths on this machine", location));
  }
  return location.c_str();
}

class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }

 private:
  int fd_;
};

#ifdef __APPLE__
timespec ModifiedTime(const struct stat& status) { return status.st_mtimespec; }
timespec ChangedTime(const struct stat& status) { return status.st_ctimespec; }
#else
timespec ModifiedTime(const struct stat& status) { return status.st_mtim; }
timespec ChangedTime(const struct stat& status) { return status.st_ctim; }
#endif

ObjectInfo ToInfo(std::string location, const struct stat& status) {
  const timespec time = ModifiedTime(status);
  const bool is_directory = S_ISDIR(status.st_mode);
  return {.location = std::move(location),
          .size = is_directory ? 0 : status.st_size,
          .modified_millis = time.tv_sec * 1000 + time.tv_nsec / 1'000'000,
          .is_directory = is_directory};
}

struct stat StatusOf(const Descriptor& file, const std::string& location) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) FailWithErrno("examine", location);
  return status;
}

bool Sync(const Descriptor& file) {
#ifdef __APPLE__
  if (fcntl(file.get(), F_FULLFSYNC) == 0) return true;
#endif
  return fsync(file.get()) == 0;
}

// False, with errno, on failure.
bool TrySyncDirectory(const std::string& path) {
  const Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some file systems cannot sync a directory, and say so with EINVAL.
  return directory.get() >= 0 && (Sync(directory) || errno == EINVAL);
}

void SyncParent(std::string_view location) {
  const std::string parent(ParentOf(location));
  if (TrySyncDirectory(parent)) return;
  Fail("STORAGE_IO_ERROR.NOT_DURABLE", "Cannot sync the directory {}: {}.", parent,
       std::generic_category().message(errno));
}

// Directories that a power loss cannot take away. That one exists does not prove it: whoever made
// it may not have synced its parent yet, or ever. Thread-safe.
class DurableDirectories {
 public:
  void Make(const std::string& directory) {
    if (mkdir(directory.c_str(), 0777) != 0 && errno != EEXIST) {
      if (errno != ENOENT) FailWithErrno("create the directory", directory);
      Make(std::string(ParentOf(directory)));
      if (mkdir(directory.c_str(), 0777) != 0 && errno != EEXIST) {
        FailWithErrno("create the directory", directory);
      }
    }
    {
      const MutexLock lock(mutex_);
      inodes_.erase(directory);
    }
    Secure(directory);
  }

  // Syncs the directories above, up to the root of the file system, the first time only.
  void Secure(const std::string& directory) {
    struct stat own{};
    if (directory == "/" || stat(directory.c_str(), &own) != 0) return;
    {
      const MutexLock lock(mutex_);
      const auto known = inodes_.find(directory);
      if (known != inodes_.end() && known->second == own.st_ino) return;
    }
    const std::string parent = directory + "/..";
    struct stat above{};
    if (stat(parent.c_str(), &above) == 0 && above.st_dev == own.st_dev) {
      // One that we may not open is not one that Lochan made.
      if (!TrySyncDirectory(parent) && (errno == EIO || errno == ENOSPC || errno == EMFILE)) {
        FailWithErrno("sync the directory above", directory);
      }
      Secure(std::string(ParentOf(directory)));
    }
    const MutexLock lock(mutex_);
    if (inodes_.size() == kMostRemembered) inodes_.clear();
    inodes_[directory] = own.st_ino;
  }

 private:
  static constexpr size_t kMostRemembered = 100'000;

  Mutex mutex_;
  std::unordered_map<std::string, ino_t> inodes_ GUARDED_BY(mutex_);
};

// A put-if-absent drops its temporary name only once the real one is synced. So a new file with two
// names may not outlast a power loss, and nothing may be built on it until it would. Thread-safe.
class SettledFiles {
 public:
  // Syncs the file's directory if it must, and only the first time.
  void Settle(const struct stat& status, const std::string& location) {
    // By then the system has written the directory of its own accord.
    constexpr time_t kSettledSeconds = 600;
    if (status.st_nlink <= 1 || status.st_mtime <= std::time(nullptr) - kSettledSeconds) return;
    // Each new link moves the time of the last change.
    const Identity identity = {status.st_ino, status.st_mtime, ModifiedTime(status).tv_nsec,
                               status.st_ctime, ChangedTime(status).tv_nsec};
    {
      const MutexLock lock(mutex_);
      const auto known = synced_.find(location);
      if (known != synced_.end() && known->second == identity) return;
    }
    if (!TrySyncDirectory(std::string(ParentOf(location)))) return;
    const MutexLock lock(mutex_);
    if (synced_.size() == kMostRemembered) synced_.clear();
    synced_[location] = identity;
  }

 private:
  using Identity = std::tuple<ino_t, time_t, int64_t, time_t, int64_t>;
  static constexpr size_t kMostRemembered = 10'000;

  Mutex mutex_;
  std::unordered_map<std::string, Identity> synced_ GUARDED_BY(mutex_);
};

class LocalReader final : public ObjectReader {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  LocalReader(const std::string& location, SettledFiles& settled)
      : file_(open(LocalPath(location), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (file_.get() < 0) {
      if (IsMissing()) errno = ENOENT;
      FailWithErrno("open", location);
    }
    const struct stat status = StatusOf(file_, location);
    info_ = ToInfo(location, status);
    if (info_.is_directory)
      Fail("STORAGE_IO_ERROR", "Cannot read {}: it is a directory.", location);
    settled.Settle(status, location);
  }

  const ObjectInfo& info() const override { return info_; }

  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = pread(file_.get(), buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) FailWithErrno("read", info_.location);
      if (count == 0) {
        Fail("STORAGE_IO_ERROR", "Cannot read {}: it ends before byte {}.", info_.location, offset);
      }
      offset += count;
      buffer = buffer.subspan(count);
    }
  }

 private:
  Descriptor file_;
  ObjectInfo info_;
};

// Writes a hidden file beside the location, and gives it its name at the end.
class LocalWriter final : public ObjectWriter {
 public:
  LocalWriter(const std::string& location, IdSource& ids,
              std::shared_ptr<DurableDirectories> directories)
      : directories_(std::move(directories)),
        location_(LocalPath(location)),
        temporary_(JoinLocation(ParentOf(location),
                                fmt::format(".{:016x}{}", ids.NextRandom(), kTemporarySuffix))),
        file_(OpenTemporary()) {}

  ~LocalWriter() override { DropTemporary(); }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) FailWithErrno("write", location_);
      bytes.remove_prefix(count);
      written_ += count;
    }
    if (written_ - written_back_ >= kWriteBackBytes) StartWriteBack();
  }

  ObjectInfo Finish() override {
    ObjectInfo info = Seal();
    Rename();
    SyncParent(location_);
    return info;
  }

  std::optional<ObjectInfo> FinishIfAbsent() {
    ObjectInfo info = Seal();
    if (link(temporary_.c_str(), location_.c_str()) != 0) {
      if (errno == EEXIST) return std::nullopt;
      FailWithErrno("create", location_);
    }
    // If the sync fails, the second name stays as a sign of that.
    std::string temporary = std::exchange(temporary_, "");
    SyncParent(location_);
    temporary_ = std::move(temporary);
    DropTemporary();
    return info;
  }

  void Rename() {
    if (rename(temporary_.c_str(), location_.c_str()) != 0) FailWithErrno("create", location_);
    temporary_.clear();
  }

 private:
  // Lets the disk work while the caller encodes, so that the final sync has little left to wait
  // for. That sync reports any failure.
  void StartWriteBack() {
#ifdef __linux__
    sync_file_range(file_.get(), written_back_, written_ - written_back_, SYNC_FILE_RANGE_WRITE);
#endif
    written_back_ = written_;
  }

  int OpenTemporary() const {
    // VACUUM may remove an empty directory between its creation and its first file.
    for (int attempt = 0;; ++attempt) {
      const int fd = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (fd >= 0) return fd;
      if (errno != ENOENT || attempt == 3) FailWithErrno("create", location_);
      directories_->Make(std::string(ParentOf(location_)));
    }
  }

  ObjectInfo Seal() const {
    // The kernel stamps files from a clock that lags by milliseconds, and time travel goes by these
    // times. If the file system refuses, its own stamp serves.
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const timespec times[] = {now, now};
    futimens(file_.get(), times);
    if (!Sync(file_)) FailWithErrno("sync", location_);
    directories_->Secure(std::string(ParentOf(location_)));
    return ToInfo(location_, StatusOf(file_, location_));
  }

  void DropTemporary() {
    if (!temporary_.empty()) unlink(std::exchange(temporary_, "").c_str());
  }

  std::shared_ptr<DurableDirectories> directories_;
  std::string location_;
  std::string temporary_;
  Descriptor file_;
  int64_t written_ = 0;
  int64_t written_back_ = 0;
};

// In order.
std::vector<std::string> ReadNames(DIR* stream, const std::string& directory,
                                   std::string_view from_name) {
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name >= from_name && name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0 && !IsMissing()) FailWithErrno("list", directory);
  std::ranges::sort(names);
  return names;
}

std::vector<ObjectInfo> ReadDirectory(const std::string& directory, std::string_view from_name,
                                      bool follow_links) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(LocalPath(directory)), closedir);
  if (!stream) {
    if (IsMissing()) return {};
    FailWithErrno("list", directory);
  }
  const std::vector<std::string> names = ReadNames(stream.get(), directory, from_name);
  constexpr size_t kBytesPerEntry = 512;  // With what callers usually make of it.
  MakeRoomOnHeap(names.size() * kBytesPerEntry);
  // One that has gone, or is neither a file nor a directory, gets no location.
  std::vector<ObjectInfo> entries(names.size());
  const auto examine = [&, folder = dirfd(stream.get())](size_t i) {
    std::string location = JoinLocation(directory, names[i]);
    struct stat status{};
    if (fstatat(folder, names[i].c_str(), &status, follow_links ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
      if (!IsMissing() && errno != ELOOP) FailWithErrno("examine", location);
    } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
      entries[i] = ToInfo(std::move(location), status);
    }
  };
  // A call for each entry is most of a long listing's time.
  constexpr size_t kEntriesPerThread = 512;
  static const size_t kMostThreads = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  ForEachIo(names.size(), std::min(names.size() / kEntriesPerThread + 1, kMostThreads), examine);
  std::erase_if(entries, [](const ObjectInfo& entry) { return entry.location.empty(); });
  return entries;
}

void Walk(const std::string& directory, const DirectoryFilter& enter,
          std::vector<ObjectInfo>& found) {
  for (const ObjectInfo& entry : ReadDirectory(directory, "", /*follow_links=*/false)) {
    if (entry.is_directory && enter && !enter(entry)) continue;
    found.push_back(entry);
    if (entry.is_directory) Walk(entry.location, enter, found);
  }
}

class Local final : public ObjectStore {
 public:
  std::vector<ObjectInfo> List(const std::string& directory, std::string_view from_name) override {
    return ReadDirectory(directory, from_name, /*follow_links=*/true);
  }

  std::vector<ObjectInfo> ListRecursive(const std::string& directory,
                                        const DirectoryFilter& enter) override {
    std::vector<ObjectInfo> found;
    Walk(directory, enter, found);
    return found;
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    struct stat status{};
    if (stat(LocalPath(location), &status) == 0) return ToInfo(location, status);
    if (!IsMissing()) FailWithErrno("examine", location);
    return std::nullopt;
  }

  std::unique_ptr<ObjectReader> Open(const std::string& location) override {
    return std::make_unique<LocalReader>(location, settled_);
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    return std::make_unique<LocalWriter>(location, *ids_, directories_);
  }

  std::optional<ObjectInfo> PutIfAbsent(const std::string& location,
                                        std::string_view bytes) override {
    LocalWriter writer(location, *ids_, directories_);
    writer.Append(bytes);
    return writer.FinishIfAbsent();
  }

  void PutHint(const std::string& location, std::string_view bytes) override {
    LocalWriter writer(location, *ids_, directories_);
    writer.Append(bytes);
    writer.Rename();
  }

  void Delete(const std::string& location) override {
    if (unlink(LocalPath(location)) != 0 && !IsMissing()) FailWithErrno("delete", location);
  }

  bool DeleteEmptyDirectory(const std::string& directory) override {
    if (rmdir(LocalPath(directory)) == 0) return true;
    if (!IsMissing() && errno != ENOTEMPTY && errno != EEXIST) FailWithErrno("delete", directory);
    return false;
  }

 private:
  std::shared_ptr<IdSource> ids_ = SystemIds();
  std::shared_ptr<DurableDirectories> directories_ = std::make_shared<DurableDirectories>();
  SettledFiles settled_;
};

}  // namespace

bool IsTemporaryName(std::string_view name) {
  return name.starts_with('.') && name.ends_with(kTemporarySuffix);
}

std::shared_ptr<ObjectStore> LocalStore() { return std::make_shared<Local>(); }

}  // namespace lochan::storage
