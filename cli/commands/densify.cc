#include "rayweld/densify.h"

#include <nlohmann/json.hpp>

#include "commands/commands.h"
#include "program/interrupt.h"
#include "rayweld/model_io.h"
#include "shell/job_summary.h"
#include "shell/overwrite.h"

namespace rayweld::cli {
namespace {

class DensifyCommand : public Command {
 public:
  Usage Declare() override {
    return {
        .name = "densify",
        .summary = "Turn a model and its photos into depth maps, a dense cloud and a mesh",
        .arguments = {{"MODEL", &model_, "A folder with a COLMAP model, which need have no points"},
                      {"IMAGES", &photos_, "The folder of its photos"},
                      {"OUT", &out_, "The folder for the maps and fused.ply"},
                      {"--max-size", &options_.max_side_px,
                       "The longer side of the depth maps, at most"},
                      {"--mesh", &options_.mesh, "Also write mesh.ply and a textured mesh.glb"},
                      {"--max-triangles", &options_.max_triangles,
                       "With --mesh, simplify it to so many"},
                      {"--masks", &options_.masks, "A folder of NAME.png files; black is left out"},
                      {"--mask", &options_.mask, "One mask for all photos; black is left out"},
                      {"--store",
                       &store_,
                       "Keep unfinished maps, to resume from; auto does in a long run",
                       {"auto", "yes", "no"}},
                      {"--seed", &options_.seed, "The same seed and device give the same files"}},
        .follows_sparse = true};
  }

  Status Run(Session& session, Json& result) override {
    for (const char* written : {"sparse", "sparse/0"}) RequireDifferent(model_, out_ / written);
    if (store_ != "auto") options_.store = store_ == "yes";
    options_.before_staging = DeferInterruptsUntilExit;
    const DenseResult dense =
        Densify(session.context(), ReadModel(model_), photos_, out_, options_);
    result = Json::parse(dense.report_json);
    PrintDense(session.console(), dense, out_);
    for (const std::string& notice : dense.notices) session.console().Say("warning: " + notice);
    return dense.failure ? Status::kFailed : Status::kDone;
  }

 private:
  std::filesystem::path model_;
  std::filesystem::path photos_;
  std::filesystem::path out_;
  std::string store_ = "auto";
  DenseOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeDensify() { return std::make_unique<DensifyCommand>(); }

}  // namespace rayweld::cli
