#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "core/ids.h"
#include "core/io_threads.h"
#include "core/text.h"
#include "storage/bucket/client.h"
#include "storage/location.h"
#include "storage/memory_store.h"
#include "storage/routing_store.h"
#include "support/errors.h"

// What every ObjectStore must do. tests/stores runs it on each server, by naming a bucket in
// LOCHAN_TEST_BUCKET.
namespace lochan::storage {
namespace {

using Names = std::vector<std::string>;

Names StoresUnderTest() {
  if (Setting({"LOCHAN_TEST_BUCKET"}).empty()) return {"local", "memory"};
  return {"bucket"};
}

// No two stretches of it are alike, so a range from the wrong place shows.
std::string Numbered(size_t size) {
  std::vector<uint32_t> numbers(size / sizeof(uint32_t) + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {reinterpret_cast<const char*>(numbers.data()), size};
}

class StoreContract : public ::testing::TestWithParam<std::string> {
 protected:
  ~StoreContract() override {
    if (GetParam() == "local") std::filesystem::remove_all(root_);
  }

  std::string At(std::string_view relative) const { return JoinLocation(root_, relative); }
  Names NamesOf(const std::vector<ObjectInfo>& entries) const {
    Names names;
    for (const ObjectInfo& entry : entries) {
      names.push_back(std::string(*RelativeTo(root_, entry.location)) +
                      (entry.is_directory ? "/" : ""));
    }
    return names;
  }

  std::string root_ =
      JoinLocation(GetParam() == "bucket" ? Setting({"LOCHAN_TEST_BUCKET"})
                                          : std::filesystem::temp_directory_path().string(),
                   SystemIds()->NewUuid());
  std::shared_ptr<ObjectStore> store_ =
      GetParam() == "memory" ? MemoryStore(SystemClock()) : AllStores();
};

TEST_P(StoreContract, ReadsWhatWasWritten) {
  ObjectInfo written = store_->Put(At("a/b/c"), "hello world");
  if (GetParam() == "bucket") written.modified_millis = store_->Stat(At("a/b/c"))->modified_millis;
  EXPECT_EQ(store_->Stat(At("a/b/c")), written);
  std::string part(5, ' ');
  store_->Open(At("a/b/c"))->ReadAt(6, part);
  EXPECT_EQ(part, "world");
  EXPECT_FAILS(store_->Open(At("a/b/c"))->ReadAt(7, part), "STORAGE_IO_ERROR");
  store_->Copy(At("a/b/c"), At("copy"));
  store_->Put(At("a/b/c"), "new");
  EXPECT_EQ(store_->Read(At("copy")), "hello world");
  EXPECT_EQ(store_->Read(At("a/b/c")), "new");
}

TEST_P(StoreContract, TellsWhatIsMissing) {
  EXPECT_FAILS(store_->Open(At("none")), "PATH_NOT_FOUND");
  EXPECT_EQ(store_->ReadIfExists(At("none")), std::nullopt);
  EXPECT_EQ(store_->Stat(At("none")), std::nullopt);
  EXPECT_TRUE(store_->List(At("none"), "").empty());
  store_->Delete(At("none"));
}

TEST_P(StoreContract, AnUnfinishedWriteLeavesNothing) {
  {
    const std::unique_ptr<ObjectWriter> writer = store_->Create(At("x"));
    writer->Append("half");
    EXPECT_EQ(store_->Stat(At("x")), std::nullopt);
  }
  EXPECT_TRUE(store_->List(root_, "").empty());
}

TEST_P(StoreContract, OnePutIfAbsentWins) {
  std::atomic<int> winners = 0;
  std::atomic<int> winner = -1;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back([&, i] {
        if (!store_->PutIfAbsent(At("log/0"), std::to_string(i))) return;
        ++winners;
        winner = i;
      });
    }
  }
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(store_->Read(At("log/0")), std::to_string(winner));
  EXPECT_EQ(NamesOf(store_->List(At("log"), "")), Names{"log/0"});
}

TEST_P(StoreContract, ListsInOrder) {
  for (const char* name : {"c", "a", "d/x", "b/y/z"}) store_->Put(At(name), "");
  EXPECT_EQ(NamesOf(store_->List(root_, "b")), (Names{"b/", "c", "d/"}));
  const auto not_d = [](const ObjectInfo& it) { return NameOf(it.location) != "d"; };
  EXPECT_EQ(NamesOf(store_->ListRecursive(root_, not_d)), (Names{"a", "b/", "b/y/", "b/y/z", "c"}));
  store_->DeleteRecursive(root_);
  EXPECT_EQ(store_->Stat(root_), std::nullopt);
}

TEST(LocalStore, ListsALargeDirectoryWholeAndInOrder) {
  const std::string root = JoinLocation(::testing::TempDir(), SystemIds()->NewUuid());
  std::filesystem::create_directory(root);
  const auto at = [&](int number) { return JoinLocation(root, fmt::format("{:04}", number)); };
  std::vector<std::pair<std::string, int64_t>> expected;
  for (int number = 0; number < 1500; ++number) {
    if (number % 100 == 0) {
      std::filesystem::create_symlink("missing", at(number));
      continue;
    }
    std::ofstream(at(number)) << std::string(number % 7, 'x');
    if (number >= 250) expected.emplace_back(at(number), number % 7);
  }
  std::vector<std::pair<std::string, int64_t>> found;
  for (const ObjectInfo& entry : LocalStore()->List(root, "0250")) {
    found.emplace_back(entry.location, entry.size);
  }
  std::filesystem::remove_all(root);
  EXPECT_EQ(found, expected);
}

TEST_P(StoreContract, DescribesAnObjectAlikeEveryWay) {
  const ObjectInfo written = *store_->PutIfAbsent(At("d/x"), "one");
  EXPECT_NEAR(written.modified_millis, SystemClock()->NowMillis(), 3'600'000);
  EXPECT_EQ(store_->Stat(At("d/x")), written);
  EXPECT_EQ(store_->Open(At("d/x"))->info(), written);
  EXPECT_EQ(store_->List(At("d"), "x"), std::vector{written});
  EXPECT_EQ(store_->ListRecursive(At("d"), nullptr), std::vector{written});
  EXPECT_TRUE(store_->Stat(At("d"))->is_directory);
  // The same bytes from another writer do not make it that writer's.
  EXPECT_EQ(store_->PutIfAbsent(At("d/x"), "one"), std::nullopt);
}

TEST_P(StoreContract, KeepsEmptyObjects) {
  store_->Put(At("empty"), "");
  EXPECT_EQ(store_->ReadIfExists(At("empty")), "");
}

TEST_P(StoreContract, KeepsAnyName) {
  const Names names = {" lead", "#?=;",    "%41",    "<&>'\"", "a b+c",
                       "a.b",   "p=a%3Ab", "trail ", "x:y@z",  "é日本😀"};
  for (const std::string& name : names) store_->Put(At(name + "/" + name), name);
  Names directories;
  Names files;
  for (const std::string& name : names) {
    directories.push_back(name + "/");
    files.push_back(At(name + "/" + name));
    EXPECT_EQ(store_->Read(files.back()), name);
    EXPECT_EQ(NamesOf(store_->List(At(name), name)), Names{name + "/" + name});
  }
  EXPECT_EQ(NamesOf(store_->List(root_, "")), directories);
  store_->DeleteMany(files);
  for (const std::string& file : files) EXPECT_EQ(store_->ReadIfExists(file), std::nullopt);
}

TEST_P(StoreContract, KeepsNeighboursApart) {
  for (const char* name : {"t/x", "t.1", "t-1/x", "t2/x"}) store_->Put(At(name), "");
  EXPECT_EQ(NamesOf(store_->List(root_, "t")), (Names{"t/", "t-1/", "t.1", "t2/"}));
  EXPECT_EQ(NamesOf(store_->List(root_, "t-")), (Names{"t-1/", "t.1", "t2/"}));
  store_->DeleteRecursive(At("t"));
  EXPECT_EQ(store_->Stat(At("t")), std::nullopt);
  EXPECT_EQ(NamesOf(store_->ListRecursive(root_, nullptr)),
            (Names{"t-1/", "t-1/x", "t.1", "t2/", "t2/x"}));
}

TEST_P(StoreContract, MovesLargeObjects) {
  const size_t mebibytes = ParseInt64(Setting({"LOCHAN_TEST_MEBIBYTES"})).value_or(16);
  const std::string bytes = Numbered((mebibytes << 20) + 12'345);
  {
    const std::unique_ptr<ObjectWriter> abandoned = store_->Create(At("abandoned"));
    abandoned->Append(std::string_view(bytes).substr(0, 9 << 20));
  }
  {
    const std::unique_ptr<ObjectWriter> writer = store_->Create(At("large"));
    for (size_t at = 0; at < bytes.size(); at += 3'000'001) {
      writer->Append(std::string_view(bytes).substr(at, 3'000'001));
    }
    EXPECT_EQ(store_->Stat(At("large")), std::nullopt);
    EXPECT_EQ(writer->Finish().size, bytes.size());
  }
  EXPECT_EQ(NamesOf(store_->List(root_, "")), Names{"large"});
  EXPECT_TRUE(store_->Read(At("large")) == bytes);

  const std::unique_ptr<ObjectReader> reader = store_->Open(At("large"));
  constexpr size_t kStep = 50'001;
  ForEachIo(4, 4, [&](size_t thread) {
    std::string range(kStep, ' ');
    for (size_t i = 0; i < 12; ++i) {
      const size_t offset = thread * ((bytes.size() - 12 * kStep) / 3) + i * kStep;
      reader->ReadAt(offset, range);
      EXPECT_TRUE(range == bytes.substr(offset, kStep)) << offset;
    }
  });
}

TEST_P(StoreContract, AReaderNeverMixesTwoContents) {
  store_->Put(At("x"), std::string(1 << 20, 'a'));
  const std::unique_ptr<ObjectReader> reader = store_->Open(At("x"));
  store_->Put(At("x"), std::string(1 << 20, 'b'));
  std::string byte = " ";
  if (GetParam() == "bucket") {
    EXPECT_FAILS(reader->ReadAt(900'000, byte), "STORAGE_IO_ERROR");
  } else {
    reader->ReadAt(900'000, byte);
    EXPECT_EQ(byte, "a");
  }
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, ::testing::ValuesIn(StoresUnderTest()));

class LocalOnly : public StoreContract {};

TEST_P(LocalOnly, RecursionFollowsNoLink) {
  store_->Put(At("outside/precious"), "x");
  store_->Put(At("table/own"), "x");
  std::filesystem::create_directory_symlink(At("outside"), At("table/link"));
  EXPECT_EQ(NamesOf(store_->ListRecursive(At("table"), nullptr)), Names{"table/own"});
  store_->DeleteRecursive(At("table"));
  EXPECT_TRUE(store_->Stat(At("outside/precious")));
}

TEST_P(LocalOnly, RefusesOtherSchemes) {
  EXPECT_FAILS(LocalStore()->Stat("s3://bucket/key"), "UNSUPPORTED_FEATURE");
  EXPECT_FAILS(store_->Stat("hdfs://host/key"), "UNSUPPORTED_FEATURE");
}

INSTANTIATE_TEST_SUITE_P(Stores, LocalOnly, ::testing::Values("local"));

}  // namespace
}  // namespace lochan::storage
