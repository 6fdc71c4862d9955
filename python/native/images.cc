#include "arrays.h"
#include "rayweld/image_ops.h"

namespace rayweld::python {
namespace {

/// Work on the caller's stream stays queued; arrays on the host are complete on return.
template <class Work>
void Queue(Session& session, const Work& work) {
  WithoutGil([&] {
    work(session.context());
    if (!session.callers_card()) session.context().Synchronize();
  });
}

void Blur(Session& session, const InputArray& image, const nb::ndarray<>& out,
          const std::string& format, const nb::dict& given) {
  BlurOptions options;
  Keywords keywords(given);
  keywords.Read("sigma_px", options.sigma_px);
  keywords.Read("taps", options.taps);
  keywords.Choose("border", options.border, {"replicate", "reflect"});
  const ImageView input = ImageOf(session, image, format);
  const MutableImageView output = MutableImageOf(session, out, format);
  Queue(session, [&](Context& context) { GaussianBlur(context, input, output, options); });
}

void Convert(Session& session, const InputArray& image, const std::string& format,
             const nb::ndarray<>& out, const std::string& to, const nb::dict& given) {
  ImageView input = ImageOf(session, image, format);
  Keywords(given).Choose("yuv", input.yuv,
                         {"bt601_limited", "bt601_full", "bt709_limited", "bt709_full"});
  const MutableImageView output = MutableImageOf(session, out, to);
  Queue(session, [&](Context& context) { ConvertImage(context, input, output); });
}

}  // namespace

void BindImages(nb::module_& module) {
  // A converted copy of an output would swallow the result.
  const auto as_is = nb::arg().noconvert();
  module.def("blur", Blur, nb::arg(), as_is, as_is, nb::arg(), nb::arg());
  module.def("convert", Convert, nb::arg(), as_is, nb::arg(), as_is, nb::arg(), nb::arg());
}

}  // namespace rayweld::python
