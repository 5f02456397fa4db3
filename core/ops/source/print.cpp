// These are the ops that tf.print adds to a graph. The library has no console, so they print nothing.
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

/// Writes a tensor in TensorFlow's layout, with at most `edge` entries from each end of an axis, or all if negative.
class TensorText {
 public:
  TensorText(const Tensor& tensor, int64_t edge, std::string& text) : tensor_(tensor), edge_(edge), text_(text) {}

  void write() {
    if (kHandles.contains(tensor_.dtype())) {
      text_ += cat("<", tensor_.dtype(), ">");
    } else if (tensor_.size() == 0) {
      text_ += "[]";
    } else {
      write_block(0, 0);
    }
  }

 private:
  void write_element(int64_t index) {
    if (tensor_.dtype() == DType::string) {
      text_ += cat("\"", tensor_.data<std::string>()[index], "\"");
    } else if (tensor_.dtype() == DType::int64) {
      append_to(text_, tensor_.data<int64_t>()[index]);
    } else {
      append_to(text_, tensor_.number_at(index));
    }
  }

  /// Writes one sub-tensor made of the axes from `axis` on. `block` is its row-major index among all such sub-tensors.
  void write_block(int64_t axis, int64_t block) {
    if (axis == tensor_.rank()) {
      write_element(block);
      return;
    }
    const int64_t size = tensor_.dim(axis);
    const auto line_breaks = static_cast<size_t>(tensor_.rank() - axis - 1);
    const size_t spaces = line_breaks == 0 ? 1 : static_cast<size_t>(axis) + 1;
    text_ += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) text_.append(line_breaks, '\n').append(spaces, ' ');
      if (i == edge_ && size - edge_ > edge_) {
        text_ += "...";
        i = size - edge_ - 1;
      } else {
        write_block(axis + 1, (block * size) + i);
      }
    }
    text_ += ']';
  }

  const Tensor& tensor_;
  int64_t edge_;
  std::string& text_;
};

void fill_template(KernelContext& k) {
  std::string_view rest = k.attr<std::string>("template");
  const auto& placeholder = k.attr<std::string>("placeholder");
  std::string text;
  for (const Tensor& input : k.inputs()) {
    const size_t position = rest.find(placeholder);
    require(position != std::string_view::npos, "the template has fewer placeholders than the ", k.inputs().size(),
            " inputs");
    text += rest.substr(0, position);
    rest.remove_prefix(position + placeholder.size());
    TensorText(input, k.attr<int64_t>("summarize"), text).write();
  }
  require(placeholder.empty() || rest.find(placeholder) == std::string_view::npos,
          "the template has more placeholders than the ", k.inputs().size(), " inputs");
  *k.output().mutable_data<std::string>() = cat(text, rest);
}

}  // namespace

void define_print_ops(Registry& registry) {
  registry.define("StringFormat", "The template, with a tensor in each placeholder's place. Floats get seven digits.")
      .signature("inputs: list(T)", "output: string")
      .attr("template", std::string("%s"))
      .attr("placeholder", std::string("%s"))
      .attr("summarize", int64_t{3})
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .kernel(fill_template)
      .no_gradient("its result is text");

  registry.define("PrintV2", "Does nothing here, where TensorFlow prints the text. Fetch its input to read it.")
      .signature("input: string", "")
      .attr("output_stream", std::string("stderr"))
      .attr("end", std::string("\n"))
      .shape([](ShapeContext& c) { c.with_rank(0, 0); })
      .view()
      .no_gradient("it has no outputs");

  registry.define("Print", "Its input, unchanged. TensorFlow also prints the data.")
      .signature("input: T, data: list(U)", "output: T")
      .types(kAnything)
      .attr("message", std::string())
      .attr("first_n", int64_t{-1})
      .attr("summarize", int64_t{3})
      .shape([](ShapeContext& c) { c.output(0) = c.spec(0); })
      .view()
      .gradient(pass_dy);
}

}  // namespace gradscope::ops
