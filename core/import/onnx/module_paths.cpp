#include "core/import/onnx/module_paths.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

namespace gradscope::onnx {
namespace {

/// These limits bound the work that one name can cause.
constexpr size_t kDeepestModule = 24;
constexpr size_t kLongestName = 1000;

using Texts = std::vector<std::string>;

Texts split_text(std::string_view text, char separator) {
  Texts parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string_view noted(const NodeRecord& node, std::string_view key) {
  const auto found = node.metadata.find(key);
  return found == node.metadata.end() ? std::string_view() : found->second;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
}

/// Reads the modules from a Python list such as `['', 'skip', 'skip.0', 'conv2d']`. Its first entry is the model and
/// its last is the node, so both are dropped.
std::optional<Texts> modules_in_metadata(const NodeRecord& node) {
  const Texts pieces = split_text(noted(node, "pkg.torch.onnx.name_scopes"), '\'');
  if (pieces.size() < 3) return std::nullopt;
  Texts modules;
  for (size_t i = 1; i + 3 < pieces.size(); i += 2) {
    if (!pieces[i].empty() && !pieces[i].starts_with("_empty_nn_module_stack")) modules.push_back(pieces[i]);
  }
  return modules;
}

/// Reads the modules from a name such as `model/dense/MatMul`, or `/layer1/layer1.0/conv/Conv`, in which a numbered
/// module repeats its parent's name.
std::optional<Texts> modules_in_name(const NodeRecord& node) {
  // A node that a converter fused from several has all their names, separated by semicolons. The first is used.
  Texts parts = split_text(std::string_view(node.name).substr(0, node.name.find(';')), '/');
  if (parts.size() < 2 || parts.size() > kDeepestModule) return std::nullopt;
  parts.pop_back();
  const bool is_python_path = node.name.starts_with('/');
  Texts modules;
  std::string parent;
  for (const std::string& part : parts) {
    if (part.empty()) continue;
    const bool repeats_parent = part.starts_with(parent + ".") && starts_with_digit(part.substr(parent.size() + 1));
    const std::string own = repeats_parent ? part.substr(parent.size() + 1) : part;
    modules.push_back(modules.empty() ? own : cat(modules.back(), is_python_path ? "." : "/", own));
    parent = part;
  }
  return modules;
}

class ModuleFinder {
 public:
  ModuleFinder(const GraphRecord& graph, const NodeRecords& nodes)
      : graph_(graph), nodes_(nodes), modules_(nodes.size()), carries_data_(nodes.size()) {
    for (const Initializer& initializer : graph.initializers) {
      initializers_.insert(initializer.name);
      weight_owners_.insert(initializer.name.substr(0, initializer.name.rfind('.')));
    }
    find_data_path();
    bool has_paths = false;
    for (size_t i = 0; i < modules_.size(); ++i) {
      modules_[i] = modules_in_metadata(*nodes[i]);
      if (!modules_[i]) modules_[i] = modules_in_name(*nodes[i]);
      // If the whole model is one function, its call is named after the last module, so that name is ignored.
      if (nodes.size() == 1 && !nodes[i]->domain.empty() && modules_[i]) modules_[i] = Texts();
      has_paths = has_paths || modules_[i].has_value();
    }
    for (size_t i = 0; i < modules_.size(); ++i) {
      if (!modules_[i] && carries_data_[i]) modules_[i] = modules_of_weights(*nodes[i], has_paths);
    }
    inherit_from_users();
  }

  std::vector<ModulePath> paths() && {
    std::vector<ModulePath> paths;
    paths.reserve(modules_.size());
    std::optional<Texts> latest;
    for (size_t i = 0; i < modules_.size(); ++i) {
      Texts modules = modules_[i].value_or(Texts());
      const bool is_repeat = nodes_[i]->name.starts_with('/') && !modules.empty() && strip_call_number(modules.back());
      if (is_repeat && carries_data_[i] && running_.size() == modules.size() && modules_[i] != latest)
        running_.pop_back();
      if (carries_data_[i]) latest = modules_[i];
      paths.push_back(path_of(modules, carries_data_[i]));
    }
    return paths;
  }

 private:
  /// A module gets a separate layer and scope each time that it is called.
  struct Call {
    std::string layer;
    std::string scope;
    bool has_begun = false;
  };

  /// Finds the nodes that depend on the values of the inputs, and not only on their shapes.
  void find_data_path() {
    std::set<std::string_view> data;
    for (const ValueRecord& input : graph_.inputs) {
      if (!initializers_.contains(input.name)) data.insert(input.name);
    }
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const NodeRecord& node = *nodes_[i];
      const auto inputs =
          std::span(node.inputs).first(node.op == "CastLike" && !node.inputs.empty() ? 1 : node.inputs.size());
      const bool has_graph =
          std::ranges::any_of(node.attributes, [](const Attribute& each) { return each.graph != nullptr; });
      carries_data_[i] =
          node.op != "Shape" && node.op != "Size" &&
          (has_graph || std::ranges::any_of(inputs, [&](const std::string& input) { return data.contains(input); }));
      if (carries_data_[i]) data.insert(node.outputs.begin(), node.outputs.end());
    }
  }

  /// Derives a node's modules from the names of its weights. In a file without any module paths, a node that has no
  /// such weights becomes a layer of its own.
  std::optional<Texts> modules_of_weights(const NodeRecord& node, bool has_paths) {
    for (const std::string& input : node.inputs) {
      const size_t dot = input.rfind('.');
      if (!initializers_.contains(input) || dot == std::string::npos || dot == 0 || input.starts_with('/')) continue;
      if (input.size() > kLongestName) continue;
      // A prefix of the weight's name counts as an enclosing module only if it occurs in another node's path.
      if (has_paths && known_paths_.empty()) list_known_paths();
      Texts modules{input.substr(0, dot)};
      for (size_t end = input.rfind('.', dot - 1); end != std::string::npos && end > 0;
           end = input.rfind('.', end - 1)) {
        if (known_paths_.contains(input.substr(0, end))) modules.insert(modules.begin(), input.substr(0, end));
      }
      return modules;
    }
    if (has_paths || node.outputs.empty()) return std::nullopt;
    return Texts{node.name.empty() ? node.outputs[0] : node.name};
  }

  void list_known_paths() {
    for (const std::optional<Texts>& modules : modules_) {
      if (modules) known_paths_.insert(modules->begin(), modules->end());
    }
    known_paths_.insert("");
  }

  void inherit_from_users() {
    std::map<std::string_view, size_t> first_user;
    for (size_t i = nodes_.size(); i-- > 0;) {
      for (const std::string& output : nodes_[i]->outputs) {
        const auto user = first_user.find(output);
        if (!modules_[i] && user != first_user.end()) modules_[i] = modules_[user->second];
      }
      for (const std::string& input : nodes_[i]->inputs) first_user[input] = i;
    }
  }

  /// Removes the suffix that the TorchScript exporter adds for repeated calls, as in `relu_1`, and returns whether it
  /// did. The suffix stays if the module has weights under that name, or if `relu` itself was not called earlier.
  bool strip_call_number(std::string& module) {
    const size_t mark = module.find_last_not_of("0123456789");
    const bool is_numbered = mark != std::string::npos && module[mark] == '_' && mark + 1 < module.size();
    if (!is_numbered || !called_modules_.contains(module.substr(0, mark)) || weight_owners_.contains(module)) {
      called_modules_.insert(module);
      return false;
    }
    module.resize(mark);
    return true;
  }

  /// Returns the path of the next node. When the data leaves a module and enters it again, a new call of the module
  /// begins. A node that carries no data joins the module's latest call.
  ModulePath path_of(const Texts& modules, bool carries_data) {
    ModulePath path;
    for (size_t depth = 0; depth < std::min(modules.size(), kDeepestModule); ++depth) {
      const std::string& module = modules[depth];
      Call& call = calls_[cat(depth > 0 ? path.layers.back() : "", "\n", module)];
      const bool is_running = depth < running_.size() && running_[depth] == call.layer;
      if (call.layer.empty() || (carries_data && call.has_begun && !is_running)) {
        const std::string scope =
            join_path(path.scope, scope_part(module, depth > 0 ? modules[depth - 1] : "", path.scope));
        const int earlier = scope_counts_[scope]++;
        call = {.layer = layer_names_.take(module), .scope = earlier == 0 ? scope : cat(scope, "_", earlier)};
      }
      call.has_begun = call.has_begun || carries_data;
      path.scope = call.scope;
      path.layers.push_back(call.layer);
    }
    if (carries_data) running_ = path.layers;
    return path;
  }

  /// A numbered module is shown with its parent's name, as in `layer1.0`.
  static std::string scope_part(const std::string& module, const std::string& parent, std::string_view parent_scope) {
    const bool extends_parent = !parent.empty() && module.size() > parent.size() + 1 && module.starts_with(parent);
    const std::string own = extends_parent ? module.substr(parent.size() + 1) : module;
    const bool is_numbered = extends_parent && module[parent.size()] == '.' && starts_with_digit(own);
    return as_legal_name(is_numbered ? cat(last_name_part(parent_scope), ".", own) : own);
  }

  const GraphRecord& graph_;
  const NodeRecords& nodes_;
  std::set<std::string_view> initializers_;
  std::vector<std::optional<Texts>> modules_;
  std::vector<bool> carries_data_;
  std::set<std::string> known_paths_;
  std::set<std::string> weight_owners_;
  std::set<std::string> called_modules_;
  std::map<std::string, Call> calls_;
  std::map<std::string, int> scope_counts_;
  RepeatedNames layer_names_;
  LayerPath running_;
};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

bool is_library_file(std::string_view file) {
  return file.find("/torch/") != std::string_view::npos || file.find("\\torch\\") != std::string_view::npos;
}

}  // namespace

std::vector<ModulePath> find_module_paths(const GraphRecord& graph, const NodeRecords& nodes) {
  return ModuleFinder(graph, nodes).paths();
}

/// Takes the innermost frame of the stack trace that lies outside PyTorch itself.
std::string source_line(const NodeRecord& node) {
  std::string found;
  const Texts trace = split_text(noted(node, "pkg.torch.onnx.stack_trace"), '\n');
  for (size_t i = 0; i < trace.size(); ++i) {
    // A frame reads `File "model.py", line 26, in forward`, and its code follows on the next line.
    const Texts quoted = split_text(trimmed(trace[i]), '"');
    if (quoted.size() < 3 || quoted[0] != "File " || !quoted[2].starts_with(", line ")) continue;
    if (is_library_file(quoted[1])) continue;
    const std::string_view code = i + 1 < trace.size() ? trimmed(trace[i + 1]) : "";
    const bool has_code = !code.empty() && !code.starts_with("File \"");
    found = cat(quoted[1], ":", quoted[2].substr(7, quoted[2].find(',', 1) - 7), has_code ? ": " : "",
                has_code ? code : "");
  }
  if (!found.empty()) return found;
  // The TorchScript exporter writes frames as `model.py(26): forward`, with the innermost first.
  for (const std::string& frame : split_text(noted(node, "doc_string"), '\n')) {
    const size_t open = frame.find(".py(");
    const size_t close = frame.find("): ", open);
    if (close != std::string::npos && !is_library_file(frame))
      return cat(frame.substr(0, open + 3), ":", frame.substr(open + 4, close - open - 4));
  }
  return {};
}

std::string as_legal_name(std::string_view text) {
  std::string name;
  for (const char letter : text.substr(0, kLongestName)) {
    const bool starts_part = name.empty() || name.back() == '/';
    const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.';
    if (is_plain || (!starts_part && (letter == '/' || letter == '-'))) {
      name += letter;
    } else if (!starts_part) {
      name += '_';
    }
  }
  if (name.ends_with('/')) name.pop_back();
  return name.empty() ? "node" : name;
}

}  // namespace gradscope::onnx
