#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "interrupt.h"
#include "rayweld/error.h"
#include "rayweld/files.h"
#include "rayweld/model_io.h"
#include "rayweld/synthetic.h"
#include "reconstruction_job.h"

namespace rayweld::cli {
namespace {

namespace fs = std::filesystem;

/// Makes sure that the demo overwrites no photos or models but its own, and removes its old photos.
void ClaimFolder(const fs::path& out) {
  const fs::path marker = out / ".rayweld-demo";
  PrepareOutputFolder(out);
  if (!fs::exists(marker)) {
    for (const char* name : {"images", "truth", "sparse"}) {
      if (!fs::exists(out / name)) continue;
      throw Error(ErrorKind::kInvalidArgument,
                  fmt::format("{} is not from a demo; choose a new folder", (out / name).string()));
    }
    WriteWholeFile(marker, "");
  } else if (fs::exists(out / "truth/images.txt")) {
    for (const View& view : ReadModel(out / "truth").views) {
      fs::remove(out / "images" / fs::path(view.name).filename());
    }
  }
}

class Demo : public Command {
 public:
  Usage Declare() override {
    return {.name = "demo",
            .summary = "Render photos of a village, reconstruct them and measure the error",
            .arguments = job_.WithOptions(
                {{"OUT", &out_, "The folder for the photos, their true cameras and the result"},
                 {"--photos", &capture_.photos, "How many photos to render"},
                 {"--width", &capture_.camera.width, "Of each photo, in pixels"},
                 {"--height", &capture_.camera.height, "Of each photo, in pixels"},
                 {"--path", &path_, "Circle one spot, or cover a large area", {"orbit", "survey"}},
                 {"--render-only", &render_only_, "Stop once the photos are written"}})};
  }

  Status Run(Session& session, Json& result) override {
    const int width = capture_.camera.width;
    const int height = capture_.camera.height;
    if (std::min(width, height) < 16 || std::max(width, height) > 8192) {
      throw Error(
          ErrorKind::kInvalidArgument,
          fmt::format("the photos would be {}x{}; pass sides of 16 to 8192", width, height));
    }
    capture_.camera =
        CentredCamera(Lens::kSimpleRadial, width, height, 0.9 * std::max(width, height));
    capture_.camera.parameters[3] = -0.05;  // The slight barrel distortion of an ordinary lens.
    capture_.path = path_ == "orbit" ? CameraPath::kOrbit : CameraPath::kSurvey;
    capture_.render.seed = job_.seed();
    const Model truth = PlanCapture(capture_);
    {
      const DeferInterrupts while_writing;
      ClaimFolder(out_);
      WriteModel(out_ / "truth", truth, {.format = ModelFormat::kText});
      RenderCapture(session.context(), out_ / "images", capture_);
    }
    result["seconds"]["render"] = session.seconds();
    session.console().Say(fmt::format("Rendered {} photos into {} in {:.2f} s", capture_.photos,
                                      (out_ / "images").string(), session.seconds()));
    return render_only_ ? Status::kDone : job_.Run(session, out_ / "images", out_, truth, result);
  }

 private:
  fs::path out_;
  CaptureOptions capture_;
  std::string path_ = "orbit";
  bool render_only_ = false;
  ReconstructionJob job_;
};

}  // namespace

std::unique_ptr<Command> MakeDemo() { return std::make_unique<Demo>(); }

}  // namespace rayweld::cli
