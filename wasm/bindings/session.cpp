#include "wasm/bindings/session.h"

#include "core/kernels/promotion.h"
#include "core/runtime/feeds.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/statistics.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

// A run is staged so that repeating it takes few calls into the wasm. `prepare_run` plans the run and stores it under
// an id. `stage_feed` converts one feed to a tensor that the run keeps. `run_staged` executes the plan, and returns a
// table with the addresses of the feeds and the results. JavaScript reads the results from those addresses, and writes
// the next run's feeds straight into the kept tensors. A feed that is large, or that something else still shares, is
// not kept and must be staged again.

/// A larger feed is not kept between runs, since staging it again costs little compared with copying its elements.
constexpr size_t kMaxStagedBytes = size_t{1} << 20;

double address_of(const void* pointer) { return static_cast<double>(reinterpret_cast<uintptr_t>(pointer)); }

Handle create_session(Handle graph, bool optimize, const Js<"number | undefined">& max_iterations) {
  const auto owner = std::static_pointer_cast<HeldGraph>(held(graph));
  SessionOptions options{.optimize = optimize};
  if (!max_iterations.isUndefined()) options.max_iterations = static_cast<int64_t>(max_iterations.as<double>());
  return hold(std::make_shared<HeldSession>(HeldSession{owner, Session(owner->graph, options)}));
}

/// Plans a run and stores it under `id`. Returns the dtype of each feed.
Js<"(string | null)[]"> prepare_run(Handle handle, uint32_t id, const Js<"Reference[]">& fetches,
                                    const Js<"Reference[]">& feeds, const Js<"Reference[]">& targets) {
  auto& [owner, session, runs, results, table] = held_session(handle);
  const Outputs fetched = outputs_from(owner->graph, fetches);
  const Outputs fed = outputs_from(owner->graph, feeds);
  StagedRun staged{session.prepare(fetched, fed, nodes_from(owner->graph, targets)), std::vector<Tensor>(fed.size())};
  val dtypes = array_of(fed, [](Output feed) { return dtype_to_js(feed_dtype(feed)); });
  if (id >= runs.size()) runs.resize(id + 1);
  runs[id] = std::make_unique<StagedRun>(std::move(staged));
  return dtypes;
}

Feed feed_from(Output output, const val& record) {
  try {
    Value value = value_from(record);
    if (field(record, "bare").isTrue()) value = value.laid_out_as(gradient_spec(output).shape);
    // JavaScript holds half precision in a Float32Array too, so an array without a dtype may be meant as half
    // precision.
    const DType wanted = feed_dtype(output);
    if (kHalves.contains(wanted) && field(record, "bare").isTrue() && value.dtype_or(wanted) == DType::float32) {
      return {output, kernels::demoted(value.as(DType::float32), wanted)};
    }
    return {output, value};
  } catch (const Error& error) {
    output.node->refuse(error.code(), "cannot feed it: ", error.what());
  }
}

void stage_feed(Handle session, uint32_t id, uint32_t position, const Js<"ValueRecord">& record) {
  auto& [run, values] = *held_session(session).runs[id];
  const Output output = run.feeds()[position];
  Tensor stream = run.streams(position) ? stream_from(record, kMaxStagedBytes) : Tensor();
  const bool fits = stream && stream.dtype() == output.dtype() && stream.shape().compatible_with(output.shape());
  values[position] = fits ? std::move(stream) : feed_tensor(feed_from(output, record));
}

void drop_results(Handle handle) {
  HeldSession& state = held_session(handle);
  state.session.recycle(state.results);
}

/// Runs the staged run with this id, and returns the address of `HeldSession::table`.
double run_staged(Handle handle, uint32_t id) {
  auto& [owner, session, runs, results, table] = held_session(handle);
  auto& [run, values] = *runs[id];
  for (Tensor& value : values) normalize_bools(value);
  run.run(values, results);

  table.clear();
  for (Tensor& value : values) {
    if (value.is_shared() || value.bytes() > kMaxStagedBytes) value = {};
    table.push_back(value ? address_of(value.data()) : 0);
  }
  for (const Tensor& result : results) {
    table.push_back(static_cast<double>(result.dtype()));
    table.push_back(address_of(result.data()));
    table.push_back(static_cast<double>(result.rank()));
    for (const int64_t size : result.shape().dims()) table.push_back(static_cast<double>(size));
  }
  return address_of(table.data());
}

