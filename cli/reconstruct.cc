#include "commands.h"
#include "reconstruction_job.h"

namespace rayweld::cli {
namespace {

class Reconstruct : public Command {
 public:
  Usage Declare() override {
    return {.name = "reconstruct",
            .summary = "Turn a folder of photos into cameras and 3D points",
            .arguments = job_.WithOptions(
                {{"INPUT", &input_, "A folder of overlapping photos"},
                 {"OUT", &out_, "The folder for sparse/0, points.ply and report.json"}})};
  }

  Status Run(Session& session, Json& result) override {
    return job_.Run(session, input_, out_, std::nullopt, result);
  }

 private:
  std::filesystem::path input_;
  std::filesystem::path out_;
  ReconstructionJob job_;
};

}  // namespace

std::unique_ptr<Command> MakeReconstruct() { return std::make_unique<Reconstruct>(); }

}  // namespace rayweld::cli
