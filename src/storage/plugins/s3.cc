#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cinttypes>
#include <mutex>
#include <optional>

#include "core/mutex.h"
#include "storage/bucket/client.h"
#include "storage/plugins/span_buffer.h"

namespace lochan::storage {
namespace {

namespace model = Aws::S3::Model;
using Aws::Utils::HashingUtils;

constexpr size_t kMostErrorBytes = 16 << 10;

// curl would otherwise make a system call for every 16 KiB that it receives.
class HttpClient final : public Aws::Http::CurlHttpClient {
 public:
  using CurlHttpClient::CurlHttpClient;

 protected:
  void OverrideOptionsOnConnectionHandle(CURL* handle) const override {
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
  }
};

// Gives the TLS roots to the credential providers too, which configure clients of their own.
class HttpFactory final : public Aws::Http::HttpClientFactory {
 public:
  explicit HttpFactory(std::string tls_roots) : tls_roots_(std::move(tls_roots)) {}

  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& given) const override {
    Aws::Client::ClientConfiguration config = given;
    if (config.caFile.empty()) config.caFile = tls_roots_;
    return std::make_shared<HttpClient>(config);
  }
  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }
  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::Http::URI& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }
  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }

 private:
  std::string tls_roots_;
};

// Directory buckets (S3 Express One Zone), and their access points, are known by their names. They
// refuse MD5 digests and listings that start from a key. The SDK finds their hosts and sessions.
bool IsDirectoryBucket(std::string_view name) {
  return name.ends_with("--x-s3") || name.ends_with("--xa-s3");
}

// Sends the bytes without a copy, with a digest that the store checks.
class Body {
 public:
  explicit Body(std::string_view bytes)
      : buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()),
        size_(std::ssize(bytes)) {}

  template <typename Request>
  void AttachTo(Request& request, bool uses_crc) {
    auto stream = std::make_shared<Aws::IOStream>(&buffer_);
    if (uses_crc) {
      request.SetChecksumCRC32(HashingUtils::Base64Encode(HashingUtils::CalculateCRC32(*stream)));
    } else {
      request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(*stream)));
    }
    request.SetContentLength(size_);
    request.SetContentType("application/octet-stream");
    request.SetBody(stream);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
  int64_t size_;
};

Outcome OutcomeOf(const std::string& code, int status) {
  if (code == "NoSuchBucket") return Outcome::kNoBucket;
  if (code == "ExpiredToken" || code == "InvalidToken" || code == "AccessDenied") {
    return Outcome::kDenied;
  }
  for (const char* passing : {"ConditionalRequestConflict", "OperationAborted", "RequestTimeout",
                              "IncompleteBody", "BadDigest", "SlowDown", "InternalError"}) {
    if (code == passing) return Outcome::kTransient;
  }
  return OutcomeOfFailedStatus(status);
}

Reply CutShort() { return {Outcome::kTransient, "The reply was cut short."}; }

class S3 final : public BucketClient {
 public:
  S3(std::string bucket, Aws::S3::S3ClientConfiguration config,
     std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials)
      : bucket_(std::move(bucket)),
        is_directory_bucket_(IsDirectoryBucket(bucket_)),
        config_(std::move(config)),
        credentials_(std::move(credentials)) {
    UseRegion(config_.region);
  }

  Reply Head(const std::string& key, RemoteObject& object) override {
    const auto outcome = Client()->HeadObject(For<model::HeadObjectRequest>(key));
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    const auto& result = outcome.GetResult();
    object = {.size = result.GetContentLength(),
              .modified_seconds = result.GetLastModified().Seconds(),
              .etag = result.GetETag()};
    if (const auto it = result.GetMetadata().find(kPutIdName); it != result.GetMetadata().end()) {
      object.put_id = it->second;
    }
    return {};
  }

  Reply Get(const std::string& key, int64_t offset, std::span<char> buffer,
            RemoteObject& object) override {
    return GetRange(key, offset, buffer, object);
  }

  Reply GetEnd(const std::string& key, std::span<char> buffer, RemoteObject& object) override {
    return GetRange(key, std::nullopt, buffer, object);
  }

