#include "core/import/match_checkpoint.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "core/import/checkpoint.h"

namespace gradscope {
namespace {

constexpr size_t kMaxEvidence = 3;

/// A restore op writes a slice as the whole shape and then `start,size` or `-` for each axis, as in `10 4 0,5:-`.
struct SliceSpec {
  Dims whole;
  Dims begin;
  Dims size;
};

SliceSpec parse_slice(const CheckpointKey& load) {
  std::string_view rest = load.slice;
  const auto check = [&](bool holds) {
    if (!holds)
      load.variable->refuse(Code::invalid_argument, "its restore op has the invalid slice '", load.slice, "'");
  };
  const auto skip = [&](size_t letters) { rest.remove_prefix(std::min(letters, rest.size())); };
  const auto number = [&] {
    int64_t value = -1;
    const char* start = std::to_address(rest.begin());
    const char* end = std::from_chars(start, std::to_address(rest.end()), value).ptr;
    check(value >= 0);
    skip(static_cast<size_t>(end - start) + 1);
    return value;
  };
  SliceSpec slice;
  while (rest.find(' ') != std::string_view::npos) slice.whole.push_back(number());
  for (const int64_t length : slice.whole) {
    const bool is_full = rest.starts_with('-');
    if (is_full) skip(2);
    slice.begin.push_back(is_full ? 0 : number());
    slice.size.push_back(is_full ? length : number());
    check(slice.size.back() <= length - slice.begin.back());
  }
  check(rest.empty());
  return slice;
}

/// A match records which variables a checkpoint can load, and which are missing or have another dtype or shape.
struct Match {
  std::vector<CheckpointPart> parts;
  std::vector<std::string> missing_keys;
  std::vector<std::string> mismatches;

  size_t fault_count() const { return missing_keys.size() + mismatches.size(); }
};

class Matcher {
 public:
  explicit Matcher(const std::vector<StoredTensor>& stored) : stored_(stored) {
    for (const StoredTensor& tensor : stored) {
      by_key_[tensor.key] = &tensor;
      if (!tensor.variable_name.empty()) by_name_[tensor.variable_name].push_back(&tensor);
    }
  }

  bool has_names() const { return !by_name_.empty(); }

  Match by_keys(const std::vector<CheckpointKey>& loads) const {
    Match match;
    for (const CheckpointKey& load : loads) add(load, match);
    return match;
  }

  Match by_names(const std::vector<CheckpointKey>& loads) const {
    Match match;
    for (const CheckpointKey& load : loads) add({load.variable, key_by_name(*load.variable), load.slice}, match);
    return match;
  }

  /// Returns whether the saver reads every key of the checkpoint. A saver writes exactly the keys that it reads.
  bool was_written_by(const Saver& saver) const {
    std::set<std::string_view> keys(saver.keys.begin(), saver.keys.end());
    return std::ranges::all_of(stored_, [&](const StoredTensor& tensor) { return keys.contains(tensor.key); });
  }

  [[noreturn]] void refuse(const Match& match) const {
    std::string evidence = list_some(match.mismatches, kMaxEvidence);
    if (!match.missing_keys.empty()) {
      std::vector<std::string> held;
      for (const StoredTensor& tensor : stored_) {
        if (!tensor.key.starts_with('_'))
          held.push_back(cat("'", tensor.variable_name.empty() ? tensor.key : tensor.variable_name, "'"));
      }
      evidence =
          cat("it has no ", list_some(match.missing_keys, kMaxEvidence), "; ", evidence, evidence.empty() ? "" : "; ",
              "it holds ", held.empty() ? "nothing" : list_some(held, kMaxEvidence));
    }
    fail(match.missing_keys.empty() ? Code::invalid_argument : Code::not_found,
         "The checkpoint holds weights of another model. It fits ", match.parts.size(), " of the graph's ",
         match.parts.size() + match.fault_count(), " variables: ", evidence,
         ". Give the checkpoint that was saved with this graph.");
  }

