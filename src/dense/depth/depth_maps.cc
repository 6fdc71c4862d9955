// All views go through one level before any starts the next, since each is held against its
// sources' planes from the level before.
#include "dense/depth/depth_maps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/require.h"
#include "dense/depth/filter_steps.h"
#include "dense/depth/level_steps.h"
#include "dense/depth/object_hull.h"
#include "dense/depth/patch_match.h"
#include "dense/depth/plane_files.h"
#include "dense/depth/pyramids.h"
#include "dense/depth/view_plan.h"
#include "platform/system_calls.h"
#include "runtime/ordered_pipeline.h"
#include "runtime/run.h"

namespace rayweld::dense {
namespace {

int CountLevels(std::span<const Viewpoint> views) {
  int side = 0;
  for (const Viewpoint& view : views) side = std::max({side, view.width, view.height});
  int levels = 2;
  while ((side >> levels) >= kCoarsestSide) ++levels;
  return levels;
}

class DepthEstimator {
 public:
  DepthEstimator(Context& context, const Model& model, const PixelSource& pixels,
                 const DepthRun& run)
      : context_(context),
        views_(ViewpointsOf(model)),
        levels_(CountLevels(views_)),
        seed_(run.seed),
        planes_(CacheBudget(context) / 3 * 2),
        pyramids_(context, views_, levels_, pixels, planes_.budget() / 2),
        plans_(views_.size()),
        hull_(FindObjectHull(model, views_)) {
    // The two finest levels are held at once.
    double bytes = 0;
    for (const Viewpoint& view : views_) bytes += 1.26 * sizeof(Plane) * view.width * view.height;
    if (run.keeps_all || bytes > static_cast<double>(planes_.budget()))
      files_.emplace(run.folder ? *run.folder : temporary_.emplace().path(), views_);
    Plan(model);
  }

  DepthSummary Run(const DepthSink& sink) && {
    std::vector<std::vector<int>> sources;
    for (int view = 0; view < count(); ++view) {
      sources.push_back(plans_[view].sources);
      if (sources.back().empty()) summary_.lone_views.push_back(view);
    }
    Require(std::ssize(summary_.lone_views) < count(),
            "no two views see one place from different positions; check that the poses are camera "
            "from world, and take a step between photos");
    const std::vector<int> order = OrderByNeighbours(sources);
    for (int level = FirstLevel(); level >= 0; --level) {
      for (int done = 0; const int view : order) {
        if (done + kViewsAhead < count() &&
            !(files_ && files_->Has(level, order[done + kViewsAhead])))
          Expect(level, order[done + kViewsAhead], level + 1);
        PlanesOf(level, view);
        // Each level has four times the pixels of the one before.
        const std::int64_t work = (count() + std::int64_t{3} * ++done) >> (2 * level + 2);
        context_.backend().Report({"depth", work, count()});
      }
      for (const int view : order) planes_.Drop(Key(level + 1, view));
      if (files_) files_->RemoveLevel(level + 1);
    }
    int done = 0;
    RunInOrder(
        context_.backend().cpu(), order.size(), std::min(context_.threads() + 1, 8),
        [&](std::size_t i) { return order[i]; },
        [&](int view) {
          if (done + kViewsAhead < count()) Expect(0, order[done + kViewsAhead], 0);
          context_.backend().Report({"filter", ++done, count()});
          return sink(view, Finish(view));
        },
        [](const std::function<void()>& rest) { rest(); });
    return std::move(summary_);
  }

 private:
  using HeldPlanes = DeviceCache<Buffer<Plane>>::Held;

  /// A Stereo, and what it borrows.
  struct HeldStereo : Stereo {
    std::vector<std::shared_ptr<const void>> owners;
  };

  int count() const { return static_cast<int>(views_.size()); }
  std::int64_t Key(int level, int view) const { return std::int64_t{level} * count() + view; }

  template <class T>
  Grid<T> GridAt(int level, int view, T* data) const {
    const Viewpoint small = views_[view].AtLevel(level);
    return {data, small.width, small.height};
  }
  Buffer<Plane> Allocate(int level, int view) {
    return {context_, GridAt<Plane>(level, view, nullptr).size()};
  }

