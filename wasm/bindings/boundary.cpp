#include "wasm/bindings/boundary.h"

#include <new>
#include <stdexcept>
#include <unordered_map>

namespace gradscope::wasm {
namespace {

constexpr const char* kOutOfMemory =
    "out of memory: WebAssembly has at most 4 GB; use smaller tensors, or dispose of graphs and sessions";

auto& held_objects() {
  static std::unordered_map<Handle, std::shared_ptr<void>> objects;
  return objects;
}

void report(Code code, const char* message, const char* node = "") {
  // Every code's name is a string literal, and copying it could fail for want of memory.
  const val name(name_of(code).data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  val::module_property("onFailure")(name, val::u8string(message), val::u8string(node));
}

void release(Handle handle) { held_objects().erase(handle); }

}  // namespace

void report_failure() {
  try {
    throw;
  } catch (const Error& error) {
    report(error.code(), error.what(), error.node().c_str());
  } catch (const std::bad_alloc&) {
    report(Code::resource_exhausted, kOutOfMemory);
  } catch (const std::length_error&) {
    report(Code::resource_exhausted, kOutOfMemory);
  } catch (const std::exception& error) {
    report(Code::failed_precondition, error.what());
  }
}

Handle hold(std::shared_ptr<void> object) {
  static Handle last = 0;
  held_objects().emplace(++last, std::move(object));
  return last;
}

const std::shared_ptr<void>& held(Handle handle) {
  const auto found = held_objects().find(handle);
  if (found == held_objects().end()) fail(Code::failed_precondition, "this graph or session has been disposed");
  return found->second;
}

EMSCRIPTEN_BINDINGS(boundary) { expose<release>("release"); }

}  // namespace gradscope::wasm
