#include "core/export/onnx/pattern.h"

#include <algorithm>
#include <cctype>

#include "core/base/value.h"
#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

/// Reads a pattern from left to right, and adds each node as soon as it has read that node's arguments.
class PatternParser {
 public:
  PatternParser(ModelBuilder& model, std::string_view pattern, const Names& inputs, const Attrs& settings)
      : model_(model), rest_(pattern), inputs_(inputs), settings_(settings) {}

  Names statements() {
    for (size_t mark = 0; (mark = rest_.find_first_of("=(<}")) != std::string_view::npos && rest_[mark] == '=';) {
      const Names targets = words();
      take('=');
      const Names values = expression(targets.size());
      for (size_t i = 0; i < targets.size(); ++i) variables_[targets[i]] = values[i];
      take(';');
    }
    return expressions();
  }

 private:
  char next() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool take(char wanted) {
    if (next() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool is_at_number() { return next() == '-' || std::isdigit(next()) != 0; }

  std::string word() {
    std::string text;
    for (next(); !rest_.empty() && (std::isalnum(rest_[0]) != 0 || rest_[0] == '_'); rest_.remove_prefix(1))
      text += rest_[0];
    return text;
  }

  Names words() {
    Names all{word()};
    while (take(',')) all.push_back(word());
    return all;
  }

  double number() {
    double scale = take('-') ? -1 : 1;
    double digits = 0;
    for (const char digit : word()) digits = (10 * digits) + (digit - '0');
    for (const char digit : take('.') ? word() : "") {
      digits = (10 * digits) + (digit - '0');
      scale *= 10;
    }
    return digits / scale;
  }

  /// Looks up a setting. Bools and dtypes are converted to integers, which is how ONNX stores them.
  Attr setting(const std::string& name) const {
    const Attr* found = settings_.find(name);
    require(found != nullptr, "its pattern lacks the setting '", name, "'");
    if (const auto* truth = found->get_if<bool>()) return int64_t{*truth ? 1 : 0};
    if (const auto* dtype = found->get_if<DType>()) return onnx::number_of_dtype(*dtype);
    return *found;
  }

  Attr value() {
    if (take('@')) return setting(word());
    if (is_at_number()) return static_cast<int64_t>(number());
    if (!take('[')) return word();
    Dims all;
    for (; !take(']'); take(',')) {
      const Attr part = value();
      for (const int64_t each : part.get_if<Dims>() ? *part.get_if<Dims>() : Dims{*part.get_if<int64_t>()})
        all.push_back(each);
    }
    return all;
  }

  std::string scalar(double given) { return model_.constant(Value(given).as(*settings_.find("T")->get_if<DType>())); }

  std::string constant(const Attr& given) {
    if (const auto* real = given.get_if<float>()) return scalar(*real);
    if (const auto* tensor = given.get_if<Tensor>()) return model_.constant(*tensor);
    const auto* list = given.get_if<Dims>();
    return model_.constant((list ? Value(*list) : Value(*given.get_if<int64_t>())).as(DType::int64));
  }

  onnx::Attribute attribute() {
    const std::string name = word();
    take('=');
    if (!take('{')) return {.name = name, .value = value()};
    onnx::GraphRecord body;
    for (const std::string& parameter : words()) variables_[parameter] = model_.add_parameter(body);
    take(':');
    onnx::GraphRecord* const outer = std::exchange(model_.current, &body);
    const Names results = statements();
    model_.current = outer;
    take('}');
    return model_.close(name, body, results);
  }

  Names expression(size_t output_count = 1) {
    if (take('$')) return {inputs_[static_cast<size_t>(number())]};
    if (is_at_number()) return {scalar(number())};
    if (take('#') || next() == '@' || next() == '[') return {constant(value())};
    const std::string name = word();
    if (next() != '<' && next() != '(') return {variables_[name]};
    Attributes attributes;
    if (take('<')) {
      for (; !take('>'); take(',')) attributes.push_back(attribute());
    }
    take('(');
    Names arguments = next() == ')' ? Names() : expressions();
    take(')');
    if (std::islower(name[0]) != 0) return expand(model_, find_entry(name)->pattern, arguments, settings_);
    if (name == "Transpose" && !attributes.empty() && std::ranges::is_sorted(*attributes[0].value.get_if<Dims>()))
      return arguments;
    return model_.add(name, arguments, std::move(attributes), output_count);
  }

  Names expressions() {
    Names all{expression()[0]};
    while (take(',')) all.push_back(expression()[0]);
    return all;
  }

  ModelBuilder& model_;
  std::string_view rest_;
  const Names& inputs_;
  const Attrs& settings_;
  std::map<std::string, std::string> variables_;
};

}  // namespace

Names expand(ModelBuilder& model, std::string_view pattern, const Names& inputs, const Attrs& settings) {
  return PatternParser(model, pattern, inputs, settings).statements();
}

std::string repeated(std::string_view text, int64_t count, int64_t first) {
  std::string all;
  for (int64_t number = first; number < first + count; ++number) {
    if (number > first && !text.ends_with(';')) all += ',';
    for (const char letter : text) all += letter == '%' ? cat(number) : std::string(1, letter);
  }
  return all;
}

}  // namespace gradscope::onnx_export
