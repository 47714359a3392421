#include "project/python_resources.h"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "storage/child_process.h"
#include "storage/scratch_folder.h"

namespace lochan::project {
namespace {

namespace fs = std::filesystem;

// The package's build module is how Databricks' own command calls it, with files of JSON.
constexpr const char* kStartScript = R"(import os, runpy, sys
_, folder, files = sys.argv
os.chdir(folder)
sys.path[:] = [folder, *filter(None, sys.path)]
sys.argv[1:] = ["--phase=load_resources"]
sys.argv += [f"--{name}={files}/{name}" for name in ("input", "output", "diagnostics")]
try:
    runpy.run_module("databricks.bundles.build", run_name="__main__")
except ImportError as error:
    sys.exit(f"{error}. Install databricks-bundles for {sys.executable}.")
)";

// Empty if there is no such file.
std::string ReadBack(const storage::ScratchFolder& folder, const char* name) {
  return (std::ostringstream() << std::ifstream(fs::path(folder.path()) / name).rdbuf()).str();
}

Json ToJson(const Setting& setting) {
  if (!setting) return {};
  if (setting.kind == Setting::Kind::kText) return Json::String(setting.text);
  Json json = setting.kind == Setting::Kind::kList ? Json::Array() : Json::Object();
  for (const Setting& item : setting.items) json.Append(ToJson(item));
  for (const auto& [key, value] : setting.members) json.Set(key, ToJson(value));
  return json;
}

std::string PythonFor(const Setting& python, const std::string& folder) {
  const fs::path own = fs::path(folder) / python["venv_path"].AsText() / "bin/python";
  if (python["venv_path"] && fs::exists(own)) return own;
  const char* chosen = std::getenv("LOCHAN_PYTHON");
  return chosen != nullptr ? chosen : "python3";
}

void RunToEnd(const Setting& python, const std::vector<std::string>& words) {
  pid_t child = 0;
  const int error = storage::StartChild({.arguments = words}, child);
  if (error != 0) {
    python.Reject(fmt::format("cannot start {}: {}. Name a Python in LOCHAN_PYTHON.", words[0],
                              std::generic_category().message(error)));
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

Setting LoadPythonResources(const Setting& python, const std::string& folder,
                            const std::string& target, const Setting& variables) {
  Json values = Json::Object();
  for (const auto& [name, value] : variables.members) {
    values.Set(name, Json::Object({{"value", ToJson(value)}}));
  }
  const Json input = Json::Object({{"bundle", Json::Object({{"target", Json::String(target)}})},
                                   {"python", ToJson(python)},
                                   {"variables", std::move(values)}});
  const storage::ScratchFolder files("lochan-bundle");
  if (!(std::ofstream(files.path() + "/input") << input.Dump() << std::flush)) {
    Fail("STORAGE_IO_ERROR", "Cannot write to {}.", files.path());
  }
  RunToEnd(python, {PythonFor(python, folder), "-B", "-c", kStartScript, folder, files.path()});
  for (const std::string& line : Split(ReadBack(files, "diagnostics"), '\n')) {
    const Json fault = Json::Parse(line).value_or(Json());
    if (fault["severity"].text() != "error") continue;
    python.Reject(fmt::format("{}.\n{}", fault["summary"].text(), fault["detail"].text()));
  }
  const std::string output = ReadBack(files, "output");
  if (!Json::Parse(output))
    python.Reject("the Python that defines resources failed, as shown above.");
  return ReadSettings(fs::path(folder) / "(the resources in Python)",
                      [&](const std::string&) { return output; });
}

}  // namespace lochan::project