  Reply List(const ListRequest& wanted, ListPage& page) override {
    model::ListObjectsV2Request request;
    // XML cannot carry every key as it is.
    request.WithBucket(bucket_)
        .WithPrefix(wanted.prefix)
        .WithEncodingType(model::EncodingType::url);
    if (!wanted.recursive) request.SetDelimiter("/");
    if (!wanted.start_after.empty() && !is_directory_bucket_) {
      request.SetStartAfter(wanted.start_after);
    }
    if (!wanted.page_token.empty()) request.SetContinuationToken(wanted.page_token);
    if (wanted.first_only) request.SetMaxKeys(1);
    const auto outcome = Client()->ListObjectsV2(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    const auto& result = outcome.GetResult();
    // The SDK takes an empty body for an empty listing.
    if (result.GetName().empty()) return CutShort();
    const auto decode = [&](const std::string& key) {
      const bool encoded = result.GetEncodingType() == model::EncodingType::url;
      return encoded ? Aws::Utils::StringUtils::URLDecode(key.c_str()) : key;
    };
    for (const model::Object& object : result.GetContents()) {
      page.objects.push_back({.key = decode(object.GetKey()),
                              .size = object.GetSize(),
                              .modified_seconds = object.GetLastModified().Seconds(),
                              .etag = object.GetETag()});
    }
    for (const model::CommonPrefix& prefix : result.GetCommonPrefixes()) {
      page.objects.push_back({.key = decode(prefix.GetPrefix())});
    }
    if (!result.GetIsTruncated()) return {};
    page.next_token = result.GetNextContinuationToken();
    if (page.next_token.empty()) return {Outcome::kFailed, "The store does not page listings."};
    return {};
  }

  Reply Put(const std::string& key, std::string_view bytes, const std::string& put_id,
            bool if_absent, RemoteObject& object) override {
    Body body(bytes);
    auto request = For<model::PutObjectRequest>(key);
    body.AttachTo(request, is_directory_bucket_);
    request.AddMetadata(kPutIdName, put_id);
    if (if_absent) request.SetIfNoneMatch("*");
    const auto outcome = Client()->PutObject(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    object.etag = outcome.GetResult().GetETag();
    return {};
  }

  size_t keys_per_delete() const override { return 1000; }

  Reply Delete(std::span<const std::string> keys) override {
    const auto breaks_xml = [](const std::string& key) {
      return std::ranges::any_of(key, [](unsigned char c) { return c < ' '; });
    };
    if (keys.size() > 1 && std::ranges::none_of(keys, breaks_xml)) return DeleteBatch(keys);
    for (const std::string& key : keys) {
      const auto outcome = Client()->DeleteObject(For<model::DeleteObjectRequest>(key));
      if (outcome.IsSuccess()) continue;
      if (Reply reply = Failure(outcome.GetError()); reply.outcome != Outcome::kNoObject)
        return reply;
    }
    return {};
  }

  Reply BeginUpload(Upload& upload) override {
    auto request = For<model::CreateMultipartUploadRequest>(upload.key);
    request.SetContentType("application/octet-stream");
    request.AddMetadata(kPutIdName, upload.put_id);
    if (is_directory_bucket_) request.SetChecksumAlgorithm(model::ChecksumAlgorithm::CRC32);
    const auto outcome = Client()->CreateMultipartUpload(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    upload.id = outcome.GetResult().GetUploadId();
    return upload.id.empty() ? CutShort() : Reply();
  }

  Reply PutPart(const Upload& upload, int number, std::string_view bytes,
                std::string& receipt) override {
    Body body(bytes);
    auto request = For<model::UploadPartRequest>(upload.key);
    request.WithUploadId(upload.id).WithPartNumber(number);
    body.AttachTo(request, is_directory_bucket_);
    const auto outcome = Client()->UploadPart(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    // The request that completes the upload must repeat the part's checksum, if it has one.
    receipt = request.GetChecksumCRC32() + ' ' + outcome.GetResult().GetETag();
    return {};
  }

  Reply CompleteUpload(const Upload& upload, const std::vector<std::string>& receipts,
                       RemoteObject& object) override {
    model::CompletedMultipartUpload parts;
    int number = 0;
    for (const std::string& receipt : receipts) {
      const size_t space = receipt.find(' ');
      model::CompletedPart part;
      part.WithPartNumber(++number).WithETag(receipt.substr(space + 1));
      if (space > 0) part.SetChecksumCRC32(receipt.substr(0, space));
      parts.AddParts(std::move(part));
    }
    auto request = For<model::CompleteMultipartUploadRequest>(upload.key);
    request.WithUploadId(upload.id).WithMultipartUpload(std::move(parts));
    const auto outcome = Client()->CompleteMultipartUpload(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    // S3 sends its 200 before it knows how the request ends.
    object.etag = outcome.GetResult().GetETag();
    return object.etag.empty() ? CutShort() : Reply();
  }

  Reply EndUpload(const Upload& upload, bool completed) override {
    if (completed) return {};
    auto request = For<model::AbortMultipartUploadRequest>(upload.key);
    const auto outcome = Client()->AbortMultipartUpload(request.WithUploadId(upload.id));
    return outcome.IsSuccess() ? Reply() : Failure(outcome.GetError());
  }

 private:
  template <typename Request>
  Request For(const std::string& key) const {
    Request request;
    request.WithBucket(bucket_).WithKey(key);
    return request;
  }

  // Without an offset, it reads the object's end.
  Reply GetRange(const std::string& key, std::optional<int64_t> offset, std::span<char> buffer,
                 RemoteObject& object) {
    const int64_t wanted = std::ssize(buffer);
    auto request = For<model::GetObjectRequest>(key);
    request.SetRange(offset ? fmt::format("bytes={}-{}", *offset, *offset + wanted - 1)
                            : fmt::format("bytes=-{}", wanted));
    if (!object.etag.empty()) request.SetIfMatch(object.etag);
    // The SDK's own stream would copy the bytes each time that it grows. An error's text goes to
    // the same place, so it must have room.
    std::string spare(buffer.size() < kMostErrorBytes ? kMostErrorBytes : 0, '\0');
    const std::span<char> body = spare.empty() ? buffer : std::span<char>(spare);
    request.SetResponseStreamFactory([body] {
      return Aws::New<Aws::Utils::Stream::DefaultUnderlyingStream>(
          "lochan", Aws::MakeUnique<SpanBuffer>("lochan", body));
    });
    auto outcome = Client()->GetObject(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    auto& result = outcome.GetResult();
    if (!object.etag.empty() && object.etag != result.GetETag()) return {Outcome::kConditionFailed};
    // A reply with no range holds the whole object.
    int64_t first = 0;
    int64_t size = result.GetContentLength();
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    std::sscanf(result.GetContentRange().c_str(), "bytes %" SCNd64 "-%*d/%" SCNd64, &first, &size);
    if (first != offset.value_or(std::max<int64_t>(size - wanted, 0)) || first > size) {
      return {Outcome::kFailed, "The store does not serve ranges."};
    }
    const int64_t expected = std::min(wanted, size - first);
    if (result.GetBody().tellp() < expected) return CutShort();
    if (!spare.empty()) spare.copy(buffer.data(), expected);
    object = {.size = size,
              .modified_seconds = result.GetLastModified().Seconds(),
              .etag = result.GetETag()};
    return {};
  }

  Reply DeleteBatch(std::span<const std::string> keys) {
    model::Delete batch;
    batch.SetQuiet(true);
    for (const std::string& key : keys) batch.AddObjects(model::ObjectIdentifier().WithKey(key));
    model::DeleteObjectsRequest request;
    request.WithBucket(bucket_).WithDelete(std::move(batch));
    if (is_directory_bucket_) {
      request.SetChecksumAlgorithm(model::ChecksumAlgorithm::CRC32);
    } else {
      // Stores that know none of S3's newer checksums demand this one.
      request.SetAdditionalCustomHeaderValue(
          "content-md5",
          HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
    }
    const auto outcome = Client()->DeleteObjects(request);
    if (!outcome.IsSuccess()) return Failure(outcome.GetError());
    for (const model::Error& error : outcome.GetResult().GetErrors()) {
      if (error.GetCode() == "NoSuchKey") continue;
      return {OutcomeOf(error.GetCode(), 400),
              fmt::format("{} for {}: {}", error.GetCode(), error.GetKey(), error.GetMessage())};
    }
    return {};
  }

  Reply Failure(const Aws::S3::S3Error& error) {
    const int status = static_cast<int>(error.GetResponseCode());
    const std::string& code = error.GetExceptionName();
    Reply reply{OutcomeOf(code, status), error.GetMessage()};
    // The SDK puts this before the message of a code that it does not know.
    const std::string preamble = fmt::format("Unable to parse ExceptionName: {} Message: ", code);
    if (reply.detail.starts_with(preamble)) reply.detail.erase(0, preamble.size());
    if (!code.empty()) reply.detail = fmt::format("{}: {}", code, reply.detail);
    if (status >= 100) reply.detail = fmt::format("HTTP {}, {}", status, reply.detail);
    // The SDK refused to send it.
    if (status < 100 && !error.ShouldRetry() &&
        error.GetErrorType() != Aws::S3::S3Errors::NETWORK_CONNECTION) {
      reply.outcome = Outcome::kFailed;
    }
    // S3 names the bucket's region when a request went to another.
    const auto region = error.GetResponseHeaders().find("x-amz-bucket-region");
    if ((status == 301 || status == 400) && region != error.GetResponseHeaders().end()) {
      const bool moved = UseRegion(region->second);
      if (moved || status == 301) reply.outcome = Outcome::kTransient;
    }
    return reply;
  }

  // False if it is in use already.
  bool UseRegion(const std::string& region) {
    const MutexLock lock(mutex_);
    if (client_ && region == config_.region) return false;
    config_.region = region;
    client_ = std::make_shared<Aws::S3::S3Client>(credentials_, nullptr, config_);
    return true;
  }

  std::shared_ptr<Aws::S3::S3Client> Client() {
    const MutexLock lock(mutex_);
    return client_;
  }

  const std::string bucket_;
  const bool is_directory_bucket_;
  Mutex mutex_;
  Aws::S3::S3ClientConfiguration config_ GUARDED_BY(mutex_);
  const std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_;
  std::shared_ptr<Aws::S3::S3Client> client_ GUARDED_BY(mutex_);
};

Reply Connect(const ClientSettings& settings, std::unique_ptr<BucketClient>& client) {
  std::string tls_roots = Setting({"AWS_CA_BUNDLE"});
  if (tls_roots.empty()) tls_roots = settings.tls_roots;
  // There is no safe moment to shut the SDK down: another thread may always be using it.
  static std::once_flag started;
  std::call_once(started, [&] {
    Aws::SDKOptions options;
    options.httpOptions.httpClientFactory_create_fn = [tls_roots] {
      return std::make_shared<HttpFactory>(tls_roots);
    };
    Aws::InitAPI(options);
  });

  // Asking the instance for its region takes seconds on other machines, and S3 will name it anyway.
  Aws::S3::S3ClientConfiguration config(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  if (std::string region = Setting({"AWS_REGION"}); !region.empty()) config.region = region;
  config.endpointOverride = Setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (config.endpointOverride.empty()) {
    config.endpointOverride = Aws::Config::GetCachedConfigValue("endpoint_url");
  }
  config.useVirtualAddressing =
      config.endpointOverride.empty() || Setting({"AWS_VIRTUAL_HOSTED_STYLE_REQUEST"}) == "true";
  config.caFile = tls_roots;
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  config.maxConnections = 64;
  config.connectTimeoutMs = 10'000;
  config.requestTimeoutMs = 60'000;  // Of silence, and not of the whole request.
  config.allowSystemProxy = true;
  config.disableExpectHeader = true;
  config.checksumConfig = {Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
                           Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};

  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials;
  if (Setting({"AWS_SKIP_SIGNATURE"}) == "true") {
    credentials = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  } else {
    credentials = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
    if (credentials->GetAWSCredentials().IsEmpty()) {
      return {Outcome::kDenied,
              "found no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
              "AWS_PROFILE. For a public bucket, set AWS_SKIP_SIGNATURE=true."};
    }
  }
  client = std::make_unique<S3>(settings.bucket, std::move(config), std::move(credentials));
  return {};
}

}  // namespace
}  // namespace lochan::storage

const lochan::storage::StorePlugin lochan_store_plugin = {LOCHAN_VERSION, lochan::storage::Connect};
