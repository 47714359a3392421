#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// All that passes between Lochan and a store's plugin. A plugin links nothing of Lochan's, so
// faults cross as values, and become errors on this side.
namespace lochan::storage {

enum class Outcome {
  kOk,
  kNoObject,
  kNoBucket,
  kConditionFailed,
  kRangeBeyondEnd,
  kDenied,
  kFull,
  kNotImplemented,
  kTransient,  // Worth another try. The request may have taken effect.
  kFailed,
};

struct Reply {
  Outcome outcome = Outcome::kOk;
  std::string detail;  // The store's own words, which may hold a secret.

  bool ok() const { return outcome == Outcome::kOk; }
};

// What the status means in every store. Below 100, there was no reply.
inline Outcome OutcomeOfFailedStatus(int status) {
  switch (status) {
    case 401:
    case 403: return Outcome::kDenied;
    case 404: return Outcome::kNoObject;
    case 408:
    case 429: return Outcome::kTransient;
    case 412: return Outcome::kConditionFailed;
    case 416: return Outcome::kRangeBeyondEnd;
    case 501: return Outcome::kNotImplemented;
    case 507: return Outcome::kFull;
    // A failure under a status of success is a body that was cut short.
    default: return status < 300 || status >= 500 ? Outcome::kTransient : Outcome::kFailed;
  }
}

struct RemoteObject {
  std::string key;  // Only in listings. A common prefix ends in a slash.
  int64_t size = 0;
  int64_t modified_seconds = 0;  // Not from writes.
  std::string etag;
  std::string put_id;  // Only from Head.
  bool is_directory = false;
};

// The name of the metadata entry by which a writer knows its own object.
inline constexpr const char* kPutIdName = "lochanput";

struct ListRequest {
  std::string prefix;
  bool recursive = false;
  std::string start_after;  // A store may ignore it.
  std::string page_token;
  bool first_only = false;
};

struct ListPage {
  std::vector<RemoteObject> objects;
  std::string next_token;  // Empty on the last page.
};

struct Upload {
  std::string key;
  std::string put_id;
  std::string id;  // The store's, if it gives one.
};

// One bucket. A call makes no second attempt, and is safe to repeat. Thread-safe.
class BucketClient {
 public:
  virtual ~BucketClient() = default;

  virtual Reply Head(const std::string& key, RemoteObject& object) = 0;
  // Reads from `offset` until the buffer is full or the object ends, and only from the content
  // that has `object.etag`. If that is empty, it describes the content that it read in `object`.
  virtual Reply Get(const std::string& key, int64_t offset, std::span<char> buffer,
                    RemoteObject& object) = 0;
  // As Get with no etag, for as many of the object's last bytes as the buffer holds.
  virtual Reply GetEnd(const std::string& /*key*/, std::span<char> /*buffer*/,
                       RemoteObject& /*object*/) {
    return {Outcome::kNotImplemented};
  }
  virtual Reply List(const ListRequest& request, ListPage& page) = 0;
  virtual Reply Put(const std::string& key, std::string_view bytes, const std::string& put_id,
                    bool if_absent, RemoteObject& object) = 0;

  virtual size_t keys_per_delete() const { return 1; }
  virtual Reply Delete(std::span<const std::string> keys) = 0;

  // Parts count from 1, and may be put at once. All but the last hold at least 5 MiB.
  virtual Reply BeginUpload(Upload& /*upload*/) { return {}; }
  virtual Reply PutPart(const Upload& upload, int number, std::string_view bytes,
                        std::string& receipt) = 0;
  virtual Reply CompleteUpload(const Upload& upload, const std::vector<std::string>& receipts,
                               RemoteObject& object) = 0;
  // Frees what is left of an upload that was completed or given up.
  virtual Reply EndUpload(const Upload& upload, bool completed) = 0;
};

// Microsoft Fabric's OneLake is one account, under any of its hosts. Its containers are workspaces.
inline constexpr const char* kOneLakeAccount = "onelake";

struct AzureAccount {
  std::string name;
  std::string blob_endpoint;
};

struct ClientSettings {
  std::string bucket;
  AzureAccount account;   // If the location names one.
  std::string tls_roots;  // A PEM file, or empty for the SDK's choice.
};

// The value of the first of these environment variables that is set and not empty.
inline std::string Setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

struct StorePlugin {
  const char* version;  // LOCHAN_VERSION. Nothing else here may be used if it differs.
  Reply (*connect)(const ClientSettings& settings, std::unique_ptr<BucketClient>& client);
};

}  // namespace lochan::storage

// The one symbol that a plugin exports.
extern "C" [[gnu::visibility("default")]] const lochan::storage::StorePlugin lochan_store_plugin;
