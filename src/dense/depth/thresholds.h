// The thresholds of depth maps. Grey is in levels of 0 to 255. Pixels are of disparity, at the
// level in hand. Most were chosen by the F-scores of three scenes with true depth.
#pragma once

namespace rayweld::dense {

// A patch

/// Levels, and pixels from the centre, over which a sample's weight falls off.
inline constexpr float kGreySigma = 9;
inline constexpr float kSpaceSigma = 4;
/// Levels squared, added to each variance, so that a plain patch correlates with nothing.
inline constexpr float kNoiseVariance = 0.5F;

// The cost of a plane

/// Of 1 - correlation: where the cost bends over, so that a few close matches beat many fair ones.
inline constexpr float kCostKnee = 0.25F;
/// A correlation below this, times the patch's texture, says only that the point is hidden.
inline constexpr float kHiddenNcc = 0.4F;
/// The cost in a plain patch of disagreeing with a source's own depth by so many pixels or more.
inline constexpr float kGeometricWeight = 0.5F;
inline constexpr float kGeometricPx = 3;
/// For a slope of one pixel in each pixel.
inline constexpr float kSlantWeight = 0.06F;
/// The tangent of 83 degrees, past which no patch can be matched.
inline constexpr float kMostSlant = 8;

// The search

/// Pixels along the longer side, below which there is no further level.
inline constexpr int kCoarsestSide = 64;
/// Over both colours. One more gains under 0.2 of an F-score.
inline constexpr int kCoarseIterations = 3;
inline constexpr int kFineIterations = 2;
/// Pixels: the last step of the refinement, and the least change for which a plane is tried.
inline constexpr float kLastStepPx = 0.2F;
/// Pixels from the centre at which two planes' slopes are compared.
inline constexpr float kSlopeLeverPx = 1.5F;
/// Pixels within which a neighbour counts as on the same surface.
inline constexpr float kSameSurfacePx = 5;
/// So many sources with this correlation settle a pixel.
inline constexpr int kEnoughSources = 3;
inline constexpr float kGoodNcc = 0.5F;

// Smoothing

/// Pixels, and levels, over which a neighbour's weight falls off.
inline constexpr float kFitPx = 1;
inline constexpr float kFitGrey = 100;
/// Below this disparity the window grows.
inline constexpr float kFitDisparityPx = 120;

// Filtering

/// The support that a plane needs with two sources that agree, and with one.
inline constexpr float kLeastSupport = 0.45F;
inline constexpr float kLoneSupport = 0.6F;
/// Pixels, and a share of the depth, within which a source agrees.
inline constexpr float kAgreementPx = 1;
inline constexpr float kAgreementShare = 0.0125F;
/// Pixels by which a point must move against one at infinity.
inline constexpr float kLeastParallaxPx = 2;
/// The share of the pixels around one that must lie on its plane.
inline constexpr float kLeastCompany = 0.3F;
/// A share of the depth within which the edges of a hole are coplanar, and levels within which one
/// of them looks like its inside.
inline constexpr float kFillShare = 0.025F;
inline constexpr float kFillGrey = 40;

}  // namespace rayweld::dense
