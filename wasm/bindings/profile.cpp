#include "core/runtime/profile.h"

#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

Js<"ProfileRecord[]"> run_profile(Handle handle, const Js<"Reference[]">& fetches, const Js<"FeedRecords">& feeds,
                                  const Js<"Reference[]">& targets) {
  Session& session = held_session(handle).session;
  const Graph& graph = session.graph();
  const auto entries =
      profile(session, outputs_from(graph, fetches), feeds_from(graph, feeds), nodes_from(graph, targets));
  return array_of(entries, [](const ProfileEntry& entry) {
    return object_of({{"node", node_to_js(&entry.node->shown())},
                      {"fate", text_to_js(kFateNames[static_cast<size_t>(entry.fate)])},
                      {"with", node_to_js(entry.with)},
                      {"seconds", val(entry.seconds)}});
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(profile) { expose<run_profile>("profile"); }

}  // namespace gradscope::wasm