  /// A view with too few points in the model gets some from a coarse depth map.
  void Plan(const Model& model) {
    std::vector<std::vector<Probe>> probes = ProbesOf(model);
    const int level = levels_ - 1;
    for (int view = 0; view < count(); ++view) {
      if (std::ssize(probes[view]) >= kLeastProbes) continue;
      plans_[view] = PlanByPoses(views_, view);
      probes[view] = ProbesIn(views_[view].AtLevel(level), ToHost(context_, Search(level, view)));
      context_.backend().Report({"neighbours", view + 1, count()});
    }
    context_.backend().cpu().ForEach(count(), [&](int view) {
      if (std::ssize(probes[view]) >= kLeastProbes)
        plans_[view] = PlanByProbes(views_, view, std::move(probes[view]));
    });
  }

  /// The finest level that an earlier run began.
  int FirstLevel() const {
    for (int level = 0; files_ && level < levels_; ++level) {
      for (int view = 0; view < count(); ++view) {
        if (files_->Has(level, view)) return level;
      }
    }
    return levels_ - 1;
  }

  HeldPlanes PlanesOf(int level, int view) {
    if (HeldPlanes held = planes_.Find(Key(level, view))) return held;
    const int size = GridAt<Plane>(level, view, nullptr).size();
    std::optional<Buffer<Plane>> planes;
    if (files_) planes = files_->Read(context_, level, view);
    if (is_known_.insert(Key(level, view)).second && planes) ++summary_.reused;
    if (!planes) {
      planes = Search(level, view);
      if (files_) files_->Write(context_, level, view, *planes);
    }
    return planes_.Put(Key(level, view), std::move(*planes), size * sizeof(Plane));
  }

  /// Starts to read what StereoOf will need of a view and its sources.
  void Expect(int level, int view, int known_level) {
    if (plans_[view].sources.empty()) return;
    const auto expect = [&](int index) {
      pyramids_.Expect(level, index);
      if (files_ && !planes_.Find(Key(known_level, index))) files_->Expect(known_level, index);
    };
    expect(view);
    std::ranges::for_each(plans_[view].sources, expect);
  }

  /// With the sources' planes at `known_level`, if there is such a level.
  HeldStereo StereoOf(int level, int view, int known_level) {
    const ViewPlan& plan = plans_[view];
    const Viewpoint own = views_[view].AtLevel(level);
    HeldStereo stereo;
    const auto image_of = [&](int index) {
      Pyramids::Held image = pyramids_.Get(level, index);
      stereo.owners.push_back(image);
      return image;
    };
    stereo.image = image_of(view)->colours();
    stereo.focal_px = static_cast<float>(own.focal_px());
    stereo.least_q = static_cast<float>(plan.least_q);
    stereo.most_q = static_cast<float>(plan.most_q);
    for (const int index : plan.sources) {
      Source& source = stereo.sources[stereo.source_count++];
      source = {LinkBetween(own, views_[index].AtLevel(level)), image_of(index)->quads()};
      // Of a step forwards, the edges of the picture see about a third.
      const Vec3d step = own.camera_from_world.rotation * (views_[index].centre - own.centre);
      stereo.px_per_q +=
          static_cast<float>(own.focal_px() * std::hypot(step[0], step[1], step[2] / 3) /
                             static_cast<double>(plan.sources.size()));
      if (known_level >= levels_) continue;
      const HeldPlanes planes = PlanesOf(known_level, index);
      stereo.owners.push_back(planes);
      source.planes = GridAt(known_level, index, planes->data());
    }
    return stereo;
  }

  Buffer<Plane> Enlarged(int level, int view, const Colours& image) {
    const HeldPlanes small = PlanesOf(level + 1, view);
    const Pyramids::Held small_image = pyramids_.Get(level + 1, view);
    Buffer<Plane> planes = Allocate(level, view);
    rayweld::Run(context_, EnlargePlanes{image, small_image->colours(),
                                         GridAt(level + 1, view, small->data()),
                                         GridAt(level, view, planes.data())});
    return planes;
  }