 private:
  void add(const CheckpointKey& load, Match& match) const {
    const auto found = by_key_.find(load.key);
    if (found == by_key_.end()) {
      match.missing_keys.push_back(cat("'", load.key, "'"));
      return;
    }
    const StoredTensor& tensor = *found->second;
    const SliceSpec slice =
        load.slice.empty() ? SliceSpec{tensor.shape, Dims(tensor.shape.size()), tensor.shape} : parse_slice(load);
    const Spec wanted = gradient_spec(load.variable->output());
    if (tensor.dtype == wanted.dtype && slice.whole == tensor.shape && wanted.shape.compatible_with(slice.size)) {
      match.parts.push_back({load.variable, load.key, slice.begin, slice.size});
      return;
    }
    match.mismatches.push_back(cat("'", load.variable->name, "' is ", wanted.dtype, wanted.shape,
                                   load.slice.empty() ? "" : cat(" out of ", slice.whole), " but the checkpoint's '",
                                   load.key, "' is ", tensor.dtype, tensor.shape));
  }

  /// Finds a variable's key by name. The node's name may differ from the name that the author gave the variable, so
  /// `shared_name` and `debug_name` are tried too.
  std::string key_by_name(const Node& variable) const {
    std::vector<std::string_view> names{variable.name, variable.attr<std::string>("shared_name")};
    if (variable.op == "VarHandleOp") names.emplace_back(variable.attr<std::string>("debug_name"));
    for (std::string_view name : names) {
      if (name.ends_with('/')) name.remove_suffix(1);
      if (by_key_.contains(name)) return std::string(name);
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) continue;
      const StoredTensor& first = *found->second[0];
      for (const StoredTensor* other : std::span(found->second).subspan(1)) {
        if (first.checksum != 0 && other->checksum == first.checksum) continue;
        variable.refuse(Code::invalid_argument, "its name is ambiguous: the checkpoint's '", first.key, "' and '",
                        other->key, "' are both called '", name,
                        "'. Give the variables distinct names, and save again");
      }
      return first.key;
    }
    return variable.name;
  }

  const std::vector<StoredTensor>& stored_;
  std::map<std::string_view, const StoredTensor*> by_key_;
  std::map<std::string_view, std::vector<const StoredTensor*>> by_name_;
};

/// Merges the loads of these savers, and throws if two of them would give one variable different values.
std::vector<CheckpointKey> agreed_loads(const std::vector<const Saver*>& savers) {
  std::vector<CheckpointKey> loads;
  std::map<const Node*, std::pair<const Saver*, const CheckpointKey*>> first_loads;
  for (const Saver* saver : savers) {
    for (const CheckpointKey& load : saver->loads) {
      const auto [entry, is_new] = first_loads.try_emplace(load.variable, saver, &load);
      const auto [other_saver, other] = entry->second;
      if (is_new) loads.push_back(load);
      if (other->key == load.key && other->slice == load.slice) continue;
      load.variable->refuse(Code::invalid_argument, "the checkpoint is ambiguous: the saver of '",
                            other_saver->file->name, "' loads this variable from '", other->key, "', and that of '",
                            saver->file->name, "' from '", load.key,
                            "'. Name the restore op to use, such as 'save/restore_all', as restoreOp");
    }
  }
  return loads;
}

}  // namespace

std::vector<CheckpointPart> match_checkpoint(const Graph& graph, const std::vector<StoredTensor>& stored,
                                             const Node* restore_op) {
  const Matcher matcher(stored);
  const std::vector<Saver> savers = savers_of(graph, restore_op);
  std::vector<const Saver*> fitting;
  std::vector<const Saver*> writers;
  std::optional<Match> nearest;
  const auto consider = [&](Match match) {
    if (!nearest || match.fault_count() == 0 || match.parts.size() > nearest->parts.size()) nearest = std::move(match);
  };
  for (const Saver& saver : savers) {
    Match match = matcher.by_keys(saver.loads);
    // A saver whose keys are all present is a candidate even if shapes differ. Otherwise a saver of fewer variables
    // could be chosen, which would hide the mismatch.
    if (match.missing_keys.empty()) (matcher.was_written_by(saver) ? writers : fitting).push_back(&saver);
    consider(std::move(match));
  }
  if (!writers.empty() || !fitting.empty())
    nearest = matcher.by_keys(agreed_loads(writers.empty() ? fitting : writers));
  if (!nearest || (!nearest->missing_keys.empty() && matcher.has_names())) {
    consider(matcher.by_names(checkpoint_keys(graph, restore_op)));
  }
  Match match = std::move(nearest).value_or(Match());
  if (match.fault_count() > 0) matcher.refuse(match);
  return std::move(match.parts);
}

}  // namespace gradscope