Js<"TensorRecord"> copy_result(Handle session, uint32_t position) {
  return tensor_to_js(held_session(session).results[position]);
}

val trace_entry_to_js(const TraceEntry& entry, const std::function<val(const Tensor&)>& value_to_js) {
  val record = object_of({{"node", node_to_js(entry.node)}});
  if (!entry.trip.empty()) record.set("trip", numbers_to_js(entry.trip));
  if (entry.trips) record.set("trips", static_cast<double>(*entry.trips));
  if (const std::optional<Error>& error = entry.error) {
    record.set("error", object_of({{"code", text_to_js(name_of(error->code()))},
                                   {"message", text_to_js(error->what())},
                                   {"node", text_to_js(error->node())}}));
  } else {
    record.set("outputs",
               array_of(entry.outputs, [&](const Tensor& value) { return value ? value_to_js(value) : val::null(); }));
  }
  return record;
}

Js<"TraceRecord[]"> trace_run(Handle handle, const Js<"FeedRecords">& feeds, const Js<"Reference[]">& targets) {
  drop_results(handle);
  HeldSession& state = held_session(handle);
  const Graph& graph = state.owner->graph;
  const std::vector<Feed> fed = feeds_from(graph, feeds);
  return array_of(state.session.trace(fed, nodes_from(graph, targets)),
                  [](const TraceEntry& entry) { return trace_entry_to_js(entry, tensor_to_js); });
}

Js<"[TraceRecord<SummaryRecord>[], StatisticsTable]"> summarize_run(Handle handle, const Js<"FeedRecords">& feeds,
                                                                    const Js<"Reference[]">& targets,
                                                                    double most_elements,
                                                                    const Js<"Reference[]">& whole) {
  drop_results(handle);
  HeldSession& state = held_session(handle);
  const Graph& graph = state.owner->graph;
  const Nodes kept = nodes_from(graph, whole);
  const val entries = val::array();
  StatisticsTable table;
  state.session.trace(feeds_from(graph, feeds), nodes_from(graph, targets), [&](const TraceEntry& entry) {
    const auto summary_to_js = [&](const Tensor& value) {
      const bool is_kept =
          static_cast<double>(value.size()) <= most_elements || std::ranges::count(kept, entry.node) > 0;
      return object_of(
          {{"dtype", dtype_to_js(value.dtype())},
           {"shape", shape_to_js(value.shape())},
           {"tensor", is_kept ? tensor_to_js(value) : val::null()},
           {"statistics", value.dtype() == DType::string ? val::null() : table.add(statistics_of(value))}});
    };
    push(entries, trace_entry_to_js(entry, summary_to_js));
  });
  return pair_of(entries, table.to_js());
}

Handle take_snapshot(Handle session) {
  return hold(std::make_shared<SessionSnapshot>(held_session(session).session.snapshot()));
}

void roll_back(Handle session, Handle snapshot) {
  held_session(session).session.roll_back(*static_cast<const SessionSnapshot*>(held(snapshot).get()));
}

}  // namespace

std::vector<Feed> feeds_from(const Graph& graph, const val& pairs) {
  return list_from(pairs, [&](const val& pair) { return feed_from(output_from(graph, item(pair, 0)), item(pair, 1)); });
}

EMSCRIPTEN_BINDINGS(session) {
  expose<create_session>("createSession");
  expose<prepare_run>("prepareRun");
  expose<stage_feed>("stageFeed");
  expose<run_staged>("runStaged");
  expose<copy_result>("copyResult");
  expose<drop_results>("dropResults");
  expose<trace_run>("trace");
  expose<summarize_run>("summarize");
  expose<take_snapshot>("takeSnapshot");
  expose<roll_back>("rollBack");
}

}  // namespace gradscope::wasm