  Buffer<Plane> Search(int level, int view) {
    if (plans_[view].sources.empty())
      return Zeros<Plane>(context_, GridAt<Plane>(level, view, nullptr).size());
    const HeldStereo stereo = StereoOf(level, view, level + 1);
    const bool is_coarsest = level == levels_ - 1;
    Random random(seed_, view, level);
    Buffer<Plane> planes = is_coarsest
                               ? ToDevice(context_, FirstPlanes(views_[view].AtLevel(level),
                                                                plans_[view], random.Bits()))
                               : Enlarged(level, view, stereo.image);
    ImprovePlanes step{
        .stereo = stereo, .planes = GridAt(level, view, planes.data()), .is_coarsest = is_coarsest};
    const int iterations = is_coarsest ? kCoarseIterations : kFineIterations;
    for (int pass = 0; pass < 2 * iterations; ++pass) {
      step.colour = pass % 2;
      step.is_thorough = is_coarsest || (level > 0 && pass < 2);
      step.step_px = std::ldexp(kLastStepPx, iterations - 1 - pass / 2);
      step.seed = random.Bits();
      rayweld::Run(context_, step);
    }
    if (level > 0) return planes;
    const Pyramids::Held image = pyramids_.Get(0, view);
    Buffer<Plane> smooth = Allocate(0, view);
    rayweld::Run(context_, SmoothPlanes{stereo, step.planes, image->mask_grid(),
                                        GridAt(0, view, smooth.data())});
    return smooth;
  }

  DepthMap Finish(int view) {
    const Viewpoint& own = views_[view];
    const HeldStereo stereo = StereoOf(0, view, 0);
    const HeldPlanes planes = PlanesOf(0, view);
    const Pyramids::Held image = pyramids_.Get(0, view);
    Buffer<Plane> checked = Allocate(0, view);
    Buffer<Plane> kept = Allocate(0, view);
    DepthMap map{Image(context_, own.width, own.height, PixelFormat::kGreyFloat)};
    map.normals = Image(context_, own.width, own.height, PixelFormat::kRgbFloat);
    const auto grid = [&](auto* data) { return GridAt(0, view, data); };
    rayweld::Run(context_, CheckPlanes{stereo, grid(planes->data()), grid(checked.data())});
    rayweld::Run(context_, DropSpeckles{grid(checked.data()), grid(kept.data())});
    rayweld::Run(context_,
                 FinishMaps{stereo.image, grid(kept.data()), image->mask_grid(),
                            Cast<float>(own.calibration), GridOf<float>(map.depths.mutable_view()),
                            GridOf<Vec3f>(map.normals.mutable_view())});
    if (hull_ && image->mask_grid().data == nullptr) {
      summary_.is_clipped = true;
      rayweld::Run(context_,
                   ClipToHull{HullInView(*hull_, own), GridOf<float>(map.depths.mutable_view()),
                              GridOf<Vec3f>(map.normals.mutable_view())});
    }
    return map;
  }

  Context& context_;
  std::vector<Viewpoint> views_;
  int levels_;
  std::uint64_t seed_;
  DeviceCache<Buffer<Plane>> planes_;
  Pyramids pyramids_;
  std::vector<ViewPlan> plans_;
  std::optional<Hull<double>> hull_;
  std::optional<TemporaryFolder> temporary_;
  std::optional<PlaneFiles> files_;
  std::set<std::int64_t> is_known_;  ///< The keys of planes that this run has had.
  DepthSummary summary_;
};

}  // namespace

void RequireBaseline(const Model& model) {
  Require(model.views.size() > 1,
          "the model has {}, and depth needs two; pass one with more photos",
          model.views.empty() ? "no views" : "a single view");
  const Vec3d first = Centre(ToRigid(model.views.front().camera_from_world));
  const auto is_there = [&](const View& view) {
    return Norm(Centre(ToRigid(view.camera_from_world)) - first) <= 1e-9 * Norm(first);
  };
  Require(!std::ranges::all_of(model.views, is_there),
          "all cameras stand on one spot, so there is no baseline; take a step between photos");
}

DepthSummary EstimateDepths(Context& context, const Model& model, const PixelSource& pixels,
                            const DepthRun& run, const DepthSink& sink) {
  RequireBaseline(model);
  return DepthEstimator(context, model, pixels, run).Run(sink);
}

}  // namespace rayweld::dense

namespace rayweld {

std::vector<DepthMap> EstimateDepthMaps(Context& context, const Model& model,
                                        std::span<const ImageView> images,
                                        const DepthOptions& options) {
  dense::ViewpointsOf(model);
  std::vector<DepthMap> maps(model.views.size());
  dense::EstimateDepths(context, model, dense::BorrowPixels(model, images, options.masks),
                        {.seed = options.seed}, [&](int view, DepthMap map) {
                          maps[view] = std::move(map);
                          return [] {};
                        });
  return maps;
}

}  // namespace rayweld
